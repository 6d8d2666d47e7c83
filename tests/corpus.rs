//! Real Rust gives the same output on the emulator as natively, at every optimisation level.

mod support;

use std::fmt::{Result, Write};

use corpus_cases::{crates, floats, formatting, integers, language};

type Case = fn(&mut dyn Write) -> Result;

/// Each program of `tests/corpus`, its layout, and the same code built for the host.
const PROGRAMS: [(&str, &str, Case); 7] = [
    ("language", "sram", language::run),
    ("integers", "sram", integers::run),
    ("wide_integers", "sram", integers::run_wide),
    ("floats", "sram", floats::run),
    ("formatting", "all-in-dram", formatting::run),
    ("hash_and_sort", "cold-in-dram", crates::hash_and_sort),
    ("big_numbers", "sram", crates::numbers),
];

fn check(level: &str) {
    for (name, layout, case) in PROGRAMS {
        let mut native = String::new();
        case(&mut native).unwrap();
        let program = support::build(
            "tests/corpus",
            &["--bin", name, "--opt-level", level, "--layout", layout],
        );
        let run = support::succeed(&support::job(&program).pes(1), name);
        assert_eq!(run.stdout, native, "{name} at level {level}");
    }
}

/// One test, since the builds share a target folder.
#[test]
fn the_emulator_prints_what_the_host_does() {
    ["1", "3", "s", "z"].into_iter().for_each(check);
}

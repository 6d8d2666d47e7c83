//! The cycles and sizes of small kernels stay as recorded, so that worse code shows.

mod support;

use std::{env, fmt::Write, fs};

const KERNELS: &str = "tests/corpus/src/bin/kernels.rs";
const RECORD: &str = "tests/corpus/figures.txt";
/// A change to the runtime moves the kernels, which alters their alignment and their calls' lengths.
const CYCLES_PERCENT: u32 = 3;
const BYTES_SLACK: u32 = 4;

/// A line for each figure: its level, name, unit and value.
fn measure() -> String {
    let mut figures = String::new();
    for level in ["3", "s"] {
        let program = support::build(KERNELS, &["--opt-level", level]);
        let run = support::succeed(&support::job(&program).pes(1), level);
        for line in run.stdout.lines() {
            let (name, cycles) = line.split_once(' ').unwrap();
            let symbol = program.symbols().iter().find(|symbol| symbol.name == name).unwrap();
            writeln!(figures, "{level} {name} cycles {cycles}").unwrap();
            writeln!(figures, "{level} {name} bytes {}", symbol.size).unwrap();
        }
    }
    figures
}

fn parse(figures: &str) -> Vec<(&str, u32)> {
    let lines = figures.lines().map(|line| line.rsplit_once(' ').unwrap());
    lines.map(|(label, value)| (label, value.parse().unwrap())).collect()
}

#[test]
fn kernels_keep_their_cycles_and_sizes() {
    let (measured, path) = (measure(), support::repository(RECORD));
    if env::var_os("ESHMEM_REPIN").is_some() {
        fs::write(&path, &measured).unwrap();
    }
    let recorded = fs::read_to_string(path).unwrap();
    let (measured, recorded) = (parse(&measured), parse(&recorded));
    let mut changes = String::new();
    for (&(label, now), &(old_label, old)) in measured.iter().zip(&recorded) {
        let slack = if label.ends_with("bytes") { BYTES_SLACK } else { old * CYCLES_PERCENT / 100 };
        if label != old_label || now.abs_diff(old) > slack {
            writeln!(changes, "{label} {now}, where the record has {old_label} {old}").unwrap();
        }
    }
    assert!(
        changes.is_empty() && measured.len() == recorded.len(),
        "{changes}If that is meant, run this test with ESHMEM_REPIN=1 to rewrite {RECORD}"
    );
}

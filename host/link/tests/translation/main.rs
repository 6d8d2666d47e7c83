//! Translated programs against a plain RV32 interpreter, and what the link stage refuses.

mod assembler;
mod builtins;
mod epiphany;
mod errors;
mod generator;
mod harness;
mod layouts;
mod rv32;

use eshmem_link::Layout;

/// `ESHMEM_SEEDS=FIRST..END` tries other programs.
fn seeds() -> std::ops::Range<u64> {
    let range = std::env::var("ESHMEM_SEEDS").unwrap_or_else(|_| "0..150".into());
    let (first, end) = range.split_once("..").expect("ESHMEM_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn random_programs_make_the_same_accesses_and_leave_the_same_state() {
    let mut accesses = 0;
    for seed in seeds() {
        let layout = match seed % 16 {
            0 | 1 => Layout::AllInDram,
            2 | 3 => Layout::ColdInDram,
            4 | 5 => Layout::Auto,
            _ => Layout::Sram,
        };
        let program = generator::program(seed);
        let events = harness::compare(&program, layout, seed % 2 == 1, &format!("seed {seed}"));
        accesses += events.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
    assert!(accesses > 100 * seeds().count(), "the programs do next to nothing");
}

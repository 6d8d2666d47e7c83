//! Seeded random C and Rust source prints the same on the emulator as natively, at every level.

#[path = "../support/mod.rs"]
mod support;

mod c;
mod compare;
mod csmith;
mod expression;
mod generator;
mod language;
mod loops;
mod rust;

use std::ops::Range;

use compare::seeds_or;
use language::Language;

/// Layouts, and how many seeds share a program in each. A few fit SRAM at every level. But starting
/// the compilers costs as much as many functions do, so most seeds go into large programs.
const BATCHES: [(&str, u64); 2] = [("sram", 8), ("all-in-dram", 192)];

/// Builds each program at `levels_each` of the levels, which take turns. Returns how many functions
/// were compared.
fn compare_seeds<L: Language>(mut seeds: Range<u64>, levels_each: usize) -> usize {
    let (mut functions, mut turns) = (0, L::LEVELS.chunks(levels_each).cycle());
    while let Some(levels) = turns.next().filter(|_| !seeds.is_empty()) {
        for (layout, count) in BATCHES {
            let end = seeds.end.min(seeds.start + count);
            if seeds.start < end {
                functions += compare::compare::<L>(seeds.start..end, layout, levels);
            }
            seeds.start = end;
        }
    }
    functions
}

#[test]
fn some_c_functions() {
    assert!(compare_seeds::<c::C>(seeds_or(0..100), c::C::LEVELS.len()) > 0);
}

#[test]
fn some_rust_functions() {
    assert!(compare_seeds::<rust::Rust>(seeds_or(0..100), rust::Rust::LEVELS.len()) > 0);
}

#[test]
#[ignore = "takes long"]
fn twenty_thousand_c_functions() {
    assert!(compare_seeds::<c::C>(0..14_000, 1) >= 20_000);
}

#[test]
#[ignore = "takes long"]
fn twenty_thousand_rust_functions() {
    assert!(compare_seeds::<rust::Rust>(0..14_000, 1) >= 20_000);
}

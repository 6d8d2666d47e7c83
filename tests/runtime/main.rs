//! The device crate, tested by whole programs on the emulator.

#[path = "../support/mod.rs"]
mod support;

mod chip;
mod compile_errors;
mod dram;
mod examples;
mod families;
mod figures;
mod history;
mod layers;
mod loops;
mod mismatches;
mod misuse;
mod pins;
mod placement;
mod printing;
mod shortage;

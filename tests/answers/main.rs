//! Programs that once gave wrong answers, built at every level and run on the emulator.

#[path = "../support/mod.rs"]
mod support;

mod arithmetic;
mod frames;
mod jumps;
mod levels;
mod mode_switches;
mod passes;
mod runtime;
mod traps;

//! `cargo xtask bench`: a module for each group of figures.

mod check;
mod dram;
mod examples;
mod loops;
mod messages;
mod plot;
mod runtime;
mod silicon;
mod speed;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::ValueEnum;

use crate::process::{cargo, relay};

/// A group of benchmarks.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Group {
    /// The cycles and sizes of the programs in `benchmarks`
    Runtime,
    /// Ordinary numeric loops in C and Rust, and the matrix product on 16 cores
    Loops,
    /// Tagged messages, from Rust and through MPI
    Messages,
    /// The numeric examples' emulated cycles and sizes
    Examples,
    /// Copies to and from DRAM, a matrix product there, and calls on symmetric data there
    Dram,
    /// Emulated cycles against measurements published for the Parallella
    Silicon,
    /// The emulator's own speed, as ratios of host time
    Speed,
    /// What `--check` and recording cost, as ratios of host time
    Check,
}

pub fn run(groups: &[Group], against: &[PathBuf]) -> Result<ExitCode> {
    let groups = if groups.is_empty() { Group::value_variants() } else { groups };
    if cfg!(debug_assertions) && groups.contains(&Group::Speed) {
        // Host times mean something only in the build that users get.
        let release = ["run", "--quiet", "--release", "--package", "xtask", "--"];
        return relay(cargo().args(release).args(std::env::args_os().skip(1)));
    }
    for group in groups {
        match group {
            Group::Runtime => runtime::report(against)?,
            Group::Loops => loops::report()?,
            Group::Messages => messages::report()?,
            Group::Examples => examples::report()?,
            Group::Dram => dram::report()?,
            Group::Silicon => silicon::report()?,
            Group::Speed => speed::report()?,
            Group::Check => check::report()?,
        }
    }
    Ok(ExitCode::SUCCESS)
}

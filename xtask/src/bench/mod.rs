//! `cargo xtask bench`: a module for each group of figures.

mod plot;
mod silicon;
mod speed;

use std::process::ExitCode;

use anyhow::Result;
use clap::ValueEnum;

use crate::process::{cargo, relay};

/// A group of benchmarks.
#[derive(Clone, Copy, ValueEnum)]
pub enum Group {
    /// Emulated cycles against measurements published for the Parallella
    Silicon,
    /// The emulator's own speed, as ratios of host time
    Speed,
}

pub fn run(groups: &[Group]) -> Result<ExitCode> {
    if cfg!(debug_assertions) {
        // Host times mean something only in the build that users get.
        let release = ["run", "--quiet", "--release", "--package", "xtask", "--"];
        return relay(cargo().args(release).args(std::env::args_os().skip(1)));
    }
    for group in if groups.is_empty() { Group::value_variants() } else { groups } {
        match group {
            Group::Silicon => silicon::report()?,
            Group::Speed => speed::report()?,
        }
    }
    Ok(ExitCode::SUCCESS)
}

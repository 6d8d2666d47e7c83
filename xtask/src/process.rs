//! Starts the tools that chores use.

use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

/// The repository's top folder.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the repository")
}

/// cargo, in the repository's top folder.
pub fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(root());
    cargo
}

/// `cargo run` for a program of the top package, in the caller's folder.
pub fn cargo_run() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--package", "eshmem-command", "--manifest-path"]);
    cargo.arg(root().join("Cargo.toml"));
    cargo
}

/// The `eshmem` command of this checkout, built if need be, in the caller's folder.
pub fn eshmem() -> Command {
    let mut cargo = cargo_run();
    cargo.args(["--bin", "eshmem", "--"]);
    cargo
}

/// Runs `command`, which must succeed.
pub fn check(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}

/// Runs `command`, and returns its exit status as this process's own.
pub fn relay(command: &mut Command) -> Result<ExitCode> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    Ok(ExitCode::from(status.code().unwrap_or(1) as u8))
}

//! Builds for a Parallella's ARM.
//!
//! Its Linux is 3.14 to 4.6, with glibc 2.21 or older. So the C library is linked in statically:
//! Debian's, like Rust's standard library, needs only Linux 3.2.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::process::{self, check, eshmem, root};

const TARGET: &str = "armv7-unknown-linux-gnueabihf";
const LINKER: &str = "arm-linux-gnueabihf-gcc";

/// A cargo command that builds for the board, and runs what it builds under qemu.
pub fn cargo(subcommand: &OsStr) -> Result<Command> {
    with_profile(subcommand, "board")
}

fn with_profile(subcommand: &OsStr, profile: &str) -> Result<Command> {
    let missing =
        "install it with `sudo apt install gcc-arm-linux-gnueabihf libc6-dev-armhf-cross`";
    output(Command::new(LINKER).arg("--version")).context(missing)?;

    let mut cargo = process::cargo();
    cargo.arg(subcommand).args(["--target", TARGET, "--profile", profile]);
    cargo.arg("--target-dir").arg(root().join("target/arm"));
    cargo.arg(format!("--config=target.{TARGET}.linker='{LINKER}'"));
    cargo.arg(format!("--config=target.{TARGET}.runner='qemu-arm'"));
    if subcommand == "test" {
        // Tests always unwind, and cargo would otherwise build them a second `core`.
        cargo.arg("--config=profile.board.panic='unwind'");
    }
    cargo.env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+crt-static");

    let libraries =
        output(Command::new("rustc").args(["--print=target-libdir", "--target", TARGET]))?;
    if !Path::new(&libraries).exists() {
        cargo.env("RUSTC_BOOTSTRAP", "1").arg("-Zbuild-std=std,panic_abort");
        // This is cargo's only way to take the source from outside the toolchain.
        cargo.env("__CARGO_TESTS_ONLY_SRC_ROOT", output(eshmem().arg("rust-src"))?);
    }
    Ok(cargo)
}

/// Builds the `eshmem` command for the board, and returns where it is.
pub fn runner() -> Result<PathBuf> {
    check(cargo("build".as_ref())?.args(["--package=eshmem-command", "--bin=eshmem"]))?;
    Ok(root().join("target/arm").join(TARGET).join("board/eshmem"))
}

/// Builds the host program of the project in `folder` for the board, and returns where it is.
pub fn host_program(folder: &Path) -> Result<PathBuf> {
    // Its build needs this checkout's command on PATH.
    check(eshmem().arg("--version").stdout(Stdio::null()))?;
    let commands = env::current_exe()?.with_file_name("");
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([commands].into_iter().chain(env::split_paths(&path)))?;

    let mut cargo = with_profile("build".as_ref(), "release")?;
    cargo.current_dir(folder).env("PATH", path).arg("--message-format=json-render-diagnostics");
    cargo.args(["--config=profile.release.panic='abort'", "--config=profile.release.strip=true"]);
    let programs =
        |line| Some(serde_json::from_str::<Value>(line).ok()?["executable"].as_str()?.into());
    let messages = output(&mut cargo)?;
    let mut programs: Vec<PathBuf> = messages.lines().filter_map(programs).collect();
    ensure!(programs.len() == 1, "{} must have exactly one program", folder.display());
    Ok(programs.remove(0))
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output =
        output.with_context(|| format!("cannot start {}", command.get_program().display()))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8(output.stdout)?.trim_end().to_owned())
}

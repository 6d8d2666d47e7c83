//! Builds for a Parallella's ARM.
//!
//! Its Linux is 3.14 to 4.6, with glibc 2.21 or older. So the C library is linked in statically:
//! Debian's, like Rust's standard library, needs only Linux 3.2.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::process::{self, check, eshmem, root};

const TARGET: &str = "armv7-unknown-linux-gnueabihf";
const LINKER: &str = "arm-linux-gnueabihf-gcc";

/// A cargo command that builds for the board, and runs what it builds under qemu.
pub fn cargo(subcommand: &OsStr) -> Result<Command> {
    let missing =
        "install it with `sudo apt install gcc-arm-linux-gnueabihf libc6-dev-armhf-cross`";
    output(Command::new(LINKER).arg("--version")).context(missing)?;

    let mut cargo = process::cargo();
    cargo.arg(subcommand).args(["--target", TARGET, "--profile=board", "--target-dir=target/arm"]);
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

fn output(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output =
        output.with_context(|| format!("cannot start {}", command.get_program().display()))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8(output.stdout)?.trim_end().to_owned())
}

//! The command in cargo's `rustc-wrapper` and `rustdoc` slots.
//!
//! Stable cargo cannot be told about a custom target, but it can be given a wrapper by name. So a
//! project's files hold no path, and all that depends on the machine is added here.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use super::sysroot::{Sysroot, TARGET};
use super::toolchain::Toolchain;
use super::{harness, paths, runtime_copy};

/// What cargo takes the device for: the built-in target nearest to it. rust-analyzer asks rustc about
/// the target from outside the project, where no wrapper applies.
pub const CARGO_TARGET: &str = "riscv32imafc-unknown-none-elf";

/// Runs the compiler and returns its exit status, if cargo started this process in its place.
pub fn as_wrapper() -> Option<Result<ExitCode>> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let (first, rest) = arguments.split_first()?;
    if is_called(first, "rustc") || is_called(first, "clippy-driver") {
        Some(compile(first, rest))
    } else if first.to_str()?.starts_with("--edition=") {
        Some(document(&arguments))
    } else {
        None
    }
}

fn is_called(program: &OsStr, name: &str) -> bool {
    Path::new(program).file_stem() == Some(OsStr::new(name))
}

fn compile(compiler: &OsStr, arguments: &[OsString]) -> Result<ExitCode> {
    let has = |flag: &str| arguments.iter().any(|argument| argument == flag);
    let mut compiler = Command::new(compiler);
    let mut real: Vec<_> = with_real_target(arguments).map(OsString::from).collect();
    if has_target(&real, TARGET) {
        real = paths::in_package(real)?;
    }
    compiler.args(real);
    if has("-vV") {
        // cargo asks this before it reads any dependency, and again when this command changes.
        runtime_copy::refresh(&env::current_dir()?)?;
        let status = relay(&mut compiler)?;
        // It builds a project afresh when the answer changes, as it must for another sysroot.
        println!("eshmem-sysroot: {:016x}", Sysroot::recipe());
        return Ok(status);
    } else if has_target(arguments, CARGO_TARGET) {
        let toolchain = Toolchain::find()?;
        compiler.env("RUSTC_BOOTSTRAP", "1");
        if arguments.iter().any(|argument| argument.to_string_lossy().starts_with("--print")) {
            // cargo hides what is said here and remembers a failure, so nothing is built yet.
            compiler.args(Sysroot::without_libraries()?.library_flags());
        } else {
            let sysroot = Sysroot::ensure(&toolchain)?;
            compiler.args(sysroot.flags()?);
            // RUSTC_BOOTSTRAP must not let unstable features into programs.
            if env::var("CARGO_PKG_NAME").is_ok_and(|name| !name.starts_with("eshmem")) {
                compiler.arg("-Zallow-features=");
            }
            compiler.arg(harness::NO_UB_CHECKS);
            if has("--test") {
                harness::add_to(&mut compiler, &toolchain, &sysroot)?;
            }
        }
    }
    relay(&mut compiler)
}

fn document(arguments: &[OsString]) -> Result<ExitCode> {
    let toolchain = Toolchain::find()?;
    let mut rustdoc = Command::new(toolchain.root.join("bin/rustdoc"));
    if has_target(arguments, CARGO_TARGET) {
        rustdoc.env("RUSTC_BOOTSTRAP", "1").args(Sysroot::ensure(&toolchain)?.library_flags());
    }
    relay(rustdoc.args(with_real_target(arguments)))
}

fn has_target(arguments: &[OsString], target: &str) -> bool {
    arguments.windows(2).any(|pair| pair[0] == "--target" && pair[1] == target)
}

fn with_real_target(arguments: &[OsString]) -> impl Iterator<Item = &OsStr> {
    arguments
        .iter()
        .map(|word| if word == CARGO_TARGET { TARGET.as_ref() } else { word.as_os_str() })
}

/// Runs `command`, and returns its exit status as this process's own.
pub fn relay(command: &mut Command) -> Result<ExitCode> {
    let status = command.status();
    let status =
        status.with_context(|| format!("cannot start {}", command.get_program().display()))?;
    Ok(ExitCode::from(status.code().unwrap_or(1) as u8))
}

//! Builds device code as tests.

use std::ffi::OsString;
use std::fs;
use std::process::Command;

use anyhow::Result;

use super::paths::Names;
use super::sysroot::{Sysroot, TARGET};
use super::toolchain::Toolchain;
use super::{cache, diagnostics};

const SOURCE: &str = include_str!("../../../device/test-harness.rs");

/// Keeps `debug_assert!` from bringing the checks of `core` with it, which take too much room.
pub const NO_UB_CHECKS: &str = "-Zub-checks=no";

/// Completes a call of rustc with `--test`, which asks for a crate called `test`.
pub fn add_to(rustc: &mut Command, toolchain: &Toolchain, sysroot: &Sysroot) -> Result<()> {
    let folder = cache::entry("harness", (SOURCE, sysroot), |folder| {
        let source = folder.join("test.rs");
        fs::write(&source, SOURCE)?;
        let mut rustc = toolchain.rustc();
        rustc.args(["--target", TARGET, "--edition=2024", "--crate-type=rlib", "-Copt-level=s"]);
        rustc.args(sysroot.library_flags()).arg("--out-dir").arg(folder);
        rustc.args(Names::here()?.with(folder, "/test-harness").for_rustc());
        diagnostics::run_rustc(&mut rustc, &source)
    })?;
    let mut harness = OsString::from("--extern=test=");
    harness.push(folder.join("libtest.rlib"));
    // A library has no `no_main` of its own, and a program has one already.
    rustc.arg(harness).arg("-Zcrate-attr=no_main");
    rustc.args(["-Aunused_attributes", "-Aclippy::duplicated_attributes"]);
    // The start-up code and the panic handler are needed by a crate that never names them, too.
    rustc.arg("--extern=force:eshmem");
    rustc.args(["-Cdebug-assertions", NO_UB_CHECKS]);
    // This tells `#[eshmem::main]` that the harness has the entry.
    rustc.env("ESHMEM_BUILDING_TESTS", "1");
    Ok(())
}

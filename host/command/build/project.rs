//! Builds a cargo project for the device.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cargo_metadata::MetadataCommand;

use super::sysroot::Sysroot;
use super::toolchain::Toolchain;
use super::{BuildOptions, diagnostics, kit, linker};

pub fn build(manifest: &Path, options: &BuildOptions) -> Result<PathBuf> {
    ensure!(
        manifest.exists(),
        "there is no {}: give a cargo project's folder, or one source file",
        manifest.display()
    );
    let toolchain = Toolchain::find()?;
    let mut cargo = Sysroot::ensure(&toolchain)?.cargo(&toolchain)?;
    cargo.args(["rustc", "--release", "--manifest-path"]).arg(manifest);
    cargo.args(options.bin.iter().flat_map(|name| ["--bin", name]));
    if wants_packed_runtime(manifest)? {
        let source = serde_json::to_string(&kit::source()?)?;
        cargo.arg("--config").arg(format!("patch.crates-io.eshmem.path={source}"));
    }
    // Whatever the project says, a program fits in SRAM only when it is optimised as a whole.
    cargo.env("CARGO_PROFILE_RELEASE_LTO", "fat").env("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "1");
    cargo.env("CARGO_PROFILE_RELEASE_DEBUG", "line-tables-only");
    if let Some(level) = &options.opt_level {
        cargo.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", level);
    }

    let mut for_rustc = vec![OsString::from("--")];
    for_rustc.extend(linker::flags(&toolchain, options)?);
    let artifacts = diagnostics::run_cargo(&mut cargo, &for_rustc)?;
    let program = artifacts.into_iter().rev().find_map(|artifact| artifact.executable);
    Ok(program.context("the project has no program: add src/main.rs")?.into())
}

/// Whether the project asks for `eshmem` by version, which means the copy inside this command.
fn wants_packed_runtime(manifest: &Path) -> Result<bool> {
    let metadata = MetadataCommand::new().manifest_path(manifest).no_deps().exec()?;
    let mut dependencies = metadata.packages.iter().flat_map(|package| &package.dependencies);
    Ok(dependencies.any(|dependency| dependency.name == "eshmem" && dependency.path.is_none()))
}

//! Builds a cargo project for the device.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cargo_metadata::MetadataCommand;

use super::link_options::SYMMETRIC_DRAM_CFG;
use super::toolchain::Toolchain;
use super::wrapper::CARGO_TARGET;
use super::{BuildOptions, cache, diagnostics, kit, linker, runtime_copy};

pub fn build(manifest: &Path, options: &BuildOptions) -> Result<PathBuf> {
    let toolchain = Toolchain::find()?;
    let mut cargo = release_build(&toolchain, "rustc", manifest, options)?;
    let mut for_rustc = vec![OsString::from("--")];
    for_rustc.extend(linker::flags(&toolchain, options)?);
    for_rustc.extend(linker::flags_to_unroll(options, None));
    let artifacts = diagnostics::run_cargo(&mut cargo, &for_rustc)?;
    let program = artifacts.into_iter().rev().find_map(|artifact| artifact.executable);
    Ok(program.context("the project has no program: add src/main.rs")?.into())
}

/// Builds each of the project's targets as tests.
pub fn tests(manifest: &Path, options: &BuildOptions) -> Result<Vec<PathBuf>> {
    let toolchain = Toolchain::find()?;
    let mut cargo = release_build(&toolchain, "test", manifest, options)?;
    let flags = linker::flags(&toolchain, options)?;
    let flags: Vec<_> = flags.iter().map(|flag| flag.to_string_lossy()).collect();
    let flags = format!("target.{CARGO_TARGET}.rustflags={}", serde_json::to_string(&flags)?);
    cargo.args(["--no-run", "--config", &flags]);
    // As in `cargo test`, these are on in the code under test.
    for check in ["overflow-checks", "debug-assertions"] {
        cargo.arg(format!("--config=profile.release.{check}=true"));
        cargo.arg(format!("--config=profile.release.package.\"*\".{check}=false"));
    }
    let mut artifacts = diagnostics::run_cargo(&mut cargo, &[])?;
    artifacts.retain(|artifact| artifact.profile.test);
    artifacts.sort_by(|a, b| a.target.src_path.cmp(&b.target.src_path));
    Ok(artifacts.into_iter().filter_map(|artifact| Some(artifact.executable?.into())).collect())
}

/// cargo, building for the device through this command, whatever a project's own files say.
pub fn cargo(toolchain: &Toolchain, folder: &Path) -> Result<Command> {
    runtime_copy::refresh(folder)?;
    let (mut cargo, this) = (toolchain.cargo(), env::current_exe()?);
    cargo
        .current_dir(folder)
        .env("CARGO_BUILD_TARGET", CARGO_TARGET)
        .env("ESHMEM_CACHE", cache::root()?);
    cargo.env("RUSTC_WRAPPER", &this).env("RUSTDOC", &this);
    // A build script's `cc` crate splits its compiler's name at spaces, so that is found on PATH.
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = this.parent().map(PathBuf::from).into_iter().chain(env::split_paths(&path));
    cargo.env("PATH", env::join_paths(folders).unwrap_or(path));
    for (tool, value) in
        [("CC", "eshmem cc"), ("CXX", "eshmem cc"), ("CXXSTDLIB", ""), ("AR", "ar")]
    {
        cargo.env(format!("{tool}_{}", CARGO_TARGET.replace('-', "_")), value);
    }
    Ok(cargo)
}

fn release_build(
    toolchain: &Toolchain,
    subcommand: &str,
    manifest: &Path,
    options: &BuildOptions,
) -> Result<Command> {
    ensure!(
        manifest.exists(),
        "there is no {}: give a cargo project's folder, or one source file",
        manifest.display()
    );
    let manifest = manifest.canonicalize()?;
    let mut cargo = cargo(toolchain, manifest.parent().unwrap_or(&manifest))?;
    cargo.args([subcommand, "--release"]);
    if wants_packed_runtime(toolchain, &manifest)? {
        let source = serde_json::to_string(&kit::source()?)?;
        cargo.arg("--config").arg(format!("patch.crates-io.eshmem.path={source}"));
    }
    if options.link.symmetric_dram.is_some() {
        // With RUSTFLAGS set, cargo reads no flags from its configuration.
        match env::var("RUSTFLAGS") {
            Ok(flags) => cargo.env("RUSTFLAGS", format!("{flags} {SYMMETRIC_DRAM_CFG}")),
            Err(_) => cargo.arg(format!(
                "--config=target.{CARGO_TARGET}.rustflags=[\"{SYMMETRIC_DRAM_CFG}\"]"
            )),
        };
    }
    cargo.args(options.bin.iter().flat_map(|name| ["--bin", name]));
    // Whatever the project says, a program fits in SRAM only when it is optimised as a whole.
    cargo.env("CARGO_PROFILE_RELEASE_LTO", "fat").env("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "1");
    cargo.env("CARGO_PROFILE_RELEASE_DEBUG", options.debug_info());
    if options.opt_level.is_some() || options.link.debug {
        cargo.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", options.opt_level());
    }
    Ok(cargo)
}

/// Whether the project asks for `eshmem` by version, which means the copy inside this command.
pub fn wants_packed_runtime(toolchain: &Toolchain, manifest: &Path) -> Result<bool> {
    let mut metadata = MetadataCommand::new();
    metadata.cargo_path(toolchain.cargo().get_program()).manifest_path(manifest).no_deps();
    let metadata = metadata.env("RUSTC_WRAPPER", "").exec()?;
    let mut dependencies = metadata.packages.iter().flat_map(|package| &package.dependencies);
    Ok(dependencies.any(|dependency| dependency.name == "eshmem" && dependency.path.is_none()))
}

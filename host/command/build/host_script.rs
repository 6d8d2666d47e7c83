//! The command inside the build script of a host program.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use super::wrapper::CARGO_TARGET;

/// The starts of the variables through which the host's build would reach the device's.
const HOST_SETTINGS: [&str; 9] = [
    "CARGO_BUILD_",
    "CARGO_CFG_",
    "CARGO_ENCODED_",
    "CARGO_FEATURE_",
    "CARGO_PROFILE_",
    "CARGO_UNSTABLE_",
    "CLIPPY_",
    "RUSTDOCFLAGS",
    "RUSTFLAGS",
];

/// The script's own folder, if one has started this process.
fn folder() -> Option<PathBuf> {
    env::var_os("CARGO_CFG_TARGET_ARCH").and(env::var_os("OUT_DIR")).map(PathBuf::from)
}

/// Keeps `cargo` from the host's settings, and from the folders that the host's cargo has locked.
pub fn set_apart(cargo: &mut Command) {
    let Some(folder) = folder() else { return };
    for (name, _) in env::vars_os() {
        if HOST_SETTINGS.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes())) {
            cargo.env_remove(name);
        }
    }
    cargo.env("CARGO_TARGET_DIR", folder.join("target"));
    cargo.env("CARGO_BUILD_BUILD_DIR", folder.join("target"));
    // With any flag of its own, a target takes none from `build.rustflags` in the host's files.
    let target = CARGO_TARGET.replace('-', "_").to_uppercase();
    cargo.env(format!("CARGO_TARGET_{target}_RUSTFLAGS"), "-Cpanic=abort");
}

/// Tells cargo what the ELF file that was just built from `program` depends on.
pub fn list_sources(program: &Path, elf: &Path) -> Result<()> {
    let list = elf.with_extension("d");
    let rules =
        fs::read_to_string(&list).with_context(|| format!("cannot read {}", list.display()))?;
    let main = if program.is_dir() { program.join("Cargo.toml") } else { program.into() };
    for path in prerequisites(&rules).map(PathBuf::from).chain([main, env::current_exe()?]) {
        println!("cargo::rerun-if-changed={}", path.display());
    }
    Ok(())
}

/// The files that the first rule of a Makefile names, as cargo, rustc and clang write it.
fn prerequisites(rules: &str) -> impl Iterator<Item = String> {
    const ESCAPED_SPACE: &str = "\0";
    let rules = rules.replace("\\\n", " ").replace("\\ ", ESCAPED_SPACE);
    let files = rules.lines().next().and_then(|rule| rule.split_once(": ")).unwrap_or_default().1;
    let files: Vec<_> = files.split_whitespace().map(|it| it.replace(ESCAPED_SPACE, " ")).collect();
    files.into_iter()
}

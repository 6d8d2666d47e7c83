//! `core` and `alloc` built for the device, once for each rustc.

use std::ffi::OsString;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::toolchain::Toolchain;
use super::{cache, diagnostics, paths, rust_source};

/// The device's target name.
pub const TARGET: &str = "epiphany-eshmem";
const TARGET_FILE: &str = include_str!("../../../device/epiphany-eshmem.json");
const FLOATS: &str = include_str!("../../../device/core-floats.rs");

// `optimize_for_size` picks the small sorts and number formatters: a core has 32 KiB.
const MANIFEST: &str = r#"
[package]
name = "sysroot"
edition = "2024"

[lib]
path = "lib.rs"

[dependencies.alloc]
path = "library/alloc"
features = ["compiler-builtins-mem", "optimize_for_size"]

[profile.release]
opt-level = "s"
debug = "line-tables-only"

# One object for each intrinsic, so that the link stage can put its own in place of any.
[profile.release.package.compiler_builtins]
codegen-units = 10000

[workspace]
exclude = ["library"]
"#;

const RECIPE: (&str, &str, &str, u32) = (TARGET_FILE, MANIFEST, FLOATS, paths::VERSION);

/// A folder that rustc's `--sysroot` takes.
#[derive(Hash)]
pub struct Sysroot(PathBuf);

impl Sysroot {
    /// The sysroot for `toolchain`, built now if the cache has none.
    pub fn ensure(toolchain: &Toolchain) -> Result<Self> {
        toolchain.warn_if_untested();
        let key = (toolchain, RECIPE);
        cache::entry("sysroot", key, |folder| Self(folder.into()).fill(toolchain)).map(Self)
    }

    /// A number that changes with what this command puts into a sysroot.
    pub fn recipe() -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(RECIPE)
    }

    /// A sysroot that is enough for rustc to answer questions about the target.
    pub fn without_libraries() -> Result<Self> {
        let describe = |folder: &Path| Self(folder.into()).describe_target().map(drop);
        cache::entry("target-file", TARGET_FILE, describe).map(Self)
    }

    /// What rustc needs, beside `--target`, to build a library for the device.
    pub fn library_flags(&self) -> Vec<OsString> {
        // The link stage would only have to undo LLVM's outlining.
        let flags =
            ["-Zunstable-options", "-Cllvm-args=-enable-machine-outliner=never", "--sysroot"];
        flags.into_iter().map(OsString::from).chain([self.0.clone().into()]).collect()
    }

    /// What rustc needs, beside `--target`, to build a program for the device.
    pub fn flags(&self) -> Result<Vec<OsString>> {
        let mut linker = OsString::from("-Clinker=");
        linker.push(std::env::current_exe()?);
        Ok([self.library_flags(), vec![linker]].concat())
    }

    /// Writes the target file, and returns the folder for the libraries.
    fn describe_target(&self) -> Result<PathBuf> {
        let target = self.0.join("lib/rustlib").join(TARGET);
        fs::create_dir_all(target.join("lib"))?;
        fs::write(target.join("target.json"), TARGET_FILE)?;
        Ok(target.join("lib"))
    }

    fn fill(&self, toolchain: &Toolchain) -> Result<()> {
        let (library, origin) = rust_source::find(toolchain)?;
        eprintln!("eshmem: building Rust's core library, once (rust-src from {origin})");
        let libraries = self.describe_target()?;

        let project = tempfile::tempdir_in(&self.0)?;
        let copy = project.path().join("library");
        copy_folder(&library, &copy)?;
        fs::write(copy.join("core/src/fmt/float.rs"), FLOATS)?;
        fs::write(project.path().join("Cargo.toml"), MANIFEST)?;
        fs::write(project.path().join("lib.rs"), "#![feature(no_core)]\n#![no_core]")?;

        let mut flags = self.library_flags();
        let library_flags = [paths::STANDARD_FLAG, "-Cembed-bitcode=yes", "-Awarnings"];
        flags.extend(library_flags.map(OsString::from));
        let mut cargo = cargo_with_flags(toolchain, &flags)?;
        cargo.current_dir(project.path()).args(["build", "--release", "--target-dir=target"]);
        let built = diagnostics::run_cargo(cargo.arg("--quiet"), &[]);
        let built = built.context("cannot build Rust's core library for the device")?;
        let files = built.iter().flat_map(|artifact| &artifact.filenames);
        for file in files.filter(|file| file.extension() == Some("rlib")) {
            fs::copy(file, libraries.join(file.file_name().unwrap_or_default()))?;
        }
        Ok(())
    }
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        let (from, to) = (from.join(&name), to.join(name));
        match from.is_dir() {
            true => copy_folder(&from, &to)?,
            // `fs::copy` would keep a file read-only.
            false => fs::write(to, fs::read(from)?)?,
        }
    }
    Ok(())
}

/// cargo, building for the device with these rustc flags and those of [`paths::in_package`].
pub fn cargo_with_flags(toolchain: &Toolchain, flags: &[OsString]) -> Result<Command> {
    let mut cargo = toolchain.cargo();
    cargo.env("CARGO_BUILD_TARGET", TARGET).env("RUSTC_BOOTSTRAP", "1");
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f".as_ref()));
    cargo.env("RUSTC_WRAPPER", std::env::current_exe()?);
    Ok(cargo)
}

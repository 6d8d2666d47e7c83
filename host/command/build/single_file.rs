//! Builds one `.rs` file against the runtime, with no cargo project.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::paths::Names;
use super::sysroot::{self, Sysroot};
use super::toolchain::Toolchain;
use super::{BuildOptions, cache, diagnostics, harness, kit, linker};

/// The crates that a single file can use.
pub const CRATES: [&str; 2] = ["eshmem", "bytemuck"];

pub fn build(source: &Path, options: &BuildOptions) -> Result<PathBuf> {
    // rustc's own advice here is to build `std`, which no core has room for.
    let text = fs::read_to_string(source);
    ensure!(
        text.with_context(|| format!("cannot read {}", source.display()))?.contains("no_std"),
        "{} is not a program for the cores, which have no `std`: begin it with `#![no_std]` and \
         `#![no_main]`, and mark its main function `#[eshmem::main]`. `eshmem new` makes an example",
        source.display()
    );
    let toolchain = Toolchain::find()?;
    let sysroot = Sysroot::ensure(&toolchain)?;
    let libraries = kit::libraries(&toolchain, &sysroot, options.link.symmetric_dram.is_some())?;
    let folder = cache::folder("programs", (fs::canonicalize(source)?, options))?;
    let work = tempfile::tempdir_in(&folder)?;
    let stem = source.file_stem().unwrap_or_default();

    let mut rustc = toolchain.rustc();
    rustc.args(["--target", sysroot::TARGET, "--edition=2024", "--crate-name"]);
    rustc.arg(crate_name(&stem.to_string_lossy()));
    rustc.args(sysroot.flags()?).args(linker::flags(&toolchain, options)?);
    rustc.args(["-Clto=fat", "-Ccodegen-units=1", "-Cdebug-assertions=off"]);
    rustc.arg(format!("-Cdebuginfo={}", options.debug_info()));
    // The target file needs RUSTC_BOOTSTRAP, which must not let unstable features into programs.
    rustc.arg("-Zallow-features=").arg(format!("-Copt-level={}", options.opt_level()));
    rustc.args(Names::beside(source)?.for_rustc());
    for name in CRATES {
        let mut library = OsString::from(format!("{name}="));
        library.push(libraries.join(format!("lib{name}.rlib")));
        rustc.arg("--extern").arg(library);
    }
    if options.as_tests {
        harness::add_to(rustc.args(["--test", "-Coverflow-checks"]), &toolchain, &sysroot)?;
    }
    let built = work.path().join("program");
    let mut emit = OsString::from("--emit=link,dep-info=");
    emit.push(folder.join(stem).with_added_extension("d"));
    rustc.arg(emit);
    rustc.args(linker::flags_to_unroll(options, Some(&built)));
    rustc.arg("-L").arg(&libraries).arg("-o").arg(&built);
    diagnostics::run_rustc(&mut rustc, source)?;

    // A rename never shows half a file to another run of the same program.
    let elf = folder.join(stem).with_added_extension("elf");
    fs::rename(built, &elf)?;
    Ok(elf)
}

/// A file's name as an identifier that hides no crate the program uses.
pub fn crate_name(stem: &str) -> String {
    let name = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let is_taken = CRATES.contains(&name.as_str()) || ["core", "alloc"].contains(&name.as_str());
    let is_identifier = name.starts_with(|c: char| c.is_ascii_alphabetic());
    if is_identifier && !is_taken { name } else { format!("program_{name}") }
}

//! The device crates that are packed into this command: their source, and their built form.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::link_options::SYMMETRIC_DRAM_CFG;
use super::sysroot::{self, Sysroot};
use super::toolchain::Toolchain;
use super::{cache, diagnostics};

include!(concat!(env!("OUT_DIR"), "/device_files.rs"));

/// The folder of the `eshmem` crate's source.
pub fn source() -> Result<PathBuf> {
    cache::entry("source", HASH, unpack)
}

/// Writes that source into `folder`.
pub fn unpack(folder: &Path) -> Result<()> {
    write_files(FILES, folder)
}

pub fn write_files(files: &[(&str, &[u8])], folder: &Path) -> Result<()> {
    for (name, bytes) in files {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, bytes)?;
    }
    Ok(())
}

/// Makes the unpacked `source` the newest, since cargo tells workspaces' sources apart by time alone.
pub fn touch(source: &Path) -> Result<()> {
    for (name, _) in FILES {
        fs::File::open(source.join(name))?.set_modified(SystemTime::now())?;
    }
    Ok(())
}

/// A folder with the `eshmem` crate and all that it depends on, built for the device.
pub fn libraries(
    toolchain: &Toolchain,
    sysroot: &Sysroot,
    has_symmetric_dram: bool,
) -> Result<PathBuf> {
    cache::entry("libraries", (HASH, sysroot, has_symmetric_dram), |folder| {
        let purpose = if has_symmetric_dram { " for --symmetric-dram" } else { "" };
        eprintln!("eshmem: building the runtime{purpose}, once");
        let source = source()?;
        // Releases share this folder, so an upgrade does not build the macros' dependencies again.
        let target = cache::folder("target", sysroot)?;
        let _lock = cache::lock(&target)?;
        touch(&source)?;
        let mut flags = sysroot.library_flags();
        flags.push("-Cembed-bitcode=yes".into());
        // A build for size does not inline MIR by itself, and then `cold_path` has no effect.
        flags.push("-Zinline-mir=yes".into());
        flags.extend(has_symmetric_dram.then(|| SYMMETRIC_DRAM_CFG.into()));
        let mut cargo = sysroot::cargo_with_flags(toolchain, &flags)?;
        cargo.current_dir(&source).args(["build", "--release", "--locked", "--quiet"]);
        let built = diagnostics::run_cargo(cargo.arg("--target-dir").arg(&target), &[]);
        for artifact in built.context("cannot build the runtime")? {
            let for_device = |file: &&_| is_device_library(file) || artifact.target.is_proc_macro();
            for file in artifact.filenames.iter().filter(for_device) {
                // rustc finds a library whatever follows its name, but `--extern` needs it bare.
                let extension = file.extension().unwrap_or_default();
                let name = format!("lib{}.{extension}", artifact.target.name.replace('-', "_"));
                fs::copy(file, folder.join(name))?;
            }
        }
        Ok(())
    })
}

fn is_device_library(file: &cargo_metadata::camino::Utf8PathBuf) -> bool {
    file.extension() == Some("rlib") && file.iter().any(|part| part == sysroot::TARGET)
}

//! Builds a host program's kernels from its `build.rs`, with the `eshmem` command on PATH.
//!
//! ```no_run
//! eshmem_build::kernel("kernel");
//! ```
//!
//! The host program then embeds the ELF file with `eshmem_host::include_kernel!("kernel")`. cargo
//! builds it again when any of its sources changes. If it cannot be built, the build script ends
//! there, and cargo shows why.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::{self, Command};

/// Builds a cargo project, a Rust file or a C file. The kernel's name is the last part of `path`,
/// without its extension.
pub fn kernel(path: impl AsRef<Path>) {
    kernels(&[path], &[]);
}

/// Builds kernels together, so that they can share a job. Each gets these `options` of
/// `eshmem build`, such as `--opt-level=s`.
pub fn kernels(paths: &[impl AsRef<Path>], options: &[&str]) {
    if let Err(problem) = build(paths, options) {
        println!("cargo::error={problem}");
        process::exit(1);
    }
}

fn build(paths: &[impl AsRef<Path>], options: &[&str]) -> Result<(), String> {
    let folder = env::var_os("OUT_DIR").ok_or("kernels can be built only from a build script")?;
    let arguments = |path: &Path| {
        let name = path.file_stem().unwrap_or_default();
        let elf = Path::new(&folder).join(name).with_added_extension("elf");
        let own = ["--for-cargo".into(), "-o".into(), elf.into(), OsString::from(path)];
        options.iter().map(OsString::from).chain(own).collect::<Vec<_>>()
    };
    let parts: Vec<_> = paths.iter().map(|path| arguments(path.as_ref())).collect();
    match Command::new("eshmem").arg("build").args(parts.join(&OsString::from(":"))).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(_) => Err("a kernel cannot be built, for the reasons below".to_owned()),
        Err(error) => Err(format!("cannot start eshmem ({error}): install it, and put it on PATH")),
    }
}

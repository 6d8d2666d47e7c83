//! Finds the source of `core` and `alloc`, which have to be built for the device.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, bail, ensure};

use super::cache;
use super::toolchain::Toolchain;

const LIBRARY: &str = "lib/rustlib/src/rust/library";

/// The `library` folder of this very rustc's source, and where it came from.
pub fn find(toolchain: &Toolchain) -> Result<(PathBuf, &'static str)> {
    let installed = toolchain.root.join(LIBRARY);
    if installed.join("core").exists() {
        return Ok((installed, "the toolchain"));
    }
    match Command::new("micromamba").arg("--version").output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            install(Command::new("rustup").args(["component", "add", "rust-src"]))?;
            Ok((installed, "rustup"))
        }
        _ => Ok((from_conda_forge(&toolchain.release)?, "conda-forge")),
    }
}

fn from_conda_forge(release: &str) -> Result<PathBuf> {
    let folder = cache::entry("rust-src", release, |folder| {
        let mut micromamba = Command::new("micromamba");
        micromamba.args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"]);
        install(micromamba.arg(folder.join("env")).arg(format!("rust-src={release}")))
    })?;
    Ok(folder.join("env").join(LIBRARY))
}

fn install(command: &mut Command) -> Result<()> {
    const REMEDY: &str = "device builds need Rust's source: run `rustup component add rust-src`";
    let tool = command.get_program().display().to_string();
    match command.stdout(io::stderr()).status() {
        Ok(status) => ensure!(status.success(), "{tool} failed, and {REMEDY}"),
        Err(error) => bail!("cannot start {tool} ({error}), and {REMEDY}"),
    }
    Ok(())
}

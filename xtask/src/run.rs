//! `cargo xtask run`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};

use crate::process::{cargo, eshmem, relay, root};

pub fn run(program: &OsStr, options: &[OsString]) -> Result<ExitCode> {
    if root().join("examples").join(program).with_extension("rs").is_file() {
        let mut host_example = cargo();
        host_example.args(["run", "--quiet", "--example"]).arg(program).arg("--").args(options);
        return relay(&mut host_example);
    }
    relay(eshmem().arg("run").arg(find(program)?).args(options))
}

/// The device example with this name, or else the program at this path.
pub fn find(program: &OsStr) -> Result<PathBuf> {
    let mut names = Vec::new();
    for entry in root().join("device/examples").read_dir()? {
        let path = entry?.path();
        let name = path.file_stem().unwrap_or_default();
        if name == program {
            return Ok(path);
        }
        names.push(name.display().to_string());
    }
    if Path::new(program).exists() {
        return Ok(program.into());
    }
    names.sort();
    bail!("{} is no file and no example: the examples are {}", program.display(), names.join(", "))
}

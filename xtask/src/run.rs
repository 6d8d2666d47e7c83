//! `cargo xtask run`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};

use crate::process::{cargo_run, check, eshmem, relay, root};

pub fn run(program: &OsStr, options: &[OsString]) -> Result<ExitCode> {
    if root().join("examples").join(program).with_extension("rs").is_file() {
        return run_with_host_half(program, options);
    }
    let program = find(program)?;
    // An example of several programs is a folder, whose file `job` lists them.
    let Ok(job) = std::fs::read_to_string(program.join("job")) else {
        return relay(eshmem().arg("run").arg(program).args(options));
    };
    let in_folder =
        |word: &str| if word.ends_with(".rs") { program.join(word) } else { word.into() };
    relay(eshmem().arg("run").args(options).args(job.split_whitespace().map(in_folder)))
}

/// Builds the device example, and passes it to the host example of the same name.
fn run_with_host_half(name: &OsStr, arguments: &[OsString]) -> Result<ExitCode> {
    let elf = root().join("target").join(name).with_extension("elf");
    std::fs::create_dir_all(root().join("target"))?;
    check(eshmem().arg("build").arg(find(name)?).arg("-o").arg(&elf))?;
    relay(cargo_run().arg("--example").arg(name).arg("--").arg(elf).args(arguments))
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

//! `cargo xtask build-and-flash` and `self-test`: each fills a folder that runs on a Parallella.

pub mod arm;
mod self_test_programs;
mod ssh;

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use self_test_programs::MORE_PROGRAMS;

use crate::process::{check, eshmem, root};
use crate::run;

/// Test programs that only go wrong, in the way that they are told to.
const NEEDS_ARGUMENTS: [&str; 1] = ["misuse.rs"];

/// Where the folder goes.
#[derive(clap::Args)]
pub struct Destination {
    /// Copy to this board with your own ssh, and run there [default: only leave a folder]
    #[arg(long, value_name = "USER@BOARD")]
    host: Option<String>,
    /// The folder on the board, from the user's home
    #[arg(long, value_name = "FOLDER", default_value = "eshmem", requires = "host")]
    remote_folder: String,
    /// A configuration file for ssh, instead of your usual one
    #[arg(long, value_name = "FILE", requires = "host")]
    ssh_config: Option<PathBuf>,
    /// A command that starts the runner on the board, such as sudo
    #[arg(long, value_name = "COMMAND")]
    launcher: Option<String>,
}

/// A program for the board.
#[derive(clap::Args)]
pub struct Flash {
    #[command(flatten)]
    destination: Destination,
    /// Another file to take along, as for --set
    #[arg(long, value_name = "FILE")]
    copy: Vec<PathBuf>,
    /// Run on the emulator there, to try all but the chip
    #[arg(long)]
    emulate: bool,
    /// The name of an example, or the path of any program or host project. Give an ELF file to choose how it is built
    program: OsString,
    /// Options for `eshmem run` on the board, or a host program's arguments
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    options: Vec<String>,
}

pub fn build_and_flash(flash: &Flash) -> Result<ExitCode> {
    let program = run::find(&flash.program)?;
    let name = program.canonicalize()?.file_stem().unwrap_or_default().display().to_string();
    let folder = empty_folder(&root().join("target/parallella").join(&name))?;
    for file in &flash.copy {
        copy(file, &folder.join(file.file_name().unwrap_or_default()))?;
    }
    let launcher = flash.destination.launcher.as_deref();
    if is_host_project(&program) {
        copy(&arm::host_program(&program)?, &folder.join("host-program"))?;
        // The variable comes after the launcher, since sudo would drop it.
        let words = ["env", "ESHMEM_BOARD=1", "./host-program"];
        add_script(&folder, launcher, &words[if flash.emulate { 2 } else { 0 }..], &flash.options)?;
        return deliver(&folder, &flash.destination);
    }
    let elf = format!("./{name}.elf");
    if fs::read(&program).is_ok_and(|contents| contents.starts_with(b"\x7fELF")) {
        copy(&program, &folder.join(&elf))?;
    } else {
        build(&program, &[], &folder.join(&elf))?;
    }
    let mut arguments = vec!["run".to_owned(), elf];
    arguments.extend((!flash.emulate).then(|| "--board".to_owned()));
    arguments.extend(flash.options.iter().cloned());
    add_runner(&folder, launcher, &arguments)?;
    deliver(&folder, &flash.destination)
}

fn is_host_project(folder: &Path) -> bool {
    fs::read_to_string(folder.join("Cargo.toml")).is_ok_and(|text| text.contains("eshmem-host"))
}

pub fn self_test(destination: &Destination) -> Result<ExitCode> {
    let folder = empty_folder(&root().join("target/parallella/self-test"))?;
    fill_with_self_test(&folder, destination.launcher.as_deref())?;
    deliver(&folder, destination)
}

/// Puts the runner, the device tests and a script that starts them into `folder`.
pub fn fill_with_self_test(folder: &Path, launcher: Option<&str>) -> Result<()> {
    let mut arguments = vec!["self-test".to_owned()];
    for source in root().join("tests/programs/src/bin").read_dir()? {
        let source = source?.path();
        if NEEDS_ARGUMENTS.iter().any(|name| source.ends_with(name)) {
            continue;
        }
        let elf = format!("{}.elf", source.file_stem().unwrap_or_default().display());
        build(&source, &[], &folder.join(&elf))?;
        arguments.push(elf);
    }
    for (name, source, options) in MORE_PROGRAMS {
        let elf = format!("{name}.elf");
        build(&root().join(source), options, &folder.join(&elf))?;
        arguments.push(elf);
    }
    arguments[1..].sort();
    add_runner(folder, launcher, &arguments)
}

pub fn empty_folder(folder: &Path) -> Result<PathBuf> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir_all(folder)?;
    Ok(folder.into())
}

fn build(source: &Path, options: &[&str], elf: &Path) -> Result<()> {
    check(eshmem().arg("build").args(options).arg("-o").arg(elf).arg("--").arg(source))
}

fn copy(file: &Path, destination: &Path) -> Result<()> {
    fs::copy(file, destination).map(drop).with_context(|| format!("cannot copy {}", file.display()))
}

/// Adds the runner, and a script `run` that starts it with `arguments` and its own.
fn add_runner(folder: &Path, launcher: Option<&str>, arguments: &[String]) -> Result<()> {
    copy(&arm::runner()?, &folder.join("eshmem"))?;
    add_script(folder, launcher, &["./eshmem", "--remote"], arguments)
}

fn add_script(
    folder: &Path,
    launcher: Option<&str>,
    program: &[&str],
    arguments: &[String],
) -> Result<()> {
    let words = launcher.into_iter().flat_map(str::split_whitespace).chain(program.iter().copied());
    let command = shlex::try_join(words.chain(arguments.iter().map(String::as_str)))?;
    let script = folder.join("run");
    fs::write(&script, format!("#!/bin/sh\ncd \"$(dirname \"$0\")\" && exec {command} \"$@\"\n"))?;
    Ok(fs::set_permissions(script, fs::Permissions::from_mode(0o755))?)
}

fn deliver(folder: &Path, destination: &Destination) -> Result<ExitCode> {
    let Some(host) = &destination.host else {
        eprintln!("copy this folder to the board, and start `run` in it:");
        println!("{}", folder.display());
        return Ok(ExitCode::SUCCESS);
    };
    ssh::copy_and_run(folder, host, &destination.remote_folder, destination.ssh_config.as_deref())
}

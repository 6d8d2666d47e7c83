//! `eshmem run`, `build` and `test` with `--cluster`.
//!
//! They have a command line of their own, so an option that needs the chip is never passed over.

mod launch;
mod test;

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::error::{ContextKind, ErrorKind};
use clap::{Parser, Subcommand};

use crate::build::cluster::{Options, build};
use crate::run::{interruptible, parse_seconds};
use crate::{messages, overwrite};
use launch::{Ending, Launch};

#[derive(Parser)]
#[command(name = "eshmem")]
struct CommandLine {
    /// Use this machine's MPI library in place of the chip
    #[arg(long, global = true)]
    cluster: bool,
    /// Say what is being done, on standard error
    #[arg(short, long, global = true, help_heading = "Logging")]
    verbose: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Build a Rust program for this machine, and start it with MPI's launcher
    Run {
        /// A Rust file or a cargo project
        program: PathBuf,
        /// The program's arguments; put -- before them
        #[arg(value_name = "ARGS")]
        arguments: Vec<OsString>,
        /// End the job after this many seconds
        #[arg(long, value_name = "SECS", value_parser = parse_seconds)]
        timeout: Option<Duration>,
        #[command(flatten)]
        launch: Launch,
        #[command(flatten)]
        options: Options,
    },
    /// Build a Rust program into an executable for mpirun or srun
    Build {
        /// A Rust file or a cargo project
        program: PathBuf,
        /// Where to put the executable [default: NAME]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        #[command(flatten)]
        options: Options,
    },
    /// Run the functions marked #[eshmem::test], each as a job of MPI's launcher
    Test(test::TestOptions),
}

pub fn is_asked_for(arguments: &[OsString]) -> bool {
    let mut words = arguments.iter().skip(1).take_while(|word| *word != "--");
    let command = words.clone().find(|word| !word.as_encoded_bytes().starts_with(b"-"));
    command.is_some_and(|word| word == "run" || word == "build" || word == "test")
        && words.any(|word| word == "--cluster")
}

/// `for_chip` is the command line without `--cluster`.
pub fn execute(arguments: Vec<OsString>, for_chip: &clap::Command) -> Result<ExitCode> {
    if !crate::colons::split(&arguments).1.is_empty() {
        refuse("a job of several programs")
    }
    let line = CommandLine::try_parse_from(arguments).unwrap_or_else(|error| {
        let unknown = error.get(ContextKind::InvalidArg).map(ToString::to_string);
        let unknown = unknown.filter(|_| error.kind() == ErrorKind::UnknownArgument);
        let options = for_chip.get_subcommands().flat_map(clap::Command::get_arguments);
        let mut names = options.filter_map(|option| Some(format!("--{}", option.get_long()?)));
        match names.find(|name| Some(name) == unknown.as_ref()) {
            Some(name) => refuse(&name),
            None => error.exit(),
        }
    });
    messages::set_verbose(line.verbose);
    match line.command {
        Command::Run { program, arguments, timeout, launch, options } => {
            let executable = build(&program, &options, false)?.remove(0);
            let mut job = launch.command(&executable, None);
            let ending = launch::run(job.args(arguments), timeout, &interruptible()?, true)?;
            if !matches!(ending, Ending::Exited(_)) {
                eprintln!("{ending}");
            }
            Ok(ending.status().into())
        }
        Command::Build { program, output, options } => {
            let executable = build(&program, &options, false)?.remove(0);
            let named = PathBuf::from(executable.file_name().unwrap_or_default());
            let path = output.as_ref().unwrap_or(&named);
            overwrite::ensure_safe(&[("-o", path)], &[&program])?;
            // Copying a file onto itself would empty it.
            if path.canonicalize().ok() != Some(executable.canonicalize()?) {
                fs::copy(&executable, path).with_context(|| {
                    format!("cannot write {}: choose another -o", path.display())
                })?;
            }
            if output.is_none() {
                eprintln!("built {}", path.display());
            }
            Ok(ExitCode::SUCCESS)
        }
        Command::Test(options) => test::run(options),
    }
}

fn refuse(what: &str) -> ! {
    let message = format!("{what} is for the emulator or the board: leave out that or --cluster\n");
    clap::Error::raw(ErrorKind::ArgumentConflict, message).exit()
}

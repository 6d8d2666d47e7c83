//! The `eshmem` command.

mod build;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
enum Command {
    Build {
        program: PathBuf,
        #[command(flatten)]
        options: build::BuildOptions,
    },
    Cargo {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

fn main() -> anyhow::Result<ExitCode> {
    if let Some(status) = build::as_linker() {
        return Ok(status);
    }
    match Command::parse() {
        Command::Build { program, options } => {
            println!("{}", build::build(&program, &options)?.display());
            Ok(ExitCode::SUCCESS)
        }
        Command::Cargo { arguments } => build::cargo(&arguments),
    }
}

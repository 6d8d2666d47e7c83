//! The `eshmem` command.

mod build;
mod disasm;
mod json;
mod program;
mod progress;
mod run;
mod size;

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use program::ProgramOptions;

/// Builds OpenSHMEM programs for the Adapteva Epiphany and runs them
#[derive(Parser)]
#[command(name = "eshmem", version)]
enum Command {
    /// Run a program on the emulator, building it first if it is source
    Run(run::RunOptions),
    /// Build a program into an Epiphany ELF file
    Build {
        /// Where to put the ELF file [default: NAME.elf]
        #[arg(short, long, value_name = "ELF")]
        output: Option<PathBuf>,
        #[command(flatten)]
        program: ProgramOptions,
    },
    /// Compile and link C and C++, with a C compiler's flags: stands in for oshcc and mpicc
    #[command(disable_help_flag = true)]
    Cc {
        /// Flags, sources, objects and archives
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Show how a program spends its memory
    Size {
        /// How many of the biggest symbols to list
        #[arg(long, value_name = "COUNT", default_value_t = 10)]
        symbols: usize,
        #[command(flatten)]
        program: ProgramOptions,
    },
    /// List a program's instructions
    Disasm(ProgramOptions),
    /// Run a cargo command, such as clippy or doc, set up for the device
    #[command(disable_help_flag = true)]
    Cargo {
        /// The command and its arguments
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

fn main() -> ExitCode {
    if let Some(status) = build::as_linker() {
        return status;
    }
    match execute(Command::parse_from(arguments())) {
        Ok(status) => status,
        // The reader has seen all that it wants, as in `eshmem run ... | head`.
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            // If this fails too, there is nowhere left to say so.
            let _ = writeln!(io::stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn execute(command: Command) -> Result<ExitCode> {
    match command {
        Command::Run(options) => run::run(&options),
        Command::Build { output, program } => program.build_to(output).map(|()| ExitCode::SUCCESS),
        Command::Cc { arguments } => build::cc(&arguments),
        Command::Size { symbols, program } => {
            let program = program.open()?;
            print(|out| size::write(out, &program, symbols))
        }
        Command::Disasm(program) => {
            let program = program.open()?;
            print(|out| disasm::write(out, &program))
        }
        Command::Cargo { arguments } => build::cargo(&arguments),
    }
}

fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<ExitCode> {
    let mut out = BufWriter::new(io::stdout().lock());
    write(&mut out).and_then(|()| out.flush())?;
    Ok(ExitCode::SUCCESS)
}

/// The command line, with oshrun's `-np` spelled as clap can read it.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    for argument in arguments.iter_mut().take_while(|argument| *argument != "--") {
        if argument == "-np" {
            *argument = "-n".into();
        }
    }
    arguments
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    let cause = error.root_cause().downcast_ref::<io::Error>();
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

//! The repository's own chores: `cargo xtask --help`.

mod bench;
mod board;
mod checks;
mod dist;
mod process;
mod run;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

/// The chores of the eshmem repository.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Build an example and run it on the emulator
    Run {
        /// The name of a file in device/examples or examples, or the path of any program
        program: OsString,
        /// Options for `eshmem run`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        options: Vec<OsString>,
    },
    /// Set up what the tests need, and run them
    Test {
        /// Also run the long checks, and those that need big outside tools
        #[arg(long)]
        full: bool,
    },
    /// Measure the runtime and the emulator; print and plot the results
    Bench {
        /// The groups to run [default: all]
        groups: Vec<bench::Group>,
        /// A folder with NAME.elf for each of benchmarks/c/NAME.c, built with another library. Of
        /// several, the first is the baseline
        #[arg(long, value_name = "DIR")]
        against: Vec<std::path::PathBuf>,
    },
    /// Build a program and a runner for a Parallella, copy both there and run them
    BuildAndFlash(board::Flash),
    /// Do the same with the self-test, which sets the chip beside the emulator
    SelfTest(board::Destination),
    /// Run a cargo command for a Parallella's ARM, with qemu to run tests
    Arm {
        subcommand: OsString,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Pack the command and the manual into an archive
    Dist {
        /// Add the runner and the self-test for a Parallella
        #[arg(long)]
        board: bool,
    },
    /// Check formatting, clippy and rustdoc on host and device code, with warnings denied
    Lint,
    /// Format host and device code
    Format,
}

fn main() -> ExitCode {
    let succeeded = |()| ExitCode::SUCCESS;
    let result = match Chore::parse() {
        Chore::Run { program, options } => run::run(&program, &options),
        Chore::Test { full } => checks::test(full).map(succeeded),
        Chore::Bench { groups, against } => bench::run(&groups, &against),
        Chore::BuildAndFlash(flash) => board::build_and_flash(&flash),
        Chore::SelfTest(destination) => board::self_test(&destination),
        Chore::Arm { subcommand, arguments } => board::arm::cargo(&subcommand)
            .and_then(|mut cargo| process::relay(cargo.args(arguments))),
        Chore::Dist { board } => dist::dist(board).map(succeeded),
        Chore::Lint => checks::lint().map(succeeded),
        Chore::Format => checks::format(&[]).map(succeeded),
    };
    result.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

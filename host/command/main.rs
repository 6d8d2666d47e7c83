//! The `eshmem` command.

mod board;
mod build;
mod cluster;
mod colons;
mod debug;
mod disasm;
mod esdk;
mod gdb;
mod help;
mod json;
mod messages;
mod new;
mod output;
mod overwrite;
mod program;
mod progress;
mod run;
mod self_test;
mod settings;
mod size;
mod test;

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use eshmem_host::Program;

use program::ProgramOptions;

/// Builds OpenSHMEM programs for the Adapteva Epiphany and runs them
#[derive(Parser)]
#[command(name = "eshmem", version, after_help = help::COMMAND)]
struct CommandLine {
    /// Say what is being done, on standard error
    #[arg(short, long, global = true, help_heading = "Logging")]
    verbose: bool,
    /// End when an ssh connection with no terminal is lost, as a run on the chip always does
    #[arg(long, hide = true)]
    remote: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Make a cargo project
    #[command(after_help = help::NEW)]
    New {
        /// Its folder, which also names it
        name: PathBuf,
        /// Make a program for the host, with a kernel that it talks to
        #[arg(long)]
        host: bool,
    },
    /// Run a program on the emulator or the board, building it first if it is source
    #[command(after_help = help::RUN)]
    Run(run::RunOptions),
    /// Run a program on the emulator under GDB, which can also go backwards
    #[command(after_help = help::DEBUG)]
    Debug(debug::DebugOptions),
    /// Run the functions marked #[eshmem::test]
    #[command(after_help = help::TEST, help_template = None)]
    Test(test::TestOptions),
    /// Build a program into an Epiphany ELF file
    #[command(after_help = help::BUILD)]
    Build(program::Target),
    /// Compile and link C and C++, with a C compiler's flags: stands in for oshcc and mpicc
    #[command(disable_help_flag = true)]
    Cc {
        /// Flags, sources, objects and archives
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Make a folder to use as EPIPHANY_HOME, for programs written with Adapteva's eSDK
    #[command(after_help = help::ESDK)]
    Esdk {
        /// A new folder, or one that this command has made before
        folder: PathBuf,
    },
    /// Show how a program spends its memory
    #[command(after_help = help::SIZE)]
    Size {
        /// How many of the biggest symbols to list
        #[arg(long, value_name = "COUNT", default_value_t = 10)]
        symbols: usize,
        /// How many PEs will run it, since each takes some of every core's heap for the runtime's tables
        #[arg(short = 'n', long, value_name = "PES", default_value = "16", value_parser = run::parse_pes)]
        pes: std::num::NonZeroUsize,
        #[command(flatten)]
        program: ProgramOptions,
    },
    /// List a program's instructions
    #[command(after_help = help::DISASM)]
    Disasm(disasm::DisasmOptions),
    /// Run a cargo command, such as clippy or doc, set up for the device
    #[command(disable_help_flag = true)]
    Cargo {
        /// The command and its arguments
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// On a Parallella: run test programs, probes and benchmarks on the chip, beside the emulator
    #[command(after_help = help::SELF_TEST)]
    SelfTest(self_test::SelfTestOptions),
    /// Print a script that completes this command in a shell
    #[command(after_help = help::COMPLETIONS)]
    Completions { shell: clap_complete::Shell },
    /// What `cargo run` and `cargo test` start
    #[command(hide = true, disable_help_flag = true)]
    CargoRunner { elf: PathBuf, arguments: Vec<OsString> },
    /// What e-objcopy and its kin start
    #[command(hide = true, disable_help_flag = true)]
    EsdkTool { tool: esdk::Tool, arguments: Vec<OsString> },
    /// What a host program's e_init starts
    #[command(hide = true)]
    EHalServer,
    /// Print the folder of Rust's library source, fetching it if need be
    #[command(hide = true)]
    RustSrc,
}

fn main() -> ExitCode {
    messages::start();
    if let Some(status) = build::as_linker() {
        return status;
    }
    match build::as_wrapper().unwrap_or_else(|| execute(arguments())) {
        Ok(status) => status,
        // The reader has seen all that it wants, as in `eshmem run ... | head`.
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            log::error!("{error:#}");
            ExitCode::FAILURE
        }
    }
}

fn execute(arguments: Vec<OsString>) -> Result<ExitCode> {
    if cluster::is_asked_for(&arguments) {
        return cluster::execute(arguments, &CommandLine::command());
    }
    let (arguments, more_programs) = colons::split(&arguments);
    let CommandLine { verbose, remote, command } = CommandLine::parse_from(arguments);
    messages::set_verbose(verbose);
    if remote {
        board::watch_connection();
    }
    match command {
        Command::New { name, host } => new::create(&name, host).map(|()| ExitCode::SUCCESS),
        Command::Test(options) => test::run(options),
        Command::Run(options) => run::run(&options, &parse_each(more_programs)),
        Command::Debug(options) => debug::run(options),
        Command::Build(first) => {
            let targets: Vec<_> = [first].into_iter().chain(parse_each(more_programs)).collect();
            program::build_targets(&targets).map(|()| ExitCode::SUCCESS)
        }
        Command::Cc { arguments } => build::cc(&arguments),
        Command::Esdk { folder } => {
            let lines = esdk::create(&folder)?;
            print(|out| out.write_all(lines.as_bytes()))
        }
        Command::EsdkTool { tool, arguments } => tool.run(&arguments),
        Command::EHalServer => esdk::serve(),
        Command::Size { symbols, pes, program } => {
            let program = program.open()?;
            print(|out| size::write(out, &program, pes.get(), symbols))
        }
        Command::Disasm(options) => {
            let listing = disasm::Listing::new(&options)?;
            print(|out| listing.write(out))
        }
        Command::Cargo { arguments } => build::cargo(&arguments),
        Command::SelfTest(self_test::SelfTestOptions { seconds, programs }) => {
            let programs = programs.iter().map(Program::open).collect::<Result<Vec<_>, _>>()?;
            let (mut board, monitor) = (board::open()?, run::interruptible()?);
            let (length, out) = (std::time::Duration::from_secs(seconds), &mut io::stdout());
            let has_passed = self_test::run(&mut board, &programs, length, &monitor, out)?;
            Ok(if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CommandLine::command(), "eshmem", &mut script);
            print(|out| out.write_all(&script))
        }
        Command::CargoRunner { elf, arguments } => {
            let is_test = test::is_test_program(&Program::open(&elf)?);
            let words = ["eshmem".into(), if is_test { "test" } else { "run" }.into(), elf.into()];
            execute(
                words.into_iter().chain((!is_test).then(|| "--".into())).chain(arguments).collect(),
            )
        }
        Command::RustSrc => {
            let folder = build::rust_source()?;
            print(|out| writeln!(out, "{}", folder.display()))
        }
    }
}

fn parse_each<P: Parser>(parts: Vec<&[OsString]>) -> Vec<P> {
    let name = OsString::from("... :");
    parts.into_iter().map(|words| P::parse_from([&name].into_iter().chain(words))).collect()
}

fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<ExitCode> {
    let mut out = BufWriter::new(io::stdout().lock());
    write(&mut out).and_then(|()| out.flush())?;
    Ok(ExitCode::SUCCESS)
}

/// The command line, with oshrun's `-np` spelled as clap can read it.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    if arguments.len() > 3 && arguments[1] == "cargo-runner" {
        // What follows the ELF file is not for this command to read.
        arguments.insert(3, "--".into());
    }
    if arguments.len() > 2 && arguments[1] == "cc" {
        // Nor is a compiler's flag, such as `-v`.
        arguments.insert(2, "--".into());
    }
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

//! Those of GNU's tools that the eSDK's projects use on a linked kernel, as far as they use them.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use eshmem_host::{Contents, Program};

use super::OPTIONS_VARIABLE;
use crate::{execute, overwrite, print};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Tool {
    Objcopy,
    Objdump,
    Size,
    Nm,
    Strip,
    Run,
    Sim,
}

/// Copies a kernel, or turns it into S-records
#[derive(Parser)]
#[command(name = "e-objcopy")]
struct Objcopy {
    #[arg(short = 'O', long, value_parser = ["srec", "elf32-epiphany"])]
    output_target: Option<String>,
    /// Has no effect: addresses always have 32 bits
    #[arg(long = "srec-forceS3")]
    _force_s3: bool,
    /// Has no effect: the host needs a kernel's symbols, and they take no room on the chip
    #[arg(short = 'S', long = "strip-all", short_alias = 'g', alias = "strip-debug")]
    _strip: bool,
    /// Has no effect: a loader goes by the addresses
    #[arg(long = "coreid", value_name = "ID")]
    _core: Option<String>,
    input: PathBuf,
    output: Option<PathBuf>,
}

/// Runs a kernel with no host program
#[derive(Parser)]
#[command(name = "e-run")]
struct Run {
    #[arg(long, default_value_t = 1)]
    e_rows: u32,
    #[arg(long, default_value_t = 1)]
    e_cols: u32,
    #[arg(long = "e-coreid", value_parser = ["0x808", "2056"])]
    _first_core: Option<String>,
    kernel: OsString,
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

/// Runs a kernel on every core, or a host program that uses them
#[derive(Parser)]
#[command(name = "e-sim")]
struct Sim {
    #[arg(short, long, default_value = "parallella16")]
    preset: Preset,
    /// The program is the host's
    #[arg(long)]
    host: bool,
    /// Has no effect: cores can always run code from other memory
    #[arg(long = "external-fetch")]
    _external_fetch: bool,
    program: OsString,
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

/// Each has the side of its mesh as its value.
#[derive(Clone, Copy, clap::ValueEnum)]
enum Preset {
    Parallella16 = 4,
    Parallella64 = 8,
    Parallella1k = 32,
}

impl Tool {
    pub fn run(self, arguments: &[OsString]) -> Result<ExitCode> {
        let named = |name: &str| [name.into()].into_iter().chain(arguments.to_vec());
        let (flags, files): (Vec<_>, Vec<_>) =
            arguments.iter().partition(|word| word.as_encoded_bytes().starts_with(b"-"));
        let programs = || {
            ensure!(!files.is_empty(), "name a linked kernel");
            Ok(files.iter().map(Program::open).collect::<Result<Vec<_>, _>>()?)
        };
        match self {
            Self::Objcopy => Objcopy::parse_from(named("e-objcopy")).run(),
            Self::Run => Run::parse_from(named("e-run")).run(),
            Self::Sim => Sim::parse_from(named("e-sim")).run(),
            Self::Objdump => dump(&flags, &files),
            Self::Size => sizes(&programs()?),
            Self::Nm => symbols(&programs()?),
            // The host needs a kernel's symbols, and they take no room on the chip.
            Self::Strip => programs().map(|_| ExitCode::SUCCESS),
        }
    }
}

impl Objcopy {
    fn run(self) -> Result<ExitCode> {
        let program = Program::open(&self.input)?;
        let output = self.output.as_ref().unwrap_or(&self.input);
        overwrite::ensure_safe(&[("e-objcopy", output)], &[])?;
        let written = if self.output_target.is_some_and(|target| target == "srec") {
            File::create(output)
                .map(BufWriter::new)
                .and_then(|mut out| program.write_srec(&mut out).and_then(|()| out.flush()))
        } else {
            fs::read(&self.input).and_then(|contents| fs::write(output, contents))
        };
        written.with_context(|| format!("cannot write {}", output.display()))?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Run {
    fn run(self) -> Result<ExitCode> {
        let mesh = format!("--mesh={}x{}", self.e_rows, self.e_cols);
        let words = ["eshmem", "run", &mesh, "--files=.", "--"].map(OsString::from);
        execute(words.into_iter().chain([self.kernel]).chain(self.arguments).collect())
    }
}

impl Sim {
    fn run(self) -> Result<ExitCode> {
        let (side, Self { program, arguments, .. }) = (self.preset as u32, &self);
        if !self.host {
            let (kernel, arguments) = (self.program, self.arguments);
            return Run { e_rows: side, e_cols: side, _first_core: None, kernel, arguments }.run();
        }
        let mut options = OsString::from(format!("--mesh {side}x{side} "));
        options.extend(env::var_os(OPTIONS_VARIABLE));
        let error = Command::new(program).args(arguments).env(OPTIONS_VARIABLE, options).exec();
        Err(error).with_context(|| format!("cannot start {}", program.display()))
    }
}

/// Lists each kernel's instructions, whatever the flags ask for, unless that is only a table.
fn dump(flags: &[&OsString], files: &[&OsString]) -> Result<ExitCode> {
    let has = |letters: &str, name: &str| {
        flags.iter().filter_map(|flag| flag.to_str()).any(|flag| match flag.strip_prefix("--") {
            Some(long) => long.starts_with(name),
            None => flag.contains(|letter| letters.contains(letter)),
        })
    };
    let command: &[&str] = if has("S", "source") {
        &["disasm", "--source"]
    } else if has("dD", "disassemble") {
        &["disasm"]
    } else if has("htx", "syms") || has("", "section-headers") {
        &["size", "--symbols=1000000"]
    } else {
        bail!("give e-objdump -d or -S for a kernel's instructions, or -h or -t for its symbols");
    };
    ensure!(!files.is_empty(), "name a linked kernel");
    for &file in files {
        let words = [&["eshmem"], command, &["--"]].concat();
        execute(words.into_iter().map(OsString::from).chain([file.clone()]).collect())?;
    }
    Ok(ExitCode::SUCCESS)
}

fn sizes(programs: &[Program]) -> Result<ExitCode> {
    print(|out| {
        writeln!(out, "   text\t   data\t    bss\t    dec\t    hex\tfilename")?;
        programs.iter().try_for_each(|program| {
            let [text, data, bss] =
                [Contents::Code, Contents::Data, Contents::Zeroed].map(|kind| {
                    let sections = program.sections().iter().filter(|it| it.contents == kind);
                    sections.map(|section| u64::from(section.size)).sum::<u64>()
                });
            let all = text + data + bss;
            writeln!(out, "{text:7}\t{data:7}\t{bss:7}\t{all:7}\t{all:7x}\t{}", program.name())
        })
    })
}

fn symbols(programs: &[Program]) -> Result<ExitCode> {
    print(|out| {
        programs.iter().flat_map(Program::symbols).try_for_each(|symbol| {
            let kind = if symbol.is_code { 'T' } else { 'D' };
            writeln!(out, "{:08x} {kind} {}", symbol.address, symbol.link_name)
        })
    })
}

//! `eshmem run`.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use eshmem_contract::memory::DRAM_SIZE;
use eshmem_host::{Job, Mesh, Monitor, Outcome};
use eshmem_observer::Observer;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag;

use crate::output::Limit;
use crate::program::{self, ProgramOptions};
use crate::settings::{Settings, explain, status};
use crate::{board, progress};

/// What to run, and how.
#[derive(clap::Args)]
pub struct RunOptions {
    /// How many PEs to run; -np works too [default: every core; with several programs, 1]
    #[arg(short = 'n', long, alias = "np", value_name = "PES", value_parser = parse_pes)]
    pes: Option<NonZeroUsize>,
    #[command(flatten)]
    pub settings: Settings,
    /// Copy a file's bytes into a variable of every PE, or to an address such as 0x7000, before the run
    #[arg(long, value_name = "SYMBOL=FILE", value_parser = parse_input)]
    set: Vec<(String, PathBuf)>,
    /// Read a variable, or ADDRESS:BYTES, from every PE after the run, into the JSON file or else standard error
    #[arg(long, value_name = "SYMBOL")]
    collect: Vec<String>,
    #[command(flatten)]
    pub program: ProgramOptions,
    /// The program's arguments; put -- before them
    #[arg(value_name = "ARGS", help_heading = None)]
    arguments: Vec<String>,
}

/// A further program of the job, after a colon.
#[derive(clap::Parser)]
#[command(override_usage = "... : [-n PES] [BUILD OPTIONS] <PROGRAM> [ARGS]...\n\
    Options for the whole job go before the first colon.")]
pub struct Part {
    /// How many PEs run it
    #[arg(short = 'n', long, alias = "np", value_name = "PES", default_value = "1", value_parser = parse_pes)]
    pes: NonZeroUsize,
    #[command(flatten)]
    program: ProgramOptions,
    /// Its arguments
    #[arg(value_name = "ARGS", help_heading = None)]
    arguments: Vec<String>,
}

pub fn run(options: &RunOptions, parts: &[Part]) -> Result<ExitCode> {
    options.ensure_outputs_are_safe(parts)?;
    let (job, settings) = (options.job(parts)?, &options.settings);
    let mut observer = options.observer(&job)?;

    let monitor = interruptible()?;
    let job = job.monitor(&monitor);
    let limit = Limit::new(settings.timeout, &monitor);
    let (mut stdout, mut stderr) = (limit.on(io::stdout())?, limit.on(io::stderr())?);
    let mut outcome = if settings.board {
        job.run_with_stdin(&mut board::open()?, &mut stdout, &mut stderr)?
    } else {
        progress::show(&monitor, &mut stdout, &mut stderr, |stdout, stderr| match &mut observer {
            Some(observer) => job.run_with_stdin(observer, stdout, stderr),
            None => job.run_with_stdin(&mut job.emulator(), stdout, stderr),
        })?
    };
    // A run whose last output was dropped is no success.
    outcome.ending = limit.cut().filter(|_| outcome.success()).unwrap_or(outcome.ending);
    let status = observer.as_mut().map_or(outcome.status(), |observer| status(&outcome, observer));

    // Nobody may be reading standard error, and the status must still be the program's.
    let mut stderr = BufWriter::new(stderr);
    let _ = explain(&mut stderr, &outcome, observer.as_mut())
        .and_then(|()| show_variables(stderr, &outcome, options));
    settings.save_results(&limit, &outcome, status, observer.as_mut())?;
    outcome.ending = limit.cut().unwrap_or(outcome.ending);
    Ok(if status == 0 { outcome.status() } else { status }.into())
}

impl RunOptions {
    pub fn ensure_outputs_are_safe(&self, parts: &[Part]) -> Result<()> {
        let mut inputs = vec![self.program.path(), Path::new("/dev/stdin")];
        inputs.extend(parts.iter().map(|part| part.program.path()));
        inputs.extend(self.set.iter().map(|(_, path)| path.as_path()));
        self.settings.ensure_outputs_are_safe(&inputs)
    }

    fn observer(&self, job: &Job) -> Result<Option<Observer>> {
        let program = job.program();
        ensure!(
            !self.settings.check || program.source_map().is_some(),
            "--check needs a program built by eshmem, and {} is not one; build it from its source",
            program.name()
        );
        Ok(self.settings.observer(job))
    }

    /// A job with each PE's program and arguments.
    fn place_programs(&self, parts: &[Part]) -> Result<Job> {
        let exchanged = self.set.iter().map(|(name, _)| name).chain(&self.collect);
        let exchanged =
            exchanged.filter(|name| !name.starts_with(|first: char| first.is_ascii_digit()));
        let sources = [&self.program].into_iter().chain(parts.iter().map(|part| &part.program));
        let programs = program::open_together(
            &sources.collect::<Vec<_>>(),
            &exchanged.cloned().collect::<Vec<_>>(),
        )?;
        let mut job = Job::new(&programs[0]).arguments(&self.arguments);
        job = self.pes.map(NonZeroUsize::get).into_iter().fold(job, Job::pes);
        let mut pes = self.pes.map_or(1, NonZeroUsize::get);
        for (part, program) in parts.iter().zip(&programs[1..]) {
            let first = pes;
            pes = pes.saturating_add(part.pes.get());
            // The job itself refuses PEs beyond the mesh.
            for pe in first..pes.min(self.settings.mesh.cores()) {
                job = job.program_on(pe, program).arguments_on(pe, &part.arguments);
            }
            job = job.pes(pes);
        }
        Ok(job)
    }

    pub fn job(&self, parts: &[Part]) -> Result<Job> {
        let mut job = self.settings.apply_to(self.place_programs(parts)?);
        job = self.collect.iter().map(String::as_str).fold(job, Job::collect);
        self.set.iter().try_fold(job, |job, (name, path)| Ok(job.set(name, &read_input(path)?)))
    }
}

/// A monitor that ends the run at the first Ctrl-C. A second one ends the command.
pub fn interruptible() -> io::Result<Monitor> {
    let monitor = Monitor::default();
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        flag::register_conditional_default(signal, monitor.interrupt_flag())?;
        flag::register(signal, monitor.interrupt_flag())?;
    }
    Ok(monitor)
}

pub fn read_input(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(u64::from(DRAM_SIZE) + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(bytes.len() <= DRAM_SIZE as usize, "{} is larger than shared DRAM", path.display());
    Ok(bytes)
}

/// Prints what was collected, unless that goes into a file.
pub fn show_variables(
    mut stderr: impl Write,
    outcome: &Outcome,
    options: &RunOptions,
) -> io::Result<()> {
    for pe in outcome.pes.iter().filter(|_| options.settings.json.is_none()) {
        for (name, bytes) in pe.variables() {
            writeln!(stderr, "PE {} {name}: {}", pe.pe, hex::encode(bytes))?;
        }
    }
    stderr.flush()
}

pub fn parse_pes(text: &str) -> Result<NonZeroUsize> {
    text.parse().map_err(|_| anyhow!("give a whole number from 1 up"))
}

pub fn parse_mesh(text: &str) -> Result<Mesh> {
    let (rows, columns) = text
        .split_once(['x', 'X', '×'])
        .and_then(|(rows, columns)| rows.parse().ok().zip(columns.parse().ok()))
        .context("give rows and columns, such as 8x8")?;
    Ok(Mesh::new(rows, columns)?)
}

pub fn parse_seconds(text: &str) -> Result<Duration> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).context("give a number of seconds above 0, such as 2.5")
}

pub fn parse_input(text: &str) -> Result<(String, PathBuf)> {
    let (name, path) = text.split_once('=').context("give SYMBOL=FILE, such as INPUT=data.bin")?;
    Ok((name.to_owned(), path.into()))
}

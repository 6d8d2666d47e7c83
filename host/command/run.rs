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
use eshmem_observer::{Finding, Observer, Watch};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag;

use crate::output::Limit;
use crate::program::{self, ProgramOptions};
use crate::{board, json, overwrite, progress};

/// What to run, and how.
#[derive(clap::Args)]
pub struct RunOptions {
    /// How many PEs to run; -np works too [default: every core; with several programs, 1]
    #[arg(short = 'n', long, alias = "np", value_name = "PES", value_parser = parse_pes)]
    pes: Option<NonZeroUsize>,
    /// The rows and columns of the emulated mesh
    #[arg(long, value_name = "RxC", default_value = "4x4", value_parser = parse_mesh)]
    pub mesh: Mesh,
    /// Use this machine's Epiphany chip instead of the emulator
    #[arg(long, conflicts_with_all = ["mesh", "chaos", "max_cycles", "check", "trace", "report", "profile"])]
    pub board: bool,
    /// Add delays and reorderings that the hardware allows, drawn from this seed
    #[arg(long, value_name = "SEED")]
    chaos: Option<u64>,
    /// Let a read of DRAM pass the same PE's earlier write, as a board rarely does
    #[arg(long, conflicts_with = "board")]
    weak_dram: bool,
    /// Look for data races, bad remote addresses, unwritten memory and mismatched collectives
    #[arg(long)]
    check: bool,
    /// Write each PE's library calls, waits and DMA transfers here, for Perfetto
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Write one HTML page here that shows the run's traffic, time and memory
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Write the cycles and stalls of each source line and function here; - is standard error
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// Stop after this many seconds, and say where each PE is
    #[arg(long, value_name = "SECS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// Stop likewise after this many emulated cycles
    #[arg(long, value_name = "CYCLES")]
    max_cycles: Option<u64>,
    /// Copy a file's bytes into a variable of every PE before the run
    #[arg(long, value_name = "SYMBOL=FILE", value_parser = parse_input)]
    set: Vec<(String, PathBuf)>,
    /// Read a variable from every PE after the run, into the JSON file or else standard error
    #[arg(long, value_name = "SYMBOL")]
    collect: Vec<String>,
    /// Write each PE's exit status, cycles, instructions and collected variables here
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Let a C program open files inside this folder
    #[arg(long, value_name = "FOLDER")]
    files: Option<PathBuf>,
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

/// The exit status of a run that `--check` has found fault with, and that has not failed otherwise.
const FINDINGS_STATUS: u8 = 104;

pub fn run(options: &RunOptions, parts: &[Part]) -> Result<ExitCode> {
    options.ensure_outputs_are_safe(parts)?;
    let job = options.job(parts)?;
    let mut observer = options.observer(&job)?;

    let monitor = interruptible()?;
    let job = job.monitor(&monitor);
    let limit = Limit::new(options.timeout, &monitor);
    let (mut stdout, mut stderr) = (limit.on(io::stdout())?, limit.on(io::stderr())?);
    let mut outcome = if options.board {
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
    let findings = observer.as_mut().map(findings_and_notes).unwrap_or_default();

    // Nobody may be reading standard error, and the status must still be the program's.
    let _ = explain(&mut stderr, &outcome, &findings, options);
    options.save_results(&limit, &outcome, status, observer.as_mut())?;
    outcome.ending = limit.cut().unwrap_or(outcome.ending);
    Ok(if status == 0 { outcome.status() } else { status }.into())
}

pub fn status(outcome: &Outcome, observer: &mut Observer) -> u8 {
    match outcome.status() {
        0 if !observer.findings().is_empty() => FINDINGS_STATUS,
        _ if observer.explains_fault() => FINDINGS_STATUS,
        status => status,
    }
}

fn findings_and_notes(observer: &mut Observer) -> Vec<Finding> {
    let findings = observer.findings().to_vec();
    [&findings, observer.notes()].concat()
}

fn save(
    limit: &Limit,
    path: &Option<PathBuf>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    File::create(path)
        .and_then(|file| limit.on(file))
        .map(BufWriter::new)
        .and_then(|mut out| write(&mut out).and_then(|()| out.flush()))
        .with_context(|| format!("cannot write {}", path.display()))
}

impl RunOptions {
    /// Writes each file that was asked for, even if an earlier one fails.
    pub fn save_results(
        &self,
        limit: &Limit,
        outcome: &Outcome,
        status: u8,
        mut observer: Option<&mut Observer>,
    ) -> Result<()> {
        let findings = observer.as_deref_mut().filter(|_| self.check).map(findings_and_notes);
        let findings = findings.as_deref();
        let written = save(limit, &self.json, |out| json::write(out, outcome, status, findings));
        let Some(observer) = observer else { return written };
        if self.profile.is_some() && self.profile_file().is_none() {
            // Nobody may be reading, and the status must still be the program's.
            let _ = observer.write_profile(&mut BufWriter::new(limit.on(io::stderr())?));
        }
        written
            .and(save(limit, &self.trace, |out| observer.write_trace(out, outcome)))
            .and(save(limit, &self.report, |out| observer.write_report(out, outcome)))
            .and(save(limit, &self.profile_file(), |out| observer.write_profile(out)))
    }

    /// There is none if the profile goes to standard error.
    fn profile_file(&self) -> Option<PathBuf> {
        self.profile.clone().filter(|path| path != "-")
    }

    pub fn ensure_outputs_are_safe(&self, parts: &[Part]) -> Result<()> {
        let outputs = [
            ("--json", &self.json),
            ("--trace", &self.trace),
            ("--report", &self.report),
            ("--profile", &self.profile_file()),
        ];
        let outputs = outputs.iter().filter_map(|&(option, path)| Some((option, path.as_deref()?)));
        let mut inputs = vec![self.program.path(), Path::new("/dev/stdin")];
        inputs.extend(parts.iter().map(|part| part.program.path()));
        inputs.extend(self.set.iter().map(|(_, path)| path.as_path()));
        overwrite::ensure_safe(&outputs.collect::<Vec<_>>(), &inputs)
    }

    fn records(&self) -> bool {
        self.trace.is_some() || self.report.is_some()
    }

    pub fn watch(&self) -> Watch {
        Watch::default().check(self.check).record(self.records()).profile(self.profile.is_some())
    }

    fn observer(&self, job: &Job) -> Result<Option<Observer>> {
        let program = job.program();
        ensure!(
            !self.check || program.source_map().is_some(),
            "--check needs a program built by eshmem, and {} is not one; build it from its source",
            program.name()
        );
        let is_watched = self.check || self.records() || self.profile.is_some();
        Ok(is_watched.then(|| Observer::new(job, self.watch())))
    }

    /// A job with each PE's program and arguments.
    fn place_programs(&self, parts: &[Part]) -> Result<Job> {
        let exchanged = self.set.iter().map(|(name, _)| name).chain(&self.collect);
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
            for pe in first..pes.min(self.mesh.cores()) {
                job = job.program_on(pe, program).arguments_on(pe, &part.arguments);
            }
            job = job.pes(pes);
        }
        Ok(job)
    }

    pub fn job(&self, parts: &[Part]) -> Result<Job> {
        let mut job = self.place_programs(parts)?.mesh(self.mesh);
        job = job.environment(std::env::vars_os());
        job = self.chaos.into_iter().fold(job, Job::chaos).weak_dram(self.weak_dram);
        job = self.timeout.into_iter().fold(job, Job::timeout);
        job = self.max_cycles.into_iter().fold(job, Job::max_cycles);
        job = self.files.iter().fold(job, Job::files_in);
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

fn explain(
    stderr: impl Write,
    outcome: &Outcome,
    findings: &[Finding],
    options: &RunOptions,
) -> io::Result<()> {
    let mut stderr = BufWriter::new(stderr);
    findings.iter().try_for_each(|finding| writeln!(stderr, "{finding}"))?;
    stderr.write_all(outcome.diagnosis().as_bytes())?;
    show_variables(stderr, outcome, options)
}

/// Prints what was collected, unless that goes into a file.
pub fn show_variables(
    mut stderr: impl Write,
    outcome: &Outcome,
    options: &RunOptions,
) -> io::Result<()> {
    for pe in outcome.pes.iter().filter(|_| options.json.is_none()) {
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

//! `eshmem test`: each device-side test is a job of its own, so one that fails spoils no other.

use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use eshmem_contract::test::{CHOSEN, PREFIX, SEPARATOR};
use eshmem_host::{Chip, Console, Error, Job, Mesh, Monitor, Outcome, PeState, Program, Symbol};
use eshmem_observer::{Observer, Watch};
use libtest_mimic::{Arguments, Failed, Trial};

use crate::build::{self, BuildOptions};
use crate::run::{interruptible, parse_input, parse_mesh, parse_pes, parse_seconds, read_input};
use crate::{board, overwrite};

const SHOWS: &str = "Show the output of tests that pass too";

/// Which tests to run, and how.
#[derive(clap::Args)]
#[command(mut_arg("nocapture", |flag| flag.alias("no-capture").help(SHOWS).long_help(None)))]
#[command(mut_arg("show_output", |flag| flag.help(SHOWS).long_help(None)))]
pub struct TestOptions {
    /// A Rust file, a cargo project, or a test's ELF file [default: the project around this folder]
    program: Option<PathBuf>,
    /// How many PEs run each test that names no number of its own [default: every core]
    #[arg(short = 'n', long, value_name = "PES", value_parser = parse_pes)]
    pes: Option<NonZeroUsize>,
    /// The rows and columns of the emulated mesh
    #[arg(long, value_name = "RxC", default_value = "4x4", value_parser = parse_mesh)]
    mesh: Mesh,
    /// Add delays and reorderings that the hardware allows, drawn from this seed
    #[arg(long, value_name = "SEED")]
    chaos: Option<u64>,
    /// Let a read of DRAM pass the same PE's earlier write, as a board rarely does
    #[arg(long, conflicts_with = "board")]
    weak_dram: bool,
    /// Fail a test in which the checks of `run --check` find something
    #[arg(long)]
    check: bool,
    /// Use this machine's Epiphany chip instead of the emulator
    #[arg(long, conflicts_with_all = ["mesh", "chaos", "check", "test_threads"])]
    board: bool,
    /// Fail a test after this many seconds
    #[arg(long, value_name = "SECS", default_value = "60", value_parser = parse_seconds)]
    timeout: Duration,
    /// Copy a file's bytes into a variable of every PE before each test
    #[arg(long, value_name = "SYMBOL=FILE", value_parser = parse_input)]
    set: Vec<(String, PathBuf)>,
    #[command(flatten, next_help_heading = "As in cargo test")]
    libtest: Arguments,
    #[command(flatten)]
    build: BuildOptions,
}

pub fn is_test_program(program: &Program) -> bool {
    program.symbols().iter().any(|symbol| symbol.name == CHOSEN)
}

pub fn run(mut options: TestOptions) -> Result<ExitCode> {
    settle_arguments(&mut options.program, &mut options.libtest)?;
    let elf_files = elf_files(options.program.as_deref(), &options.build)?;
    let mut monitor = Monitor::default();
    if options.board {
        // A board that cannot be had is one error, not a failure of every test.
        board::open()?;
        options.libtest.test_threads = Some(1);
        monitor = interruptible()?;
    }

    let source = options.program.as_deref().unwrap_or(Path::new("."));
    let source_folder = build::source_folder(source);
    let open = |elf: &PathBuf| {
        let program = Program::open_with_source(elf, &source_folder)?;
        ensure!(
            is_test_program(&program),
            "{} was not built as tests: give its source",
            elf.display()
        );
        Ok(Job::new(&program).monitor(&monitor))
    };
    let mut jobs = elf_files.iter().map(open).collect::<Result<Vec<_>>>()?;
    for (name, path) in &options.set {
        set_where_known(&mut jobs, name, &read_input(path)?)?;
    }
    let mut trials = Vec::new();
    for job in jobs {
        let program = job.program();
        let tests = program.symbols().iter().filter_map(Test::from_symbol);
        let start = trials.len();
        trials.extend(tests.map(|test| test.trial(job.clone(), &options)));
        trials[start..].sort_by(|a, b| a.name().cmp(b.name()));
    }
    Ok(libtest_mimic::run(&options.libtest, trials).exit_code())
}

/// Tells a filter from a program, and checks that the log would overwrite nothing.
pub fn settle_arguments(program: &mut Option<PathBuf>, libtest: &mut Arguments) -> Result<()> {
    // As in `cargo test FILTER`, a lone word that names no program is a filter.
    let is_filter = |word: &mut PathBuf| {
        libtest.filter.is_none()
            && word.extension().is_none()
            && word.file_name() == Some(word.as_os_str())
            && !word.is_file()
            && !word.join("Cargo.toml").exists()
    };
    if let Some(filter) = program.take_if(is_filter) {
        libtest.filter = Some(filter.display().to_string());
    }
    if let Some(log) = &libtest.logfile {
        overwrite::ensure_safe(&[("--logfile", Path::new(log))], program.as_deref().as_slice())?;
    }
    Ok(())
}

/// A project has a program for each of its targets, and not all of them need have the variable.
fn set_where_known(jobs: &mut [Job], name: &str, bytes: &[u8]) -> Result<()> {
    let is_known =
        |job: &Job| !matches!(job.program().variable(name), Err(Error::UnknownSymbol { .. }));
    if let Some(job) = jobs.first().filter(|_| !jobs.iter().any(is_known)) {
        job.program().variable(name)?;
    }
    jobs.iter_mut().filter(|job| is_known(job)).for_each(|job| *job = job.clone().set(name, bytes));
    Ok(())
}

fn elf_files(program: Option<&Path>, options: &BuildOptions) -> Result<Vec<PathBuf>> {
    match program {
        Some(elf) if !build::is_source(elf) => Ok(vec![elf.into()]),
        Some(source) => build::tests(source, options),
        None => build::tests(&project_here()?, options),
    }
}

pub fn project_here() -> Result<PathBuf> {
    let here = std::env::current_dir()?;
    let project = here.ancestors().find(|folder| folder.join("Cargo.toml").exists());
    Ok(project.context("there is no cargo project here: give one, or a file")?.into())
}

pub struct Test {
    /// Its path, less the crate's name.
    pub name: String,
    address: u32,
    pub pes: Option<usize>,
    pub is_ignored: bool,
    pub expected_panic: Option<String>,
}

impl Test {
    fn from_symbol(symbol: &Symbol) -> Option<Self> {
        Some(Self { address: symbol.address, ..Self::parse(symbol.name.strip_prefix(PREFIX)?)? })
    }

    /// The test with these four fields.
    pub fn parse(fields: &str) -> Option<Self> {
        let mut fields = fields.splitn(4, SEPARATOR);
        Some(Self {
            name: fields.next()?.split_once("::")?.1.to_owned(),
            address: 0,
            pes: fields.next()?.parse().ok(),
            is_ignored: !fields.next()?.is_empty(),
            expected_panic: fields.next()?.strip_prefix('!').map(str::to_owned),
        })
    }

    fn trial(self, job: Job, options: &TestOptions) -> Trial {
        let mut job = job.mesh(options.mesh).timeout(options.timeout);
        job = job.set(CHOSEN, &self.address.to_le_bytes());
        job = self.pes.or(options.pes.map(NonZeroUsize::get)).into_iter().fold(job, Job::pes);
        job = options.chaos.into_iter().fold(job, Job::chaos).weak_dram(options.weak_dram);
        let (on_board, checks, libtest) = (options.board, options.check, &options.libtest);
        let shows_output = libtest.nocapture || libtest.show_output;
        let run = move || {
            let (outcome, output) =
                capture(&job, on_board, checks).map_err(|error| format!("{error:#}"))?;
            let verdict = judge(&outcome, self.expected_panic.as_deref());
            if shows_output && verdict.is_ok() {
                print!("{output}");
            }
            verdict.map_err(|problem| Failed::from(format!("{output}{problem}").trim_end()))
        };
        Trial::test(self.name, run).with_ignored_flag(self.is_ignored)
    }
}

fn capture(job: &Job, on_board: bool, checks: bool) -> Result<(Outcome, String)> {
    if on_board {
        capture_on(job, &mut board::open()?)
    } else if checks {
        let mut observer = Observer::new(job, Watch::default().check(true));
        let (outcome, output) = capture_on(job, &mut observer)?;
        let findings: String = observer.findings().iter().map(|it| format!("{it}\n")).collect();
        ensure!(findings.is_empty(), "{output}{findings}{}", outcome.diagnosis());
        Ok((outcome, output))
    } else {
        capture_on(job, &mut job.emulator())
    }
}

/// Runs a job with no input, and gives its output, in whole lines, with the outcome.
fn capture_on(job: &Job, chip: &mut dyn Chip) -> Result<(Outcome, String)> {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let console = Console { stdin: &mut io::empty(), stdout: &mut stdout, stderr: &mut stderr };
    let outcome = job.run_on(chip, console)?;
    let [stdout, stderr] = [&stdout, &stderr].map(|bytes| String::from_utf8_lossy(bytes));
    Ok((outcome, stdout.lines().chain(stderr.lines()).flat_map(|line| [line, "\n"]).collect()))
}

/// Says why a run is not what the test should give.
fn judge(outcome: &Outcome, expected_panic: Option<&str>) -> Result<()> {
    let diagnosis = outcome.diagnosis();
    let Some(expected) = expected_panic else {
        ensure!(outcome.success(), "{diagnosis}the job ended with status {}", outcome.status());
        return Ok(());
    };
    let mut panics = outcome.pes.iter().filter_map(|pe| match &pe.state {
        PeState::Panicked { message, .. } => Some(message),
        _ => None,
    });
    if panics.clone().next().is_none() {
        bail!("{diagnosis}note: test did not panic as expected");
    }
    let is_expected = panics.any(|message| message.contains(expected));
    ensure!(is_expected, "{diagnosis}note: panic did not contain expected string {expected:?}");
    Ok(())
}

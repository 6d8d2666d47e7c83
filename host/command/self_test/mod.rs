//! `eshmem self-test`: the chip beside the emulator's prediction.

mod probes;

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use eshmem_board::Board;
use eshmem_emulator::Emulator;
use eshmem_host::{Chip, Console, Ending, Job, Monitor, Program};
pub use probes::{PROBES, Tally};

/// Far longer than any device test takes on a chip.
const TIMEOUT: Duration = Duration::from_secs(30);
/// The same for the emulator, whose speed on a board's ARM is anyone's guess.
const MOST_CYCLES: u64 = 300_000_000;

/// What to test.
#[derive(clap::Args)]
pub struct SelfTestOptions {
    /// How long each probe runs
    #[arg(long, value_name = "SECS", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    pub seconds: u64,
    /// ELF files of programs that check themselves
    pub programs: Vec<PathBuf>,
}

struct SelfTest<'a> {
    board: &'a mut Board,
    emulator: Emulator,
    monitor: &'a Monitor,
    out: &'a mut dyn Write,
    /// The lines for an owner to pass on.
    summary: Vec<String>,
    has_passed: bool,
}

/// Writes the report, and returns whether programs can trust this board. Timings that differ fail
/// nothing.
pub fn run(
    board: &mut Board,
    programs: &[Program],
    probe_length: Duration,
    monitor: &Monitor,
    out: &mut dyn Write,
) -> Result<bool> {
    let emulator = Emulator::new(board.mesh(), Default::default());
    let mut test =
        SelfTest { board, emulator, monitor, out, summary: Vec::new(), has_passed: true };
    let ended = (test.device_tests(programs))
        .and_then(|()| test.probes(probe_length))
        .and_then(|()| test.benchmarks());
    // What a board did before it was lost is worth a report too.
    let verdict = match &ended {
        Ok(()) if test.has_passed => "passed".to_owned(),
        Ok(()) => "FAILED".to_owned(),
        Err(error) => format!("STOPPED: {error}"),
    };
    let SelfTest { board, out, summary, has_passed, .. } = test;
    let retries = board.retries();
    writeln!(out, "Summary, to paste into a report:")?;
    let version = env!("CARGO_PKG_VERSION");
    writeln!(out, "  eshmem {version} with the driver of {}: {verdict}", board.driver())?;
    summary.iter().try_for_each(|line| writeln!(out, "  {line}"))?;
    writeln!(
        out,
        "  host: {} time-outs, {} writes sent again",
        retries.timeouts, retries.resent_writes
    )?;
    ended.map(|()| has_passed)
}

impl SelfTest<'_> {
    fn device_tests(&mut self, programs: &[Program]) -> Result<()> {
        let mut failed = Vec::new();
        writeln!(self.out, "{:<44} {:>9} {:>9}", "Device test", "silicon", "emulator")?;
        for program in programs {
            let job = Job::new(program).monitor(self.monitor);
            let problems = [
                problem(&job.clone().timeout(TIMEOUT), self.board)?,
                problem(&job.max_cycles(MOST_CYCLES), &mut self.emulator)?,
            ];
            let [found, predicted] =
                problems.each_ref().map(|problem| problem.as_ref().map_or("ok", |_| "FAILED"));
            writeln!(self.out, "{:<44} {found:>9} {predicted:>9}", program.name())?;
            if let Some(problem) = problems.iter().flatten().next() {
                failed.push(program.name().to_owned());
                problem.lines().try_for_each(|line| writeln!(self.out, "    {line}"))?;
            }
        }
        self.has_passed &= failed.is_empty();
        let passed = programs.len() - failed.len();
        self.sum_up(format!("device tests: {passed} passed, {} failed", failed.len()), failed)
    }

    fn probes(&mut self, length: Duration) -> Result<()> {
        let mut failed = Vec::new();
        writeln!(self.out, "{:<44} {:>14} {:>14}", "Probe", "tries", "failures")?;
        for probe in &PROBES {
            let Tally { tries, failures } = probe.run(self.board, length, self.monitor)?;
            writeln!(self.out, "{:<44} {tries:>14} {failures:>14}", probe.name)?;
            if failures > 0 || tries == 0 {
                let meaning = probe.if_harmless.unwrap_or("FAILED: programs rely on it");
                writeln!(self.out, "    {meaning}")?;
                failed.push(format!("{}: {failures} of {tries} tries failed", probe.name));
                self.has_passed &= probe.if_harmless.is_some();
            }
        }
        let held = PROBES.len() - failed.len();
        self.sum_up(format!("probes of {length:?} each: {held} of {} held", PROBES.len()), failed)
    }

    fn benchmarks(&mut self) -> Result<()> {
        let headings = ["silicon", "emulator", "error", "published"].map(|it| format!(" {it:>9}"));
        writeln!(self.out, "{:<44}{}", "Benchmark, in cycles", headings.concat())?;
        let predictions = eshmem_calibration::figures(&mut self.emulator)?;
        let mut differing = Vec::new();
        for (found, predicted) in eshmem_calibration::figures(self.board)?.iter().zip(&predictions)
        {
            let (name, silicon, emulated) = (found.name, found.measured, predicted.measured);
            let error = 100.0 * (emulated / silicon - 1.0);
            let differs = error.abs() > found.tolerance || error.is_nan();
            let (published, note) = (found.published, if differs { "  differs" } else { "" });
            writeln!(
                self.out,
                "{name:<44} {silicon:>9.2} {emulated:>9.2} {error:>+8.1}% {published:>9.2}{note}"
            )?;
            differing.extend(differs.then(|| format!("{name}: {silicon:.2}, not {emulated:.2}")));
        }
        let (alike, all) = (predictions.len() - differing.len(), predictions.len());
        self.sum_up(format!("benchmarks: {alike} of {all} as the emulator predicts"), differing)
    }

    /// Ends a table.
    fn sum_up(&mut self, total: String, exceptions: Vec<String>) -> Result<()> {
        self.summary.push(total);
        self.summary.extend(exceptions.iter().map(|line| format!("  {line}")));
        Ok(writeln!(self.out)?)
    }
}

/// Runs a program that checks itself, and says what went wrong, if anything.
fn problem(job: &Job, chip: &mut dyn Chip) -> Result<Option<String>> {
    let mut stderr = Vec::new();
    let console = Console { stdin: &mut io::empty(), stdout: &mut io::sink(), stderr: &mut stderr };
    let outcome = job.run_on(chip, console)?;
    ensure!(outcome.ending != Ending::Interrupted, "the self-test was interrupted");
    let (stderr, diagnosis) = (String::from_utf8_lossy(&stderr), outcome.diagnosis());
    Ok((!outcome.success()).then(|| format!("{stderr}{diagnosis}status {}", outcome.status())))
}

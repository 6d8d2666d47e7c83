//! `eshmem self-test`: the chip beside the emulator's prediction.

use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Result, ensure};
use eshmem_host::{Chip, Console, Ending, Job, Monitor, Program};

/// Far longer than any device test takes on a chip.
const TIMEOUT: Duration = Duration::from_secs(30);
/// The same for the emulator, whose speed on a board's ARM is anyone's guess.
const MOST_CYCLES: u64 = 300_000_000;

/// Writes the report, and returns whether every program passed. Timings that differ fail nothing.
pub fn run(
    chip: &mut dyn Chip,
    programs: &[Program],
    monitor: &Monitor,
    out: &mut dyn Write,
) -> Result<bool> {
    let mut emulator = eshmem_emulator::Emulator::new(chip.mesh(), Default::default());
    let mut failures = 0;
    writeln!(out, "{:<44} {:>9} {:>9}", "Device test", "silicon", "emulator")?;
    for program in programs {
        let job = Job::new(program).monitor(monitor);
        let problems = [
            problem(&job.clone().timeout(TIMEOUT), chip)?,
            problem(&job.max_cycles(MOST_CYCLES), &mut emulator)?,
        ];
        let [found, predicted] = problems.each_ref().map(|p| p.as_ref().map_or("ok", |_| "FAILED"));
        writeln!(out, "{:<44} {found:>9} {predicted:>9}", program.name())?;
        if let Some(problem) = problems.iter().flatten().next() {
            failures += 1;
            problem.lines().try_for_each(|line| writeln!(out, "    {line}"))?;
        }
    }
    writeln!(out, "{} passed, {failures} failed\n", programs.len() - failures)?;

    let headings = ["silicon", "emulator", "error", "published"].map(|word| format!(" {word:>9}"));
    writeln!(out, "{:<44}{}", "Benchmark, in cycles", headings.concat())?;
    let predictions = eshmem_calibration::figures(&mut emulator)?;
    for (found, predicted) in eshmem_calibration::figures(chip)?.iter().zip(predictions) {
        let error = 100.0 * (predicted.measured / found.measured - 1.0);
        let note = if error.abs() <= found.tolerance { "" } else { "  differs" };
        writeln!(
            out,
            "{:<44} {:>9.2} {:>9.2} {error:>+8.1}% {:>9.2}{note}",
            found.name, found.measured, predicted.measured, found.published
        )?;
    }
    Ok(failures == 0)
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

//! The options of a run that do not depend on its program, and the results that they ask for.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use eshmem_host::{Job, Mesh, Outcome};
use eshmem_observer::{Finding, Observer, Watch};

use crate::output::Limit;
use crate::run::{parse_mesh, parse_seconds};
use crate::{json, overwrite};

/// Which chip to use, what to watch for on it, and for how long.
#[derive(clap::Args)]
pub struct Settings {
    /// The rows and columns of the emulated mesh
    #[arg(long, value_name = "RxC", default_value = "4x4", value_parser = parse_mesh)]
    pub mesh: Mesh,
    /// Use this machine's Epiphany chip instead of the emulator
    #[arg(long, conflicts_with_all = ["mesh", "chaos", "max_cycles", "check", "trace", "report", "profile", "record_heat"])]
    pub board: bool,
    /// Add delays and reorderings that the hardware allows, drawn from this seed
    #[arg(long, value_name = "SEED")]
    chaos: Option<u64>,
    /// Let a read of DRAM pass the same PE's earlier write, as a board rarely does
    #[arg(long, conflicts_with = "board")]
    weak_dram: bool,
    /// Look for data races, bad remote addresses, unwritten memory and mismatched collectives
    #[arg(long)]
    pub check: bool,
    /// Write each PE's library calls, waits and DMA transfers here, for Perfetto
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Write one HTML page here that shows the run's traffic, time and memory
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Write the cycles and stalls of each source line and function here; - is standard error
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// Write how often each source line runs here, for a later build's --heat
    #[arg(long, value_name = "FILE")]
    record_heat: Option<PathBuf>,
    /// Stop after this many seconds, and say where each PE is
    #[arg(long, value_name = "SECS", value_parser = parse_seconds)]
    pub timeout: Option<Duration>,
    /// Stop likewise after this many emulated cycles
    #[arg(long, value_name = "CYCLES")]
    max_cycles: Option<u64>,
    /// Write each PE's exit status, cycles, instructions and collected variables here
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Let a C program open files inside this folder
    #[arg(long, value_name = "FOLDER")]
    files: Option<PathBuf>,
}

/// The exit status of a run that `--check` has found fault with, and that has not failed otherwise.
const FINDINGS_STATUS: u8 = 104;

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

/// Writes what the check has found, and what has gone wrong.
pub fn explain(
    stderr: &mut impl Write,
    outcome: &Outcome,
    observer: Option<&mut Observer>,
) -> io::Result<()> {
    let findings = observer.map(findings_and_notes).unwrap_or_default();
    findings.iter().try_for_each(|finding| writeln!(stderr, "{finding}"))?;
    stderr.write_all(outcome.diagnosis().as_bytes())
}

impl Settings {
    pub fn apply_to(&self, job: Job) -> Job {
        let mut job = job.mesh(self.mesh).environment(std::env::vars_os());
        job = self.chaos.into_iter().fold(job, Job::chaos).weak_dram(self.weak_dram);
        job = self.timeout.into_iter().fold(job, Job::timeout);
        job = self.max_cycles.into_iter().fold(job, Job::max_cycles);
        self.files.iter().fold(job, Job::files_in)
    }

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
            .and(save(limit, &self.record_heat, |out| observer.write_heat(out)))
    }

    /// There is none if the profile goes to standard error.
    fn profile_file(&self) -> Option<PathBuf> {
        self.profile.clone().filter(|path| path != "-")
    }

    pub fn ensure_outputs_are_safe(&self, inputs: &[&Path]) -> Result<()> {
        let outputs = [
            ("--json", &self.json),
            ("--trace", &self.trace),
            ("--report", &self.report),
            ("--profile", &self.profile_file()),
            ("--record-heat", &self.record_heat),
        ];
        let outputs = outputs.iter().filter_map(|&(option, path)| Some((option, path.as_deref()?)));
        overwrite::ensure_safe(&outputs.collect::<Vec<_>>(), inputs)
    }

    fn records(&self) -> bool {
        self.trace.is_some() || self.report.is_some()
    }

    pub fn watch(&self) -> Watch {
        let watch = Watch::default().check(self.check).record(self.records());
        watch.profile(self.profile.is_some()).heat(self.record_heat.is_some())
    }

    /// There is none unless something is to be watched.
    pub fn observer(&self, job: &Job) -> Option<Observer> {
        let is_watched =
            self.check || self.records() || self.profile.is_some() || self.record_heat.is_some();
        is_watched.then(|| Observer::new(job, self.watch()))
    }
}

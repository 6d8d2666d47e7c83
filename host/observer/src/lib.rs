//! Watches a run on the emulator, to check, trace, profile or report on it. That changes no cycle.
//!
//! ```no_run
//! use eshmem_host::{Job, Program};
//! use eshmem_observer::{Observer, Watch};
//!
//! let program = Program::open("ring.elf")?;
//! let job = Job::new(&program);
//! let mut observer = Observer::new(&job, Watch::default().check(true));
//! job.run_with_stdin(&mut observer, &mut std::io::stdout(), &mut std::io::stderr())?;
//! for finding in observer.findings() {
//!     eprintln!("{finding}");
//! }
//! # Ok::<(), eshmem_host::Error>(())
//! ```

mod check;
mod figures;
mod heaps;
mod heat;
mod memory_map;
mod moments;
mod polls;
mod profile;
mod report;
mod role;
mod sites;
mod source_text;
mod timeline;
mod trace;
mod traffic;

use std::any::Any;
use std::io::{self, Write};

use eshmem_contract::memory::{DRAM_BASE, DRAM_SIZE};
use eshmem_emulator::{Detail, Emulator, Event};
use eshmem_host::{Chip, ChipError, Counters, Exception, Job, Mesh, Outcome, Program};

use check::Checker;
pub use check::{Finding, FindingKind};
use heaps::Heaps;
use heat::Heat;
pub use memory_map::{Region, Use, memory_map};
use moments::Moments;
use profile::Profile;
use sites::Sites;
#[doc(hidden)]
pub use source_text::{SourceText, printable};
use timeline::Timeline;
use traffic::Traffic;

/// Cycles of one PE between two looks at the events, which keeps them few enough for a cache.
const SLICE_CYCLES: u64 = 1 << 16;

/// What an [`Observer`] is for.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Watch {
    checks: bool,
    records: bool,
    debugs: bool,
    profiles: bool,
    counts_heat: bool,
}

impl Watch {
    /// Whether to look for races and misuse, for [`Observer::findings`].
    pub fn check(self, checks: bool) -> Self {
        Self { checks, ..self }
    }

    /// Whether to follow time and traffic, for a trace or a report.
    pub fn record(self, records: bool) -> Self {
        Self { records, ..self }
    }

    /// Whether to count cycles by source line, for [`Observer::write_profile`].
    pub fn profile(self, profiles: bool) -> Self {
        Self { profiles, ..self }
    }

    /// Whether to count how often each line runs, for [`Observer::write_heat`].
    pub fn heat(self, counts_heat: bool) -> Self {
        Self { counts_heat, ..self }
    }

    /// Whether a debugger follows the run, and so needs each finding's moment.
    #[doc(hidden)]
    pub fn debug(self, debugs: bool) -> Self {
        Self { debugs, ..self }
    }
}

/// An emulator with someone watching. It is the [`Chip`] for one run of a job.
pub struct Observer {
    emulator: Emulator,
    program: Program,
    /// Each PE's.
    programs: Vec<Program>,
    /// Whether the host loads cores as it goes.
    has_later_loads: bool,
    checks: bool,
    pes: usize,
    events: Vec<Event>,
    has_started: bool,
    checker: Option<Checker>,
    recording: Option<Recording>,
    moments: Option<Moments>,
    /// A report needs one too.
    profile: Option<Profile>,
    heat: Option<Heat>,
}

struct Recording {
    timeline: Timeline,
    traffic: Traffic,
    heaps: Heaps,
}

impl Observer {
    /// Watches `job`. A report's map of memory is that of its first program.
    pub fn new(job: &Job, watch: Watch) -> Self {
        let program = job.program();
        let detail = match watch {
            Watch { records: true, .. }
            | Watch { profiles: true, .. }
            | Watch { counts_heat: true, .. }
            | Watch { debugs: true, .. } => Detail::Instructions,
            Watch { checks: true, .. } => Detail::Accesses,
            _ => Detail::Nothing,
        };
        let emulator = job.observed_emulator(detail);
        let mesh = emulator.mesh();
        let pes = job.pe_count(mesh).min(mesh.cores());
        let programs: Vec<_> = (0..pes).map(|pe| job.program_of(pe)).collect();
        let sites = || Sites::new(&programs);
        Self {
            checker: watch.checks.then(|| Checker::new(&programs, sites(), mesh)).flatten(),
            recording: watch.records.then(|| Recording {
                timeline: Timeline::new(sites(), pes),
                traffic: Traffic::new(mesh),
                heaps: Heaps::new(program.layout(pes)),
            }),
            moments: watch.debugs.then(|| Moments::new(pes)),
            profile: (watch.records || watch.profiles).then(|| Profile::new(&programs)),
            heat: watch.counts_heat.then(|| Heat::new(pes)),
            emulator,
            program: program.clone(),
            programs: programs.into_iter().cloned().collect(),
            has_later_loads: false,
            checks: watch.checks,
            pes,
            events: Vec::new(),
            has_started: false,
        }
    }

    /// The bugs that the check has found, in order. It needs a program built by eshmem.
    pub fn findings(&mut self) -> &[Finding] {
        self.found().map_or(&[], |found| &found.bugs)
    }

    /// What it has found that eshmem allows, though the standards or the chip do not.
    pub fn notes(&mut self) -> &[Finding] {
        self.found().map_or(&[], |found| &found.notes)
    }

    /// Whether one of the [`findings`](Self::findings) is what made a PE fault.
    pub fn explains_fault(&mut self) -> bool {
        self.found().is_some_and(|found| found.explains_fault)
    }

    fn found(&mut self) -> Option<&check::Findings> {
        self.catch_up();
        self.checker.as_mut().map(Checker::findings)
    }

    /// Each finding with the PE and the cycle that showed it, if the watch [debugs](Watch::debug).
    #[doc(hidden)]
    pub fn timed_findings(&mut self) -> impl Iterator<Item = (&Finding, &(usize, u64))> {
        self.catch_up();
        let findings = self.checker.as_mut().map_or(&[][..], |checker| &checker.findings().bugs);
        findings.iter().zip(self.moments.iter_mut().flat_map(|moments| moments.of(findings.len())))
    }

    /// Writes the run as Chrome's trace events, which Perfetto opens.
    pub fn write_trace(&mut self, out: &mut dyn Write, outcome: &Outcome) -> io::Result<()> {
        self.finish(outcome);
        let Recording { timeline, .. } = self.recording.as_ref().ok_or_else(not_recorded)?;
        trace::write(out, timeline, self.program.name())
    }

    /// Writes the run as one HTML page.
    pub fn write_report(&mut self, out: &mut dyn Write, outcome: &Outcome) -> io::Result<()> {
        self.finish(outcome);
        let findings = self.found().map(|found| [&found.bugs[..], &found.notes].concat());
        let Recording { timeline, traffic, heaps } =
            self.recording.as_ref().ok_or_else(not_recorded)?;
        let run = report::Run {
            program: &self.program,
            outcome,
            timeline,
            profile: self.profile.as_ref().ok_or_else(not_recorded)?,
            traffic,
            heap_peaks: heaps.peaks,
            findings: findings.as_deref(),
            counters: (0..self.pes).map(|pe| self.emulator.counters(pe)).collect(),
            lowest_stack: (0..self.pes).map(|pe| self.emulator.lowest_stack(pe)).min(),
        };
        report::write(out, &run)
    }

    /// Writes the cycles so far and their causes, by function and by source line, as text. If the
    /// program has passed the marks of any regions, it reports on those alone.
    pub fn write_profile(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.settle_counts();
        let advice = "the run was not profiled: make its observer with `Watch::profile`";
        profile::write(out, self.profile.as_ref().ok_or_else(|| io::Error::other(advice))?)?;
        out.flush()
    }

    /// Writes how often each source line has run so far, for a build's `--heat`.
    pub fn write_heat(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.settle_counts();
        let advice = "no heat was counted: make the run's observer with `Watch::heat`";
        let heat = self.heat.as_ref().ok_or_else(|| io::Error::other(advice))?;
        write!(out, "{}", heat.record(&self.programs))
    }

    fn settle_counts(&mut self) {
        (0..self.pes).for_each(|pe| self.emulator.settle_counts(pe));
        self.digest();
    }

    fn finish(&mut self, outcome: &Outcome) {
        self.settle_counts();
        if let Some(Recording { timeline, .. }) = &mut self.recording {
            timeline.finish(outcome);
        }
    }

    /// Takes the events that cores are holding back too.
    fn catch_up(&mut self) {
        for pe in 0..self.pes {
            self.emulator.counters(pe);
        }
        self.digest();
    }

    /// Follows a PE into a program that the host has loaded since the job's start.
    fn set_program(&mut self, pe: usize, program: &Program) {
        self.settle_counts();
        if self.program.is_blank() {
            self.program = program.clone();
            let heaps = Heaps::new(program.layout(self.pes));
            self.recording.iter_mut().zip([heaps]).for_each(|(it, heaps)| it.heaps = heaps);
        }
        if self.checks && self.checker.is_none() {
            let programs = vec![program; self.pes];
            self.checker = Checker::new(&programs, Sites::new(&programs), self.mesh());
            // The host has had its chance to write anywhere.
            self.checker.iter_mut().for_each(|it| it.note_host_write(DRAM_BASE, DRAM_SIZE, true));
        }
        (self.programs[pe], self.has_later_loads) = (program.clone(), true);
        self.checker.iter_mut().for_each(|checker| checker.set_program(pe, program));
        self.recording.iter_mut().for_each(|it| it.timeline.set_program(pe, program));
        self.profile.iter_mut().for_each(|profile| profile.set_program(pe, program));
    }

    fn digest(&mut self) {
        self.emulator.take_events(&mut self.events);
        for run in self.events.chunk_by(|_, next| !matches!(next, Event::Core(_))) {
            // A program can start a core outside its job, which the library reports by itself.
            let &[Event::Core(pe), ref events @ ..] = run else { continue };
            let is_checked = self.programs.get(pe).is_some_and(|it| it.source_map().is_some());
            if let Some(checker) = self.checker.as_mut().filter(|_| is_checked) {
                match &mut self.moments {
                    Some(moments) => moments.follow(checker, pe, events),
                    None => checker.follow(pe, events),
                }
            }
            if let Some(Recording { timeline, traffic, heaps }) =
                self.recording.as_mut().filter(|_| pe < self.pes)
            {
                timeline.follow(pe, events);
                traffic.follow(pe, events);
                heaps.follow(events);
            }
            if let Some(profile) = self.profile.as_mut().filter(|_| pe < self.pes) {
                profile.follow(pe, events);
            }
            if let Some(heat) = self.heat.as_mut().filter(|_| pe < self.pes) {
                heat.follow(pe, events);
            }
        }
    }
}

fn not_recorded() -> io::Error {
    io::Error::other("the run was not recorded: make its observer with `Watch::record`")
}

impl Chip for Observer {
    fn mesh(&self) -> Mesh {
        self.emulator.mesh()
    }

    fn reset(&mut self) -> Result<(), ChipError> {
        Chip::reset(&mut self.emulator)
    }

    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), ChipError> {
        Chip::read(&mut self.emulator, address, bytes)
    }

    fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), ChipError> {
        Chip::write(&mut self.emulator, address, bytes)?;
        self.digest();
        if let Some(checker) = &mut self.checker {
            checker.note_host_write(address, bytes.len() as u32, self.has_started);
            if self.has_later_loads {
                checker.note_host_step();
            }
        }
        Ok(())
    }

    fn wait(&mut self, max_cycles: u64) -> Result<eshmem_host::Event, ChipError> {
        self.has_started = true;
        let end = self.now().saturating_add(max_cycles);
        loop {
            let slice = (end - self.now()).min(SLICE_CYCLES / self.pes.max(1) as u64);
            let event = self.emulator.wait(slice)?;
            self.digest();
            if event != eshmem_host::Event::TimePassed || self.now() >= end {
                return Ok(event);
            }
        }
    }

    fn now(&self) -> u64 {
        self.emulator.now()
    }

    fn counters(&mut self, core: usize) -> Option<Counters> {
        Chip::counters(&mut self.emulator, core)
    }

    fn exception(&mut self, core: usize) -> Option<Exception> {
        Chip::exception(&mut self.emulator, core)
    }

    fn note_program(&mut self, core: usize, program: &dyn Any) {
        if let Some((program, known)) = program.downcast_ref().zip(self.programs.get(core))
            && (self.has_started || !known.is(program))
        {
            self.set_program(core, program);
        }
    }

    fn as_emulator(&mut self) -> Option<&mut Emulator> {
        Some(&mut self.emulator)
    }
}

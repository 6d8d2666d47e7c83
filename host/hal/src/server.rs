//! Carries out a host program's requests on a running job.

use std::collections::HashMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use eshmem_contract::memory::CORE_ID_SHIFT;
use eshmem_host::{Activity, Chip, Ending, Error, Job, Outcome, Program, RunningJob, Workgroup};
use eshmem_isa::Special;

use crate::DramWindow;
use crate::pace::Polls;
use crate::protocol::{Connection, Request, Times, Verdict};

/// How long the emulator stands still for a program that makes no call. Such a program may be
/// watching DRAM through a pointer. One that has done so before is waited for less and less.
const FIRST_PATIENCE: Duration = Duration::from_millis(100);

/// How long the chip runs between two looks for a request, and the real time to leave between two
/// such runs that can achieve nothing.
const SLICE: Duration = Duration::from_micros(50);
const REST: Duration = Duration::from_millis(1);

/// What cores that only poll get of a sleep.
const GLANCE: Duration = Duration::from_micros(1);

/// Asking what the cores are doing is dear, so it is done after this long, and then ever more rarely.
const FIRST_SURVEY: Duration = Duration::from_micros(200);
const LONGEST_BETWEEN_SURVEYS: Duration = Duration::from_millis(20);

/// A host program's chip.
pub struct Server<'a> {
    job: RunningJob<'a>,
    connection: &'a mut Connection,
    /// Until the program has mapped it.
    dram: Option<DramWindow>,
    is_emulated: bool,
    is_checked: bool,
    /// Each file's program, with the time and length that it had.
    programs: HashMap<(PathBuf, Option<(SystemTime, u64)>), Program>,
    polls: Polls,
    patience: Duration,
    /// Whether any core has been started since the chip's reset.
    has_started: bool,
    survey: Survey,
    /// The time that has passed for the program alone, while cores that only polled stood still.
    skipped: Duration,
    /// The program's time at the last reply, and what else it has yet to be told.
    told: Duration,
    unasked: Duration,
}

/// What the cores were last found doing, and when to look again.
struct Survey {
    activity: Activity,
    due: Duration,
    interval: Duration,
}

impl Survey {
    fn afresh(now: Duration) -> Self {
        Self { activity: Activity::Working, due: now + FIRST_SURVEY, interval: FIRST_SURVEY }
    }
}

/// Why the program is served no longer.
enum Stop {
    /// It is exiting, or the job has ended.
    Finished,
    GaveUp(Ending),
}

impl<'a> Server<'a> {
    /// Resets `chip`, whose DRAM can be mapped from `dram`. `settings` has the limits.
    pub fn new(
        settings: &Job,
        mut chip: impl Chip + 'a,
        dram: DramWindow,
        connection: &'a mut Connection,
    ) -> Result<Self> {
        Ok(Self {
            is_emulated: chip.inspect().is_some(),
            job: settings.start_empty(chip)?,
            connection,
            is_checked: false,
            dram: Some(dram),
            programs: HashMap::new(),
            polls: Polls::default(),
            patience: FIRST_PATIENCE,
            has_started: false,
            survey: Survey::afresh(Duration::ZERO),
            skipped: Duration::ZERO,
            told: Duration::ZERO,
            unasked: Duration::ZERO,
        })
    }

    /// Says whether `--check` is on, which cannot follow every kernel.
    pub fn checking(self, is_checked: bool) -> Self {
        Self { is_checked, ..self }
    }

    /// Serves the program until it exits or the job ends. The caller then [replies](Connection::finish).
    pub fn run(mut self) -> Result<Outcome> {
        let stop = loop {
            if let Some(stop) = self.serve_one()? {
                break stop;
            }
        };
        Ok(match stop {
            Stop::Finished => self.job.stop()?,
            Stop::GaveUp(reason) => self.job.give_up(reason)?,
        })
    }

    fn serve_one(&mut self) -> Result<Option<Stop>> {
        match self.run_until_asked() {
            Err(Error::Ended(_)) => return Ok(Some(Stop::Finished)),
            result => result?,
        }
        let request = self.connection.receive()?;
        self.dram.take_if(|_| !matches!(request, Some(Request::Hello)));
        let answer = match request {
            None => return Ok(Some(Stop::GaveUp(Ending::Interrupted))),
            Some(Request::End) => return Ok(Some(Stop::Finished)),
            Some(request) => self.carry_out(request),
        };
        let (verdict, bytes) = match answer {
            Ok(_) if self.waits_in_vain() => return Ok(Some(Stop::GaveUp(Ending::Stuck))),
            Ok(bytes) => (Verdict::Done, bytes),
            Err(Error::Ended(_)) => return Ok(Some(Stop::Finished)),
            Err(error @ Error::Output(_)) => return Err(error.into()),
            Err(error) => (Verdict::Refused, format!("{:#}", anyhow::Error::from(error)).into()),
        };
        let now = self.now();
        let emulated = now - std::mem::replace(&mut self.told, now);
        let times = Times { emulated, unasked: std::mem::take(&mut self.unasked) };
        self.connection.reply(verdict, times, &bytes);
        Ok(None)
    }

    /// Lets the cores go on while the program makes no call.
    fn run_until_asked(&mut self) -> Result<(), Error> {
        let mut pause = if self.is_emulated { self.patience } else { REST };
        let mut since = Instant::now();
        let mut has_worked = false;
        while self.has_started && !self.connection.has_news(pause) {
            if !self.is_emulated {
                // A board runs by itself, and only its requests need the host.
                self.job.sleep(SLICE)?;
                continue;
            }
            // The program may have written to DRAM, so an earlier survey proves nothing.
            let (activity, before) = (self.job.activity(), self.now());
            if activity == Activity::Still {
                // Only the job's time-out is left to watch.
                self.job.sleep(Duration::ZERO)?;
                pause = FIRST_PATIENCE;
                continue;
            }
            self.job.sleep(SLICE)?;
            if activity == Activity::Working {
                self.unasked += since.elapsed();
                (pause, has_worked) = (Duration::ZERO, true);
            } else {
                // The cores only wait, so this time is the program's own.
                self.told += self.now() - before;
                pause = REST;
            }
            since = Instant::now();
        }
        if has_worked {
            self.patience = (self.patience / 2).max(REST);
        }
        Ok(())
    }

    fn carry_out(&mut self, request: Request) -> Result<Vec<u8>, Error> {
        match request {
            Request::Hello => return Ok(self.describe_chip()),
            Request::Read { address, length } => return self.read(address, length as usize),
            Request::Sleep(time) => return self.sleep(time).map(|()| Vec::new()),
            Request::Clock => return self.read_clock().map(|()| Vec::new()),
            Request::Write { address, bytes } => {
                // A program can also start a core by hand.
                self.has_started |= address % (1 << CORE_ID_SHIFT) == Special::ILATST.offset();
                self.job.write_bytes(address, &bytes)?;
            }
            Request::Load { group, part, path } => self.load(group, part, &path)?,
            Request::Start(area) => {
                self.has_started = true;
                area.cores(self.job.mesh())?
                    .into_iter()
                    .try_for_each(|pe| self.job.start_pe(pe))?;
            }
            Request::ResetCores(area) => {
                area.cores(self.job.mesh())?
                    .into_iter()
                    .try_for_each(|pe| self.job.reset_pe(pe))?;
            }
            Request::ResetChip => {
                self.has_started = false;
                self.job.reset()?;
            }
            Request::End => unreachable!("it has no reply of its own"),
        }
        (self.polls, self.survey) = (Polls::default(), Survey::afresh(self.now()));
        self.job.sleep(Duration::ZERO).map(|()| Vec::new())
    }

    fn describe_chip(&self) -> Vec<u8> {
        let mesh = self.job.mesh();
        let Some(dram) = &self.dram else { return Vec::new() };
        let words =
            [mesh.rows(), mesh.columns(), mesh.core_id(0), self.is_emulated.into(), dram.offset];
        [words.map(u32::to_ne_bytes).as_flattened(), dram.path.as_os_str().as_bytes(), &[0]]
            .concat()
    }

    fn read(&mut self, address: u32, length: usize) -> Result<Vec<u8>, Error> {
        let (mut bytes, before) = (vec![0; length], self.now());
        self.job.read_bytes(address, &mut bytes)?;
        let mut pause = Duration::ZERO;
        if self.is_emulated && self.has_started {
            let now = self.now();
            pause = self.polls.note_read(now, address, &bytes).saturating_sub(now - before);
        }
        self.sleep(pause).map(|()| bytes)
    }

    /// A program may poll a pointer and its clock, and make no other call.
    fn read_clock(&mut self) -> Result<(), Error> {
        if !self.has_started || self.activity() == Activity::Still {
            return Ok(());
        }
        let pause = self.polls.pause(self.now());
        self.sleep(pause)
    }

    fn load(&mut self, group: Workgroup, part: Workgroup, path: &Path) -> Result<(), Error> {
        let stamp = fs::metadata(path).and_then(|file| Ok((file.modified()?, file.len()))).ok();
        let key = (path.to_owned(), stamp);
        let program = self.programs.get(&key).cloned().map_or_else(|| Program::open(path), Ok)?;
        let is_new = self.programs.insert(key, program.clone()).is_none();
        if is_new && self.is_checked && program.source_map().is_none() {
            log::warn!("--check passes over {}, since eshmem did not build it", program.name());
        }
        let member =
            |row, column| ((part.row + row) * group.columns + part.column + column) as usize;
        let rows =
            (0..part.rows).map(|row| (0..part.columns).map(move |column| member(row, column)));
        self.job.load_workgroup(group, &rows.flatten().collect::<Vec<_>>(), &program)
    }

    fn sleep(&mut self, time: Duration) -> Result<(), Error> {
        let (mut rest, mut step) = (time, SLICE);
        loop {
            let slice = match self.activity() {
                Activity::Still => rest,
                Activity::Working => rest.min(step),
                // To emulate more would be slow, and change nothing but the cores' timers. They still
                // get a glance at DRAM, which the program can write at any time.
                Activity::Polling => {
                    let glance = rest.min(GLANCE);
                    self.job.sleep(glance)?;
                    rest -= glance;
                    if rest.is_zero() || self.job.activity() == Activity::Polling {
                        self.skipped += rest;
                        return Ok(());
                    }
                    self.survey = Survey::afresh(self.now());
                    continue;
                }
            };
            self.job.sleep(slice)?;
            (rest, step) = (rest - slice, (2 * step).min(LONGEST_BETWEEN_SURVEYS));
            // The program waits for the reply, so any news is of its end.
            if rest.is_zero() || self.connection.has_news(Duration::ZERO) {
                return Ok(());
            }
        }
    }

    /// What the cores were doing a short while ago.
    fn activity(&mut self) -> Activity {
        if self.now() >= self.survey.due {
            let interval = (2 * self.survey.interval).min(LONGEST_BETWEEN_SURVEYS);
            self.survey =
                Survey { activity: self.job.activity(), due: self.now() + interval, interval };
        }
        self.survey.activity
    }

    fn waits_in_vain(&mut self) -> bool {
        self.polls.are_hopeless(self.now())
            && self.activity() != Activity::Working
            && self.job.activity() != Activity::Working
    }

    /// The emulated part of the program's time.
    fn now(&self) -> Duration {
        self.job.elapsed() + self.skipped
    }
}

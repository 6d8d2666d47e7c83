//! Lets the PEs run, within the job's limits.

use std::time::Duration;

use super::Relay;
use crate::{Ending, Error, Event, Monitor};

/// Cycles of one PE between two looks at the host's clock.
const SLICE_CYCLES: u64 = 1 << 22;

/// While no PE needs the host, the looks for a deadlock grow this many slices apart.
const MOST_SLICES_UNCHECKED: u64 = 32;

/// Once one PE has ended the run, the others go on until none has needed the host for this long.
/// So their output is not lost, and a panic that they all have coming is seen in all of them.
const QUIET_CYCLES: u64 = 200_000;

/// The longest that they go on for.
const GRACE_CYCLES: u64 = 5_000_000;

/// A panic's message is finished whatever the limit on cycles, unless no PE needs the host for this
/// long. The code runs from DRAM, and all PEs may share the way there, so it counts for each.
const FORMATTING_CYCLES: u64 = 1_000_000_000;

#[derive(Clone, Debug, Default)]
pub(crate) struct Limits {
    pub monitor: Monitor,
    pub time: Option<Duration>,
    pub cycles: Option<u64>,
}

/// What the host does while the PEs run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Host {
    /// It will act again whatever they do, so the time passes even if they are stuck or have exited.
    Busy,
    Waiting,
}

/// The time in which nothing has passed between the host and the PEs.
#[derive(Default)]
pub(super) struct Quiet {
    since: u64,
    slices: u64,
    /// When the current slice began.
    slice_start: u64,
    /// Whether the chip has said that no core can go on.
    is_stuck: bool,
}

impl Relay<'_> {
    /// Serves the PEs until cycle `end`, or says why they cannot get there.
    pub fn serve_until(&mut self, end: u64, host: Host) -> Result<Option<Ending>, Error> {
        let slice = SLICE_CYCLES / self.pes.len() as u64;
        let ending = loop {
            let mut last_cycle = self.limits.cycles.unwrap_or(u64::MAX);
            if self.panics.are_under_way() {
                last_cycle = self.quiet.since + FORMATTING_CYCLES * self.pes.len() as u64;
            } else if let Some((_, ended)) = self.ending {
                last_cycle =
                    last_cycle.min(ended + GRACE_CYCLES).min(self.quiet.since + QUIET_CYCLES);
            }
            let is_waiting = host == Host::Waiting || self.ending.is_some();
            self.limits.monitor.update(self.cycles(), self.unfinished);
            if self.unfinished == 0 && (is_waiting || self.cycles() >= last_cycle) {
                break Ending::Exited;
            } else if self.limits.monitor.is_interrupted() {
                break Ending::Interrupted;
            } else if self.cycles() >= last_cycle {
                break Ending::OutOfCycles;
            } else if self.limits.time.is_some_and(|limit| self.loaded_at.elapsed() >= limit) {
                break Ending::TimedOut;
            }
            let slice_end = last_cycle.min(self.quiet.slice_start + slice);
            let budget = slice_end.min(end).saturating_sub(self.cycles());
            let budget_end = self.chip.now() + budget;
            let event = self.chip.wait(budget)?;
            self.follow_messages();
            self.quiet.is_stuck = event == Event::Stuck;
            match event {
                Event::Halted(cores) => {
                    cores.into_iter().try_for_each(|pe| self.serve(pe))?;
                    self.note_progress();
                }
                Event::Fault(pe, exception) => {
                    self.fault(pe, exception, 0);
                    self.note_progress();
                }
                Event::Stuck if is_waiting => break Ending::Stuck,
                Event::Stuck => {
                    let rest = budget_end.saturating_sub(self.chip.now());
                    let Some(model) = self.chip.inspect() else { return Ok(None) };
                    model.skip(rest);
                }
                _ => {}
            }
            self.follow_panics()?;
            if self.cycles() >= slice_end && self.cycles() > self.quiet.since {
                self.quiet.slice_start = self.cycles();
                self.quiet.slices += 1;
                let is_due = self.quiet.slices.is_power_of_two()
                    || self.quiet.slices.is_multiple_of(MOST_SLICES_UNCHECKED);
                if is_due && is_waiting && self.is_deadlocked() {
                    break Ending::Stuck;
                }
            }
            if self.cycles() >= end {
                return Ok(None);
            }
        };
        Ok(Some(self.ending.map_or(ending, |(first, _)| first)))
    }

    /// Notes that a PE has needed the host, or that the host has given the PEs something new.
    pub fn note_progress(&mut self) {
        let now = self.cycles();
        self.quiet = Quiet { since: now, slices: 0, slice_start: now, is_stuck: false };
    }

    /// Whether the chip was stuck when it last ran, with nothing new from the host since.
    pub fn is_stuck(&self) -> bool {
        self.quiet.is_stuck
    }

    /// Whether a PE has ended the run, and the others only have their grace.
    pub fn is_ending(&self) -> bool {
        self.ending.is_some()
    }

    /// How the run ends if the host stops it now.
    pub fn ending_if_stopped(&self) -> Ending {
        match self.ending {
            Some((first, _)) => first,
            None if self.unfinished == 0 => Ending::Exited,
            None => Ending::Stopped,
        }
    }
}

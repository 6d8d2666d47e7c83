//! Starts the PEs and serves their TRAPs until the run ends.

mod c_library;
mod files;
mod mailbox;
mod newlib;
mod waits;

use std::collections::BTreeMap;
use std::io::Read;
use std::time::{Duration, Instant};

use eshmem_contract::mailbox::{TRAP, UNHANDLED_INTERRUPT_TRAP, UNREACHABLE_TRAP};
use eshmem_isa::{Control, Instruction, Special};
pub(crate) use files::Files;

use crate::console::Lines;
use crate::format::Counts;
use crate::memory::Core;
use crate::{Backtrace, Monitor, Outcome, PeOutcome, PeState, Program};
use crate::{Chip, ChipError, Console, Counters, Ending, Error, Event, Exception};

/// Cycles of one PE between two looks at the host's clock.
const SLICE_CYCLES: u64 = 1 << 22;

/// While no PE needs the host, the looks for a deadlock grow this many slices apart.
const MOST_SLICES_UNCHECKED: u64 = 32;

/// Once one PE has ended the run, the others go on until none has needed the host for this long.
/// So their output is not lost, and a panic that they all have coming is seen in all of them.
const QUIET_CYCLES: u64 = 200_000;

/// The longest that they go on for.
const GRACE_CYCLES: u64 = 5_000_000;

/// What raises each interrupt.
const INTERRUPTS: [&str; 10] = [
    "sync",
    "software exception",
    "memory fault",
    "timer 0",
    "timer 1",
    "message",
    "DMA 0",
    "DMA 1",
    "WAND",
    "user",
];

#[derive(Clone, Debug, Default)]
pub(crate) struct Limits {
    pub monitor: Monitor,
    pub time: Option<Duration>,
    pub cycles: Option<u64>,
}

/// A run in progress.
pub(crate) struct Relay<'a> {
    chip: &'a mut dyn Chip,
    pes: Vec<Pe<'a>>,
    unfinished: usize,
    stdin: &'a mut dyn Read,
    stdout: Lines<'a>,
    stderr: Lines<'a>,
    files: Files,
    c_library: c_library::State,
    /// The chip's clock when the first PE started.
    start: u64,
    /// What has ended the run and when, while the other PEs have their grace.
    ending: Option<(Ending, u64)>,
}

struct Pe<'a> {
    program: &'a Program,
    finished: Option<(PeState, Option<Counters>)>,
    backtrace: Backtrace,
    panic_message: Vec<u8>,
    counts: Counts,
}

/// Why a TRAP was not served.
enum Refusal {
    /// The PE asked for something impossible, described here.
    Fault(String),
    Host(Error),
}

impl From<ChipError> for Refusal {
    fn from(error: ChipError) -> Self {
        Self::Host(error.into())
    }
}

impl<'a> Relay<'a> {
    pub fn new<'console: 'a>(
        chip: &'a mut dyn Chip,
        programs: &[&'a Program],
        console: Console<'console>,
        files: Files,
    ) -> Self {
        let pes = programs.iter().map(|&program| Pe {
            program,
            finished: None,
            backtrace: Backtrace::default(),
            panic_message: Vec::new(),
            counts: Counts::default(),
        });
        Self {
            start: chip.now(),
            chip,
            pes: pes.collect(),
            unfinished: programs.len(),
            stdin: console.stdin,
            stdout: Lines::new(console.stdout, programs.len()),
            stderr: Lines::new(console.stderr, programs.len()),
            files,
            c_library: c_library::State::default(),
            ending: None,
        }
    }

    /// Sets what C's `getenv` finds.
    pub fn with_environment(mut self, variables: &[(Vec<u8>, Vec<u8>)]) -> Self {
        self.c_library.environment.extend(variables.iter().cloned());
        self
    }

    /// Runs the loaded PEs. Whatever happens, they end up halted with their output written.
    pub fn run(mut self, limits: &Limits) -> Result<Outcome, Error> {
        let outcome = self.serve_until_end(limits).and_then(|ending| self.outcome(ending));
        let halted = (0..self.pes.len()).try_for_each(|pe| self.core(pe).set_halted(true));
        let written = self.stdout.release_all().and(self.stderr.release_all());
        let outcome = outcome?;
        halted?;
        written.map_err(Error::Output)?;
        if !outcome.success() {
            self.stderr.end_line().map_err(Error::Output)?;
        }
        Ok(outcome)
    }

    fn serve_until_end(&mut self, limits: &Limits) -> Result<Ending, Error> {
        let started = Instant::now();
        self.guard_stacks();
        (0..self.pes.len()).try_for_each(|pe| self.core(pe).start())?;
        let slice = SLICE_CYCLES / self.pes.len() as u64;
        let (mut last_served, mut quiet_slices) = (0, 0_u64);
        let ending = loop {
            let mut last_cycle = limits.cycles.unwrap_or(u64::MAX);
            if let Some((_, ended)) = self.ending {
                last_cycle = last_cycle.min(ended + GRACE_CYCLES).min(last_served + QUIET_CYCLES);
            }
            let budget = last_cycle.saturating_sub(self.cycles());
            limits.monitor.update(self.cycles(), self.unfinished);
            if self.unfinished == 0 {
                break Ending::Exited;
            } else if limits.monitor.is_interrupted() {
                break Ending::Interrupted;
            } else if budget == 0 {
                break Ending::OutOfCycles;
            } else if limits.time.is_some_and(|limit| started.elapsed() >= limit) {
                break Ending::TimedOut;
            }
            match self.chip.wait(budget.min(slice))? {
                Event::Halted(cores) => cores.into_iter().try_for_each(|pe| self.serve(pe))?,
                Event::Fault(pe, exception) => self.fault(pe, exception, 0),
                Event::Stuck => break Ending::Stuck,
                _ => {
                    quiet_slices += 1;
                    let is_due = quiet_slices.is_power_of_two()
                        || quiet_slices.is_multiple_of(MOST_SLICES_UNCHECKED);
                    if is_due && self.is_deadlocked() {
                        break Ending::Stuck;
                    }
                    continue;
                }
            }
            (last_served, quiet_slices) = (self.cycles(), 0);
        };
        Ok(self.ending.map_or(ending, |(first, _)| first))
    }

    /// Serves a core that has halted.
    fn serve(&mut self, pe: usize) -> Result<(), Error> {
        if pe >= self.pes.len() {
            self.fault(pe, Exception { pc: 0, cause: "it halted".to_owned() }, 0);
            return Ok(());
        }
        let pc = self.core(pe).special(Special::PC)?.wrapping_sub(2);
        let bytes = self.core(pe).read(pc, 2)?.unwrap_or_default();
        let bits = bytes.first_chunk().map(|&bytes| u16::from_le_bytes(bytes));
        let is_ours = self.pes[pe].program.image.runtime.is_some();
        let served = match bits.and_then(|bits| Instruction::decode(bits.into())) {
            Some(Instruction::Trap { number: TRAP }) if is_ours => self.serve_mailbox(pe),
            Some(Instruction::Trap { number: UNHANDLED_INTERRUPT_TRAP }) if is_ours => {
                let exception = self.unhandled_interrupt(pe, pc)?;
                self.fault(pe, exception, 1);
                return Ok(());
            }
            Some(Instruction::Trap { number: UNREACHABLE_TRAP }) if is_ours => {
                let cause = "unreachable code was reached: a trap, or undefined behaviour such as \
                             a null pointer or a missing return";
                Err(Refusal::Fault(cause.to_owned()))
            }
            Some(Instruction::Trap { number }) => self.serve_newlib(pe, number),
            Some(Instruction::Control(Control::Bkpt | Control::Mbkpt)) => {
                Err(Refusal::Fault("a breakpoint, with no debugger".to_owned()))
            }
            _ => {
                let cause = "halted through DEBUGCMD or by another core's MBKPT".to_owned();
                self.fault(pe, Exception { pc: pc.wrapping_add(2), cause }, 0);
                return Ok(());
            }
        };
        match served {
            Ok(()) => {}
            Err(Refusal::Fault(cause)) => self.fault(pe, Exception { pc, cause }, 0),
            Err(Refusal::Host(error)) => return Err(error),
        }
        Ok(())
    }

    /// Explains the TRAP in an interrupt vector at `vector`.
    fn unhandled_interrupt(&mut self, pe: usize, vector: u32) -> Result<Exception, ChipError> {
        let number = vector as usize / 4;
        let pc = self.core(pe).special(Special::IRET)?;
        if number != 1 {
            let source = INTERRUPTS.get(number).unwrap_or(&"unknown");
            return Ok(Exception {
                pc,
                cause: format!("interrupt {number} ({source}) has no handler"),
            });
        }
        let cause = match self.core(pe).special(Special::STATUS)? >> 16 & 0xF {
            1 => "SWI",
            2 => "a misaligned access",
            3 => "a floating-point exception",
            4 => "an unimplemented instruction",
            5 => "an illegal access",
            _ => "a software exception",
        };
        let from_registers = || Exception { pc, cause: format!("{cause}, just before this PC") };
        Ok(self.chip.exception(pe).unwrap_or_else(from_registers))
    }

    /// Ends a PE, which has entered `handlers` interrupts since it did wrong.
    fn fault(&mut self, core: usize, Exception { pc, mut cause }: Exception, handlers: usize) {
        // A program can start a core outside its job. PE 0 answers for that.
        let pe = if core < self.pes.len() { core } else { 0 };
        if pe != core {
            let id = self.chip.mesh().core_id(core);
            cause = format!("core {id:#05x}, which is outside the job, was started: {cause}");
        }
        let location = self.pes[pe].program.locate(pc);
        self.pes[pe].backtrace = self.backtrace(pe, pc, handlers);
        self.end_run(Ending::Fault { pe });
        self.finish(pe, PeState::Faulted { location, cause });
    }

    /// Records how a PE ended. One that has exited can still fail, in an interrupt handler.
    fn finish(&mut self, pe: usize, state: PeState) {
        let counters = self.chip.counters(pe);
        if self.pes[pe].finished.replace((state, counters)).is_none() {
            self.unfinished -= 1;
        }
    }

    fn end_run(&mut self, ending: Ending) {
        let now = self.cycles();
        self.ending.get_or_insert((ending, now));
    }

    fn outcome(&mut self, ending: Ending) -> Result<Outcome, Error> {
        let (mesh, cycles) = (self.chip.mesh(), self.cycles());
        let inside = self.chip.inspect().filter(|_| self.unfinished > 0);
        let polls = inside.map(|inside| inside.polls()).unwrap_or_default();
        let pes = (0..self.pes.len()).map(|pe| {
            let (mut backtrace, mut wait) = (std::mem::take(&mut self.pes[pe].backtrace), None);
            let (state, counters) = match self.pes[pe].finished.take() {
                Some(finished) => finished,
                None => {
                    let pc = self.core(pe).special(Special::PC)?;
                    let polls = polls.get(pe).and_then(Option::as_deref);
                    (backtrace, wait) = self.whereabouts(pe, pc, polls, ending);
                    (PeState::Unfinished(self.pes[pe].program.locate(pc)), self.chip.counters(pe))
                }
            };
            Ok(PeOutcome {
                pe,
                core: mesh.core_id(pe),
                state,
                counters,
                backtrace,
                wait,
                variables: BTreeMap::new(),
            })
        });
        Ok(Outcome { ending, mesh, cycles, pes: pes.collect::<Result<_, Error>>()? })
    }

    fn core(&mut self, index: usize) -> Core<'_> {
        Core { chip: self.chip, index }
    }

    fn cycles(&self) -> u64 {
        self.chip.now() - self.start
    }
}

//! Starts the PEs and serves their TRAPs until the run ends.

mod c_library;
mod files;
mod mailbox;
mod newlib;
mod panics;
mod progress;
mod shortage;
mod waits;

use std::collections::BTreeMap;
use std::io::Read;
use std::time::Instant;

use eshmem_contract::mailbox::{TRAP, UNHANDLED_INTERRUPT_TRAP, UNREACHABLE_TRAP};
use eshmem_contract::panic;
use eshmem_isa::{Control, Instruction, Special};
pub(crate) use files::Files;
pub(crate) use progress::{Host, Limits};

use crate::console::{Lines, Streams};
use crate::format::Counts;
use crate::memory::Core;
use crate::mpi::Messages;
use crate::{Backtrace, Mesh, Outcome, PeOutcome, PeState, Program};
use crate::{Chip, ChipError, Counters, Ending, Error, Exception};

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

/// A run in progress.
pub(crate) struct Relay<'a> {
    chip: Box<dyn Chip + 'a>,
    pes: Vec<Pe>,
    unfinished: usize,
    stdin: Box<dyn Read + 'a>,
    stdout: Lines<'a>,
    stderr: Lines<'a>,
    files: Files,
    messages: Messages<()>,
    c_library: c_library::State,
    shortage: shortage::State,
    limits: Limits,
    /// The chip's clock and the host's when the job was loaded.
    start: u64,
    loaded_at: Instant,
    quiet: progress::Quiet,
    panics: panics::Panics,
    is_shut_down: bool,
    /// What has ended the run and when, while the other PEs have their grace.
    ending: Option<(Ending, u64)>,
}

struct Pe {
    program: Program,
    finished: Option<(PeState, Option<Counters>)>,
    backtrace: Backtrace,
    panic_message: Vec<u8>,
    counts: Counts,
}

impl Pe {
    fn new(program: Program) -> Self {
        Self {
            program,
            finished: None,
            backtrace: Backtrace::default(),
            panic_message: Vec::new(),
            counts: Counts::default(),
        }
    }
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

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Host(error)
    }
}

impl<'a> Relay<'a> {
    /// A relay for `pes` PEs that have no programs yet.
    pub fn new(
        chip: Box<dyn Chip + 'a>,
        pes: usize,
        streams: Streams<'a>,
        files: Files,
        limits: Limits,
    ) -> Self {
        let blank =
            || Pe { finished: Some((PeState::Exited(0), None)), ..Pe::new(Program::blank()) };
        Self {
            start: chip.now(),
            loaded_at: Instant::now(),
            chip,
            pes: std::iter::repeat_with(blank).take(pes).collect(),
            unfinished: 0,
            stdin: streams.stdin,
            stdout: Lines::new(streams.stdout, pes),
            stderr: Lines::new(streams.stderr, pes),
            files,
            messages: Messages::new(pes),
            c_library: c_library::State::default(),
            shortage: shortage::State::default(),
            limits,
            quiet: progress::Quiet::default(),
            panics: panics::Panics::default(),
            is_shut_down: false,
            ending: None,
        }
    }

    /// Sets what C's `getenv` finds.
    pub fn with_environment(mut self, variables: &[(Vec<u8>, Vec<u8>)]) -> Self {
        self.c_library.environment.extend(variables.iter().cloned());
        self
    }

    /// Takes note of what has been loaded into a PE.
    pub fn set_program(&mut self, pe: usize, program: &Program) {
        let former = std::mem::replace(&mut self.pes[pe], Pe::new(program.clone()));
        self.unfinished += usize::from(former.finished.is_some());
        self.watch(pe);
    }

    pub fn start(&mut self, pe: usize) -> Result<(), ChipError> {
        self.note_progress();
        self.core(pe).start()
    }

    pub fn chip(&mut self) -> &mut dyn Chip {
        &mut *self.chip
    }

    pub fn mesh(&self) -> Mesh {
        self.chip.mesh()
    }

    pub fn program(&self, pe: usize) -> &Program {
        &self.pes[pe].program
    }

    pub fn exit_status(&self, pe: usize) -> Option<i32> {
        if let Some((PeState::Exited(status), _)) = self.pes[pe].finished {
            Some(status)
        } else {
            None
        }
    }

    /// Ends the run for good.
    pub fn end(&mut self, ending: Ending) -> Result<Outcome, Error> {
        let outcome = self.outcome(ending)?;
        self.shut_down()?;
        if !outcome.success() {
            self.stderr.end_line().map_err(Error::Output)?;
            self.explain_shortage(false)?;
        }
        Ok(outcome)
    }

    /// Halts the PEs and writes the rest of their output, each whatever becomes of the other.
    pub fn shut_down(&mut self) -> Result<(), Error> {
        if std::mem::replace(&mut self.is_shut_down, true) {
            return Ok(());
        }
        let halted = (0..self.pes.len()).try_for_each(|pe| self.core(pe).set_halted(true));
        let written = self.stdout.release_all().and(self.stderr.release_all());
        halted?;
        written.map_err(Error::Output)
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
            Some(Instruction::Trap { number: panic::TRAP }) if is_ours => Ok(self.begin_panic(pe)?),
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

    /// How the run has gone so far.
    pub fn outcome(&mut self, ending: Ending) -> Result<Outcome, Error> {
        let (mesh, cycles) = (self.chip.mesh(), self.cycles());
        let inside = self.chip.inspect().filter(|_| self.unfinished > 0);
        let polls = inside.map(|inside| inside.polls()).unwrap_or_default();
        self.follow_messages();
        self.messages.settle(&mut |_| {});
        let pes = (0..self.pes.len()).map(|pe| {
            let (mut backtrace, mut wait) = (self.pes[pe].backtrace.clone(), None);
            let (state, counters) = match self.pes[pe].finished.clone() {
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
                has_program: !self.pes[pe].program.is_blank(),
                wait,
                messages: self.messages.describe(pe),
                variables: BTreeMap::new(),
            })
        });
        Ok(Outcome { ending, mesh, cycles, pes: pes.collect::<Result<_, Error>>()? })
    }

    pub fn core(&mut self, index: usize) -> Core<'_> {
        Core { chip: &mut *self.chip, index }
    }

    pub fn cycles(&self) -> u64 {
        self.chip.now() - self.start
    }
}

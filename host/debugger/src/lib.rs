//! Serves a run on the emulator to GDB, forwards and backwards.
//!
//! The run itself never stops at a breakpoint or goes back, so debugging changes no cycle. It goes
//! on one slice at a time, when GDB needs more, and GDB sees a replay. The host serves a PE only
//! once GDB has come to that point, which keeps the program's output in step.
//!
//! | Module | Job |
//! |---|---|
//! | `history` | The run so far, and the chip at any cycle of it |
//! | `happening`, `search` | Finds steps, breakpoints and watched writes in it |
//! | `view` | Shows a PE as the RV32 machine that the program's DWARF describes |
//! | `inferior` | Decides each stop, findings and failures included |
//! | `target`, `server` | GDB's remote protocol |

mod happening;
mod history;
mod inferior;
mod search;
mod server;
mod target;
mod view;

use eshmem_emulator::Emulator;
use eshmem_host::{Chip, ChipError, Counters, Event, Exception, Mesh, Monitor, Outcome, Program};
use eshmem_observer::Observer;
use eshmem_source_map::{DecodeError, debug};
use gdbstub::common::Signal;

use happening::Moment;
use history::History;
use inferior::{Incident, Inferior};
use server::Server;
pub use server::{Connection, Parting};
use target::Target;
use view::View;

/// Cycles of one PE in a slice. A step replays at most one slice.
const SLICE_CYCLES: u64 = 1 << 17;

/// Why a program cannot be debugged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It has no view for GDB.
    #[error("it was not built for debugging: give its source, or build it with --debug")]
    NotForDebugging,
    /// Its view cannot be read.
    #[error(transparent)]
    Decode(#[from] DecodeError),
}

/// A program that was built for debugging.
pub struct Debuggee {
    program: Program,
    view: View,
    /// The ELF file that GDB must read.
    pub symbols: Vec<u8>,
}

impl Debuggee {
    /// Reads a program's view.
    pub fn new(program: &Program) -> Result<Self, Error> {
        let section = program.debug_section().ok_or(Error::NotForDebugging)?;
        let debug::View { symbols, functions } = debug::View::decode(section)?;
        let view = View::new(functions, &symbols).ok_or(DecodeError::Damaged)?;
        Ok(Self { program: program.clone(), view, symbols })
    }
}

enum State {
    Loading(Debuggee, Connection),
    Serving(Box<(Target, Server)>),
    Parted(Parting),
}

/// The [`Chip`] for one run of a job that GDB follows.
pub struct Debugger<'a> {
    observer: &'a mut Observer,
    monitor: Monitor,
    state: State,
    /// The cycle at which each PE last halted.
    halts: Vec<u64>,
    findings_seen: usize,
}

impl<'a> Debugger<'a> {
    /// The observer must be one that [debugs](eshmem_observer::Watch::debug). The job must have this
    /// monitor, through which the run ends if GDB goes.
    pub fn new(
        debuggee: Debuggee,
        observer: &'a mut Observer,
        pes: usize,
        connection: Connection,
        monitor: &Monitor,
    ) -> Self {
        let (state, monitor) = (State::Loading(debuggee, connection), monitor.clone());
        Self { observer, monitor, state, halts: vec![0; pes], findings_seen: 0 }
    }

    /// The observer that it was given.
    pub fn observer(&mut self) -> &mut Observer {
        self.observer
    }

    /// Lets GDB look at the ended run until it leaves. `status` is what the program exits with.
    pub fn finish(mut self, outcome: &Outcome, status: u8) -> Parting {
        self.note_findings();
        if let State::Serving(session) = &mut self.state {
            session.0.inferior.end(outcome, status, &self.halts);
        }
        self.serve();
        if let State::Parted(parting) = self.state { parting } else { Parting::Left }
    }

    fn emulator(&mut self) -> &mut Emulator {
        self.observer.as_emulator().expect("an observer has an emulator")
    }

    fn note_findings(&mut self) {
        let State::Serving(session) = &mut self.state else { return };
        for (finding, &(pe, cycle)) in self.observer.timed_findings().skip(self.findings_seen) {
            let (moment, text) = (Moment { cycle, pe }, format!("{finding}\n"));
            session.0.inferior.add_incident(Incident { moment, signal: Signal::SIGUSR1, text });
            self.findings_seen += 1;
        }
    }

    /// Serves GDB until it needs more of the run, or has gone.
    fn serve(&mut self) {
        let session = match std::mem::replace(&mut self.state, State::Parted(Parting::Left)) {
            State::Loading(Debuggee { program, view, .. }, connection) => {
                let history = History::new(self.emulator());
                let mut target =
                    Target::new(Inferior::new(&program, view, history, self.halts.len()));
                Server::new(connection, &mut target).map(|server| (target, server))
            }
            State::Serving(session) => Ok(*session),
            State::Parted(parting) => Err(parting),
        };
        let served = session.and_then(|(mut target, server)| {
            let server = server.serve(&mut target, &self.monitor)?;
            Ok(Box::new((target, server)))
        });
        self.state = served.map_or_else(State::Parted, State::Serving);
    }

    fn is_abandoned(&self) -> bool {
        matches!(self.state, State::Parted(_))
    }
}

impl Chip for Debugger<'_> {
    fn mesh(&self) -> Mesh {
        self.observer.mesh()
    }

    fn reset(&mut self) -> Result<(), ChipError> {
        self.observer.reset()
    }

    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), ChipError> {
        self.observer.read(address, bytes)
    }

    fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), ChipError> {
        if let State::Serving(session) = &mut self.state {
            session.0.inferior.search.history.note_write(address, bytes);
        }
        self.observer.write(address, bytes)
    }

    fn wait(&mut self, max_cycles: u64) -> Result<Event, ChipError> {
        let end = self.now().saturating_add(max_cycles);
        if matches!(self.state, State::Loading(..)) {
            self.serve();
        }
        while !self.is_abandoned() {
            let slice = (end - self.now()).min(SLICE_CYCLES / self.halts.len() as u64);
            let (event, now) = (self.observer.wait(slice)?, self.now());
            let halted = match &event {
                Event::Halted(pes) => &pes[..],
                Event::Fault(pe, _) => std::slice::from_ref(pe),
                _ => &[],
            };
            for &pe in halted {
                self.halts.get_mut(pe).into_iter().for_each(|halt| *halt = now);
            }
            self.note_findings();
            if let (State::Serving(session), Some(chip)) =
                (&mut self.state, self.observer.as_emulator())
            {
                session.0.inferior.search.history.extend(chip);
            }
            self.serve();
            if !self.is_abandoned() && (event != Event::TimePassed || now >= end) {
                return Ok(event);
            }
        }
        self.monitor.interrupt_flag().store(true, std::sync::atomic::Ordering::Relaxed);
        Ok(Event::TimePassed)
    }

    fn now(&self) -> u64 {
        self.observer.now()
    }

    fn counters(&mut self, core: usize) -> Option<Counters> {
        self.observer.counters(core)
    }

    fn exception(&mut self, core: usize) -> Option<Exception> {
        self.observer.exception(core)
    }

    fn as_emulator(&mut self) -> Option<&mut Emulator> {
        self.observer.as_emulator()
    }
}

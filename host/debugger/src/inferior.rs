//! The program that GDB debugs: where it stops, and what is said of each stop.

use eshmem_host::{Ending, Outcome, Program};
use gdbstub::common::Signal;

use crate::happening::{Moment, Writer, global};
use crate::history::History;
use crate::search::{Direction, Hit, Origin, Progress, Resume, Search, Watchpoint};
use crate::view::{self, Registers, View};

/// A finding, or the failure that ended the run.
pub struct Incident {
    pub moment: Moment,
    pub signal: Signal,
    pub text: String,
}

pub enum Reason {
    Signal(Signal),
    Breakpoint,
    Watchpoint(u32),
    /// It has gone back to the start of the run.
    Start,
    Exit(u8),
}

pub struct Stop {
    pub pe: usize,
    pub reason: Reason,
    /// What to tell the user.
    pub text: String,
}

pub enum Next {
    Stop(Stop),
    Searching,
    /// The run itself has to go further.
    NeedsRun,
}

pub struct Inferior {
    pub search: Search,
    pub pes: usize,
    /// The PE whose memory GDB read last. A new watchpoint is on that PE's copy of a variable.
    selected: usize,
    program: Program,
    view: View,
    /// The stopped PE's next instruction on the chip and in the view, where a search has found it.
    arrival: Option<(u32, Option<u32>)>,
    /// In the order of time. The first `passed` are behind.
    incidents: Vec<Incident>,
    passed: usize,
    status: Option<u8>,
    /// After a watchpoint's stop GDB takes all of them out, steps, and puts them back. That step is
    /// meant to finish the write, and here has nothing left to do.
    owes_step: bool,
    lifted: Vec<Watchpoint>,
    /// Going backwards, GDB stops at a line's start only if it comes from inside that line. So it is
    /// first shown a place just inside, and the step from there takes no time either.
    is_inside_line: bool,
    interrupted: bool,
    is_starting: bool,
}

impl Inferior {
    pub fn new(program: &Program, view: View, mut history: History, pes: usize) -> Self {
        let mesh = history.chip_at(0).mesh();
        let mut search = Search::new(history, mesh, pes, view.stops().collect());
        view.own_entries().for_each(|row| search.add_breakpoint(row.shown, row.address));
        search.resume(Resume { direction: Direction::Forwards, stepping: None, alone: Some(0) });
        Self {
            search,
            pes,
            selected: 0,
            program: program.clone(),
            view,
            arrival: None,
            incidents: Vec::new(),
            passed: 0,
            status: None,
            owes_step: false,
            lifted: Vec::new(),
            is_inside_line: false,
            interrupted: false,
            is_starting: true,
        }
    }

    /// Goes to where PE 0 enters the program's own code, and says whether it is there. GDB takes its
    /// language and its file from the place at which it finds a program.
    pub fn start(&mut self) -> bool {
        while self.is_starting {
            match self.advance() {
                Next::Searching => {}
                Next::NeedsRun => return false,
                Next::Stop(_) => {
                    self.view
                        .own_entries()
                        .for_each(|row| _ = self.search.remove_breakpoint(row.shown));
                    (self.is_starting, self.passed) = (false, 0);
                }
            }
        }
        true
    }

    pub fn add_incident(&mut self, incident: Incident) {
        let ahead = &self.incidents[self.passed..];
        let index = self.passed + ahead.partition_point(|it| it.moment <= incident.moment);
        self.incidents.insert(index, incident);
    }

    /// `halts` has the cycle at which each PE last halted.
    pub fn end(&mut self, outcome: &Outcome, status: u8, halts: &[u64]) {
        self.status = Some(status);
        let unfinished = outcome.pes.iter().position(|pe| pe.exit().is_none());
        let at_end = Moment { cycle: self.search.history.end(), pe: unfinished.unwrap_or(0) };
        let (moment, signal) = match outcome.ending {
            Ending::Exited | Ending::GlobalExit { .. } => return,
            Ending::Panic { pe } => (Moment { cycle: halts[pe], pe }, Signal::SIGABRT),
            Ending::Fault { pe } => (Moment { cycle: halts[pe], pe }, Signal::SIGSEGV),
            Ending::Stuck => (at_end, Signal::SIGSTOP),
            _ => (at_end, Signal::SIGALRM),
        };
        self.add_incident(Incident { moment, signal, text: outcome.diagnosis() });
    }

    pub fn registers(&mut self, pe: usize) -> Registers {
        let Moment { cycle, pe: stopped } = self.search.position;
        let (pc, shown) = self.arrival.filter(|_| pe == stopped).unzip();
        let mut registers = self.view.registers(self.search.history.chip_at(cycle), pe, pc);
        registers[view::PC] = shown.flatten().or(registers[view::PC]);
        registers
    }

    pub fn read(&mut self, pe: usize, address: u32, bytes: &mut [u8]) -> usize {
        self.selected = pe;
        let address = self.program.address_on(pe, address);
        self.view.read(self.search.history.chip_at(self.search.position.cycle), pe, address, bytes)
    }

    pub fn add_breakpoint(&mut self, shown: u32) -> bool {
        self.view.place_breakpoint(shown).map(|pc| self.search.add_breakpoint(shown, pc)).is_some()
    }

    pub fn add_watchpoint(&mut self, address: u32, length: u32) {
        let cycle = self.search.position.cycle;
        let mesh = self.search.history.chip_at(cycle).mesh();
        let watchpoint = take(&mut self.lifted, address, length).unwrap_or_else(|| {
            let start = global(mesh, self.selected, address);
            let owner = mesh.index_of(start >> 20).filter(|&pe| pe < self.pes);
            Watchpoint {
                address,
                global: start..start.saturating_add(length),
                owner,
                cursor: cycle,
            }
        });
        self.search.watchpoints.push(watchpoint);
    }

    pub fn remove_watchpoint(&mut self, address: u32, length: u32) -> bool {
        let removed = take(&mut self.search.watchpoints, address, length);
        let was_there = removed.is_some();
        self.lifted.extend(removed.filter(|_| self.owes_step));
        was_there
    }

    pub fn resume(&mut self, resume: Resume) {
        self.owes_step &= resume.stepping.is_some();
        let steps_back = resume.direction == Direction::Backwards
            && resume.stepping == Some(self.search.position.pe);
        if std::mem::take(&mut self.is_inside_line) && steps_back {
            (self.arrival, self.owes_step) = (self.arrival.map(|(pc, _)| (pc, None)), true);
        }
        if !self.owes_step {
            self.lifted.clear();
            self.search.resume(resume);
        }
    }

    pub fn interrupt(&mut self) {
        self.interrupted = true;
    }

    /// Carries on with the latest [`resume`](Self::resume) for a moment.
    pub fn advance(&mut self) -> Next {
        if std::mem::take(&mut self.owes_step) {
            return self.stopped(Reason::Signal(Signal::SIGTRAP), String::new());
        }
        if std::mem::take(&mut self.interrupted) {
            self.move_to(self.search.reached(), self.search.position.pe);
            return self.stopped(Reason::Signal(Signal::SIGINT), String::new());
        }
        let limit = self.incidents.get(self.passed).map_or(u64::MAX, |it| it.moment.cycle);
        match self.search.advance(limit) {
            Progress::Searching => Next::Searching,
            Progress::Hit(hit) => self.report(hit),
            Progress::Done if self.search.resumed().direction == Direction::Backwards => {
                self.move_to(self.search.history.start(), self.search.position.pe);
                self.stopped(Reason::Start, String::new())
            }
            Progress::Done => match (self.incidents.get(self.passed), self.status) {
                (Some(Incident { moment, signal, text }), _) => {
                    let (moment, reason, text) = (*moment, Reason::Signal(*signal), text.clone());
                    self.passed += 1;
                    self.move_to(moment.cycle, moment.pe);
                    self.stopped(reason, text)
                }
                (None, Some(status)) => self.stopped(Reason::Exit(status), String::new()),
                (None, None) => Next::NeedsRun,
            },
        }
    }

    /// GDB takes a stop only from a PE that it has resumed.
    fn move_to(&mut self, cycle: u64, pe: usize) {
        self.arrival = None;
        self.search.stop_at(Moment { cycle, pe: self.search.resumed().alone.unwrap_or(pe) });
    }

    fn report(&mut self, hit: Hit) -> Next {
        match hit {
            Hit::Step { pc } => {
                let goes_back = self.search.resumed().direction == Direction::Backwards;
                let inside = self.view.statement_at(pc).filter(|_| goes_back).map(|at| at + 2);
                (self.arrival, self.is_inside_line) = (Some((pc, inside)), inside.is_some());
                self.stopped(Reason::Signal(Signal::SIGTRAP), String::new())
            }
            Hit::Breakpoint { pc, shown } => {
                self.arrival = Some((pc, Some(shown)));
                self.stopped(Reason::Breakpoint, String::new())
            }
            Hit::Watchpoint { address, origin } => {
                (self.arrival, self.owes_step) = (None, true);
                let text = self.describe(origin);
                self.stopped(Reason::Watchpoint(address), text)
            }
        }
    }

    fn stopped(&mut self, reason: Reason, text: String) -> Next {
        let Moment { cycle, pe } = self.search.position;
        if self.search.resumed().direction == Direction::Backwards {
            let behind = self.incidents.partition_point(|incident| incident.moment.cycle <= cycle);
            self.passed = self.passed.min(behind);
        }
        Next::Stop(Stop { pe, reason, text })
    }

    /// Says who made a write.
    fn describe(&mut self, Origin { moment: Moment { cycle, pe }, by }: Origin) -> String {
        let chip = self.search.history.chip_at(cycle);
        let calls = [view::program_counter(chip, pe)].into_iter().chain(chip.callers(pe));
        let backtrace = self.program.backtrace(calls);
        let call = backtrace.library_call().map(|call| format!(" in {}", call.short_name()));
        let line = backtrace.own_frame().map(|frame| format!(" at {}", frame.place()));
        let place = call.unwrap_or_default() + &line.unwrap_or_default();
        let who = format!("PE {pe} (thread {})", pe + 1);
        match by {
            Writer::Host => "Written by the host.\n".into(),
            Writer::Dma(channel) => format!(
                "Written by DMA channel {channel} of {who}, which started when that PE was{place}.\n"
            ),
            _ => format!("Written by {who}{place}.\n"),
        }
    }
}

fn take(watchpoints: &mut Vec<Watchpoint>, address: u32, length: u32) -> Option<Watchpoint> {
    let is_same = |it: &Watchpoint| (it.address, it.global.len()) == (address, length as usize);
    Some(watchpoints.remove(watchpoints.iter().position(is_same)?))
}

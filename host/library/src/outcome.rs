//! How a run went.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;

use crate::{Backtrace, Counters, Error, Mesh};

/// The result of a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// What ended it.
    pub ending: Ending,
    /// The mesh that it ran on.
    pub mesh: Mesh,
    /// Cycles from the start of the first PE to the end of the run.
    pub cycles: u64,
    /// Each PE's part, in order.
    pub pes: Vec<PeOutcome>,
}

/// What ended a run. Where several things went wrong, the first.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// Every PE exited, each with its own status.
    Exited,
    /// This PE ended all of them.
    GlobalExit { pe: usize, status: i32 },
    /// This PE panicked.
    Panic { pe: usize },
    /// This PE faulted.
    Fault { pe: usize },
    /// Some PEs wait for what can never happen.
    Stuck,
    /// The [timeout](crate::Job::timeout) passed.
    TimedOut,
    /// The [cycle limit](crate::Job::max_cycles) passed.
    OutOfCycles,
    /// Its [monitor](crate::Job::monitor) stopped it.
    Interrupted,
    /// The host [stopped](crate::RunningJob::stop) it.
    Stopped,
}

/// One PE's part of an [`Outcome`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PeOutcome {
    /// Its number.
    pub pe: usize,
    /// Its core's id.
    pub core: u32,
    /// How it ended.
    pub state: PeState,
    /// What it had done by then, if the chip can tell.
    pub counters: Option<Counters>,
    /// How it came to be where it ended, unless it exited. A board shows only the innermost call.
    pub backtrace: Backtrace,
    /// A host that loads cores one by one may leave some out.
    pub(crate) has_program: bool,
    pub(crate) wait: Option<Wait>,
    /// A line for each MPI message that it waits for or holds.
    pub(crate) messages: Vec<String>,
    pub(crate) variables: BTreeMap<String, Arc<[u8]>>,
}

/// A loop that a PE cannot leave by itself.
#[derive(Clone, Debug, Default)]
pub(crate) struct Wait {
    pub word: Option<Polled>,
    /// The PE in which the word lies.
    pub owner: Option<usize>,
    /// What it holds, if that means anything to the program.
    pub value: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Polled {
    pub name: String,
    /// How many more words the loop polls.
    pub others: usize,
    /// The PE that holds it, if it is a lock.
    pub holder: Option<usize>,
}

/// How a PE ended.
#[allow(missing_docs)]
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PeState {
    /// It exited with this status.
    Exited(i32),
    /// It panicked.
    Panicked { file: String, line: u32, message: String },
    /// It did something that the chip or the host cannot carry out.
    Faulted { location: Location, cause: String },
    /// It was here when the run ended.
    Unfinished(Location),
}

/// A place in a program's code.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The address.
    pub pc: u32,
    /// The function around it or the label before it, if there is one.
    pub symbol: Option<String>,
    /// Bytes from that symbol to the address.
    pub offset: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "PC {:#06x}", self.pc)?;
        match (&self.symbol, self.offset) {
            (None, _) => Ok(()),
            (Some(symbol), 0) => write!(f, " in {symbol}"),
            (Some(symbol), offset) => write!(f, " in {symbol}+{offset:#x}"),
        }
    }
}

impl Outcome {
    /// Whether [`status`](Self::status) is 0.
    pub fn success(&self) -> bool {
        self.status() == 0
    }

    /// The exit status for a command: the global exit's, or that of the lowest failing PE. It is
    /// 101 after a panic, 102 after a fault, 103 when stuck, 124 past a limit and 130 when interrupted.
    pub fn status(&self) -> u8 {
        let failing = self.pes.iter().filter_map(PeOutcome::exit).find(|&status| status != 0);
        let status = match self.ending {
            Ending::Exited | Ending::Stopped => failing.unwrap_or(0),
            Ending::GlobalExit { status, .. } => status,
            Ending::Panic { .. } => 101,
            Ending::Fault { .. } => 102,
            // A PE that gave up is why the others wait.
            Ending::Stuck => failing.unwrap_or(103),
            Ending::TimedOut | Ending::OutOfCycles => 124,
            Ending::Interrupted => 130,
        };
        // A process keeps only 8 bits, and a failure must not turn into success.
        (status as u8).max((status != 0).into())
    }

    /// The same, as if each PE that has exited had succeeded.
    #[doc(hidden)]
    pub fn without_exit_statuses(&self) -> Self {
        let mut outcome = self.clone();
        for pe in outcome.pes.iter_mut().filter(|pe| pe.exit().is_some()) {
            pe.state = PeState::Exited(0);
        }
        outcome
    }

    /// A collected variable from all the PEs, joined in their order.
    pub fn gather<T: Pod>(&self, name: &str) -> Result<Vec<T>, Error> {
        let parts = self.pes.iter().map(|pe| pe.values(name));
        Ok(parts.collect::<Result<Vec<_>, _>>()?.concat())
    }
}

impl PeOutcome {
    /// Its exit status, if it exited.
    pub fn exit(&self) -> Option<i32> {
        if let PeState::Exited(status) = self.state { Some(status) } else { None }
    }

    /// The bytes of each collected variable, by name.
    pub fn variables(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.variables.iter().map(|(name, bytes)| (name.as_str(), &**bytes))
    }

    /// A collected variable that is one `T`.
    pub fn value<T: Pod>(&self, name: &str) -> Result<T, Error> {
        self.bytes::<T>(name, |size| size == size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    /// A collected variable that is an array of `T`.
    pub fn values<T: Pod>(&self, name: &str) -> Result<Vec<T>, Error> {
        let bytes = self.bytes::<[T]>(name, |size| size.is_multiple_of(size_of::<T>()))?;
        Ok(bytemuck::pod_collect_to_vec(bytes))
    }

    fn bytes<T: ?Sized>(&self, name: &str, fits: fn(usize) -> bool) -> Result<&[u8], Error> {
        let (bytes, name) = (self.variables.get(name), name.to_owned());
        let wanted = std::any::type_name::<T>();
        match bytes {
            Some(bytes) if fits(bytes.len()) => Ok(bytes),
            Some(bytes) => Err(Error::WrongType { name, size: bytes.len(), wanted }),
            None => Err(Error::NotCollected { name }),
        }
    }
}

//! All that the host knows of what runs a program.

mod inspect;
mod pointers;

use std::any::Any;

use eshmem_emulator::{Emulator, Fault, Stop};
pub use eshmem_emulator::{HostAccess, Mesh, MeshError, Passed, Poll, Probe, StackBounds};
pub use inspect::Inspect;

/// A mesh of cores with its shared DRAM. Cores are numbered row by row from 0. Addresses are
/// global, and reach registers too: the host starts, halts and resumes a core through those.
pub trait Chip {
    /// The shape and place of the mesh.
    fn mesh(&self) -> Mesh;

    /// Stops every core. What memory then holds is undefined.
    fn reset(&mut self) -> Result<(), ChipError>;

    /// Reads from one core or from DRAM.
    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), ChipError>;

    /// Writes to one core or to DRAM.
    fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), ChipError>;

    /// Like [`write`](Self::write), to memory that no core writes. A chip that can lose a write
    /// may then send it until it reads back, even to a running core.
    fn write_repeatable(&mut self, address: u32, bytes: &[u8]) -> Result<(), ChipError> {
        self.write(address, bytes)
    }

    /// Lets the cores run until one needs the host, for at most `max_cycles`.
    fn wait(&mut self, max_cycles: u64) -> Result<Event, ChipError>;

    /// The clock, in core cycles.
    fn now(&self) -> u64;

    /// What a core has done since reset, if the chip can tell.
    fn counters(&mut self, _core: usize) -> Option<Counters> {
        None
    }

    /// A core's last software exception, if the chip knows more than its registers show.
    fn exception(&mut self, _core: usize) -> Option<Exception> {
        None
    }

    /// Tells a chip that follows programs which of the host library's a core is about to run.
    #[doc(hidden)]
    fn note_program(&mut self, _core: usize, _program: &dyn Any) {}

    /// A look inside its cores, if it can give one.
    fn inspect(&mut self) -> Option<&mut dyn Inspect> {
        Some(self.as_emulator()?)
    }

    /// The emulator behind it. A wrapper that gives this has [`inspect`](Self::inspect) too.
    fn as_emulator(&mut self) -> Option<&mut Emulator> {
        None
    }
}

/// Why [`Chip::wait`] returned.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// These cores have halted since the last wait.
    Halted(Vec<usize>),
    /// This core did something that the hardware leaves undefined, and has stopped for good.
    Fault(usize, Exception),
    /// No core can ever go on without the host.
    Stuck,
    /// The cycles have passed.
    TimePassed,
}

/// What went wrong in a core.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exception {
    /// The instruction's address.
    pub pc: u32,
    /// What it did, in words.
    pub cause: String,
}

/// What a core has done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counters {
    /// Cycles since it started.
    pub cycles: u64,
    /// Instructions executed.
    pub instructions: u64,
}

/// A failure of the chip or of the way to it.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct ChipError(#[from] Box<dyn std::error::Error + Send + Sync>);

impl ChipError {
    /// Wraps what a [`Chip`] ran into.
    pub fn new(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self(cause.into())
    }
}

impl Chip for Emulator {
    fn mesh(&self) -> Mesh {
        Emulator::mesh(self)
    }

    fn reset(&mut self) -> Result<(), ChipError> {
        Emulator::reset(self);
        Ok(())
    }

    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), ChipError> {
        Emulator::read(self, address, bytes).map_err(ChipError::new)
    }

    fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), ChipError> {
        Emulator::write(self, address, bytes).map_err(ChipError::new)
    }

    fn wait(&mut self, max_cycles: u64) -> Result<Event, ChipError> {
        Ok(match self.run(max_cycles) {
            Stop::Halted(cores) => Event::Halted(cores),
            Stop::Fault { core, fault } => Event::Fault(core, describe(fault)),
            Stop::Stuck => Event::Stuck,
            _ => Event::TimePassed,
        })
    }

    fn now(&self) -> u64 {
        Emulator::now(self)
    }

    fn counters(&mut self, core: usize) -> Option<Counters> {
        let counters = Emulator::counters(self, core);
        Some(Counters { cycles: counters.cycles, instructions: counters.instructions })
    }

    fn exception(&mut self, core: usize) -> Option<Exception> {
        Emulator::exception(self, core).map(describe)
    }

    fn as_emulator(&mut self) -> Option<&mut Emulator> {
        Some(self)
    }
}

fn describe(fault: Fault) -> Exception {
    Exception { pc: fault.pc, cause: fault.cause.to_string() }
}

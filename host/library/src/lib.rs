//! Loads and runs Epiphany programs, relays their prints and collects their results.
//!
//! A [`Program`] is an ELF file. A [`Job`] says how to run it, and gives an [`Outcome`].
//!
//! ```no_run
//! use eshmem_host::{Job, Program};
//!
//! let program = Program::open("sum.elf")?;
//! let mut job = Job::new(&program).pes(4).set("SCALE", &[0.5_f32]).collect("TOTAL");
//! for pe in 0..4 {
//!     job = job.set_on(pe, "INPUT", &[pe as f32; 256]);
//! }
//! let outcome = job.run()?;
//! assert!(outcome.success(), "{}", outcome.diagnosis());
//! let total: f32 = outcome.pes[0].value("TOTAL")?;
//! println!("{total} in {} cycles", outcome.cycles);
//! # Ok::<(), eshmem_host::Error>(())
//! ```
//!
//! [`Job::run`] and [`Job::capture`] use the emulator. [`Job::run_on`] takes any [`Chip`].
//! [`Job::start`] gives a [`RunningJob`], which the host can talk to.

mod console;
mod diagnosis;
mod error;
mod format;
mod job;
mod loader;
mod memory;
mod monitor;
#[doc(hidden)]
pub mod mpi;
mod outcome;
mod program;
mod relay;
mod running;

pub use bytemuck::{Pod, Zeroable};
pub use console::Console;
pub use diagnosis::name_pes;
pub use error::{Error, ProgramError};
pub use eshmem_board::{Board, BoardError};
pub use eshmem_chip::{Chip, ChipError, Counters, Event, Exception, HostAccess, Inspect};
pub use eshmem_chip::{Mesh, MeshError, Passed, Poll, Probe, StackBounds};
pub use job::{Captured, Job};
pub use loader::Workgroup;
pub use monitor::Monitor;
pub use outcome::{Ending, Location, Outcome, PeOutcome, PeState};
pub use program::{
    Author, Backtrace, Contents, Footprint, Frame, Program, Section, SramMap, Symbol, Usage,
};

#[doc(hidden)]
pub use running::Activity;
pub use running::{RunningJob, ToHost, ToMesh};

/// The first release's name for [`SramMap`].
#[doc(hidden)]
pub type Layout = SramMap;

/// Compiles the manual's example.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/host-library.md")]
struct Manual;

//! A cycle-level emulator of the Epiphany-III mesh, as a Parallella's host sees it.
//!
//! ```
//! use eshmem_emulator::{Emulator, Mesh, Options, Stop};
//!
//! let mesh = Mesh::default();
//! let mut chip = Emulator::new(mesh, Options::default());
//! let core = mesh.core_id(5) << 20;
//! chip.write(core, &[0xE2, 0x0F])?; // trap 3
//! chip.write(core + 0xF042C, &1u32.to_le_bytes())?; // ILATST: start
//! assert_eq!(chip.run(1000), Stop::Halted(vec![5]));
//! assert_eq!(chip.counters(5).instructions, 1);
//! # Ok::<(), eshmem_emulator::AccessError>(())
//! ```
//!
//! The crate has three layers. `cpu` is a processor's registers, arithmetic and pipeline. `core`
//! adds SRAM and runs the instructions that nothing else can see, ahead of time where it can.
//! `chip` runs everything else in the order of time: the mesh, DMA, timers and the eLink.

mod agenda;
mod calendar;
mod chaos;
mod chip;
mod core;
mod counters;
mod cpu;
mod emulator;
mod fault;
mod host_time;
mod loop_timing;
mod memory;
mod mesh;
mod observation;
pub mod timing;

pub use counters::{Count, Counters, Counts, Stalls};
pub use emulator::{Emulator, Options, Stop};
pub use fault::{AccessError, Cause, Fault, LoopRule};
pub use host_time::HostAccess;
pub use loop_timing::{LoopStep, cycles_a_pass};
pub use memory::OutsideDram;
pub use mesh::{Mesh, MeshError};
pub use observation::{Access, Detail, Event, Passed, Poll, Probe, StackBounds};

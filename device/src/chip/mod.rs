//! The lowest layer: one Epiphany core. It knows nothing of PEs.

pub mod access;
pub mod address;
pub mod copy;
pub mod dma;
pub mod float;
pub mod instruction;
pub mod mailbox;
pub mod panic;
pub mod per_core;
pub mod print;
pub mod rows;
pub mod strided;
pub mod timer;
pub mod wall_clock;

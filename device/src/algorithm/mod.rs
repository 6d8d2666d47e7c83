//! The third layer: what PEs do together.
//!
//! These are written for the mesh, where every PE can address every other's memory. The API reaches
//! each only through what its module exports, so a back end whose library has its own collectives,
//! locks, heap or messages supplies a module with the same exports.

pub mod collective;
#[cfg(symmetric_dram)]
pub mod dram_lock;
pub mod heap;
pub mod lock;
pub mod message;
pub mod ranks;

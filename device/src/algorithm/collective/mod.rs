//! Operations in which a whole team takes part.
//!
//! Each takes the team as its [`Members`](super::ranks::Members) and their
//! [`Ring`](super::ranks::Ring), which must both be of a team that this PE belongs to. A buffer
//! that other PEs write has to be in SRAM.

mod barrier;
mod broadcast;
mod butterfly;
mod bytes;
mod combine;
mod eager;
mod exchange;
mod reduce;
mod rendezvous;
mod scan;
mod slices;
mod spread;
mod spread_all;

pub use barrier::{barrier, barrier_all, barrier_turn, small_barrier_all, sync, sync_all};
pub use broadcast::broadcast;
pub use bytes::Bytes;
pub use exchange::{alltoall, alltoall_strided, collect, fcollect};
pub use reduce::{reduce_run, reduce_value};
pub use scan::{inclusive_scan, scan_run, shift_value};

module_role!(Collective, Rendezvous, Internal);

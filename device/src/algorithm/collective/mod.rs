//! Operations in which a whole team takes part.
//!
//! Each takes the team as its [`Members`](super::ranks::Members) and their
//! [`Ring`](super::ranks::Ring), which must both be of a team that this PE belongs to. A buffer
//! that other PEs write has to be in SRAM, unless the build has `--symmetric-dram`.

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
#[cfg(symmetric_dram)]
mod staged;

pub use barrier::{barrier, barrier_all, barrier_plan, barrier_turn, small_barrier_all};
pub use bytes::Bytes;
pub use scan::{inclusive_scan, shift_value};
#[cfg(symmetric_dram)]
pub use staged::{
    alltoall, alltoall_strided, broadcast, collect, fcollect, reduce_run, reduce_value, scan_run,
    sync, sync_all,
};
#[cfg(not(symmetric_dram))]
pub use {
    barrier::{sync, sync_all},
    broadcast::broadcast,
    exchange::{alltoall, alltoall_strided, collect, fcollect},
    reduce::{reduce_run, reduce_value},
    scan::scan_run,
};

module_role!(Collective, Rendezvous, Internal);

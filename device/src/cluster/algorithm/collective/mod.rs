//! Operations in which a whole team takes part, on a communicator of the library's.

#[path = "../../../algorithm/collective/bytes.rs"]
mod bytes;
mod exchange;
mod reduce;
mod team;

pub use bytes::Bytes;
pub use exchange::{alltoall, alltoall_strided, broadcast, collect, fcollect};
pub use reduce::{inclusive_scan, reduce_run, reduce_value, scan_run, shift_value};
pub use team::{barrier, barrier as sync, barrier_all, barrier_all as sync_all};

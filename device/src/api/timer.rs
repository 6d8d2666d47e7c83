//! The core's two event timers ("ctimers"), wall time, and regions for the profiler.
//!
//! A timer counts down from 2³² − 1 and stops at 0, which for cycles is after 7.16 seconds.

#[cfg(not(feature = "cluster"))]
use eshmem_contract::probe;

pub use crate::chip::timer::{Cycles, Event, Timer, measure};
pub use crate::chip::wall_clock::wall_nanoseconds;

/// Runs `work` as a region: `eshmem run --profile` then reports on each region alone, under the line
/// of this call. Regions may nest, and use no timer.
///
/// The marks are no instructions. The compiler moves no code past one, though, so put a region
/// around a hot loop and not inside it.
#[inline(always)]
#[role(Accessor)]
#[cfg_attr(feature = "cluster", allow(clippy::let_and_return))]
pub fn profile<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(not(feature = "cluster"))]
    probe::BeginRegion();
    let result = work();
    #[cfg(not(feature = "cluster"))]
    probe::EndRegion();
    result
}

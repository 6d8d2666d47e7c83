//! The core's two event timers ("ctimers"), and wall time.
//!
//! A timer counts down from 2³² − 1 and stops at 0, which for cycles is after 7.16 seconds.

pub use crate::chip::timer::{Cycles, Event, Timer, measure};
pub use crate::chip::wall_clock::wall_nanoseconds;

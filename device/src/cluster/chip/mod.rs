//! The lowest layer on a cluster: one process, in place of one core.

pub mod access;
pub mod clock;
pub mod copy;
pub mod float;
pub mod panic;
pub mod per_core;
pub mod print;

#[path = "../../chip/address.rs"]
pub mod address;
#[path = "../../chip/strided.rs"]
pub mod strided;
#[path = "../../chip/timer.rs"]
pub mod timer;

use clock as instruction;
pub use clock as wall_clock;

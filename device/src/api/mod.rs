//! The top layer: the types, checks and documentation that a program sees.
//!
//! Only [`on_chip`] names the mesh. The rest would serve any back end.

pub mod atomic;
pub mod buffer;
mod collective;
pub mod context;
pub mod heap;
pub mod lock;
pub mod message;
#[cfg_attr(feature = "cluster", path = "../cluster/on_chip/mod.rs")]
pub mod on_chip;
mod pe;
mod print;
pub mod session;
pub mod shmem;
pub mod signal;
pub mod start;
pub mod strided;
pub mod symmetric;
pub mod team;
pub mod timer;
pub mod transfer;
pub mod wait;

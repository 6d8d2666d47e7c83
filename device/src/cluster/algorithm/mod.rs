//! The third layer on a cluster: the exports of the chip's, from MPI's own calls.

pub mod collective;
pub mod heap;
pub mod lock;
pub mod message;
#[path = "../../algorithm/heap/out_of_memory.rs"]
mod out_of_memory;
#[path = "../../algorithm/ranks.rs"]
pub mod ranks;

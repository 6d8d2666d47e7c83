//! What only the chip has.

mod arguments;
pub mod direct;
pub mod dram;
pub mod hardware;
mod place;
pub mod queue;
mod reset;

//! What only the chip has.

mod arguments;
pub mod direct;
pub mod dram;
mod place;
pub mod queue;
mod reset;

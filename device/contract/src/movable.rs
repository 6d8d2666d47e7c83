//! How the host can move what a program runs from DRAM.
//!
//! Nearly every program has code there, if only for panics. Programs that were built apart have it at
//! the same addresses, so in one job all but the first are moved up, by a multiple of [`STEP`]. That
//! changes only the upper halves of addresses.
//!
//! The unloaded section [`SECTION`] holds little-endian words: [`VERSION`], the address from which all
//! of the program's DRAM moves, and a count of instructions. The addresses of that many MOVTs follow,
//! and then those of words of data. Each holds an address that moves.

/// The name of the section. A program without it cannot be moved.
pub const SECTION: &str = ".eshmem.movable";

/// The format that this release writes and reads.
pub const VERSION: u32 = 1;

/// What a move is a multiple of.
pub const STEP: u32 = 1 << 16;

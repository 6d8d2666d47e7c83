//! `--symmetric-dram`: the statics of which each PE has a copy in DRAM.
//!
//! The ELF file holds PE 0's copy, last in its part of DRAM. Each further PE's follows at a fixed
//! stride. Compiled code adds its PE's [`Block::shift`] to every address there that it makes.

/// The unloaded section, of little-endian words: [`VERSION`], the address of the [`Block`], its
/// last four fields, and then the address of each word of data that points into PE 0's copy.
pub const SECTION: &str = ".eshmem.share";

/// The version of that section.
pub const VERSION: u32 = 1;

/// The symbol of the [`Block`].
pub const BLOCK_SYMBOL: &str = "__eshmem_share";

/// What the host writes into each PE's SRAM before any starts.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    /// From PE 0's copy to this PE's.
    pub shift: u32,
    /// Where PE 0's copy starts.
    pub first: u32,
    /// From one PE's copy to the next, or 0 if there are no such statics.
    pub stride: u32,
    /// Blocks of the symmetric heap lie in DRAM from this size on, even if SRAM has room.
    pub least_block: u32,
    /// Not 0 if the program reaches any of the statics by plain stores, as C does.
    pub has_plain_stores: u32,
}

/// A lock in DRAM is a word that holds the holder's number below this bit, and its queue above.
pub const LOCK_HOLDER_BITS: u32 = 10;

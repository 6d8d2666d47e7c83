//! The Parallella's memory map and clock, as the cores see them.

/// Bytes of SRAM in each core.
pub const SRAM_SIZE: u32 = 0x8000;
/// Bytes in each of a core's four SRAM banks.
pub const BANK_SIZE: u32 = 0x2000;
/// Where shared DRAM begins.
pub const DRAM_BASE: u32 = 0x8E00_0000;
/// Bytes of shared DRAM.
pub const DRAM_SIZE: u32 = 0x0200_0000;
/// A global address is a core id shifted left by this, plus an offset.
pub const CORE_ID_SHIFT: u32 = 20;
/// Core cycles in a second.
pub const CLOCK_HZ: u32 = 600_000_000;

//! The time that passes while the host works.

use crate::Emulator;
use crate::mesh::Target;

/// Bytes a second between a Parallella's ARM and the chip, from the table of bandwidths in
/// epiphany-bsp's documentation.
const SRAM_READ_RATE: u64 = 17_900_000;
const SRAM_WRITE_RATE: u64 = 14_600_000;
const DRAM_READ_RATE: u64 = 135_000_000;
const DRAM_WRITE_RATE: u64 = 101_000_000;

const CYCLES_PER_SECOND: u64 = 600_000_000;

/// Which way a host's access goes.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostAccess {
    Read,
    Write,
}

impl Emulator {
    /// The cycles that a board's host takes for `length` bytes at a global `address`, word by word.
    /// [`read`](Self::read) and [`write`](Self::write) themselves take none.
    pub fn access_cycles(&self, access: HostAccess, address: u32, length: usize) -> u64 {
        let rate = match (self.chip.mesh.target(address), access) {
            (Some(Target::Dram), HostAccess::Read) => DRAM_READ_RATE,
            (Some(Target::Dram), HostAccess::Write) => DRAM_WRITE_RATE,
            (_, HostAccess::Read) => SRAM_READ_RATE,
            (_, HostAccess::Write) => SRAM_WRITE_RATE,
        };
        (length.next_multiple_of(4) as u64 * CYCLES_PER_SECOND).div_ceil(rate)
    }

    /// Moves the clock and the timers of a chip that is [stuck](crate::Stop::Stuck).
    pub fn skip(&mut self, cycles: u64) {
        self.chip.runs_when_stuck = true;
        self.chip.run(
            self.chip
                .now
                .saturating_add(cycles)
                .min(crate::emulator::END_OF_TIME - self.chip.skipped),
        );
        self.chip.runs_when_stuck = false;
    }
}

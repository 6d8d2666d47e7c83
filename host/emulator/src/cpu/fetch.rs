//! The unit that reads instructions out of SRAM.

use crate::timing::{PREFETCH_LINES, TAKEN_BRANCH};

/// Cycles from reading a line out of SRAM to the first chance of executing it.
pub(super) const FETCH_LEAD: u32 = TAKEN_BRANCH + 1;

/// The supply of instructions, which is a line a cycle unless the bank is taken.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Fetch {
    /// Lines waiting to execute.
    pub lines: u8,
    /// Bit *n* says that no line comes in *n* + 1 cycles.
    pub lost: u16,
}

impl Fetch {
    #[inline(always)]
    pub fn advance(&mut self, cycles: u64) {
        let cycles = cycles.min(24) as u32;
        let mut arrivals = !u32::from(self.lost) & ((1 << cycles) - 1);
        while arrivals != 0 && self.lines < PREFETCH_LINES {
            self.lines += 1;
            arrivals &= arrivals - 1;
        }
        self.lost = (u32::from(self.lost) >> cycles) as u16;
    }

    /// Cycles until there are `lines`.
    #[inline(always)]
    pub fn wait_for(self, lines: u8) -> u32 {
        let mut arrivals = !u32::from(self.lost);
        let mut wait = 0;
        for _ in self.lines..lines {
            wait = arrivals.trailing_zeros() + 1;
            arrivals &= arrivals - 1;
        }
        wait
    }

    /// Something else takes the bank in `ahead` cycles.
    #[inline(always)]
    pub fn lose(&mut self, ahead: u32) {
        self.lost |= 1 << (ahead + FETCH_LEAD - 1);
    }

    #[inline(always)]
    pub fn restart(&mut self) {
        self.lines = 0;
        self.lost |= (1 << TAKEN_BRANCH) - 1;
    }
}

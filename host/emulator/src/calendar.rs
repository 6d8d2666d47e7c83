//! A set of cycles in the near future.

/// It holds those from the latest `now` that it was given until [`SPAN`](Self::SPAN) later.
#[derive(Clone, Copy, Default)]
pub(crate) struct Calendar {
    start: u64,
    cycles: u64,
}

impl Calendar {
    pub const SPAN: u64 = 64;

    /// Bit *n* tells whether it holds `cycle` + *n*.
    #[inline(always)]
    pub fn from(self, cycle: u64) -> u64 {
        let passed = cycle - self.start;
        if passed < Self::SPAN { self.cycles >> passed } else { 0 }
    }

    /// Adds `now` + *n* for each bit *n* of `cycles`.
    #[inline(always)]
    pub fn add(&mut self, now: u64, cycles: u64) {
        *self = Self { start: now, cycles: self.from(now) | cycles };
    }

    /// The first cycle from `cycle` on that it does not hold.
    #[inline(always)]
    pub fn first_free(self, cycle: u64) -> u64 {
        cycle + u64::from(self.from(cycle).trailing_ones())
    }

    /// The first cycle from `cycle` on that it holds.
    #[inline(always)]
    pub fn first_held(self, cycle: u64) -> Option<u64> {
        let cycles = self.from(cycle);
        (cycles != 0).then(|| cycle + u64::from(cycles.trailing_zeros()))
    }
}

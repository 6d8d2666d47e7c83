//! Results that are on their way, and how long an instruction must wait for them.

use eshmem_isa::{IssueClass, Register};

use super::pipeline::Demand;
use crate::timing::{INTEGER_TO_FPU, LOAD_TO_FPU};

/// Names a register or a pair in one byte, which is never 0.
pub(super) fn tag(register: Register, is_pair: bool) -> u8 {
    (if is_pair { 0xC0 } else { 0x40 }) | register.number()
}

/// Results on their way. Byte *n* is the [`tag`] of the one that is ready in *n* + 1 cycles.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Results(pub u64);

impl Results {
    #[inline(always)]
    pub fn add(&mut self, tag: u8, latency: u32) {
        let shift = 8 * (latency - 1);
        self.0 = self.0 & !(0xFF << shift) | u64::from(tag) << shift;
    }

    #[inline(always)]
    pub fn advance(&mut self, cycles: u64) {
        self.0 >>= 8 * cycles.min(7);
    }

    /// Takes out the one that is ready in `latency` cycles.
    #[inline(always)]
    pub fn take(&mut self, latency: u32) -> Self {
        let taken = self.0 & 0xFF << (8 * (latency - 1));
        self.0 ^= taken;
        Self(taken)
    }

    /// Cycles until all of them are ready.
    #[inline(always)]
    pub fn wait_for_all(self) -> u32 {
        8 - self.0.leading_zeros() / 8
    }

    /// Cycles until those among `registers` are ready.
    #[inline(always)]
    pub fn wait_for(self, registers: u64) -> u32 {
        let (mut rest, mut cycles, mut wait) = (self.0, 0, 0);
        while rest != 0 {
            cycles += 1;
            if (registers >> (rest & 63)) & (rest >> 6 & 3) != 0 {
                wait = cycles;
            }
            rest >>= 8;
        }
        wait
    }
}

/// The results of each unit.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Pending {
    pub fpu: Results,
    pub loads: Results,
    pub integers: Results,
}

impl Pending {
    /// Takes out those of the instruction that has just issued alone.
    #[inline(always)]
    pub fn take_latest(&mut self, fpu_latency: u32) -> Self {
        Self {
            fpu: self.fpu.take(fpu_latency),
            loads: self.loads.take(LOAD_TO_FPU),
            integers: self.integers.take(INTEGER_TO_FPU),
        }
    }

    #[inline(always)]
    pub fn put_back(&mut self, taken: Self) {
        self.fpu.0 |= taken.fpu.0;
        self.loads.0 |= taken.loads.0;
        self.integers.0 |= taken.integers.0;
    }

    /// Cycles until the loads that an instruction needs are ready, and until all that it needs is.
    #[inline(always)]
    pub fn wait_for(&self, demand: &Demand) -> (u32, u32) {
        let all = demand.registers | demand.stored;
        let is_fpu = demand.class == IssueClass::Fpu;
        let loads = self.loads.wait_for(all).saturating_sub(u32::from(!is_fpu));
        let mut wait = if is_fpu { loads.max(self.integers.wait_for(all)) } else { loads };
        if self.fpu.0 != 0 {
            wait = wait.max(self.fpu.wait_for(demand.registers));
            wait = wait.max(self.fpu.wait_for(demand.stored).saturating_sub(1));
            if demand.reads_float_flags {
                wait = wait.max(self.fpu.wait_for_all());
            }
        }
        (loads, wait)
    }
}

//! Wall time, and the core's timer registers made from it.
//!
//! A cycle is as long as the Parallella's, and no other event ever happens.

use core::cell::Cell;
use std::sync::LazyLock;
use std::time::Instant;

use eshmem_contract::memory::CLOCK_HZ;

/// The nanoseconds since the first call.
pub fn wall_nanoseconds() -> u64 {
    static FIRST: LazyLock<Instant> = LazyLock::new(Instant::now);
    FIRST.elapsed().as_nanos() as u64
}

pub mod register {
    pub const CTIMER0: usize = 0;
    pub const CTIMER1: usize = 1;
    pub const CONFIG: usize = 2;
}

std::thread_local! {
    /// The registers, and the cycle at which they held those values.
    static WRITTEN: Cell<([u32; 3], u64)> = const { Cell::new(([0; 3], 0)) };
}

fn registers_now() -> ([u32; 3], u64) {
    /// A timer's four bits of CONFIG while it counts cycles.
    const COUNTS_CYCLES: u32 = 1;
    let now = (u128::from(wall_nanoseconds()) * u128::from(CLOCK_HZ) / 1_000_000_000) as u64;
    let (mut registers, then) = WRITTEN.get();
    for timer in [register::CTIMER0, register::CTIMER1] {
        if (registers[register::CONFIG] >> (4 + 4 * timer)) & 0xF == COUNTS_CYCLES {
            registers[timer] = u64::from(registers[timer]).saturating_sub(now - then) as u32;
        }
    }
    (registers, now)
}

pub fn read_special<const REGISTER: usize>() -> u32 {
    registers_now().0[REGISTER]
}

/// # Safety
/// It has no conditions here, and only matches the chip's signature.
pub unsafe fn write_special<const REGISTER: usize>(value: u32) {
    let (mut registers, now) = registers_now();
    registers[REGISTER] = value;
    WRITTEN.set((registers, now));
}

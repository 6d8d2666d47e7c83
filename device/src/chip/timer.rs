//! The event timers.

use core::ops::{Add, Sub};

use eshmem_contract::memory::CLOCK_HZ;

use super::instruction::{read_special, register, write_special};

/// Runs `work`, and returns the cycles that it took on [`Timer::Zero`].
#[inline(always)]
pub fn measure(work: impl FnOnce()) -> Cycles {
    Timer::Zero.start(Event::Cycles);
    let start = Timer::Zero.remaining();
    work();
    Cycles(start - Timer::Zero.remaining())
}

/// A count of core cycles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cycles(pub u32);

impl Cycles {
    /// The time at the Parallella's 600 MHz, rounded down.
    #[inline]
    pub fn nanoseconds(self) -> u64 {
        const _: () = assert!(CLOCK_HZ as u64 * 5 == 3 * 1_000_000_000);
        // 5/3, without a 64-bit division.
        let thirds = self.0 / 3;
        u64::from(self.0) + u64::from(2 * thirds + (self.0 - 3 * thirds) / 2)
    }

    /// The time in seconds at the Parallella's 600 MHz.
    #[inline]
    pub fn seconds(self) -> f32 {
        self.0 as f32 * (1.0 / CLOCK_HZ as f32)
    }
}

impl Add for Cycles {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Cycles {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

/// What a timer counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// Clock cycles.
    Cycles = 1,
    /// Cycles spent asleep.
    IdleCycles = 2,
    /// Integer instructions.
    IntegerInstructions = 4,
    /// Floating-point and multiply instructions.
    FloatInstructions = 5,
    /// Cycles that issue two instructions.
    DualIssues = 6,
    /// Cycles stalled on a load's result.
    LoadStalls = 7,
    /// Cycles stalled on a register that is not ready.
    DependenceStalls = 8,
    /// Cycles stalled on fetching from a busy bank of SRAM.
    LocalFetchStalls = 10,
    /// Cycles stalled on loading from a busy bank of SRAM.
    LocalLoadStalls = 11,
    /// Cycles stalled on fetching from DRAM or another core.
    RemoteFetchStalls = 12,
    /// Cycles stalled on loading from DRAM or another core.
    RemoteLoadStalls = 13,
}

/// One of this core's timers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timer {
    /// Always the program's.
    Zero,
    /// The program's, unless it calls [`wall_nanoseconds`](crate::timer::wall_nanoseconds).
    One,
}

impl Timer {
    /// Starts counting `event` afresh.
    #[inline]
    pub fn start(self, event: Event) {
        let stopped = self.switch_off();
        // SAFETY: a timer's count affects only its own interrupt, which is masked or handled, and
        // only this timer's field of CONFIG changes.
        unsafe {
            match self {
                Self::Zero => write_special::<{ register::CTIMER0 }>(u32::MAX),
                Self::One => write_special::<{ register::CTIMER1 }>(u32::MAX),
            }
            write_special::<{ register::CONFIG }>(stopped | ((event as u32) << self.mode_shift()));
        }
    }

    /// Stops counting, and keeps the count.
    #[inline]
    pub fn stop(self) {
        self.switch_off();
    }

    /// The timer's own value, which counts down.
    #[inline(always)]
    pub fn remaining(self) -> u32 {
        match self {
            Self::Zero => read_special::<{ register::CTIMER0 }>(),
            Self::One => read_special::<{ register::CTIMER1 }>(),
        }
    }

    /// The events counted since [`start`](Self::start).
    #[inline(always)]
    pub fn elapsed(self) -> u32 {
        u32::MAX - self.remaining()
    }

    /// Where this timer's event lies in CONFIG.
    #[inline(always)]
    pub(super) fn mode_shift(self) -> u32 {
        4 + 4 * self as u32
    }

    /// Stops it, and returns CONFIG, which is slow to read again.
    #[inline]
    fn switch_off(self) -> u32 {
        let stopped = read_special::<{ register::CONFIG }>() & !(0xF << self.mode_shift());
        // SAFETY: only this timer's field changes.
        unsafe { write_special::<{ register::CONFIG }>(stopped) };
        stopped
    }
}

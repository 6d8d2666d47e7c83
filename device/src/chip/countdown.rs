//! A timer that the program has taken for itself.

use super::interrupt::Interrupt;
use super::per_core::PerCore;
use super::register::Register;
use super::timer::{Event, Timer};
use super::wall_clock;

/// Whether a [`Countdown`] has `timer`.
#[inline(always)]
fn is_taken(timer: Timer) -> &'static PerCore<bool> {
    static IS_ZERO_TAKEN: PerCore<bool> = PerCore::new(false);
    match timer {
        Timer::Zero => &IS_ZERO_TAKEN,
        Timer::One => &wall_clock::IS_TIMER_TAKEN,
    }
}

/// Sets what `timer` counts: an [`Event`]'s number, or 0 for nothing.
#[inline(always)]
pub fn set_mode(timer: Timer, mode: u32) {
    let shift = timer.mode_shift();
    let others = Register::Config.read() & !(0xF << shift);
    // SAFETY: only this timer's field changes.
    unsafe { Register::Config.write(others | ((mode & 0xF) << shift)) }
}

/// Sets the count of `timer`. On a board it then stands still until [`set_mode`].
#[inline(always)]
pub fn set_count(timer: Timer, count: u32) {
    // SAFETY: a count affects only its timer's interrupt.
    unsafe {
        match timer {
            Timer::Zero => Register::Ctimer0.write(count),
            Timer::One => Register::Ctimer1.write(count),
        }
    }
}

/// The sole use of one of this core's timers, which counts events down to 0 and then raises its
/// [`interrupt`](Self::interrupt). Dropping it stops the timer and gives it back.
#[derive(Debug)]
pub struct Countdown(Timer);

impl Countdown {
    /// Takes `timer`, unless another `Countdown` or the wall clock has it.
    #[inline]
    pub fn take(timer: Timer) -> Option<Self> {
        let is_clock = timer == Timer::One && wall_clock::is_wall_clock_running();
        (!is_clock && !is_taken(timer).replace(true)).then(|| Self(timer))
    }

    /// Starts counting `count` of `event`, and forgets any earlier expiry.
    #[inline]
    pub fn start(&mut self, count: u32, event: Event) {
        self.stop();
        self.interrupt().clear();
        // A timer that starts at 0 would never raise its interrupt.
        set_count(self.0, count.max(1));
        set_mode(self.0, event as u32);
    }

    /// Stops counting, and keeps the count.
    #[inline]
    pub fn stop(&mut self) {
        self.0.stop();
    }

    /// How many events are still to come.
    #[inline(always)]
    pub fn remaining(&self) -> u32 {
        self.0.remaining()
    }

    /// The interrupt that it raises at 0.
    #[inline(always)]
    pub fn interrupt(&self) -> Interrupt {
        match self.0 {
            Timer::Zero => Interrupt::TIMER_0,
            Timer::One => Interrupt::TIMER_1,
        }
    }
}

impl Drop for Countdown {
    #[inline]
    fn drop(&mut self) {
        self.stop();
        is_taken(self.0).set(false);
    }
}

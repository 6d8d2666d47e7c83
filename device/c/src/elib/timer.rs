//! `e_ctimers.h`.

use eshmem::__private::{fail, is_wall_clock_running, set_timer_count, set_timer_mode};
use eshmem::timer::{Event, Timer};

/// The timer with this number. The program stops if it is no longer its own.
#[inline(always)]
pub fn programs(number: u32) -> Timer {
    if number == 0 {
        return Timer::Zero;
    }
    if is_wall_clock_running() {
        fail!(
            "E_CTIMER_1 has been the wall clock since this core first slept or asked for the time: \
             use E_CTIMER_0"
        );
    }
    Timer::One
}

/// Counts `cycles` on `timer`, from now.
#[inline(always)]
pub fn count_down(timer: Timer, cycles: u32) {
    timer.stop();
    set_timer_count(timer, cycles);
    set_timer_mode(timer, Event::Cycles as u32);
}

elib_functions! {
    fn e_ctimer_get(number: u32) -> u32 {
        programs(number).remaining()
    }

    fn e_ctimer_set(number: u32, count: u32) -> u32 {
        set_timer_count(programs(number), count);
        count
    }

    fn e_ctimer_start(number: u32, mode: u32) -> u32 {
        let timer = programs(number);
        // A timer must be off before its event changes.
        timer.stop();
        set_timer_mode(timer, mode);
        timer.remaining()
    }

    fn e_ctimer_stop(number: u32) -> u32 {
        let timer = programs(number);
        timer.stop();
        timer.remaining()
    }

    fn e_wait(number: u32, cycles: u32) {
        let timer = programs(number);
        count_down(timer, cycles);
        while timer.remaining() != 0 {}
    }
}

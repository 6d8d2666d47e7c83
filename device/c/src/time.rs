//! `ctimer.h`, and the clocks of `time.h`. Each PE's clock starts at its first reading.

use core::ffi::{c_int, c_long};

use eshmem::__private::sleep_nanoseconds;
use eshmem::timer::{Cycles, Event, Timer, wall_nanoseconds};

const BILLION: u64 = 1_000_000_000;

/// The time of day at the first reading. Programs multiply it by their PE's number for a seed, so
/// it is not 0, and by a million in a `long`, so it is small.
const FIRST_SECOND: c_long = 1;

/// `struct timespec`, and with microseconds `struct timeval`.
#[repr(C)]
pub struct Time {
    seconds: c_long,
    fraction: c_long,
}

impl Time {
    #[inline(never)]
    fn now() -> Self {
        let now = wall_nanoseconds();
        Self {
            seconds: FIRST_SECOND + (now / BILLION) as c_long,
            fraction: (now % BILLION) as c_long,
        }
    }
}

entries! {
    fn ctimer_start() {
        #[inline(never)]
        fn start() {
            Timer::Zero.start(Event::Cycles);
        }

        start();
    }

    fn ctimer() -> u32 {
        Timer::Zero.remaining()
    }

    fn ctimer_nsec(cycles: u32) -> u32 {
        Cycles(cycles).nanoseconds() as u32
    }

    fn nanoseconds() -> u64 {
        wall_nanoseconds()
    }
}

c_functions! {
    fn clock_gettime(_clock: c_int, time: &mut Time) -> c_int {
        *time = Time::now();
        0
    }

    fn gettimeofday(time: Option<&mut Time>, _zone: usize) -> c_int {
        if let Some(time) = time {
            *time = Time::now();
            time.fraction /= 1000;
        }
        0
    }

    fn time(copy: Option<&mut c_long>) -> c_long {
        let seconds = Time::now().seconds;
        if let Some(copy) = copy {
            *copy = seconds;
        }
        seconds
    }

    fn clock() -> c_long {
        let now = Time::now();
        (now.seconds - FIRST_SECOND).wrapping_mul(1_000_000).wrapping_add(now.fraction / 1000)
    }

    fn nanosleep(time: &Time, _rest: usize) -> c_int {
        sleep_nanoseconds(time.seconds.max(0) as u64 * BILLION + time.fraction.max(0) as u64);
        0
    }

    fn usleep(microseconds: u32) -> c_int {
        sleep_nanoseconds(u64::from(microseconds) * 1000);
        0
    }

    fn sleep(seconds: u32) -> u32 {
        sleep_nanoseconds(u64::from(seconds) * BILLION);
        0
    }
}

//! Time beyond a ctimer's seven seconds: timer 1, with an interrupt that counts its laps.

use core::sync::atomic::{AtomicU32, Ordering};

use super::access::ordering_point;
use super::instruction::{idle, read_special, register, routine, write_special};
use super::panic::fail;
use super::per_core::PerCore;
use super::timer::{Cycles, Event, Timer};

const TIMER_1_INTERRUPT: u32 = 1 << 4;
/// A lap is 2³² − 1 cycles, which is a whole number of nanoseconds.
const LAP_NANOSECONDS: u64 = u32::MAX as u64 / 3 * 5;

/// A core does not idle for less than this, lest the lap end just before it does.
const LEAST_IDLE_CYCLES: u32 = 20_000;

/// IMASK tells this too, but is slow to read.
static IS_RUNNING: PerCore<bool> = PerCore::new(false);
/// Whether a `Countdown` has timer 1.
pub(super) static IS_TIMER_TAKEN: PerCore<bool> = PerCore::new(false);
static LAPS: AtomicU32 = AtomicU32::new(0);
/// The nanoseconds by which sleeps have cut laps short.
static SKIPPED: PerCore<u64> = PerCore::new(0);

routine! {
    /// Starts the next lap. The cycles until it does so are lost: some parts in a billion.
    ///
    /// On a board, writing a timer has been seen to stop it until CONFIG is written too.
    #[unsafe(export_name = "__eshmem_vector_4")]
    fn count_lap();
    symbols [LAPS]
    registers [full_lap = r0, address = r0, value = r1, flags = r2]
    // A handler keeps every register.
    "    strd r0, [sp, #-1]"
    "    str r2, [sp, #-3]"
    "    mov full_lap, #0xffff"
    "    movt full_lap, #0xffff"
    "    movts ctimer1, full_lap"
    "    movfs value, config"
    "    movts config, value"
    "    movfs flags, status"
    "    mov address, %low(LAPS)"
    "    ldr value, [address]"
    "    add value, value, #1"
    "    str value, [address]"
    "    movts status, flags"
    "    ldr r2, [sp, #-3]"
    "    ldrd r0, [sp, #-1]"
    "    rti"
}

/// The nanoseconds since this PE first called it. From then on [`Timer::One`] is the runtime's.
pub fn wall_nanoseconds() -> u64 {
    let (laps, cycles) = read();
    u64::from(laps) * LAP_NANOSECONDS + Cycles(cycles).nanoseconds() - SKIPPED.get()
}

/// Waits for at least this long, with the core idle. It uses the clock of [`wall_nanoseconds`].
#[inline(never)]
#[role(Sleep)]
pub fn sleep_nanoseconds(duration: u64) {
    // The host tells a sleep from a deadlock by finding this role among a PE's callers.
    #[inline(never)]
    fn doze() {
        idle();
    }

    let end = wall_nanoseconds().saturating_add(duration);
    while let Some(left) = end.checked_sub(wall_nanoseconds()) {
        // Half a cycle a nanosecond never oversleeps, and needs no division.
        let (cycles, lap) = (left.min(u32::MAX.into()) as u32 / 2, Timer::One.remaining());
        if cycles.min(lap) > LEAST_IDLE_CYCLES {
            if cycles < lap {
                // SAFETY: the lap only ends sooner, and the clock is set back by as much.
                // CONFIG keeps its value, and is written as in `count_lap`.
                unsafe {
                    let config = read_special::<{ register::CONFIG }>();
                    write_special::<{ register::CTIMER1 }>(cycles);
                    write_special::<{ register::CONFIG }>(config);
                }
                SKIPPED.update(|skipped| skipped + Cycles(lap - cycles).nanoseconds());
            }
            doze();
        }
    }
}

/// Whether it has taken [`Timer::One`].
#[inline(always)]
pub fn is_wall_clock_running() -> bool {
    IS_RUNNING.get()
}

fn read() -> (u32, u32) {
    if !IS_RUNNING.get() {
        if IS_TIMER_TAKEN.get() {
            fail!("the wall clock needs timer 1, and a `Countdown` has it");
        }
        IS_RUNNING.set(true);
        let masked = read_special::<{ register::IMASK }>();
        // Naming the handler is what puts it in the program and in the vector table.
        // SAFETY: the relocation changes no bytes.
        unsafe { core::arch::asm!(".reloc ., R_RISCV_NONE, {}", sym count_lap, options(nostack)) };
        Timer::One.start(Event::Cycles);
        // SAFETY: the interrupt has its handler, and an expiry from the program's own use is
        // dropped.
        unsafe {
            write_special::<{ register::ILATCL }>(TIMER_1_INTERRUPT);
            write_special::<{ register::IMASK }>(masked & !TIMER_1_INTERRUPT);
        }
    }
    loop {
        let laps = LAPS.load(Ordering::Acquire);
        let cycles = Timer::One.elapsed();
        ordering_point();
        if LAPS.load(Ordering::Acquire) == laps {
            return (laps, cycles);
        }
    }
}

//! The ctimers, wall time and fused multiply-add.

#![no_std]
#![no_main]

use eshmem::prelude::*;
use eshmem::timer::{Cycles, Event, Timer};

include!("../check.rs");

#[eshmem::main]
fn main() {
    for cycles in [0, 1, 2, 3, 599, 600_000_000, u32::MAX - 1, u32::MAX] {
        let cycles = core::hint::black_box(cycles);
        check!(Cycles(cycles).nanoseconds() == u64::from(cycles) * 1000 / 600);
    }

    // Both timers go on counting while the FPU switches between its two modes.
    Timer::One.start(Event::FloatInstructions);
    let Cycles(elapsed) = timer::measure(|| {
        for round in 0..100 {
            core::hint::black_box(mix(round, round) as i32 as f32 * 1.5);
        }
    });
    Timer::One.stop();
    let counted = Timer::One.elapsed();
    check!(counted >= 400 && elapsed > counted, "{counted} instructions in {elapsed} cycles");

    // Unfused, the product would round to 1.
    let (above, below) = core::hint::black_box((1.0 + 1.0 / 8192.0_f32, 1.0 - 1.0 / 8192.0_f32));
    check!(above.fma(below, -1.0) == -1.0 / (8192.0 * 8192.0));
    check!(Timer::One.elapsed() == counted);

    let start = timer::wall_nanoseconds();
    // SAFETY: this MOVTS to CTIMER1 only brings the end of the lap forward.
    unsafe { core::arch::asm!(".insn i 0x0b, 2, x0, {}, 15", in(reg) 1000) };
    let Cycles(waited) = timer::measure(|| dawdle(8000));
    let lap = Cycles(u32::MAX).nanoseconds();
    let beyond = timer::wall_nanoseconds().wrapping_sub(lap);
    check!(start < 1000 && beyond.abs_diff(Cycles(waited - 1000).nanoseconds()) < 1000, "{beyond}");
}

//! PE 0 is slow in the way that its argument names, while the others wait for it.

#![no_std]
#![no_main]

use core::hint::black_box;

use eshmem::prelude::*;
use eshmem::timer::{Event, Timer};

const CYCLES: u32 = 3_000_000;

symmetric! {
    static BLOCK: [Sym<u64>; 1024];
    static TURN: Atomic<u32>;
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let me = shmem.my_pe();
    match shmem.args().nth(1).unwrap_or_default() {
        "livelock" => while TURN.swap(me.number() as u32, shmem.pe(0)) != me.number() as u32 + 9 {},
        _ if me.number() > 0 => {}
        "computation" => (0..CYCLES / 4).for_each(|turn| _ = black_box(turn)),
        "timer" => {
            Timer::Zero.start(Event::Cycles);
            while Timer::Zero.elapsed() < CYCLES {}
        }
        "sleep" => eshmem::__private::sleep_nanoseconds(u64::from(CYCLES) * 2),
        "dma" => (0..1200).for_each(|_| shmem.session(|it| it.put(&BLOCK, &BLOCK, me.next()))),
        _ => (0..u64::MAX).for_each(|turn| _ = black_box(turn)),
    }
    shmem.barrier_all();
}

//! The latency of a compare-and-swap that fails, while 1 to all PEs each aim at the next.

#![no_std]
#![no_main]

use eshmem::prelude::*;
use eshmem::timer::Cycles;

const ATTEMPTS: u32 = 1024;
/// No PE's `TARGET` ever holds this.
const ABSENT: i32 = -1;

symmetric! {
    static TARGET: Atomic<i32>;
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let me = shmem.my_pe();
    TARGET.set(me.number() as i32, me);
    if me.number() == 0 {
        println!("# Compare-and-swap that fails, on the next PE");
        println!("# PEs, latency in ns");
    }

    for size in 1..=shmem.n_pes() {
        shmem.barrier_all();
        let Some(team) = shmem.world().leading(size) else { continue };
        let next = team.pe((team.rank() + 1) % team.size());

        let Cycles(elapsed) = timer::measure(|| {
            for _ in 0..ATTEMPTS {
                TARGET.compare_swap(ABSENT, 0, next);
            }
        });

        let mean = Cycles(team.sum(elapsed / ATTEMPTS) / team.size() as u32);
        if team.rank() == 0 {
            println!("{size:5} {:7}", mean.nanoseconds());
        }
    }
}

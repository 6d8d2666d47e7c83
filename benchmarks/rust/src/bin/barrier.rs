//! Barriers. In each round a PE notes how far it is, which the next PE checks afterwards.

#![no_std]
#![no_main]

#[path = "../bench.rs"]
mod bench;

use bench::{REPEATS, report, time};
use eshmem::prelude::*;

symmetric! {
    static REACHED: Sym<u32>;
    static INBOX: Sym<u32>;
    static OTHER_INBOX: Sym<u32>;
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let (next, previous) = (shmem.my_pe().next(), shmem.my_pe().previous());
    let cycles = time(shmem, |round| {
        REACHED.store(round);
        shmem.barrier_all();
    });
    report("barrier_all", 0, cycles, REACHED.get(previous) == REPEATS - 1);

    let cycles = time(shmem, |round| {
        REACHED.store(!round);
        shmem.world().barrier();
    });
    report("barrier", 0, cycles, REACHED.get(previous) == !(REPEATS - 1));

    let cycles = time(shmem, |round| {
        INBOX.put(round, next);
        shmem.barrier_all();
    });
    report("put and barrier_all", 4, cycles, INBOX.load() == REPEATS - 1);

    let cycles = time(shmem, |round| {
        INBOX.put(!round, next);
        OTHER_INBOX.put(round, previous);
        shmem.barrier_all();
    });
    let is_right = INBOX.load() == !(REPEATS - 1) && OTHER_INBOX.load() == REPEATS - 1;
    report("two puts and barrier_all", 4, cycles, is_right);
}

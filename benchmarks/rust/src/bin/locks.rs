//! Taking and freeing a lock: each PE its own, then all the same one.

#![no_std]
#![no_main]

#[path = "../bench.rs"]
mod bench;

use bench::{REPEATS, report, time};
use eshmem::prelude::*;

symmetric! {
    static LOCKS: [Lock; 16];
    static SHARED: Lock;
    static COUNT: Sym<u32>;
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let (me, last) = (shmem.my_pe(), shmem.pe(shmem.n_pes() - 1));
    let own = &LOCKS[me.number() % 16];
    let cycles = time(shmem, |_| drop(own.lock()));
    report("free lock", 0, cycles, own.try_lock().is_some());

    let cycles = time(shmem, |_| drop(SHARED.lock()));
    report("contended lock", 0, cycles, me != last || SHARED.try_lock().is_some());

    let cycles = time(shmem, |_| {
        let _held = SHARED.lock();
        COUNT.put(COUNT.get(last) + 1, last);
    });
    let is_right = me != last || COUNT.load() == REPEATS * shmem.n_pes() as u32;
    report("contended lock round an update", 4, cycles, is_right);
}

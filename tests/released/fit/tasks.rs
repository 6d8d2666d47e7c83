//! Locks, atomics and a wait for any flag.

#![no_std]
#![no_main]

use eshmem::prelude::*;

symmetric! {
    static LOCK: Lock;
    static NEXT: Sym<u32>;
    static TOTAL: Atomic<u32>;
    static BEST: Atomic<u32>;
    static DONE: [Atomic<u32>; 2];
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let (me, first) = (shmem.my_pe(), shmem.pe(0));
    loop {
        let guard = LOCK.lock();
        let task = NEXT.get(first);
        NEXT.put(task + 1, first);
        drop(guard);
        if task >= 100 {
            break;
        }
        TOTAL.add(task, first);
        BEST.compare_swap(BEST.fetch(first), task, first);
    }
    DONE[me.number() % 2].set(1, me.next());
    DONE.wait_until_any(|_, done| done != 0);
    shmem.barrier_all();
    println!("{}", TOTAL.fetch(first));
}

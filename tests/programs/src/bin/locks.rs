//! Locks exclude, nest, and go to PEs in the order in which they asked.

#![no_std]
#![no_main]

use eshmem::prelude::*;

include!("../check.rs");

const ROUNDS: u32 = 4;
const CROSSINGS: u32 = 24;
/// Far longer than it takes to join a lock's queue.
const JOINING_TIME: u32 = 30_000;

symmetric! {
    static LOCKS: [Lock; 2];
    static COUNTS: [Sym<u32>; 3];
    static CROSSING: [Lock; 3];
    static CROSSED: [Sym<u32>; 3];
    static TAKEN: Atomic<u32>;
    static MAY_ASK: Sym<u32>;
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let (me, last, n) = (shmem.my_pe(), shmem.pe(0).previous(), shmem.n_pes() as u32);
    let count = |cell: &Sym<u32>| {
        let before = cell.get(last);
        cell.put(before + 1, last);
        before
    };
    for round in 0..ROUNDS {
        let outer = LOCKS[0].lock();
        count(&COUNTS[0]);
        if round % 2 == 0 {
            let _inner = LOCKS[1].lock();
            count(&COUNTS[1]);
        }
        drop(outer);
        if round % 2 == 1 {
            let _alone = LOCKS[1].try_lock().unwrap_or_else(|| LOCKS[1].lock());
            count(&COUNTS[1]);
        }
    }
    shmem.barrier_all();
    check!([COUNTS[0].get(last), COUNTS[1].get(last)] == [ROUNDS * n; 2]);

    // PEs that go straight from one lock's queue to another's are met by those that follow them.
    let mut lot = me.number() * 77 + 5;
    for _ in 0..CROSSINGS {
        lot = (lot * 109 + 89) % 1009;
        let _guard = CROSSING[lot % 3].lock();
        if lot % 4 == 0 {
            count(&CROSSED[lot % 3]);
            TAKEN.inc(last);
        }
    }
    shmem.barrier_all();
    check!(CROSSED.iter().map(|cell| cell.get(last)).sum::<u32>() == TAKEN.fetch(last));
    shmem.barrier_all();
    check!(me != last || CROSSING.iter().all(|lock| lock.try_lock().is_some()));

    let held = (me == last).then(|| LOCKS[0].try_lock());
    check!(!matches!(held, Some(None)), "a free lock was refused");
    shmem.barrier_all();
    check!(LOCKS[0].try_lock().is_none());
    shmem.barrier_all();

    // The holder lets the farthest PE ask first, which a plain spin lock would serve last.
    let askers = shmem.n_pes().min(5) - 1;
    if me == last {
        for number in (0..askers).rev() {
            MAY_ASK.put(1, shmem.pe(number));
            dawdle(JOINING_TIME);
        }
    } else if me.number() < askers {
        MAY_ASK.wait_until(|may| may == 1);
        let _guard = LOCKS[0].lock();
        check!(count(&COUNTS[2]) as usize == askers - 1 - me.number());
    }
    drop(held);
}

//! Uses gets, atomics, locks and DRAM on PE 0, whose own program has no code for them.

#![no_std]
#![no_main]

use eshmem::prelude::*;

include!("together.rs");

symmetric! {
    /// PE 0's program does not declare it.
    static EXTRA: Sym<u32> = 77;
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let (me, first) = (shmem.my_pe().number(), shmem.pe(0));
    with_block(shmem, |block| {
        let mut table = [0; 512];
        shmem.get(&mut table, &TABLE, first);
        assert!(table.iter().sum::<u32>() == 512 * 513 / 2 && EXTRA.get(first) == 77);
        COUNT.fetch_add(1, first);
        let guard = LOCK.lock();
        GUARDED.put(GUARDED.get(first) + 1, first);
        drop(guard);
        block[me].put(Pair(1, me as u32), first);
        RESULTS[me].store(me as u32);
    });
}

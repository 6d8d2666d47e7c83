//! Shared DRAM: statics, allocation, and bulk copies.

#![no_std]
#![no_main]

use eshmem::prelude::*;

include!("../check.rs");

const SHARE: usize = 21;

symmetric! {
    static SENT: [Sym<u64>; 256];
    static RECEIVED: [Sym<u64>; 256 + 40];
}

dram! {
    static STAMPS: [Dram<u64>; 64];
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let (me, next) = (shmem.my_pe().number(), shmem.my_pe().next().number());
    check!(STAMPS[me].load() == 0);
    (1..=4).for_each(|round| STAMPS[me].store(round << 40 | me as u64));
    check!(STAMPS[me].load() == 4 << 40 | me as u64);

    check!(
        shmem.alloc_dram::<u32>(8 << 20).is_err() && shmem.alloc_dram::<u32>(usize::MAX).is_err()
    );
    let (Ok(big), Ok(table)) =
        (shmem.alloc_dram::<u8>(16 << 20), shmem.alloc_dram::<u16>(64 * SHARE))
    else {
        shmem.global_exit(2)
    };
    check!(big.as_ptr_range().end.addr() <= table.as_ptr().addr());
    let values = |pe| -> [u16; SHARE] { core::array::from_fn(|index| mix(pe, index) as u16) };
    let mut read = [0; SHARE];
    shmem.write_dram(&table[me * SHARE..][..SHARE], &values(me));
    shmem.read_dram(&mut read, &table[me * SHARE..][..SHARE]);
    check!(read == values(me));

    shmem.barrier_all();
    shmem.read_dram(&mut read, &table[next * SHARE..][..SHARE]);
    check!(read == values(next) && STAMPS[next].load() == 4 << 40 | next as u64);
    read_amid_puts(shmem);
}

/// A read of DRAM must not lend out the channel that `quiet` still needs to confirm a put.
#[inline(never)]
fn read_amid_puts(shmem: Shmem) {
    let next = shmem.my_pe().next();
    for round in 1..=12 {
        SENT.iter().for_each(|cell| cell.store(round));
        shmem.barrier_all();
        let (mut stamp, mut got) = ([0], [0; 8]);
        shmem.session(|session| {
            session.put(&RECEIVED[..256], &SENT, next);
            session.put(&RECEIVED[256..], &SENT[..40], next);
            shmem.read_dram(&mut stamp, &STAMPS[..1]);
            for _ in 0..round as usize * (next.number() & 1) {
                shmem.get(&mut got, &SENT[..8], next);
                check!(got == [round; 8]);
            }
        });
        shmem.barrier_all();
        check!(stamp == [4 << 40] && RECEIVED.iter().all(|cell| cell.load() == round));
    }
}

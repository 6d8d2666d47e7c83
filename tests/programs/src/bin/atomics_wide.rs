//! Atomics on 64-bit integers, whose halves never show apart.

#![no_std]
#![no_main]

use eshmem::prelude::*;

include!("../check.rs");
include!("../operators.rs");

symmetric! {
    static SIGNED: Atomic<i64>;
    static EQUAL_HALVES: Atomic<u64>;
}

#[eshmem::main]
fn main(shmem: Shmem) {
    check_integer!(SIGNED, i64);

    for _ in 0..8 {
        EQUAL_HALVES.add(0x1_0000_0001, shmem.pe(0));
        let seen = EQUAL_HALVES.fetch(shmem.pe(0));
        check!(seen >> 32 == seen & 0xFFFF_FFFF);
    }
    shmem.barrier_all();
    check!(EQUAL_HALVES.fetch(shmem.pe(0)) >> 32 == 8 * shmem.n_pes() as u64);
}

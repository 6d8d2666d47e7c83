//! Atomics on 64-bit integers, whose halves never show apart.

#![no_std]
#![no_main]

use eshmem::prelude::*;

include!("../check.rs");
include!("../operators.rs");

symmetric! {
    static SIGNED: Atomic<i64>;
    static TWINS: Atomic<u64>;
}

#[eshmem::main]
fn main(shmem: Shmem) {
    check_integer!(SIGNED, i64);

    for _ in 0..8 {
        TWINS.add(1 << 32 | 1, shmem.pe(0));
        let seen = TWINS.fetch(shmem.pe(0));
        check!(seen >> 32 == seen & 0xFFFF_FFFF);
    }
    shmem.barrier_all();
    check!(TWINS.fetch(shmem.pe(0)) >> 32 == 8 * shmem.n_pes() as u64);
}

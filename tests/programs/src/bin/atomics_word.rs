//! Atomics on 32-bit integers, alone and with every PE at once.

#![no_std]
#![no_main]

use eshmem::prelude::*;

include!("../check.rs");
include!("../operators.rs");

const ROUNDS: u32 = 6;

symmetric! {
    static SIGNED: Atomic<i32>;
    static COUNTER: Atomic<u32>;
}

#[eshmem::main]
fn main(shmem: Shmem) {
    check_integer!(SIGNED, i32);
    SIGNED.set(i32::MIN, shmem.my_pe());
    check!(SIGNED.div_fetch(-1, shmem.my_pe()) == i32::MIN);

    let last = shmem.pe(0).previous();
    for _ in 0..ROUNDS {
        COUNTER.inc(last);
        COUNTER.fetch_add(10, last);
        COUNTER.fetch_update(|count| count + 100, last);
        shmem.session(|session| session.atomic(&COUNTER).fetch_sub(1, last));
    }
    shmem.barrier_all();
    check!(COUNTER.fetch(last) == 110 * ROUNDS * shmem.n_pes() as u32);
}

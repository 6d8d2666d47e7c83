//! Scalar puts, quiets and barriers, with nothing that can panic.

#![no_std]
#![no_main]

use eshmem::prelude::*;

symmetric! {
    static EDGES: [Sym<u32>; 2];
    static READY: Sym<u32>;
    static RESULT: Sym<u32>;
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let me = shmem.my_pe();
    let mut value = me.number() as u32;
    for step in 1..=20 {
        EDGES[0].put(value, me.next());
        EDGES[1].put(value, me.previous());
        shmem.barrier_all();
        value = (EDGES[0].load() + value + EDGES[1].load()) % 1024;
        RESULT.put(value, me.next());
        shmem.quiet();
        READY.put(step, me.previous());
        READY.wait_until(|ready| ready == step);
        shmem.barrier_all();
    }
    println!("{}", RESULT.get(me.next()));
}

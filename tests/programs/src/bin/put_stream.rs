//! The cycles of an 8 KiB put to a neighbour, back to back: the yardstick for long messages.

#![no_std]
#![no_main]

use eshmem::prelude::*;
use eshmem::timer::Cycles;

const ROUNDS: u32 = 64;

symmetric! {
    static TARGET: [Sym<u64>; 1024];
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let (me, source) = (shmem.my_pe(), [0u64; 1024]);
    if me.number() == 0 {
        let Cycles(elapsed) = timer::measure(|| {
            (0..ROUNDS).for_each(|_| shmem.put(&TARGET, &source, me.next()));
            shmem.quiet();
        });
        println!("{:5} bytes {:5} cycles", size_of_val(&source), elapsed / ROUNDS);
    }
}

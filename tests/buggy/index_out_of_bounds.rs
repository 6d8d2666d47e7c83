// status 101
// says PE 3 panicked
// says backtrace:

#![no_std]
#![no_main]

use eshmem::prelude::*;

#[inline(never)]
fn weight(table: &[u32], index: usize) -> u32 {
    table[index] // here
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let mended = shmem.args().len() > 1;
    let index = shmem.my_pe().number() + usize::from(!mended);
    println!("{}", weight(core::hint::black_box(&[1, 2, 4, 8]), index)); // here
}

//! Sums of integers.

#![no_std]
#![no_main]

#[path = "../bench.rs"]
mod bench;

use bench::{Buffers, pattern, report, sizes, time};
use eshmem::prelude::*;

#[eshmem::main]
fn main(shmem: Shmem) {
    let (buffers, world) = (Buffers::new(shmem), shmem.world());
    let first: u32 = (0..world.size()).map(|pe| pattern(pe, 0)).sum();
    for bytes in sizes() {
        let (sums, terms) = buffers.first(bytes, bytes);
        let cycles = time(shmem, |_| world.reduce_into(sums, terms, op::sum));
        let is_right =
            (0..).zip(sums).all(|(i, sum)| sum.load() == first + i * world.size() as u32);
        report("int sum", bytes, cycles, is_right);
    }
}

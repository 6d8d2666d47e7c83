//! Sums of floats, which are small whole numbers so that their order does not matter.

#![no_std]
#![no_main]

#[path = "../bench.rs"]
mod bench;

use bench::{bank, report, sizes, time};
use eshmem::prelude::*;

#[eshmem::main]
fn main(shmem: Shmem) {
    let (terms, sums, world) = (bank::<f32>(shmem), bank::<f32>(shmem), shmem.world());
    let (rank, size) = (world.rank() as i32, world.size() as i32);
    (rank..).zip(terms).for_each(|(value, term)| term.store(value as f32));
    for bytes in sizes() {
        let [terms, sums] = [terms, sums].map(|all| all.get(..bytes / 4).unwrap_or_default());
        let cycles = time(shmem, |_| world.reduce_into(sums, terms, op::sum));
        let mut expected = (0..).map(|i| size * (size - 1) / 2 + i * size);
        let is_right = sums.iter().all(|sum| Some(sum.load() as i32) == expected.next());
        report("float sum", bytes, cycles, is_right);
    }
}

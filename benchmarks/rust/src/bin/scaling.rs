//! A barrier and a small reduction, for meshes of any size.

#![no_std]
#![no_main]

#[path = "../bench.rs"]
mod bench;

use bench::{REPEATS, report, time};
use eshmem::prelude::*;

#[eshmem::main]
fn main(shmem: Shmem) {
    let barriers = time(shmem, |_| shmem.barrier_all());
    let mut total = 0;
    let sums = time(shmem, |_| total += shmem.world().sum(1u32));
    report("barrier_all", 0, barriers, true);
    report("sum", 4, sums, total == REPEATS * shmem.n_pes() as u32);
}

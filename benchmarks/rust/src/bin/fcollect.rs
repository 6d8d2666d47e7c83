//! Every PE gathers a block from each.

#![no_std]
#![no_main]

#[path = "../bench.rs"]
mod bench;

use bench::{Buffers, block_size, report, sizes, time};
use eshmem::prelude::*;

#[eshmem::main]
fn main(shmem: Shmem) {
    let (buffers, world) = (Buffers::new(shmem), shmem.world());
    for most in sizes() {
        let bytes = block_size(shmem, most);
        let (destination, source) = buffers.first(bytes * world.size(), bytes);
        let cycles = time(shmem, |_| world.fcollect(destination, source));
        report("fcollect", bytes, cycles, buffers.came_from_all(shmem, 0, bytes / 4));
    }
}

//! Every PE sends each a block of its own.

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
        let (destination, source) = buffers.first(bytes * world.size(), bytes * world.size());
        let cycles = time(shmem, |_| world.alltoall(destination, source));
        report(
            "alltoall",
            bytes,
            cycles,
            buffers.came_from_all(shmem, world.rank() * bytes / 4, bytes / 4),
        );
    }
}

//! PE 0 broadcasts.

#![no_std]
#![no_main]

#[path = "../bench.rs"]
mod bench;

use bench::{Buffers, report, sizes, time};
use eshmem::prelude::*;

#[eshmem::main]
fn main(shmem: Shmem) {
    let (buffers, world) = (Buffers::new(shmem), shmem.world());
    let is_root = world.rank() == 0;
    for bytes in sizes() {
        let (destination, source) = buffers.first(bytes, bytes);
        let data = if is_root { source } else { destination };
        let cycles = time(shmem, |_| world.broadcast_slice(data, 0));
        report("broadcast", bytes, cycles, is_root || buffers.came_from(0, 0, 0, bytes / 4));
    }
}

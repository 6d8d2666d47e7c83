//! Every PE puts to the next.

#![no_std]
#![no_main]

#[path = "../bench.rs"]
mod bench;

use bench::{Buffers, report, sizes, time, time_with};
use eshmem::prelude::*;

#[eshmem::main]
fn main(shmem: Shmem) {
    let (buffers, me) = (Buffers::new(shmem), shmem.my_pe());
    let next = me.next();
    for bytes in sizes() {
        let (destination, source) = buffers.first(bytes, bytes);
        let is_right = || buffers.came_from(me.previous().number(), 0, 0, bytes / 4);
        let cycles = time(shmem, |_| shmem.put(destination, source, next));
        report("put", bytes, cycles, is_right());
        let cycles = shmem.session(|session| {
            time_with(shmem, |_| session.put(destination, source, next), || shmem.quiet())
        });
        report("put_nbi", bytes, cycles, is_right());
    }
}

//! Every PE gets from the next.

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
        let is_right = || buffers.came_from(me.next().number(), 0, 0, bytes / 4);
        let cycles = time(shmem, |_| shmem.get(destination, source, next));
        report("get", bytes, cycles, is_right());
        let cycles = shmem.session(|session| {
            time_with(shmem, |_| session.get(destination, source, next), || shmem.quiet())
        });
        report("get_nbi", bytes, cycles, is_right());
    }
}

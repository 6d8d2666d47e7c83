// status 103
// says PEs 0-1, 3: waiting in barrier_all
// says PE 2: exited with status 0
// says PE 2 exited without joining this barrier_all

#![no_std]
#![no_main]

use eshmem::prelude::*;

#[eshmem::main]
fn main(shmem: Shmem) {
    let mended = shmem.args().len() > 1;
    // The wall clock's ticks must not hide the deadlock.
    core::hint::black_box(timer::wall_nanoseconds());
    if mended || shmem.my_pe().number() != 2 {
        shmem.barrier_all(); // here
    }
}

//! A put, a barrier, a reduction and a print, in a program that still has room for big buffers.

#![no_std]
#![no_main]

use eshmem::prelude::*;
use eshmem::timer::Cycles;
use eshmem::{Placement, Shared};

#[eshmem::main]
fn main(shmem: Shmem) -> i32 {
    let allocate = |bytes: usize, alignment| -> Option<Shared<Sym<u8>>> {
        shmem.alloc_placed(bytes, Placement::ANYWHERE.aligned(alignment)).ok()
    };
    let (Some(source), Some(target), Some(_)) =
        (allocate(8192, 8192), allocate(8192, 8192), allocate(4100, 8))
    else {
        return 1;
    };

    let is_first = shmem.my_pe().number() == 0;
    let Cycles(cycles) = timer::measure(|| {
        if is_first {
            shmem.put(&target, &source, shmem.my_pe().next());
        }
    });
    shmem.barrier_all();
    let slowest = shmem.world().reduce(cycles, op::max);
    if is_first {
        println!("{slowest}");
    }
    0
}

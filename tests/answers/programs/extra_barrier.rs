//! PE 0 passes one barrier more than the others before an allocation for which it has no room. If
//! they were to get a block, their puts would overwrite its references.

#![no_std]
#![no_main]

extern crate alloc;

use alloc::{vec, vec::Vec};
use core::hint::black_box;

use eshmem::prelude::*;

#[eshmem::main]
fn main(shmem: Shmem) {
    let is_first = shmem.my_pe().number() == 0;
    let mut references: Vec<&u32> = Vec::new();
    if is_first {
        references = vec![&7; 3000];
        shmem.barrier_all();
    }
    let block = shmem.alloc::<Sym<u32>>(5000);
    println!("went on");
    if is_first {
        println!("{}", black_box(&references).iter().map(|&&seven| seven).sum::<u32>());
    } else {
        block.iter().flat_map(|block| block.iter()).for_each(|cell| cell.put(4, shmem.pe(0)));
        shmem.barrier_all();
    }
}

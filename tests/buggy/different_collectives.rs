// status 103
// says mismatched collectives
// says barrier_all
// says sum

#![no_std]
#![no_main]

use eshmem::prelude::*;

#[eshmem::main]
fn main(shmem: Shmem) {
    let mended = shmem.args().len() > 1;
    if mended || shmem.my_pe().number() > 0 {
        println!("{}", shmem.world().sum(1_u32)); // here
    }
    shmem.barrier_all(); // here
}

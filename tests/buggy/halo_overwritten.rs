// status 104
// says data race
// says `halo_overwritten::HALO`
// says barrier

#![no_std]
#![no_main]

use eshmem::prelude::*;

symmetric! {
    static HALO: [Sym<u32>; 8];
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let mended = shmem.args().len() > 1;
    let mut sum = 0;
    for step in 0..3 {
        shmem.put(&HALO, &[step; 8], shmem.my_pe().next()); // here
        shmem.barrier_all();
        sum += HALO[3].load(); // here
        if mended {
            shmem.barrier_all();
        }
    }
    println!("{sum}");
}

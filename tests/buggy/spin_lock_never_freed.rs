// status 103
// says `spin_lock_never_freed::TAKEN` on PE 0, which stays 1

#![no_std]
#![no_main]

use eshmem::prelude::*;

symmetric! {
    static TAKEN: Atomic<u32>;
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let mended = shmem.args().len() > 1;
    while TAKEN.swap(1, shmem.pe(0)) != 0 {} // here
    if mended {
        TAKEN.set(0, shmem.pe(0));
    }
}

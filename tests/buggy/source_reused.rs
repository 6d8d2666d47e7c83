// status 104
// says data race
// says non-blocking
// says `source_reused::OUT`

#![no_std]
#![no_main]

use eshmem::prelude::*;

symmetric! {
    static OUT: [Sym<u32>; 256];
    static IN: [Sym<u32>; 256];
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let mended = shmem.args().len() > 1;
    shmem.session(|session| {
        session.put(&IN, &OUT, shmem.my_pe().next()); // here
        if mended {
            shmem.quiet();
        }
        OUT[200].store(1); // here
    });
}

// status 104
// says data race
// says needs a quiet

#![no_std]
#![no_main]

use eshmem::prelude::*;

symmetric! {
    static OWN: [Sym<u32>; 2];
    static THEIRS: [Sym<u32>; 2];
}

#[eshmem::main]
fn main(shmem: Shmem) {
    shmem.session(|session| {
        session.get(&OWN[..], &THEIRS[..], shmem.my_pe().next()); // here
        if shmem.args().len() == 1 {
            println!("{}", OWN[1].load()); // here
        }
    });
    println!("{}", OWN[0].load());
    shmem.barrier_all();
}

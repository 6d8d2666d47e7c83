// status 104
// says data race
// says quiet

#![no_std]
#![no_main]

use eshmem::prelude::*;

symmetric! {
    static INBOX: Sym<usize>;
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let mended = shmem.args().len() > 1;
    INBOX.put(7, shmem.my_pe().next()); // here
    if mended {
        shmem.quiet();
    }
    shmem.sync_all();
    println!("{}", INBOX.load()); // here
}

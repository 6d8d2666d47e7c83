//! Every PE says where it is.

#![no_std]
#![no_main]

use eshmem::prelude::*;

#[eshmem::main]
fn main(shmem: Shmem) {
    let me = shmem.my_pe();
    println!(
        "Hello from PE {me} of {}, in row {} and column {}",
        shmem.n_pes(),
        me.row(),
        me.column()
    );
}

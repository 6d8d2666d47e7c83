// status 103
// says PE 1: waiting in wait_until
// says polling `flag_to_the_wrong_pe::READY`, which stays 0

#![no_std]
#![no_main]

use eshmem::prelude::*;

symmetric! {
    static READY: Sym<u32>;
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let mended = shmem.args().len() > 1;
    match shmem.my_pe().number() {
        0 => READY.put(1, shmem.pe(if mended { 1 } else { 2 })),
        1 => _ = READY.wait_until(|ready| ready == 1), // here
        _ => {}
    }
}

// status 0
// says note: unfenced puts
// says `missing_fence::DATA` on PE 1
// says fence or quiet

#![no_std]
#![no_main]

use eshmem::prelude::*;

symmetric! {
    static DATA: Sym<u32>;
    static READY: Sym<u32>;
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let mended = shmem.args().len() > 1;
    if shmem.my_pe().number() == 0 {
        DATA.put(42, shmem.pe(1)); // here
        if mended {
            shmem.fence();
        }
        READY.put(1, shmem.pe(1));
    } else if shmem.my_pe().number() == 1 {
        READY.wait_until(|ready| ready == 1);
        println!("{}", DATA.load()); // here
    }
    shmem.barrier_all();
}

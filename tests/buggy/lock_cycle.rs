// status 103
// says `lock_cycle::LEFT`: PE 0 holds this lock
// says `lock_cycle::RIGHT`: PE 1 holds this lock

#![no_std]
#![no_main]

use eshmem::prelude::*;

symmetric! {
    static LEFT: Lock;
    static RIGHT: Lock;
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let mended = shmem.args().len() > 1;
    let me = shmem.my_pe().number();
    let (first, second) = if me == 0 || mended { (&LEFT, &RIGHT) } else { (&RIGHT, &LEFT) };
    let held = (me < 2).then(|| first.lock());
    if !mended {
        shmem.barrier_all();
    }
    if held.is_some() {
        drop(second.lock()); // here
    }
}

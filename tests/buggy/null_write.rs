// status 102
// says store through NULL: a write over code
#![no_std]
#![no_main]

use core::hint::black_box;

use eshmem::prelude::*;

#[eshmem::main]
fn main(shmem: Shmem) {
    let mut cell = 0_u32;
    let pointer = if shmem.args().count() > 1 { &raw mut cell } else { core::ptr::null_mut() };
    // SAFETY: only when mended.
    unsafe { black_box(pointer).write_volatile(1) }; // here
    println!("{}", shmem.world().sum(1));
}

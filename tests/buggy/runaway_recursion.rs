// status 102
// says stack overflow
// says more times

#![no_std]
#![no_main]

use core::hint::black_box;

use eshmem::prelude::*;

fn sum_down(from: u32, step: u32) -> u32 {
    if from == 0 {
        return 0;
    }
    black_box(sum_down(from.wrapping_sub(step), step)).wrapping_add(from) // here
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let mended = shmem.args().len() > 1;
    // Mended, this still goes far past the stack's reserve.
    println!("{}", sum_down(black_box(1001), if mended { 1 } else { 2 })); // here
}

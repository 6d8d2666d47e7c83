// status 102
// says stack overflow

#![no_std]
#![no_main]

use core::hint::black_box;

use eshmem::prelude::*;

fn nest(depth: u32) -> u32 {
    let frame = black_box([depth; 64]);
    if depth == 0 { 0 } else { black_box(nest(depth - 1)) + frame[1] } // here
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let mended = shmem.args().len() > 1;
    let Ok(block) = shmem.alloc::<Sym<u8>>(24_000) else { return };
    if mended {
        block.free();
    }
    println!("{}", nest(black_box(40))); // here
}

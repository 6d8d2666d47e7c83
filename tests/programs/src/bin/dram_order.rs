//! A core's read of a DRAM address follows its own write to it, with nothing in between.
//!
//! The emulator assumes this, since the eSDK keeps a stack in DRAM. Only a board can confirm it.

#![no_std]
#![no_main]

use eshmem::prelude::*;

include!("../check.rs");

dram! {
    static WORDS: [Dram<u32>; 1024];
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let word = (&raw const WORDS[shmem.my_pe().number()]).cast::<u32>().cast_mut();
    shmem.barrier_all();
    for round in 1..=500 {
        // SAFETY: the word is inside a cell, and no other PE uses it.
        let found = unsafe {
            // With a queue of writes before it, the read has the most to pass.
            (0..=round % 8).rev().for_each(|left| word.write_volatile(round << 8 | left));
            word.read_volatile()
        };
        check!(found == round << 8, "wrote {:#x}, then read {found:#x}", round << 8);
    }
}

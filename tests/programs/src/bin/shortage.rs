//! Runs out of each kind of memory.

#![no_std]
#![no_main]

extern crate alloc;

use alloc::vec;
use core::hint::black_box;

use eshmem::OutOfMemory;
use eshmem::prelude::*;

symmetric! {
    static TABLE: [Sym<u32>; 1000];
}

#[eshmem::main]
fn main(shmem: Shmem) -> Result<(), OutOfMemory> {
    black_box(&TABLE);
    let _first = shmem.alloc::<Sym<u8>>(12_000)?;
    let _private = black_box(vec![0_u8; if shmem.my_pe().number() == 2 { 6000 } else { 8 }]);
    if shmem.my_pe().number() == 2 {
        println!("{}", shmem.free_bytes());
    }
    match shmem.args().nth(1) {
        Some(bytes) if let Ok(bytes) = bytes.parse() => _ = shmem.alloc::<Sym<u8>>(bytes)?,
        Some("private") => _ = black_box(vec![0_u8; 20_000]),
        Some("dram") => _ = shmem.alloc_dram::<u8>(40 << 20)?,
        _ => assert!(shmem.alloc::<Sym<u8>>(30_000).is_err()),
    }
    Ok(())
}

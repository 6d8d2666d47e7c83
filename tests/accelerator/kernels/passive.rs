//! PE 0 beside `active.rs`.

#![no_std]
#![no_main]

use eshmem::prelude::*;

include!("together.rs");

#[eshmem::main]
fn main(shmem: Shmem) {
    let mut block_sum = 0;
    with_block(shmem, |block| {
        let others = &block[1..shmem.n_pes()];
        block_sum = others.iter().map(|cell| cell.wait_until(|pair| pair.0 == 1).0).sum::<u32>();
    });
    let in_dram = RESULTS.iter().map(Dram::load).sum::<u32>();
    println!("{} {} {block_sum} {in_dram}", COUNT.load(), GUARDED.load());
}

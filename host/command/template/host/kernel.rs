#![no_std]
#![no_main]

#[path = "../../src/shared.rs"]
mod shared;

use eshmem::prelude::*;
use shared::{BLOCKS, SUMS};

#[eshmem::main]
fn main() {
    while let Some(block) = BLOCKS.receive() {
        SUMS.send(&block.samples.iter().sum());
    }
}

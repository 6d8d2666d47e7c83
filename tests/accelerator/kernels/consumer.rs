//! Only waits, so that none of its code reaches another PE.

#![no_std]
#![no_main]

use eshmem::prelude::*;

include!("inbox.rs");

#[eshmem::main]
fn main() {
    FILLED.wait_until(|filled| filled == 1);
    println!("got {}", INBOX.iter().map(Sym::load).sum::<u32>());
}

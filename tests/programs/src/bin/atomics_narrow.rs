//! Atomics on 8- and 16-bit integers, which leave their neighbours alone.

#![no_std]
#![no_main]

use eshmem::prelude::*;

include!("../check.rs");
include!("../operators.rs");

symmetric! {
    static BYTES: [Atomic<u8>; 3] = [1, 2, 3];
    static HALVES: [Atomic<i16>; 3] = [-1, -2, -3];
}

#[eshmem::main]
fn main() {
    check_integer!(BYTES[1], u8);
    check_integer!(HALVES[1], i16);
    check!([BYTES[0].load(), BYTES[2].load()] == [1, 3]);
    check!([HALVES[0].load(), HALVES[2].load()] == [-1, -3]);
}

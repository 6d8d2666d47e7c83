//! Answers each number with its square, unless the number tells it to do something else.

#![no_std]
#![no_main]

use eshmem::prelude::*;

queues! {
    static NUMBERS: ToMesh<i64, 3>;
    static SQUARES: ToHost<i64, 3>;
}

dram! {
    /// Written before each answer is sent.
    static LAST: Dram<i64>;
}

#[eshmem::main]
fn main() -> i32 {
    while let Some(number) = NUMBERS.receive() {
        match number {
            -1 => panic!("as asked"),
            -2 => return 7,
            -3 => (0..u32::MAX).for_each(|round| _ = core::hint::black_box(round)),
            _ => LAST.store(number),
        }
        SQUARES.send(&(number * number));
    }
    0
}

//! Multiplies by a 64-bit constant whose low word is 1, in more than one block.

#![no_std]
#![no_main]

use core::hint::black_box;

#[inline(never)]
fn run(selector: u32, mut x: u32) -> u64 {
    let mut wide = selector as i8 as u64;
    for round in 0..3 {
        match selector % 8 {
            0 => x = x.wrapping_sub(x.wrapping_add(selector) ^ round),
            1 => x ^= 0x8000_0000 - round,
            2 => x = !x,
            3 => wide ^= u64::from(selector),
            5 => x = x.wrapping_sub(4),
            7 => wide = wide.wrapping_sub(wide << 42),
            _ => x = x.wrapping_sub(24),
        }
        x = black_box(x);
    }
    wide ^ u64::from(x)
}

#[eshmem::main]
fn main() {
    eshmem::println!("{:x}", run(black_box(7), black_box(0)));
}

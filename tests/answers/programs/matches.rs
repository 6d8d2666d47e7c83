//! A match, and then a loop round a match whose selector does not change.

#![no_std]
#![no_main]

use core::hint::black_box;

macro_rules! mix {
    ($x:expr, $key:expr, $selector:expr, $($case:pat => $mask:literal $turn:literal),*) => {
        match $selector % 8 {
            $($case => $x.wrapping_add($key ^ $mask).rotate_left($turn),)*
        }
    };
}

#[inline(never)]
fn run(a: u32, b: u32, mut x: u32, values: &[u32]) -> u32 {
    x = mix!(x, b, a, 0 => 53 9, 1 => 39 1, 2 => 30 9, 3 => 70 6,
        4 => 37 3, 5 => 15 5, 6 => 29 1, _ => 84 5);
    for &value in values {
        x = mix!(x, value, b, 0 => 36 4, 1 => 23 5, 2 => 39 6, 3 => 13 6,
            4 => 87 7, 5 => 66 4, 6 => 24 4, _ => 62 5);
        x = (x ^ x >> 4).wrapping_add(740);
        x = (x ^ x >> 9).wrapping_add(492);
        x = (x ^ x >> 5).wrapping_add(94);
        x = (x ^ x >> 4).wrapping_add(22);
    }
    x
}

#[eshmem::main]
fn main() {
    eshmem::println!("{}", run(black_box(0), black_box(1), black_box(2), black_box(&[3, 1, 4])));
}

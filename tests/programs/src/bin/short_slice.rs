//! Runs off the end of a slice, in the middle of what would be a pass of the unrolled loop.

#![no_std]
#![no_main]

use core::hint::black_box;

#[inline(never)]
fn add(sums: &mut [f32], terms: &[f32]) {
    for i in 0..sums.len() {
        sums[i] += terms[i];
    }
}

#[eshmem::main]
fn main() {
    add(black_box(&mut [0.0; 64]), black_box(&[1.0; 37]));
}

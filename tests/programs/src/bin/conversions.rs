//! FIX and FLOAT, among instructions that need the FPU's other modes, against integer arithmetic.

#![no_std]
#![no_main]

use core::hint::black_box;

use eshmem::prelude::*;

include!("../check.rs");

/// What `as i32` makes of the float with these bits.
fn truncated(bits: u32) -> i32 {
    let (exponent, fraction) = ((bits >> 23 & 0xFF) as i32 - 127, bits & 0x7F_FFFF);
    let is_negative = bits >> 31 == 1;
    let magnitude = match exponent {
        ..0 => 0,
        0..31 => ((1 << 31 | fraction << 8) >> (31 - exponent)) as i32,
        128 if fraction != 0 => 0,
        _ => return if is_negative { i32::MIN } else { i32::MAX },
    };
    if is_negative { -magnitude } else { magnitude }
}

fn convert(bits: u32) {
    let whole = black_box(f32::from_bits(bits)) as i32;
    check!(whole == truncated(bits), "{bits:#x} became {whole}");
    // A truncated float has no more than 24 significant bits, so it converts back exactly.
    let back = black_box(whole) as f32;
    check!(truncated(back.to_bits()) == whole, "{whole} became {back}");
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let edges = [0.0, 1e-40, 0.5, 0.999_999_94, 1.5, 2.5, 2_147_483_520.0, 2_147_483_648.0];
    for value in edges.into_iter().chain([f32::MAX, f32::INFINITY, f32::NAN]) {
        convert(value.to_bits());
        convert((-value).to_bits());
    }
    for round in 0..2000 {
        // Exponents from -7 to 56.
        convert((mix(round, shmem.my_pe().number()) & 0x9FFF_FFFF) + (120 << 23));
    }
}

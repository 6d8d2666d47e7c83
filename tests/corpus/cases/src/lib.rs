//! Plain Rust whose output must be the same on the emulator as on the host.
//!
//! Nothing here may depend on the width of `usize`, or on denormal `f32` arithmetic.

#![no_std]

pub mod crates;
pub mod floats;
pub mod formatting;
pub mod integers;
pub mod language;

use core::hint::black_box;

/// Numbers that the compiler cannot foresee, often short or near a power of two.
struct Numbers(u32);

impl Numbers {
    fn new(seed: u32) -> Self {
        Self(black_box(seed))
    }

    fn word(&mut self) -> u32 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 17;
        self.0 ^= self.0 << 5;
        self.0
    }

    #[inline(never)]
    fn awkward(&mut self, bits: u32) -> u128 {
        let random = (0..4).fold(0, |wide, _| wide << 32 | u128::from(self.word()));
        let shift = self.word() % bits;
        match self.word() % 5 {
            0 => random >> (128 - bits) >> shift,
            1 => (1u128 << shift).wrapping_sub(random % 2),
            2 => u128::MAX << shift,
            _ => random,
        }
    }
}

/// A running hash of many results.
#[derive(Default)]
struct Digest(u32);

impl Digest {
    #[inline(never)]
    fn add(&mut self, value: u128) {
        for word in [value, value >> 32, value >> 64, value >> 96] {
            self.0 = (self.0.rotate_left(5) ^ word as u32).wrapping_mul(0x9E37_79B9);
        }
    }
}

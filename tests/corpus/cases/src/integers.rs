//! Every width of integer, through multiplication, division, shifts and bit counts.

use core::fmt::{Result, Write};

use crate::{Digest, Numbers};

macro_rules! exercise {
    ($out:ident, $($type:ty),*) => {$({
        let (mut numbers, mut digest) = (Numbers::new(<$type>::BITS), Digest::default());
        for _ in 0..150 {
            let [a, b] = [(); 2].map(|()| numbers.awkward(<$type>::BITS) as $type);
            let mut add = |value: $type| digest.add(value as u128);
            add(a.wrapping_add(b) ^ a.saturating_sub(b));
            add(a.checked_mul(b).unwrap_or(a.wrapping_mul(b) ^ 1));
            add(a.checked_div(b).unwrap_or(2));
            add(a.checked_rem_euclid(b).unwrap_or(3));
            add((a / 7) ^ (b % 100));
            add(a.wrapping_shl(b as u32) ^ a.wrapping_shr(b as u32 >> 3));
            add(a.min(b).swap_bytes());
            add((a.leading_zeros() + 3 * b.trailing_zeros() + a.count_ones()) as $type);
        }
        writeln!($out, "{} {:08x}", stringify!($type), digest.0)?;
    })*};
}

/// Writes the results up to 64 bits.
pub fn run(out: &mut dyn Write) -> Result {
    exercise!(out, u8, i8, u16, i16, u32, i32, u64, i64);
    Ok(())
}

/// Writes the results for 128 bits.
pub fn run_wide(out: &mut dyn Write) -> Result {
    exercise!(out, u128, i128);
    let factorial: u128 = (1..=core::hint::black_box(33)).product();
    writeln!(out, "{factorial} {}", -(factorial as i128) / 1_000_000_007)
}

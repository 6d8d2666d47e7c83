//! Arithmetic, comparisons and casts, with infinities, NaN and denormals.

use core::{
    fmt::{Result, Write},
    hint::black_box,
};

use crate::{Digest, Numbers};

macro_rules! exercise {
    ($out:ident, $type:ident, $bits:ty, $flushes:literal) => {
        let edges = [
            0.0,
            -0.0,
            1.0,
            -1.5,
            0.1,
            255.5,
            2147483648.0,
            4294967296.0,
            -2147483904.0,
            1e19,
            $type::MAX,
            $type::MIN_POSITIVE,
            $type::from_bits(5),
            $type::INFINITY,
            $type::NEG_INFINITY,
            $type::NAN,
        ];
        let mut numbers = Numbers::new(3);
        let mut digests: [Digest; 4] = Default::default();
        for round in 0..400 {
            let random =
                |numbers: &mut Numbers| $type::from_bits(numbers.awkward(<$bits>::BITS) as $bits);
            let (a, b) = match black_box(&edges).get(round / 16) {
                Some(&edge) => (edge, edges[round % 16]),
                None => (random(&mut numbers), random(&mut numbers)),
            };
            let bits = |value: $type| if value.is_nan() { 1 } else { u128::from(value.to_bits()) };
            let [arithmetic, division, comparisons, casts] = &mut digests;

            // The FPU flushes what is denormal, or may have been before rounding.
            let is_tiny = |value: $type| $flushes && value.abs() < 1e-18 && value != 0.0;
            if !is_tiny(a) && !is_tiny(b) {
                [a + b, a - b, a * b, -a, a * 0.5 + b]
                    .into_iter()
                    .for_each(|value| arithmetic.add(bits(value)));
            }
            [a / b, a % b].into_iter().for_each(|value| division.add(bits(value)));
            let tests = [
                a < b,
                a <= b,
                a == b,
                a != b,
                a > 0.0,
                a < 1.0,
                b >= -1.5,
                a.is_finite(),
                a.is_normal(),
            ];
            comparisons.add(tests.into_iter().fold(0, |all, test| all << 1 | u128::from(test)));
            if a != b {
                comparisons
                    .add(bits(a.min(b)) ^ bits(a.max(b).copysign(b)) * u128::from(!b.is_nan()));
            }
            let whole = numbers.awkward(64);
            for value in [
                a as i32 as u128,
                a as u32 as u128,
                a as u8 as u128,
                a as i16 as u128,
                a as i64 as u128,
                a as u64 as u128,
            ] {
                casts.add(value);
            }
            for value in [
                whole as i32 as $type,
                whole as u32 as $type,
                whole as i64 as $type,
                whole as u64 as $type,
                a as f64 as f32 as $type,
            ] {
                casts.add(bits(value));
            }
        }
        for (name, digest) in
            ["arithmetic", "division", "comparisons", "casts"].into_iter().zip(digests)
        {
            writeln!($out, "{} {name} {:08x}", stringify!($type), digest.0)?;
        }
    };
}

/// Writes the results.
#[expect(clippy::unnecessary_cast)]
pub fn run(out: &mut dyn Write) -> Result {
    exercise!(out, f32, u32, true);
    exercise!(out, f64, u64, false);
    Ok(())
}

//! What `compiler_builtins` lacks of `math.h`.

use core::ffi::{c_int, c_long};

/// What `compiler_builtins` has, from the `libm` crate.
pub mod builtin {
    // SAFETY: these are the signatures that `libm` exports, and each takes any value.
    unsafe extern "C" {
        pub safe fn sqrt(x: f64) -> f64;
        pub safe fn exp(x: f64) -> f64;
        pub safe fn log(x: f64) -> f64;
        pub safe fn log1p(x: f64) -> f64;
        pub safe fn sin(x: f64) -> f64;
        pub safe fn cos(x: f64) -> f64;
        pub safe fn sinh(x: f64) -> f64;
        pub safe fn cosh(x: f64) -> f64;
        pub safe fn atan2(y: f64, x: f64) -> f64;
        pub safe fn hypot(x: f64, y: f64) -> f64;
        pub safe fn pow(x: f64, y: f64) -> f64;
        pub safe fn fmod(x: f64, y: f64) -> f64;
        pub safe fn trunc(x: f64) -> f64;
        pub safe fn round(x: f64) -> f64;
        pub safe fn rint(x: f64) -> f64;
        pub safe fn ldexp(x: f64, exponent: i32) -> f64;
        pub safe fn lgamma_r(x: f64, sign: &mut i32) -> f64;
    }
}

use builtin::{fmod, ldexp, lgamma_r, log, log1p, pow, rint, round, sqrt, trunc};

const FRACTION_BITS: u32 = 52;
const EXPONENT_MASK: u64 = 0x7FF;
const BIASED_EXPONENT_OF_HALF: c_int = 1022;

/// Beyond this, adding 1 to a square changes nothing.
const HUGE: f64 = (1 << 28) as f64;

/// Defines each function for `double`, and through that for `float`.
macro_rules! functions {
    ($($double:ident $single:ident($x:ident $(, $y:ident)?) = $body:expr;)*)
    => {safe_c_functions! {$(
        fn $double($x: f64 $(, $y: f64)?) -> f64 {
            $body
        }

        fn $single($x: f32 $(, $y: f32)?) -> f32 {
            $double($x.into() $(, $y.into())?) as f32
        }
    )*}};
}

functions! {
    nearbyint nearbyintf(x) = rint(x);
    exp10 exp10f(x) = pow(10.0, x);
    lgamma lgammaf(x) = lgamma_r(x, &mut 0);
    asinh asinhf(x) = match x.abs() {
        size @ HUGE.. => log(size) + core::f64::consts::LN_2,
        size => log1p(size + x * x / (1.0 + sqrt(1.0 + x * x))),
    }
    .copysign(x);
    acosh acoshf(x) = match x - 1.0 {
        HUGE.. => log(x) + core::f64::consts::LN_2,
        ..0.0 => f64::NAN,
        excess => log1p(excess + sqrt(excess * (excess + 2.0))),
    };
    atanh atanhf(x) = (0.5 * log1p(2.0 * x.abs() / (1.0 - x.abs()))).copysign(x);
    logb logbf(x) = match x.abs() {
        0.0 => f64::NEG_INFINITY,
        size if size.is_finite() => ilogb(x).into(),
        size => size,
    };
    remainder remainderf(x, y) = {
        let (divisor, rest) = (y.abs(), fmod(x.abs(), 2.0 * y.abs()));
        let once = rest - divisor;
        let nearest = match (rest > divisor - rest, once >= divisor - once) {
            (false, _) => rest,
            (true, false) => once,
            (true, true) => once - divisor,
        };
        if x.is_sign_negative() { -nearest } else { nearest }
    };
}

macro_rules! to_integer {
    ($($double:ident $single:ident -> $result:ty = $round:ident;)*) => {safe_c_functions! {$(
        fn $double(x: f64) -> $result {
            $round(x) as $result
        }

        fn $single(x: f32) -> $result {
            $double(x.into())
        }
    )*}};
}

to_integer! {
    lround lroundf -> c_long = round;
    llround llroundf -> i64 = round;
    lrint lrintf -> c_long = rint;
    llrint llrintf -> i64 = rint;
}

macro_rules! neighbours {
    ($($name:ident $type:ty;)*) => {safe_c_functions! {$(
        fn $name(from: $type, to: $type) -> $type {
            match from.partial_cmp(&to) {
                Some(core::cmp::Ordering::Less) => from.next_up(),
                Some(core::cmp::Ordering::Greater) => from.next_down(),
                Some(core::cmp::Ordering::Equal) => to,
                None => <$type>::NAN,
            }
        }
    )*}};
}

neighbours!(nextafter f64; nextafterf f32;);

safe_c_functions! {
    fn frexp(x: f64, exponent: &mut c_int) -> f64 {
        *exponent = 0;
        if x == 0.0 || !x.is_finite() {
            return x;
        }
        let shift = if x.is_subnormal() { 64 } else { 0 };
        let biased = (ldexp(x, shift).to_bits() >> FRACTION_BITS) & EXPONENT_MASK;
        *exponent = biased as c_int - BIASED_EXPONENT_OF_HALF - shift;
        ldexp(x, -*exponent)
    }

    fn frexpf(x: f32, exponent: &mut c_int) -> f32 {
        frexp(x.into(), exponent) as f32
    }

    fn ilogb(x: f64) -> c_int {
        let mut exponent = 0;
        match frexp(x, &mut exponent) {
            0.0 => c_int::MIN,
            fraction if fraction.is_finite() => exponent - 1,
            _ => c_int::MAX,
        }
    }

    fn ilogbf(x: f32) -> c_int {
        ilogb(x.into())
    }

    fn modf(x: f64, whole: &mut f64) -> f64 {
        *whole = trunc(x);
        (if x.is_infinite() { 0.0 } else { x - *whole }).copysign(x)
    }

    fn modff(x: f32, whole: &mut f32) -> f32 {
        let mut wide = 0.0;
        let fraction = modf(x.into(), &mut wide);
        *whole = wide as f32;
        fraction as f32
    }
}

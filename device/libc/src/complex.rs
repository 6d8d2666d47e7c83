//! `complex.h`, and the compiler's helpers for complex arithmetic.

use crate::math::builtin::{atan2, cos, cosh, exp, hypot, log, sin, sinh, sqrt};

/// C's `_Complex`, which RV32 passes as it does this.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Complex<T>(T, T);

type Double = Complex<f64>;
type Single = Complex<f32>;

impl Single {
    fn wide(self) -> Double {
        Complex(self.0.into(), self.1.into())
    }
}

impl Double {
    fn narrow(self) -> Single {
        Complex(self.0 as f32, self.1 as f32)
    }
}

macro_rules! arithmetic {
    ($type:ty: $multiply:ident $divide:ident) => {
        safe_c_functions! {
            fn $multiply(a: $type, b: $type, c: $type, d: $type) -> Complex<$type> {
                Complex(a * c - b * d, a * d + b * c)
            }

            // Smith's method, which does not overflow where the quotient does not.
            fn $divide(a: $type, b: $type, c: $type, d: $type) -> Complex<$type> {
                let (a, b, c, d) = if c.abs() < d.abs() { (b, -a, d, -c) } else { (a, b, c, d) };
                let ratio = if d == 0.0 { d } else { d / c };
                let scale = c + d * ratio;
                Complex((a + b * ratio) / scale, (b - a * ratio) / scale)
            }
        }
    };
}

arithmetic!(f32: __mulsc3 __divsc3);
arithmetic!(f64: __muldc3 __divdc3);

macro_rules! functions {
    ($($double:ident $single:ident |$x:ident, $y:ident| $body:expr;)*) => {safe_c_functions! {$(
        fn $double(z: Double) -> Double {
            let Complex($x, $y) = z;
            $body
        }

        fn $single(z: Single) -> Single {
            $double(z.wide()).narrow()
        }
    )*}};
}

functions! {
    cexp cexpf |x, y| Complex(exp(x) * cos(y), exp(x) * sin(y));
    clog clogf |x, y| Complex(log(hypot(x, y)), atan2(y, x));
    csin csinf |x, y| Complex(sin(x) * cosh(y), cos(x) * sinh(y));
    ccos ccosf |x, y| Complex(cos(x) * cosh(y), -sin(x) * sinh(y));
    csinh csinhf |x, y| Complex(sinh(x) * cos(y), cosh(x) * sin(y));
    ccosh ccoshf |x, y| Complex(cosh(x) * cos(y), sinh(x) * sin(y));
    ctan ctanf |x, y| {
        let (Complex(a, b), Complex(c, d)) = (csin(Complex(x, y)), ccos(Complex(x, y)));
        __divdc3(a, b, c, d)
    };
    ctanh ctanhf |x, y| {
        let Complex(a, b) = ctan(Complex(-y, x));
        Complex(b, -a)
    };
    csqrt csqrtf |x, y| {
        let big = sqrt((x.abs() + hypot(x, y)) / 2.0);
        let small = if big == 0.0 { 0.0 } else { y.abs() / (2.0 * big) };
        if x >= 0.0 { Complex(big, small.copysign(y)) } else { Complex(small, big.copysign(y)) }
    };
}

safe_c_functions! {
    fn cabs(z: Double) -> f64 {
        hypot(z.0, z.1)
    }

    fn cabsf(z: Single) -> f32 {
        cabs(z.wide()) as f32
    }

    fn carg(z: Double) -> f64 {
        atan2(z.1, z.0)
    }

    fn cargf(z: Single) -> f32 {
        carg(z.wide()) as f32
    }

    fn cpow(base: Double, exponent: Double) -> Double {
        if base.0 == 0.0 && base.1 == 0.0 {
            return Complex(f64::from(exponent.0 == 0.0 && exponent.1 == 0.0), 0.0);
        }
        let Complex(a, b) = clog(base);
        cexp(__muldc3(a, b, exponent.0, exponent.1))
    }

    fn cpowf(base: Single, exponent: Single) -> Single {
        cpow(base.wide(), exponent.wide()).narrow()
    }
}

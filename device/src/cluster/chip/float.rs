//! The chip's arithmetic that `core` lacks, from `std`.

/// The fused multiply-add.
pub trait MulAdd {
    /// `self * factor + addend`, with one rounding.
    #[must_use]
    fn fma(self, factor: Self, addend: Self) -> Self;
}

impl MulAdd for f32 {
    #[inline(always)]
    fn fma(self, factor: f32, addend: f32) -> f32 {
        self.mul_add(factor, addend)
    }
}

/// Addition for a running sum whose terms may be added in any order.
pub trait AnyOrder {
    /// `self + term`. Here the order is the program's.
    #[must_use]
    fn add_in_any_order(self, term: Self) -> Self;
}

impl AnyOrder for f32 {
    #[inline(always)]
    fn add_in_any_order(self, term: f32) -> f32 {
        self + term
    }
}

/// The square root.
pub trait SquareRoot {
    /// The nearest number to the root, or NaN below zero.
    #[must_use]
    fn sqrt(self) -> Self;
}

impl SquareRoot for f32 {
    #[inline(always)]
    fn sqrt(self) -> f32 {
        f32::sqrt(self)
    }
}

impl SquareRoot for f64 {
    #[inline(always)]
    fn sqrt(self) -> f64 {
        f64::sqrt(self)
    }
}

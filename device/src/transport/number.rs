//! The numbers that atomics and reductions work on, and their operators.

use bytemuck::Pod;

/// An integer of 8 to 64 bits, `f32` or `f64`. Integer arithmetic on it wraps.
pub trait Number: Pod + PartialOrd + sealed::Arithmetic {}

/// An integer of 8 to 64 bits. Shift amounts wrap at its width.
pub trait Integer: Number + sealed::Bitwise {}

pub(crate) mod sealed {
    use core::ops::{BitAnd, BitOr, BitXor};

    pub trait Arithmetic: Sized {
        const UNIT: Self;
        const IS_INTEGER: bool;
        fn plus(self, other: Self) -> Self;
        fn minus(self, other: Self) -> Self;
        fn times(self, other: Self) -> Self;
        /// The quotient and the remainder, which mean nothing unless `divisor.can_divide()`.
        fn divided(self, divisor: Self) -> (Self, Self);
        fn can_divide(&self) -> bool;
        fn least(self, other: Self) -> Self;
        fn greatest(self, other: Self) -> Self;
        fn has_bits_of(self, other: Self) -> bool;
    }

    pub trait Bitwise:
        Sized + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self>
    {
        fn shifted_left(self, amount: u32) -> Self;
        fn shifted_right(self, amount: u32) -> Self;
    }
}

macro_rules! methods {
    ($($name:ident($($parameter:tt)*) -> $result:ty = $body:expr;)*) => {
        $(#[inline(always)] fn $name($($parameter)*) -> $result { $body })*
    };
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Number for $type {}
        impl Integer for $type {}

        impl sealed::Arithmetic for $type {
            const UNIT: Self = 1;
            const IS_INTEGER: bool = true;
            methods! {
                plus(self, other: Self) -> Self = self.wrapping_add(other);
                minus(self, other: Self) -> Self = self.wrapping_sub(other);
                times(self, other: Self) -> Self = self.wrapping_mul(other);
                divided(self, divisor: Self) -> (Self, Self) = match divisor {
                    0 => (0, 0),
                    _ => (self.wrapping_div(divisor), self.wrapping_rem(divisor)),
                };
                can_divide(&self) -> bool = *self != 0;
                least(self, other: Self) -> Self = self.min(other);
                greatest(self, other: Self) -> Self = self.max(other);
                has_bits_of(self, other: Self) -> bool = self == other;
            }
        }

        impl sealed::Bitwise for $type {
            methods! {
                shifted_left(self, amount: u32) -> Self = self.wrapping_shl(amount);
                shifted_right(self, amount: u32) -> Self = self.wrapping_shr(amount);
            }
        }
    )*};
}

macro_rules! floats {
    ($($type:ty)*) => {$(
        impl Number for $type {}

        impl sealed::Arithmetic for $type {
            const UNIT: Self = 1.0;
            const IS_INTEGER: bool = false;
            methods! {
                plus(self, other: Self) -> Self = self + other;
                minus(self, other: Self) -> Self = self - other;
                times(self, other: Self) -> Self = self * other;
                divided(self, divisor: Self) -> (Self, Self) = (self / divisor, self % divisor);
                can_divide(&self) -> bool = true;
                least(self, other: Self) -> Self = self.min(other);
                greatest(self, other: Self) -> Self = self.max(other);
                has_bits_of(self, other: Self) -> bool = self.to_bits() == other.to_bits();
            }
        }
    )*};
}

integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);
floats!(f32 f64);

/// OpenSHMEM's operators, for [`Team::reduce`](crate::Team::reduce) and the scans.
pub mod op {
    use super::{Integer, Number};

    /// `a + b`, wrapping.
    #[inline(always)]
    pub fn sum<T: Number>(a: T, b: T) -> T {
        a.plus(b)
    }

    /// `a * b`, wrapping.
    #[inline(always)]
    pub fn product<T: Number>(a: T, b: T) -> T {
        a.times(b)
    }

    /// The lesser. A NaN loses to a number.
    #[inline(always)]
    pub fn min<T: Number>(a: T, b: T) -> T {
        a.least(b)
    }

    /// The greater. A NaN loses to a number.
    #[inline(always)]
    pub fn max<T: Number>(a: T, b: T) -> T {
        a.greatest(b)
    }

    /// `a & b`.
    #[inline(always)]
    pub fn and<T: Integer>(a: T, b: T) -> T {
        a & b
    }

    /// `a | b`.
    #[inline(always)]
    pub fn or<T: Integer>(a: T, b: T) -> T {
        a | b
    }

    /// `a ^ b`.
    #[inline(always)]
    pub fn xor<T: Integer>(a: T, b: T) -> T {
        a ^ b
    }
}

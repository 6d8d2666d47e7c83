//! Arithmetic that the compiler does not reach by itself.

use core::arch::asm;

/// The chip's fused multiply-add, which rustc never chooses by itself.
pub trait MulAdd {
    /// `self * factor + addend`, in one instruction and with one rounding.
    #[must_use]
    fn fma(self, factor: Self, addend: Self) -> Self;
}

impl MulAdd for f32 {
    #[inline(always)]
    #[role(Accessor)]
    fn fma(self, factor: f32, mut addend: f32) -> f32 {
        // SAFETY: the instruction touches nothing but its registers.
        unsafe {
            asm!("fmadd.s {0}, {1}, {2}, {0}", inlateout(freg) addend, in(freg) self,
                in(freg) factor, options(pure, nomem, nostack));
        }
        addend
    }
}

/// Addition for a running sum whose terms may be added in any order, as under C's `-ffast-math`.
pub trait AnyOrder {
    /// `self + term`. A loop may keep several partial sums, so that no addition waits for the one
    /// before it. The total may then be rounded differently, and so may differ between builds.
    #[must_use]
    fn add_in_any_order(self, term: Self) -> Self;
}

impl AnyOrder for f32 {
    #[inline(always)]
    #[role(Accessor)]
    fn add_in_any_order(self, term: f32) -> f32 {
        self.algebraic_add(term)
    }
}

/// The square root, which `core` lacks. Not in the prelude, where it would clash with maths crates.
pub trait SquareRoot {
    /// The nearest number to the root, or NaN below zero.
    #[must_use]
    fn sqrt(self) -> Self;
}

impl SquareRoot for f32 {
    #[inline(always)]
    fn sqrt(mut self) -> f32 {
        // SAFETY: the instruction touches nothing but its register.
        unsafe { asm!("fsqrt.s {0}, {0}", inlateout(freg) self, options(pure, nomem, nostack)) };
        self
    }
}

impl SquareRoot for f64 {
    #[inline(always)]
    fn sqrt(self) -> f64 {
        // SAFETY: the compiler's library has `sqrt` with this signature, for any value.
        unsafe extern "C" {
            safe fn sqrt(value: f64) -> f64;
        }
        sqrt(self)
    }
}

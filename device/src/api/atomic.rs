//! Atomic operations on any PE's memory.

use super::symmetric::{Sym, Symmetric};
use crate::chip::access::ordering_point;
use crate::chip::panic::fail;
use crate::transport::number::{Integer, Number, op};
use crate::transport::pe::Pe;
use crate::transport::seam::Update;
use crate::transport::{Backend, Transport};

module_role!(Synchronising);

/// A symmetric number whose operations are all atomic with respect to one another.
///
/// Each operator comes in three forms. `fetch_add` returns the old value and `add_fetch` the new
/// one; both have taken effect when they return. `add` returns nothing, is a round trip faster,
/// and has taken effect after the next [`quiet`](crate::Shmem::quiet) or barrier.
///
/// `BLOCKING` is `false` only in the view that [`Session::atomic`](crate::Session::atomic) gives.
#[repr(transparent)]
pub struct Atomic<T: Number, const BLOCKING: bool = true>(Sym<T>);

// SAFETY: it is a transparent `Sym<T>`.
unsafe impl<T: Number> Symmetric for Atomic<T> {
    type Value = T;
}

/// The [`Update`] with this name, if there is one.
macro_rules! known {
    ($operand:ident) => {
        Update::Other
    };
    ($operand:ident $name:ident) => {
        Update::$name($operand)
    };
}

/// Declares the three forms of each operator.
macro_rules! operators {
    ($($what:literal: $post:ident, $fetch_op:ident, $op_fetch:ident($operand:ty) $(as $name:ident)?
        = $apply:expr $(, after $check:ident)?;)*) => {$(
        #[doc = concat!($what, " on `pe`, without waiting.")]
        #[inline]
        #[track_caller]
        pub fn $post(&self, operand: $operand, pe: Pe) {
            $($check(operand);)?
            self.update(known!(operand $($name)?), pe, false, |old| $apply(old, operand));
        }

        #[doc = concat!($what, " on `pe`, and returns the old value.")]
        #[inline]
        #[track_caller]
        pub fn $fetch_op(&self, operand: $operand, pe: Pe) -> T {
            $($check(operand);)?
            self.update(known!(operand $($name)?), pe, BLOCKING, |old| $apply(old, operand)).0
        }

        #[doc = concat!($what, " on `pe`, and returns the new value.")]
        #[inline]
        #[track_caller]
        pub fn $op_fetch(&self, operand: $operand, pe: Pe) -> T {
            $($check(operand);)?
            self.update(known!(operand $($name)?), pe, BLOCKING, |old| $apply(old, operand)).1
        }
    )*};
}

impl<T: Number, const BLOCKING: bool> Atomic<T, BLOCKING> {
    /// Reads this PE's copy. Comparing the result is OpenSHMEM's `shmem_test`.
    #[inline(always)]
    #[role(Accessor)]
    pub fn load(&self) -> T {
        let value = self.0.load();
        ordering_point();
        value
    }

    /// Waits until this PE's copy meets `condition`, and returns it.
    #[inline(always)]
    pub fn wait_until(&self, condition: impl FnMut(T) -> bool) -> T {
        self.0.wait_until(condition)
    }

    /// Reads `pe`'s copy.
    #[inline]
    pub fn fetch(&self, pe: Pe) -> T {
        Backend::atomic_fetch(self.0.cell(), pe)
    }

    /// Writes `pe`'s copy, without waiting.
    #[inline]
    pub fn set(&self, value: T, pe: Pe) {
        Backend::atomic_set(self.0.cell(), value, pe);
    }

    /// Writes `pe`'s copy, and returns the old value.
    #[inline]
    pub fn swap(&self, value: T, pe: Pe) -> T {
        self.update(Update::Replace(value), pe, BLOCKING, |_| value).0
    }

    /// Writes `value` on `pe` if the old value has the bits of `expected`. Returns the old value.
    #[inline]
    pub fn compare_swap(&self, expected: T, value: T, pe: Pe) -> T {
        Backend::compare_swap::<T, BLOCKING>(self.0.cell(), expected, value, pe)
    }

    /// Replaces `pe`'s value by what `update` makes of it, and returns the old value.
    ///
    /// No lock is held while `update` runs. It runs again if another PE gets in between.
    #[inline]
    pub fn fetch_update(&self, update: impl FnMut(T) -> T, pe: Pe) -> T {
        self.retried(update, pe).0
    }

    /// [`fetch_update`](Self::fetch_update), but it returns the new value.
    #[inline]
    pub fn update_fetch(&self, update: impl FnMut(T) -> T, pe: Pe) -> T {
        self.retried(update, pe).1
    }

    /// Adds 1 on `pe`, without waiting.
    #[inline]
    pub fn inc(&self, pe: Pe) {
        self.add(T::UNIT, pe);
    }

    /// Adds 1 on `pe`, and returns the old value.
    #[inline]
    pub fn fetch_inc(&self, pe: Pe) -> T {
        self.fetch_add(T::UNIT, pe)
    }

    operators! {
        "Adds `operand`": add, fetch_add, add_fetch(T) as Add = T::plus;
        "Subtracts `operand`": sub, fetch_sub, sub_fetch(T) as Subtract = T::minus;
        "Multiplies by `operand`": mul, fetch_mul, mul_fetch(T) = T::times;
        "Divides by `operand` (an integer 0 panics)": div, fetch_div, div_fetch(T) =
            |old, divisor| T::divided(old, divisor).0, after check_divisor;
        "Takes the remainder by `operand` (an integer 0 panics)": rem, fetch_rem, rem_fetch(T) =
            |old, divisor| T::divided(old, divisor).1, after check_divisor;
        "Keeps the lesser of the value and `operand`": min, fetch_min, min_fetch(T) = T::least;
        "Keeps the greater of the value and `operand`": max, fetch_max, max_fetch(T) = T::greatest;
    }

    /// The old and the new value. `update` must neither panic nor communicate.
    #[inline(always)]
    fn update(&self, known: Update<T>, pe: Pe, waits: bool, update: impl Fn(T) -> T) -> (T, T) {
        Backend::atomic_update_as(known, self.0.cell(), pe, waits, update)
    }

    #[inline(always)]
    fn retried(&self, mut update: impl FnMut(T) -> T, pe: Pe) -> (T, T) {
        let mut old = self.fetch(pe);
        loop {
            let new = update(old);
            let found = Backend::compare_swap_likely::<T, BLOCKING>(self.0.cell(), old, new, pe);
            if found.has_bits_of(old) {
                return (old, new);
            }
            old = found;
        }
    }

    #[inline(always)]
    pub(crate) fn as_sym(&self) -> &Sym<T> {
        &self.0
    }

    #[inline(always)]
    pub(crate) fn non_blocking(&self) -> &Atomic<T, false> {
        // SAFETY: both are a transparent `Sym<T>`.
        unsafe { &*core::ptr::from_ref(self).cast() }
    }
}

impl<T: Integer, const BLOCKING: bool> Atomic<T, BLOCKING> {
    operators! {
        "Applies `& operand`": and, fetch_and, and_fetch(T) as And = op::and;
        "Applies `| operand`": or, fetch_or, or_fetch(T) as Or = op::or;
        "Applies `^ operand`": xor, fetch_xor, xor_fetch(T) as Xor = op::xor;
        "Shifts left by `operand`": shl, fetch_shl, shl_fetch(u32) = T::shifted_left;
        "Shifts right by `operand`": shr, fetch_shr, shr_fetch(u32) = T::shifted_right;
    }
}

/// Runs before the update, which must not panic.
#[inline(always)]
#[track_caller]
fn check_divisor<T: Number>(divisor: T) {
    if !divisor.can_divide() {
        fail!("attempt to divide an atomic by zero")
    }
}

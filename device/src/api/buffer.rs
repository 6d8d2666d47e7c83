//! The local ends of transfers: ordinary slices and symmetric ones serve alike.

use bytemuck::Pod;

use super::symmetric::Sym;
use crate::chip::address::{LocalAddress, address_of};
use crate::chip::panic::fail;

/// An element of a slice that is sent: a `T` or a [`Sym<T>`].
///
/// # Safety
/// It is laid out as a `T`.
#[diagnostic::on_unimplemented(message = "a slice of `{Self}` cannot be sent as `{T}`")]
pub unsafe trait Element<T: Pod> {}

// SAFETY: it is a `T`.
unsafe impl<T: Pod> Element<T> for T {}
// SAFETY: `Sym` is transparent.
unsafe impl<T: Pod> Element<T> for Sym<T> {}

/// Where this PE receives elements: `&mut [T]`, `&[Sym<T>]`, or a reference to an array of either.
///
/// # Safety
/// The range lies in this core's SRAM and may be written for as long as `Self` is borrowed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot receive elements",
    note = "give `&mut [T]` or `&[Sym<T>]`; slice a `Vec` or a heap buffer with `[..]`"
)]
pub unsafe trait Destination<T: Pod> {
    /// The range's address, and its length in elements.
    #[doc(hidden)]
    fn range(self) -> (LocalAddress, usize);
}

// SAFETY: the borrow is exclusive, and safe code has no `&mut` outside SRAM.
unsafe impl<T: Pod> Destination<T> for &mut [T] {
    #[inline(always)]
    fn range(self) -> (LocalAddress, usize) {
        (address_of(self.as_mut_ptr()), self.len())
    }
}

// SAFETY: a `Sym` lies in SRAM and may be written at any time.
unsafe impl<T: Pod> Destination<T> for &[Sym<T>] {
    #[inline(always)]
    fn range(self) -> (LocalAddress, usize) {
        (address_of(self), self.len())
    }
}

// SAFETY: the borrow is exclusive, and safe code has no `&mut` outside SRAM.
unsafe impl<T: Pod, const N: usize> Destination<T> for &mut [T; N] {
    #[inline(always)]
    fn range(self) -> (LocalAddress, usize) {
        self.as_mut_slice().range()
    }
}

// SAFETY: a `Sym` lies in SRAM and may be written at any time.
unsafe impl<T: Pod, const N: usize> Destination<T> for &[Sym<T>; N] {
    #[inline(always)]
    fn range(self) -> (LocalAddress, usize) {
        self.as_slice().range()
    }
}

/// Stops the PE unless a copy's two ends are equally long.
#[inline(always)]
#[track_caller]
pub fn check_lengths(destination: usize, source: usize) {
    #[cold]
    #[inline(never)]
    #[track_caller]
    fn mismatch(destination: usize, source: usize) -> ! {
        fail!(
            "the destination holds {destination} elements, but {source} are sent: slice it to fit"
        )
    }

    if destination != source {
        mismatch(destination, source)
    }
}

#[cold]
#[inline(never)]
#[track_caller]
pub fn too_short(needed: usize, length: usize) -> ! {
    fail!("this needs a slice of {needed} elements, but it has {length}")
}

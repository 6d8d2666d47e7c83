//! What a program may give as the ends of a message.

use bytemuck::Pod;

use crate::algorithm::message::Buffer;
use crate::api::buffer::Element;
use crate::api::symmetric::Sym;
use crate::chip::address::address_of;

/// Data to send: a reference to a slice or array of `T` or [`Sym<T>`], or a
/// [`Layout::of`](crate::message::Layout::of) one.
///
/// # Safety
/// Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be sent as elements of `{T}`",
    note = "give `&[T]`, `&[T; N]` or `&[Sym<T>]`; slice a `Vec` or a heap buffer with `[..]`"
)]
pub unsafe trait Outgoing<T: Pod> {
    /// Memory that may be read for as long as `Self` is borrowed, even after `self` has moved.
    #[doc(hidden)]
    fn buffer(&self) -> Buffer;
}

/// Room to receive in: `&mut [T]`, `&[Sym<T>]`, a reference to an array of either, or a
/// [`Layout::of_mut`](crate::message::Layout::of_mut) one.
///
/// # Safety
/// Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot receive elements of `{T}`",
    note = "give `&mut [T]` or `&[Sym<T>]`; slice a `Vec` or a heap buffer with `[..]`"
)]
pub unsafe trait Incoming<T: Pod> {
    /// Memory that may be written for as long as `Self` is borrowed, even after `self` has moved.
    #[doc(hidden)]
    fn buffer(&mut self) -> Buffer;
}

// SAFETY: the buffer is exactly the borrowed slice.
unsafe impl<T: Pod, E: Element<T>> Outgoing<T> for &[E] {
    #[inline(always)]
    fn buffer(&self) -> Buffer {
        Buffer::dense(address_of(*self), size_of_val(*self))
    }
}

// SAFETY: the buffer is exactly the borrowed array.
unsafe impl<T: Pod, E: Element<T>, const N: usize> Outgoing<T> for &[E; N] {
    #[inline(always)]
    fn buffer(&self) -> Buffer {
        Buffer::dense(address_of(*self), size_of_val(*self))
    }
}

macro_rules! incoming {
    ($([$($parameters:tt)*] $type:ty, $pointer:ident;)*) => {$(
        // SAFETY: the borrow is exclusive or is of cells, and any bytes make a `Pod`.
        unsafe impl<T: Pod, $($parameters)*> Incoming<T> for $type {
            #[inline(always)]
            fn buffer(&mut self) -> Buffer {
                let bytes = size_of_val(*self);
                Buffer::dense(address_of(self.$pointer()), bytes)
            }
        }
    )*};
}

incoming! {
    [] &mut [T], as_mut_ptr;
    [const N: usize] &mut [T; N], as_mut_ptr;
    [] &[Sym<T>], as_ptr;
    [const N: usize] &[Sym<T>; N], as_ptr;
}

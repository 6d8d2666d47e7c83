//! The types that the host can format, and how the print macros tell them from the rest.

use eshmem_contract::mailbox::{Kind, PRINT_SLICE, PRINT_VALUE, Request};

use super::piece::Piece;
use crate::chip::address::address_of;
use crate::chip::mailbox::{request, request_with_two};

/// A value that goes to the host as it is.
pub trait HostValue {
    fn send(&self, piece: Piece);
}

/// A type whose slices go to the host as they are.
pub trait Scalar: HostValue {
    const KIND: Kind;
}

macro_rules! scalars {
    (|$value:ident, $number:ident, $piece:ident| $send:expr; $($type:ty: $kind:ident),*) => {$(
        impl Scalar for $type {
            const KIND: Kind = Kind::$kind;
        }

        impl HostValue for $type {
            #[inline(always)]
            fn send(&self, Piece($piece): Piece) {
                let ($value, $number) = (self, PRINT_VALUE + Kind::$kind as u32);
                $send
            }
        }
    )*};
}

scalars!(|value, number, piece| request_with_two(number, piece, *value as u32);
    u8: U8, u16: U16, usize: U32, i8: I8, i16: I16, i32: I32, isize: I32,
    bool: Bool, char: Char);
scalars!(|value, number, piece| request_with_two(number, piece, value.to_bits()); f32: F32);
scalars!(|value, number, piece| request_with_two(number, piece, *value); u32: U32);
scalars!(|value, number, piece| send_double(number, piece, *value); u64: U64);
scalars!(|value, number, piece| send_double(number, piece, *value as u64); i64: I64);
scalars!(|value, number, piece| send_double(number, piece, value.to_bits()); f64: F64);
scalars!(|value, number, piece| request_with_two(number, piece, address_of(value).get() as u32);
    u128: U128, i128: I128);

#[inline(always)]
fn send_double(number: u32, piece: u32, bits: u64) {
    request(number, [piece, bits as u32, (bits >> 32) as u32]);
}

impl HostValue for str {
    #[inline(always)]
    fn send(&self, piece: Piece) {
        let operands = [piece.0, address_of(self).get() as u32, self.len() as u32];
        request(PRINT_VALUE + Kind::Str as u32, operands);
    }
}

impl<T: Scalar> HostValue for [T] {
    #[inline(always)]
    fn send(&self, piece: Piece) {
        let operands = [piece.0, address_of(self).get() as u32, self.len() as u32];
        request(PRINT_SLICE + T::KIND as u32, operands);
    }
}

impl<T: Scalar, const N: usize> HostValue for [T; N] {
    #[inline(always)]
    fn send(&self, piece: Piece) {
        self.as_slice().send(piece);
    }
}

impl<T: HostValue + ?Sized> HostValue for &T {
    #[inline(always)]
    fn send(&self, piece: Piece) {
        T::send(self, piece);
    }
}

impl<T: HostValue + ?Sized> HostValue for &mut T {
    #[inline(always)]
    fn send(&self, piece: Piece) {
        T::send(self, piece);
    }
}

/// An argument of a print. Method lookup on `&Printed` finds [`FormatOnHost`] where that applies,
/// and otherwise, one reference further, [`FormatOnDevice`].
pub struct Printed<'a, T: ?Sized>(pub &'a T);

/// Sends the value raw.
pub trait FormatOnHost {
    /// Prints `piece`, with the width and precision in `counts` if it takes any from arguments.
    fn print(&self, piece: Piece, counts: Option<[usize; 2]>, on_device: impl FnOnce());
}

impl<T: HostValue + ?Sized> FormatOnHost for Printed<'_, T> {
    #[inline(always)]
    fn print(&self, piece: Piece, counts: Option<[usize; 2]>, _: impl FnOnce()) {
        if let Some([width, precision]) = counts {
            request_with_two(Request::SetCounts as u32, width as u32, precision as u32);
        }
        self.0.send(piece);
    }
}

/// Formats the value with `core::fmt`.
pub trait FormatOnDevice {
    /// Calls `on_device`.
    #[inline(always)]
    fn print(&self, _: Piece, _: Option<[usize; 2]>, on_device: impl FnOnce()) {
        on_device();
    }
}

impl<T: ?Sized> FormatOnDevice for &Printed<'_, T> {}

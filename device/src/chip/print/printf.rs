//! Which types each conversion of `host_printf!` takes.

use super::piece::Piece;
use super::value::HostValue;

macro_rules! conversion {
    ($function:ident, $class:ident, $message:literal: $($type:ty),*) => {
        /// What one class of conversions prints.
        #[diagnostic::on_unimplemented(message = $message)]
        pub trait $class: HostValue {}
        $(impl $class for $type {})*
        impl<T: $class + ?Sized> $class for &T {}

        /// Prints `piece` with `value`.
        #[inline(always)]
        pub fn $function<T: $class + ?Sized>(piece: Piece, value: &T) {
            value.send(piece);
        }
    };
}

conversion!(integer, Integer, "this conversion prints an integer, not `{Self}`":
    u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
conversion!(float, Float, "this conversion prints `f32` or `f64`, not `{Self}`": f32, f64);
conversion!(character, Character, "`%c` prints `char` or `u8`, not `{Self}`": char, u8);
conversion!(text, Text, "`%s` prints a `str`, not `{Self}`": str);

//! The values that `host_printf!` prints, through the C library.

use core::ffi::{c_char, c_int};
use std::string::String;
use std::{format, vec};

use super::piece::Piece;

// SAFETY: this is C's signature.
unsafe extern "C" {
    fn snprintf(text: *mut u8, room: usize, format: *const c_char, ...) -> c_int;
}

/// A value that a conversion can print. The macro has checked that the two suit each other.
pub trait HostValue {
    fn send(&self, piece: Piece);
}

/// `print` calls `snprintf` with this room and format, and with one value.
fn convert(piece: Piece, format: &str, print: impl Fn(*mut u8, usize, *const c_char) -> c_int) {
    let format = format!("{format}\0");
    let length = print(core::ptr::null_mut(), 0, format.as_ptr().cast()).max(0) as usize;
    let mut text = vec![0; length + 1];
    print(text.as_mut_ptr(), text.len(), format.as_ptr().cast());
    piece.print_with(&String::from_utf8_lossy(&text[..length]));
}

macro_rules! integers {
    ($($type:ty, $unsigned:ty;)*) => {$(
        impl HostValue for $type {
            fn send(&self, piece: Piece) {
                let (options, letter) = piece.conversion();
                let (format, bits) = match letter {
                    "c" => return char::from(*self as u8).send(piece),
                    "d" | "i" if <$type>::MIN != 0 => (format!("%{options}lld"), *self as u64),
                    "d" | "i" if *self as i64 >= 0 => (format!("%{options}lld"), *self as u64),
                    "d" | "i" => (format!("%{options}llu"), *self as u64),
                    "p" => (format!("%#{options}llx"), *self as $unsigned as u64),
                    _ => (format!("%{options}ll{letter}"), *self as $unsigned as u64),
                };
                // SAFETY: the format converts one `long long`.
                convert(piece, &format, |text, room, format| unsafe {
                    snprintf(text, room, format, bits)
                });
            }
        }
    )*};
}

integers! {
    u8, u8; u16, u16; u32, u32; u64, u64; usize, usize;
    i8, u8; i16, u16; i32, u32; i64, u64; isize, usize;
}

impl HostValue for f64 {
    fn send(&self, piece: Piece) {
        let (options, letter) = piece.conversion();
        // SAFETY: the format converts one `double`.
        convert(piece, &format!("%{options}{letter}"), |text, room, format| unsafe {
            snprintf(text, room, format, *self)
        });
    }
}

impl HostValue for f32 {
    fn send(&self, piece: Piece) {
        f64::from(*self).send(piece);
    }
}

impl HostValue for str {
    fn send(&self, piece: Piece) {
        let value = format!("{self}\0");
        // SAFETY: the format converts one string, and this one has an end.
        convert(piece, &format!("%{}s", piece.conversion().0), |text, room, format| unsafe {
            snprintf(text, room, format, value.as_ptr())
        });
    }
}

impl HostValue for char {
    fn send(&self, piece: Piece) {
        str::send(self.encode_utf8(&mut [0; 4]), piece);
    }
}

impl<T: HostValue + ?Sized> HostValue for &T {
    fn send(&self, piece: Piece) {
        T::send(self, piece);
    }
}

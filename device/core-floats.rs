//! Takes the place of `core::fmt`'s file for floats, whose algorithms fill half of a core's SRAM.
//! The `eshmem` crate has the host make the text.

use crate::fmt::{Debug, Display, Formatter, LowerExp, Result, UpperExp};

// SAFETY: `src/chip/print/float.rs` defines it with this signature.
unsafe extern "Rust" {
    safe fn __eshmem_format_float(
        bits: u64,
        bytes: u8,
        style: u8,
        to: &mut Formatter<'_>,
    ) -> Result;
}

macro_rules! on_host {
    ($($trait:ident $style:literal),*) => {$(
        on_host!($trait $style: f32 as f32);
        on_host!($trait $style: f64 as f64);
        // No program can use this unstable type, but parts of `core` derive `Debug` over it.
        on_host!($trait $style: f16 as f32);
    )*};
    ($trait:ident $style:literal: $type:ty as $sent:ty) => {
        #[stable(feature = "rust1", since = "1.0.0")]
        impl $trait for $type {
            #[inline]
            fn fmt(&self, to: &mut Formatter<'_>) -> Result {
                let bits = (*self as $sent).to_bits().into();
                __eshmem_format_float(bits, size_of::<$sent>() as u8, $style, to)
            }
        }
    };
}

on_host!(Display b' ', Debug b'?', LowerExp b'e', UpperExp b'E');
on_host!(Debug b'?': f128 as f64);

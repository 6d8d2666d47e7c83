//! How a PE asks the host for something.
//!
//! The PE puts a [`Request`] in r0 and its operands in r1 to r3, then halts in `TRAP` [`TRAP`].
//! The host reads the registers, does the work and resumes the core. A request is thus served
//! before the PE goes on: a later fault loses no output, and no buffer takes up SRAM.
//!
//! Addresses in operands are as the PE sees them: local, global or in DRAM.

/// The `TRAP` number of a request. newlib uses 0 to 7.
pub const TRAP: u8 = 16;

/// The `TRAP` number that fills each interrupt vector that has no handler.
pub const UNHANDLED_INTERRUPT_TRAP: u8 = 17;

/// The `TRAP` number that stands where control must never get.
pub const UNREACHABLE_TRAP: u8 = 18;

/// Declares an enum whose numbers cross between device and host.
macro_rules! wire_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $number:literal,)* }) => {
        $(#[$doc])*
        #[repr(u8)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$variant_doc])* $variant = $number,)* }

        impl $name {
            /// The variant with this number, if there is one.
            pub const fn from_number(number: u32) -> Option<Self> {
                match number { $($number => Some(Self::$variant),)* _ => None }
            }
        }
    };
}
pub(crate) use wire_enum;

wire_enum! {
    /// What a PE asks for. Values of r0 from [`PRINT_VALUE`] up are prints.
    Request {
        /// The PE has finished with status r1. Once resumed it idles, serving interrupts.
        Exit = 1,
        /// End every PE with status r1.
        GlobalExit = 2,
        /// Append the r3 bytes at address r2 to [`Stream`] r1.
        Write = 3,
        /// The PE has panicked on line r3 of the file whose name is the r2 bytes at address r1.
        /// The message is what it wrote to [`Stream::Panic`]. It is not resumed.
        Panic = 4,
        /// Print the piece at offset r1, which has no placeholder.
        PrintText = 5,
        /// The next print takes its width from r1 and its precision from r2, where its
        /// placeholder names an argument for them.
        SetCounts = 6,
        /// Put the text of the [`Float`](crate::float::Float) at address r1, from its byte r3 on,
        /// at address r2. The answer in r0 is twice the bytes put there, plus 1 if more follow.
        FormatFloat = 7,
        /// [`Heap`](crate::shortage::Heap) r1 has no room for r2 bytes. The host explains that if
        /// the run fails.
        NoRoom = 8,
        /// The allocation that had no room gives a null pointer, which few programs test for. So
        /// the host explains it now.
        ReturnsNull = 9,
        /// `malloc` turns to DRAM for the first time, for a block of r1 bytes.
        BlockInDram = 10,
    }
}

/// With a [`Kind`] added, in r0: print the piece at offset r1 with the value in r2 and r3.
pub const PRINT_VALUE: u32 = 0x20;

/// With a [`Kind`] added, in r0: print the piece at offset r1 with the slice of r3 elements at
/// address r2, as `Debug` does. The elements are never [`Kind::Str`].
pub const PRINT_SLICE: u32 = 0x40;

wire_enum! {
    /// Where text goes.
    Stream {
        /// Standard output.
        Out = 1,
        /// Standard error.
        Error = 2,
        /// The message of the panic that follows.
        Panic = 3,
    }
}

wire_enum! {
    /// The type of a printed value. Up to 32 bits are the low bits of r2, and 64 are r2 (low)
    /// and r3. The registers' other bits mean nothing.
    Kind {
        /// `u8`.
        U8 = 0,
        /// `u16`.
        U16 = 1,
        /// `u32` and `usize`.
        U32 = 2,
        /// `u64`.
        U64 = 3,
        /// `u128`, at address r2.
        U128 = 4,
        /// `i8`.
        I8 = 5,
        /// `i16`.
        I16 = 6,
        /// `i32` and `isize`.
        I32 = 7,
        /// `i64`.
        I64 = 8,
        /// `i128`, at address r2.
        I128 = 9,
        /// `f32`.
        F32 = 10,
        /// `f64`.
        F64 = 11,
        /// `bool`.
        Bool = 12,
        /// `char`.
        Char = 13,
        /// `str`: r3 bytes at address r2.
        Str = 14,
    }
}

//! What the C library has the host do. These are [mailbox](crate::mailbox) requests: a [`Call`] in
//! r0, operands in r1 to r3, and the answer in r0, where a failure is minus its `errno`. For
//! the prints and scans it is -1, and the host sets the program's variable `errno`, if it has one.
//!
//! A *file* is a descriptor plus 1. Texts end in NUL. *Arguments* are an RV32 `va_list`: the address
//! of words, among which a 64-bit value starts on an 8-byte boundary.

use crate::mailbox::wire_enum;

wire_enum! {
    /// A request of the C library, with its operands.
    Call {
        /// File, format, arguments: `vfprintf`.
        Print = 0x60,
        /// The address of a buffer's address and size, format, arguments: `vsnprintf`.
        Format = 0x61,
        /// File, format, arguments: `vfscanf`.
        Scan = 0x62,
        /// Text, format, arguments: `vsscanf`.
        ScanText = 0x63,
        /// File, text: writes the text and a newline.
        PutLine = 0x64,
        /// File, address, length: answers how many bytes were written.
        Write = 0x65,
        /// File, address, length: answers how many bytes were read.
        Read = 0x66,
        /// File, address, size: `fgets`, which answers 0 at the end of the file.
        ReadLine = 0x67,
        /// File, byte: `ungetc`.
        Unread = 0x68,
        /// Path, mode: `fopen`.
        Open = 0x69,
        /// File: `fclose`.
        Close = 0x6A,
        /// Path: `remove`.
        Remove = 0x6B,
        /// File, offset, whence: `fseek`.
        Seek = 0x6C,
        /// File: `ftell`.
        Tell = 0x6D,
        /// File, whether to clear them: answers [`END_OF_FILE`] and [`FAILED`].
        Flags = 0x6E,
        /// Name, 0 or the address for the value: answers the value's length.
        Environment = 0x6F,
        /// Text, the address for 64 bits, base × 256 + [`Number`]: `strtol` and its kin. Answers how
        /// many bytes the number takes, with [`OUT_OF_RANGE`].
        Parse = 0x70,
        /// A block, or 0: puts the text of a scan's first waiting `%m` conversion into the block,
        /// and answers the size that the next one needs, or 0. Only a PE that has made this call
        /// before may scan with `%m`.
        Allocated = 0x71,
    }
}

wire_enum! {
    /// What [`Call::Parse`] reads.
    Number {
        /// `long`.
        I32 = 0,
        /// `unsigned long`.
        U32 = 1,
        /// `long long`.
        I64 = 2,
        /// `unsigned long long`.
        U64 = 3,
        /// `float`.
        F32 = 4,
        /// `double`.
        F64 = 5,
    }
}

/// A read has met the end of the file.
pub const END_OF_FILE: u32 = 1;
/// A read or a write has failed.
pub const FAILED: u32 = 2;
/// The number does not fit its type.
pub const OUT_OF_RANGE: u32 = 1 << 30;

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
        /// A [`StreamFormat`]'s address, length × 16 + [`Inserted`], operand: C++'s `<<`, to the
        /// stream's file. The host updates the stream's width and state.
        Insert = 0x72,
        /// The same for a stream with a buffer of its own. In the operand's place is the address of
        /// two words, the operand and a count of bytes to skip, and of [`PART_BYTES`] after them.
        /// The host puts the next bytes of the text there, and answers how many. If they are fewer
        /// than that, the text has ended and it updates the stream.
        InsertPart = 0x73,
        /// A [`StreamFormat`]'s address, [`Extracted`], the variable's address: C++'s `>>`, from the
        /// stream's file. The host updates the state, and answers the last byte read, or -1.
        Extract = 0x74,
    }
}

/// The most text that one [`Call::InsertPart`] gives.
pub const PART_BYTES: usize = 32;

/// The part of a C++ stream that the host reads and writes. `<ios>` has its twin, and the flags.
#[repr(C)]
pub struct StreamFormat {
    /// `flags()`.
    pub flags: u32,
    /// `width()`.
    pub width: i32,
    /// `precision()`.
    pub precision: i32,
    /// `rdstate()`.
    pub state: u8,
    /// `fill()`.
    pub fill: u8,
    /// The file that the host reads or writes, or 0 if the stream has a buffer.
    pub file: u8,
}

wire_enum! {
    /// What a C++ stream is given. The operand is the value itself, unless it is said to be at an
    /// address.
    Inserted {
        /// As many bytes as the length says, at an address, with no padding.
        Bytes = 0,
        /// One byte, with no padding.
        Byte = 1,
        /// As many bytes as the length says, at an address.
        Text = 2,
        /// `char`.
        Char = 3,
        /// A C string, at an address that may be null.
        String = 4,
        /// `bool`.
        Bool = 5,
        /// A pointer.
        Pointer = 6,
        /// `short`.
        I16 = 7,
        /// `int` and `long`.
        I32 = 8,
        /// The unsigned types of up to 32 bits.
        U32 = 9,
        /// `long long`, at an address.
        I64 = 10,
        /// `unsigned long long`, at an address.
        U64 = 11,
        /// The bits of a `float`.
        F32 = 12,
        /// `double`, at an address.
        F64 = 13,
    }
}

wire_enum! {
    /// What [`Call::Extract`] reads.
    Extracted {
        /// `char`.
        Char = 0,
        /// `short`.
        I16 = 1,
        /// `unsigned short`.
        U16 = 2,
        /// `int` and `long`.
        I32 = 3,
        /// `unsigned` and `unsigned long`.
        U32 = 4,
        /// `long long`.
        I64 = 5,
        /// `unsigned long long`.
        U64 = 6,
        /// `float`.
        F32 = 7,
        /// `double` and `long double`.
        F64 = 8,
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

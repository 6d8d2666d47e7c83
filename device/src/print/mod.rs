//! Printing. A PE sends the host raw values, and the host formats them.

pub mod printf;
pub mod value;

use core::arch::asm;
use core::fmt::{self, Write};

use eshmem_contract::mailbox::{Request, Stream};

use crate::access::address_of;

/// Prints to standard output, as `std`'s macro does, but with no newline.
#[macro_export]
macro_rules! print {
    ($($format:tt)*) => { $crate::__private::print_to!(Out "" $($format)*) };
}

/// Prints a line to standard output, as `std`'s macro does. Lines of different PEs never mix.
///
/// The host formats numbers, `bool`, `char`, strings and slices of numbers, so they cost a few
/// instructions each and the text costs nothing. Any other type brings `core::fmt` into SRAM.
#[macro_export]
macro_rules! println {
    () => { $crate::print!("\n") };
    ($($format:tt)*) => { $crate::__private::print_to!(Out "\n" $($format)*) };
}

/// [`print!`] to standard error.
#[macro_export]
macro_rules! eprint {
    ($($format:tt)*) => { $crate::__private::print_to!(Error "" $($format)*) };
}

/// [`println!`] to standard error.
#[macro_export]
macro_rules! eprintln {
    () => { $crate::eprint!("\n") };
    ($($format:tt)*) => { $crate::__private::print_to!(Error "\n" $($format)*) };
}

/// Halts until the host has served a request that only reads this PE's memory.
#[inline(always)]
pub fn request(number: u32, [first, second, third]: [u32; 3]) {
    // SAFETY: the link stage makes `ecall` the mailbox's TRAP, which changes only r0.
    unsafe {
        asm!("ecall", inlateout("a0") number => _, in("a1") first, in("a2") second,
            in("a3") third, options(nostack));
    }
}

/// A [`request`] with two operands.
#[inline(always)]
fn request_with_two(number: u32, first: u32, second: u32) {
    // SAFETY: as in `request`.
    unsafe {
        asm!("ecall", inlateout("a0") number => _, in("a1") first, in("a2") second,
            options(nostack));
    }
}

/// A [`request`] with one operand.
#[inline(always)]
pub fn request_with(request: Request, operand: u32) {
    // SAFETY: as in `request`.
    unsafe {
        asm!("ecall", inlateout("a0") request as u32 => _, in("a1") operand, options(nostack))
    }
}

/// Names part of a format string to the host.
#[derive(Clone, Copy)]
pub struct Piece(u32);

impl Piece {
    /// The piece that the macros have put at `bytes`, in a section that is never loaded.
    #[inline(always)]
    pub fn at<const N: usize>(bytes: *const [u8; N]) -> Self {
        Self(bytes.addr() as u32)
    }

    /// Prints a piece that has no placeholder.
    #[inline(always)]
    pub fn print(self) {
        request_with(Request::PrintText, self.0);
    }
}

/// Formats on this core, for what the host cannot.
pub fn write_formatted(stream: Stream, arguments: fmt::Arguments) {
    struct Writer(Stream);

    impl Write for Writer {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            let operands = [self.0 as u32, address_of(text) as u32, text.len() as u32];
            request(Request::Write as u32, operands);
            Ok(())
        }
    }

    // Only a user's own `fmt` can fail here, and what it wrote until then has been printed.
    _ = fmt::write(&mut Writer(stream), arguments);
}

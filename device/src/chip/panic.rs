//! Panics, and the runtime's own stops for misuse.
//!
//! The section `.text.eshmem.panic` tells the link stage that a function begins a panic, so that all
//! which only leads there leaves SRAM. Such a function must take its arguments in registers.

use core::arch::asm;
use core::panic::{Location, PanicInfo};

use eshmem_contract::mailbox::{Request, Stream};

use super::address::address_of;
use super::mailbox::request;
use super::print::write_formatted;

/// Panics at the caller's source line. The host formats the message, so unlike `panic!` this
/// brings no formatting code into the program.
#[doc(hidden)]
#[macro_export]
macro_rules! __fail {
    ($($format:tt)*) => {{
        $crate::__private::print_to!(Panic "" $($format)*);
        $crate::__private::stop_at(core::panic::Location::caller())
    }};
}
pub(crate) use __fail as fail;

#[panic_handler]
#[inline(never)]
#[unsafe(link_section = ".text.eshmem.panic")]
fn panic(info: &PanicInfo) -> ! {
    write_formatted(Stream::Panic, format_args!("{}", info.message()));
    stop_at(info.location().unwrap_or(Location::caller()))
}

/// Ends the run with the message that was written to [`Stream::Panic`].
#[cold]
#[inline(never)]
#[unsafe(link_section = ".text.eshmem.panic")]
pub fn stop_at(location: &Location) -> ! {
    let file = location.file();
    let operands = [address_of(file).get() as u32, file.len() as u32, location.line()];
    request(Request::Panic as u32, operands);
    // SAFETY: the instruction traps. The host does not resume the core, so it only ends the code.
    unsafe { asm!("unimp", options(noreturn, nostack)) }
}

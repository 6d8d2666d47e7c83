//! Printing. A core sends the host raw values, and the host formats them.

mod float;
pub mod piece;
pub mod printf;
pub mod value;

use core::fmt::{self, Write};

use eshmem_contract::mailbox::{Request, Stream};

use super::address::address_of;
use super::mailbox::request;

/// Formats on this core, for what the host cannot.
pub fn write_formatted(stream: Stream, arguments: fmt::Arguments) {
    struct Writer(Stream);

    impl Write for Writer {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            let operands = [self.0 as u32, address_of(text).get() as u32, text.len() as u32];
            request(Request::Write as u32, operands);
            Ok(())
        }
    }

    // Only a user's own `fmt` can fail here, and what it wrote until then has been printed.
    _ = fmt::write(&mut Writer(stream), arguments);
}

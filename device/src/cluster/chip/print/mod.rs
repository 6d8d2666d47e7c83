//! Printing. Each line leaves in one write, so that the launcher can keep PEs' lines apart.

pub mod piece;
#[path = "../../../chip/print/printf.rs"]
pub mod printf;
pub mod value;

use core::fmt;
use std::io::{self, Write};
use std::string::{String, ToString};
use std::sync::{Mutex, PoisonError};

use eshmem_contract::mailbox::Stream;

/// What follows the last newline of standard output, and of standard error.
static UNFINISHED: Mutex<[String; 2]> = Mutex::new([String::new(), String::new()]);

/// What the print macros expand to.
#[doc(hidden)]
#[macro_export]
macro_rules! __print_to {
    ($stream:ident $ending:literal $($format:tt)*) => {
        $crate::__private::write_formatted(
            $crate::__private::Stream::$stream,
            ::core::format_args!("{}{}", ::core::format_args!($($format)*), $ending),
        )
    };
}

/// What `dbg!` prints its place with.
#[doc(hidden)]
#[macro_export]
macro_rules! __eprint_constant {
    ($text:expr) => {
        $crate::eprint!("{}", $text)
    };
}

/// Prints the lines that `arguments` finishes, and keeps the rest.
pub fn write_formatted(stream: Stream, arguments: fmt::Arguments) {
    // The program's own `fmt` may print too, so it runs before the lock is taken.
    let text = arguments.to_string();
    let mut unfinished = UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner);
    let line = &mut unfinished[usize::from(stream != Stream::Out)];
    let (finished, rest) = text.split_at(text.rfind('\n').map_or(0, |newline| newline + 1));
    if !finished.is_empty() {
        line.push_str(finished);
        write(stream, &core::mem::take(line));
    }
    line.push_str(rest);
}

/// Prints the unfinished lines, with `ending` after each.
pub fn finish_lines(ending: &str) {
    let mut unfinished = UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner);
    for (stream, line) in [Stream::Out, Stream::Error].into_iter().zip(&mut *unfinished) {
        if !line.is_empty() {
            write(stream, &(core::mem::take(line) + ending));
        }
    }
    _ = io::stdout().flush();
}

fn write(stream: Stream, text: &str) {
    // A reader that has gone is the launcher's affair.
    _ = match stream {
        Stream::Out => io::stdout().write_all(text.as_bytes()),
        _ => io::stderr().write_all(text.as_bytes()),
    };
}

//! `errno` and its messages.

use core::ffi::{c_char, c_int};

pub const EINVAL: c_int = 22;
pub const ERANGE: c_int = 34;

c_variables! {
    errno: c_int = 0;
}

safe_c_functions! {
    fn strerror(number: c_int) -> *const c_char {
        let message = match number {
            0 => c"Success",
            2 => c"No such file or directory",
            5 => c"Input/output error",
            9 => c"Bad file descriptor",
            12 => c"Cannot allocate memory",
            13 => c"Permission denied (see --files)",
            17 => c"File exists",
            21 => c"Is a directory",
            EINVAL => c"Invalid argument",
            33 => c"Numerical argument out of domain",
            ERANGE => c"Numerical result out of range",
            _ => c"Unknown error",
        };
        message.as_ptr()
    }
}

//! The functions on strings that allocate their result.

use core::ffi::{CStr, VaList, c_char, c_int};
use core::ptr::null_mut;

use crate::malloc::{malloc, realloc, settle};

unsafe extern "C" {
    fn vsnprintf(to: *mut u8, size: usize, format: *const c_char, arguments: VaList) -> c_int;
    fn fgetc(file: usize) -> c_int;
}

c_functions! {
    // A constant text would otherwise be copied in line, a byte at a time.
    #[inline(never)]
    fn strndup(text: *const c_char, most: usize) -> *mut u8 {
        // SAFETY: `text` is a C string or has `most` bytes, and the copy has room for `length` and
        // a 0.
        unsafe {
            let length = (0..most).take_while(|&index| *text.add(index) != 0).count();
            let copy = malloc(length + 1);
            if !copy.is_null() {
                copy.copy_from_nonoverlapping(text.cast(), length);
                copy.add(length).write(0);
                settle(copy.addr());
            }
            copy
        }
    }

    fn strdup(text: *const c_char) -> *mut u8 {
        // SAFETY: `text` is a C string.
        unsafe { strndup(text, CStr::from_ptr(text).count_bytes()) }
    }

    fn vasprintf(text: &mut *mut u8, format: *const c_char, arguments: VaList) -> c_int {
        // SAFETY: the arguments suit the format, and the text gets a block of the size that it
        // needs.
        unsafe {
            let length @ 0.. = vsnprintf(null_mut(), 0, format, arguments.clone()) else {
                return -1;
            };
            let size = length as usize + 1;
            *text = malloc(size);
            let length =
                if text.is_null() { -1 } else { vsnprintf(*text, size, format, arguments) };
            settle(text.addr());
            length
        }
    }

    fn asprintf(text: &mut *mut u8, format: *const c_char, arguments: ...) -> c_int {
        // SAFETY: the arguments suit the format, and the text gets a block of the size that it
        // needs.
        unsafe { vasprintf(text, format, arguments) }
    }

    fn getdelim(line: &mut *mut u8, size: &mut usize, last: c_int, file: usize) -> isize {
        // SAFETY: the line is null or a block of `size` bytes from `malloc`, and grows before two
        // more bytes would pass its end.
        unsafe {
            let mut length = 0;
            while let byte @ 0.. = fgetc(file) {
                if line.is_null() || length + 2 > *size {
                    let wanted = 2 * length + 32;
                    let grown = realloc(*line, wanted);
                    if grown.is_null() {
                        return -1;
                    }
                    (*line, *size) = (grown, wanted);
                }
                line.add(length).cast::<[u8; 2]>().write([byte as u8, 0]);
                length += 1;
                if byte == last {
                    break;
                }
            }
            settle(line.addr());
            if length == 0 { -1 } else { length as isize }
        }
    }

    fn getline(line: &mut *mut u8, size: &mut usize, file: usize) -> isize {
        // SAFETY: the line is null or a block of `size` bytes from `malloc`, and grows before two
        // more bytes would pass its end.
        unsafe { getdelim(line, size, b'\n'.into(), file) }
    }
}

//! `libgen.h`.

use crate::string::length;

/// What is left of the first `end` bytes without their trailing slashes, or else trailing name.
///
/// # Safety
/// `path` has `end` bytes.
#[inline(always)]
unsafe fn without(path: *const u8, end: usize, slashes: bool) -> usize {
    // SAFETY: `size` is from 1 up to `end`.
    (1..=end).rfind(|&size| (unsafe { *path.add(size - 1) } == b'/') != slashes).unwrap_or(0)
}

const HERE: *mut u8 = c".".as_ptr().cast_mut().cast();

c_functions! {
    fn basename(path: *mut u8) -> *mut u8 {
        // SAFETY: `path` is null or a C string that may be changed, and each index is at most its
        // length.
        unsafe {
            if path.is_null() || *path == 0 {
                return HERE;
            }
            let end = without(path, length(path), true).max(1);
            // Programs pass literals, which every PE may share.
            if *path.add(end) != 0 {
                *path.add(end) = 0;
            }
            path.add(without(path, end - 1, false))
        }
    }

    fn dirname(path: *mut u8) -> *mut u8 {
        // SAFETY: `path` is null or a C string that may be changed, and each index is at most its
        // length.
        unsafe {
            if path.is_null() {
                return HERE;
            }
            let name = without(path, without(path, length(path), true), false);
            if name == 0 && *path != b'/' {
                return HERE;
            }
            *path.add(without(path, name, true).max(1)) = 0;
            path
        }
    }
}

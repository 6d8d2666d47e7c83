//! `string.h` and `strings.h`.

use core::ffi::{CStr, c_int};
use core::ptr::{null, null_mut};

use crate::Text;

static mut TOKEN_REST: *mut u8 = null_mut();

/// # Safety
/// `text` is a C string.
#[inline(always)]
pub unsafe fn length(text: Text) -> usize {
    // SAFETY: it is a C string.
    unsafe { CStr::from_ptr(text.cast()) }.count_bytes()
}

/// The index of the first byte that is NUL or is no longer `wanted`.
///
/// # Safety
/// `text` is a C string, or has `most` bytes.
#[inline(always)]
unsafe fn span(text: Text, most: usize, wanted: impl Fn(u8) -> bool) -> usize {
    // SAFETY: this stops at a 0, or after `most` bytes.
    (0..most).map(|index| unsafe { *text.add(index) }).take_while(|&b| b != 0 && wanted(b)).count()
}

/// # Safety
/// Each is a C string, or has `most` bytes.
#[inline(always)]
unsafe fn compare(a: Text, b: Text, most: usize, fold: impl Fn(u8) -> u8) -> c_int {
    for index in 0..most {
        // SAFETY: this stops at a 0 in either, or after `most` bytes.
        let [a, b] = [a, b].map(|text| c_int::from(fold(unsafe { *text.add(index) })));
        if a != b || a == 0 {
            return a - b;
        }
    }
    0
}

c_functions! {
    fn strnlen(text: Text, most: usize) -> usize {
        // SAFETY: `text` is a C string, or has `most` bytes.
        unsafe { span(text, most, |_| true) }
    }

    fn strcmp(a: Text, b: Text) -> c_int {
        // SAFETY: both are C strings.
        unsafe { compare(a, b, usize::MAX, |byte| byte) }
    }

    fn strcoll(a: Text, b: Text) -> c_int {
        // SAFETY: both are C strings.
        unsafe { strcmp(a, b) }
    }

    fn strncmp(a: Text, b: Text, most: usize) -> c_int {
        // SAFETY: each is a C string, or has `most` bytes.
        unsafe { compare(a, b, most, |byte| byte) }
    }

    fn strncasecmp(a: Text, b: Text, most: usize) -> c_int {
        // SAFETY: each is a C string, or has `most` bytes.
        unsafe { compare(a, b, most, |byte| byte.to_ascii_lowercase()) }
    }

    fn strcasecmp(a: Text, b: Text) -> c_int {
        // SAFETY: both are C strings.
        unsafe { strncasecmp(a, b, usize::MAX) }
    }

    fn stpcpy(mut to: *mut u8, mut from: Text) -> *mut u8 {
        // SAFETY: `from` is a C string, and `to` has room for it and its 0.
        unsafe {
            loop {
                *to = *from;
                if *from == 0 {
                    return to;
                }
                (to, from) = (to.add(1), from.add(1));
            }
        }
    }

    fn strcpy(to: *mut u8, from: Text) -> *mut u8 {
        // SAFETY: `from` is a C string, and `to` has room for it and its 0.
        unsafe {
            stpcpy(to, from);
            to
        }
    }

    fn strncpy(to: *mut u8, from: Text, size: usize) -> *mut u8 {
        // SAFETY: `to` has room for `size` bytes, and `length` is at most that.
        unsafe {
            let length = strnlen(from, size);
            to.copy_from_nonoverlapping(from, length);
            to.add(length).write_bytes(0, size - length);
            to
        }
    }

    fn strcat(to: *mut u8, from: Text) -> *mut u8 {
        // SAFETY: `to` is a C string, with room after it for what is added and a 0.
        unsafe {
            stpcpy(to.add(length(to)), from);
            to
        }
    }

    fn strncat(to: *mut u8, from: Text, most: usize) -> *mut u8 {
        // SAFETY: `to` is a C string, with room after it for what is added and a 0.
        unsafe {
            let (end, added) = (to.add(length(to)), strnlen(from, most));
            end.copy_from_nonoverlapping(from, added);
            *end.add(added) = 0;
            to
        }
    }

    fn memchr(bytes: *const u8, wanted: c_int, count: usize) -> *const u8 {
        // SAFETY: `count` bytes lie there.
        unsafe {
            let mut places = (0..count).map(|index| bytes.add(index));
            places.find(|&at| *at == wanted as u8).unwrap_or(null())
        }
    }

    fn memrchr(bytes: *const u8, wanted: c_int, count: usize) -> *const u8 {
        // SAFETY: `count` bytes lie there.
        unsafe {
            let mut places = (0..count).map(|index| bytes.add(index));
            places.rfind(|&at| *at == wanted as u8).unwrap_or(null())
        }
    }

    fn strchr(text: Text, wanted: c_int) -> Text {
        // SAFETY: `text` is a C string, and the search ends at its 0.
        unsafe {
            let found = text.add(span(text, usize::MAX, |byte| byte != wanted as u8));
            if *found == wanted as u8 { found } else { null() }
        }
    }

    fn strrchr(text: Text, wanted: c_int) -> Text {
        // SAFETY: `text` is a C string, and the search ends at its 0.
        unsafe { memrchr(text, wanted, length(text) + 1) }
    }

    fn strstr(text: Text, wanted: Text) -> Text {
        // SAFETY: both are C strings, and the search ends at the first one's 0.
        unsafe {
            let mut places = (0..=length(text)).map(|index| text.add(index));
            let size = length(wanted);
            places.find(|&place| strncmp(place, wanted, size) == 0).unwrap_or(null())
        }
    }

    fn strspn(text: Text, set: Text) -> usize {
        // SAFETY: both are C strings.
        unsafe { span(text, usize::MAX, |byte| !strchr(set, byte.into()).is_null()) }
    }

    fn strcspn(text: Text, set: Text) -> usize {
        // SAFETY: both are C strings.
        unsafe { span(text, usize::MAX, |byte| strchr(set, byte.into()).is_null()) }
    }

    fn strpbrk(text: Text, set: Text) -> Text {
        // SAFETY: both are C strings, and the search ends at the first one's 0.
        unsafe {
            let found = text.add(strcspn(text, set));
            if *found == 0 { null() } else { found }
        }
    }

    fn strsep(rest: *mut *mut u8, separators: Text) -> *mut u8 {
        // SAFETY: the separators are a C string. So is the text, which may be changed, unless it is
        // null; and the rest points into it.
        unsafe {
            let token = *rest;
            if !token.is_null() {
                let end = token.add(strcspn(token, separators));
                *rest = if end.replace(0) == 0 { null_mut() } else { end.add(1) };
            }
            token
        }
    }

    fn strtok_r(text: *mut u8, separators: Text, rest: *mut *mut u8) -> *mut u8 {
        // SAFETY: the separators are a C string. So is the text, which may be changed, unless it is
        // null; and the rest points into it.
        unsafe {
            if !text.is_null() {
                *rest = text;
            }
            loop {
                let token = strsep(rest, separators);
                if token.is_null() || *token != 0 {
                    return token;
                }
            }
        }
    }

    fn strtok(text: *mut u8, separators: Text) -> *mut u8 {
        // SAFETY: the separators are a C string. So is the text, which may be changed, unless it is
        // null; and the rest points into it.
        unsafe { strtok_r(text, separators, &raw mut TOKEN_REST) }
    }
}

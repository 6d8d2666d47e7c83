//! Numbers from text. The host parses them, which is far smaller than doing so here.

use core::ffi::{c_int, c_long, c_ulong};

use eshmem_contract::c_library::{Call, Number, OUT_OF_RANGE};

use crate::Text;
use crate::errors::{ERANGE, errno};
use crate::stdio::{ask, at};

/// The bits of the number at the start of `text`.
///
/// # Safety
/// `text` is a C string, and `end` is null or may be written.
#[inline(never)]
unsafe fn parse(text: Text, end: *mut Text, base: c_int, number: Number) -> u64 {
    let mut bits = 0u64;
    let kind = ((base as usize) << 8) | number as usize;
    // SAFETY: `text` is a C string, `bits` has room for any number, and `end` is null or may be
    // written. The host tells how much of it the number takes.
    unsafe {
        let answer = ask(Call::Parse, [at(text), at(&raw mut bits), kind]) as u32;
        if answer & OUT_OF_RANGE != 0 {
            errno = ERANGE;
        }
        if !end.is_null() {
            *end = text.add((answer & !OUT_OF_RANGE) as usize);
        }
    }
    bits
}

const NO_END: *mut Text = core::ptr::null_mut();

c_functions! {
    fn strtol(text: Text, end: *mut Text, base: c_int) -> c_long {
        // SAFETY: `text` is a C string, and `end` is null or may be written.
        unsafe { parse(text, end, base, Number::I32) as c_long }
    }

    fn strtoul(text: Text, end: *mut Text, base: c_int) -> c_ulong {
        // SAFETY: `text` is a C string, and `end` is null or may be written.
        unsafe { parse(text, end, base, Number::U32) as c_ulong }
    }

    fn strtoll(text: Text, end: *mut Text, base: c_int) -> i64 {
        // SAFETY: `text` is a C string, and `end` is null or may be written.
        unsafe { parse(text, end, base, Number::I64) as i64 }
    }

    fn strtoull(text: Text, end: *mut Text, base: c_int) -> u64 {
        // SAFETY: `text` is a C string, and `end` is null or may be written.
        unsafe { parse(text, end, base, Number::U64) }
    }

    fn strtof(text: Text, end: *mut Text) -> f32 {
        // SAFETY: `text` is a C string, and `end` is null or may be written.
        unsafe { f32::from_bits(parse(text, end, 10, Number::F32) as u32) }
    }

    fn strtod(text: Text, end: *mut Text) -> f64 {
        // SAFETY: `text` is a C string, and `end` is null or may be written.
        unsafe { f64::from_bits(parse(text, end, 10, Number::F64)) }
    }

    fn atoi(text: Text) -> c_int {
        // SAFETY: `text` is a C string.
        unsafe { parse(text, NO_END, 10, Number::I32) as c_int }
    }

    fn atol(text: Text) -> c_long {
        // SAFETY: `text` is a C string.
        unsafe { parse(text, NO_END, 10, Number::I32) as c_long }
    }

    fn atoll(text: Text) -> i64 {
        // SAFETY: `text` is a C string.
        unsafe { parse(text, NO_END, 10, Number::I64) as i64 }
    }

    fn atof(text: Text) -> f64 {
        // SAFETY: `text` is a C string.
        unsafe { f64::from_bits(parse(text, NO_END, 10, Number::F64)) }
    }

    fn abs(number: c_int) -> c_int {
        number.wrapping_abs()
    }

    fn labs(number: c_long) -> c_long {
        number.wrapping_abs()
    }

    fn llabs(number: i64) -> i64 {
        number.wrapping_abs()
    }
}

//! Floats that reach `core::fmt`, as in a derived `Debug`. `core-floats.rs` brings them here.

use core::fmt::{Alignment, Formatter, Result};
use core::mem::MaybeUninit;

use eshmem_contract::float::{Float, NO_COUNT, PART_BYTES};
use eshmem_contract::mailbox::Request;

use crate::chip::address::address_of;
use crate::chip::mailbox::request;

#[unsafe(no_mangle)]
#[inline(never)]
fn __eshmem_format_float(bits: u64, bytes: u8, style: u8, to: &mut Formatter) -> Result {
    let count = |count: Option<usize>| count.map_or(NO_COUNT, |count| count as u32);
    let float = Float {
        bits,
        width: count(to.width()),
        precision: count(to.precision()),
        fill: to.fill().into(),
        bytes,
        style,
        align: match to.align() {
            Some(Alignment::Left) => b'<',
            Some(Alignment::Center) => b'^',
            _ => b'>',
        },
        plus: to.sign_plus(),
        zero: to.sign_aware_zero_pad(),
    };
    let mut part = MaybeUninit::<[u8; PART_BYTES]>::uninit();
    let mut written = 0;
    loop {
        let operands = [address_of(&float).get(), address_of(part.as_mut_ptr()).get(), written];
        let answer = request(Request::FormatFloat as u32, operands.map(|word| word as u32));
        let (length, is_last) = (answer as usize / 2, answer.is_multiple_of(2));
        // SAFETY: the host has put that many bytes into `part`, and they are whole characters.
        to.write_str(unsafe {
            str::from_utf8_unchecked(core::slice::from_raw_parts(part.as_ptr().cast(), length))
        })?;
        if is_last {
            return Ok(());
        }
        written += length;
    }
}

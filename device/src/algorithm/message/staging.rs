//! Copies to and from DRAM, which only C's buffers need.

use core::mem::MaybeUninit;

use super::allocator::may_use_dram;
use crate::chip::address::{Base, RemoteAddress, address_of};
use crate::chip::copy::copy;
use crate::transport::mesh::channel::copy_in;
use crate::transport::mesh::dram::before_write;

/// How much comes from DRAM at a time.
const STAGE_BYTES: usize = 256;

/// Whether a copy between these addresses needs more care than plain loads and stores.
#[inline(always)]
pub fn touches_dram(to: RemoteAddress, from: RemoteAddress) -> bool {
    may_use_dram() && (to.in_dram().is_some() || from.in_dram().is_some())
}

/// A [`copy`] whose ends may lie in DRAM.
///
/// # Safety
/// Both ends are valid.
#[inline(always)]
pub unsafe fn copy_anywhere(to: RemoteAddress, from: RemoteAddress, bytes: usize) {
    // SAFETY: both ends are valid.
    unsafe {
        if touches_dram(to, from) { copy_staged(to, from, bytes) } else { copy(to, from, bytes) }
    }
}

/// A load from DRAM takes twenty times as long as DMA does, so that brings the data in first.
///
/// # Safety
/// Both ends are valid.
#[inline(never)]
unsafe fn copy_staged(to: RemoteAddress, from: RemoteAddress, bytes: usize) {
    let mut stage = MaybeUninit::<[u64; STAGE_BYTES / 8]>::uninit();
    let mut done = 0;
    while done < bytes {
        let (mut source, length) = (from + done, (bytes - done).min(STAGE_BYTES));
        // SAFETY: the part lies within both ends, and fits `stage`.
        unsafe {
            if let Some(far) = source.in_dram() {
                let staged = address_of(stage.as_mut_ptr());
                copy_in(staged, far, length);
                source = Base::LOCAL + staged;
            }
            if to.in_dram().is_some() {
                before_write(length);
            }
            copy(to + done, source, length);
        }
        done += length;
    }
}

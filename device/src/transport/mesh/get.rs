//! Gets: read by the core, or sent by the owner's DMA channel.

use eshmem_contract::memory::SRAM_SIZE;

use super::channel::Borrowed;
use super::dram::confirm_dram;
use super::route::Route;
use crate::chip::address::{Base, LocalAddress};
use crate::chip::copy::{copy, is_doubleword};
use crate::chip::instruction::{load_double, store_double};
use crate::chip::per_core::PerCore;
use crate::transport::pe::Pe;

/// From this size in bytes on, having the owner's DMA channel send the data beats reading it.
const LEAST_SENT: usize = 48;

/// The get that is under way.
static GET: PerCore<Option<Borrowed>> = PerCore::new(None);

/// # Safety
/// The bytes at `from` are symmetric, and those at `to` may be written.
#[inline(always)]
pub unsafe fn get<const MAY_BE_DRAM: bool>(
    to: LocalAddress,
    from: LocalAddress,
    length: usize,
    pe: Pe,
) {
    // SAFETY: `from` is symmetric and `to` may be written, and the channel is finished at once.
    unsafe { get_or_borrow::<MAY_BE_DRAM>(to, from, length, pe, Borrowed::finish) }
}

/// # Safety
/// The conditions of [`get`] hold until [`finish_get`].
#[inline(always)]
#[role(NonBlocking)]
pub unsafe fn start_get<const MAY_BE_DRAM: bool>(
    to: LocalAddress,
    from: LocalAddress,
    length: usize,
    pe: Pe,
) {
    // SAFETY: `from` is symmetric and `to` may be written until `finish_get` finishes the channel.
    unsafe { get_or_borrow::<MAY_BE_DRAM>(to, from, length, pe, |get| GET.set(Some(get))) }
}

/// Gets `length` bytes. If `pe`'s channel is still sending them, it is handed to `finish`.
///
/// Only C has a destination that `MAY_BE_DRAM`. Writes there are confirmed, so that the program can
/// read them at once, and so that repeated gets make no run of doubleword stores to one address.
///
/// # Safety
/// The conditions of [`get`] hold until the channel is finished.
#[inline(always)]
unsafe fn get_or_borrow<const MAY_BE_DRAM: bool>(
    to: LocalAddress,
    from: LocalAddress,
    length: usize,
    pe: Pe,
    finish: impl Fn(Borrowed),
) {
    let base = Route::to(pe).for_get();
    // Past SRAM's end, this keeps any length from counting as one doubleword.
    let outside_sram = if MAY_BE_DRAM { to.get() & !(SRAM_SIZE as usize - 1) } else { 0 };
    // SAFETY: `pe` has the symmetric bytes at `base + from`, and `to` may be written.
    unsafe {
        if is_doubleword(to, from, length | outside_sram) {
            return store_double(to, load_double(base + from));
        }
        core::hint::cold_path();
        // The length alone decides, so a program whose gets are all short has no code for DMA.
        if length < LEAST_SENT {
            copy(to, base + from, length);
            if outside_sram != 0 {
                confirm_dram();
            }
        } else if let Some(channel) = start_large_get::<MAY_BE_DRAM>(to, from, length, base) {
            finish(channel);
        }
    }
}

/// Has the owner's channel send the data, if it can.
///
/// # Safety
/// As for [`get_or_borrow`].
#[inline(never)]
unsafe fn start_large_get<const MAY_BE_DRAM: bool>(
    mut to: LocalAddress,
    mut from: LocalAddress,
    mut length: usize,
    base: Base,
) -> Option<Borrowed> {
    finish_get();
    // SAFETY: each part lies within both ends. No other channel is borrowed after `finish_get`, and
    // one is asked for only if the owner is another core and `to` is in SRAM.
    unsafe {
        // Only C has destinations outside SRAM.
        if base == Base::LOCAL || !to.is_in_sram() {
            core::hint::cold_path();
            copy(to, base + from, length);
            if MAY_BE_DRAM && !to.is_in_sram() {
                confirm_dram();
            }
            return None;
        }
        // While another PE has the channel, this reads a little and tries again. So it never waits
        // for that PE.
        loop {
            if let Some(channel) = Borrowed::start(base, to, from, length) {
                return Some(channel);
            }
            core::hint::cold_path();
            let part = length.min(LEAST_SENT);
            copy(to, base + from, part);
            (to, from, length) = (to + part, from + part, length - part);
            if length == 0 {
                return None;
            }
        }
    }
}

/// Waits until the get that is under way, if any, has arrived.
#[inline(always)]
#[role(Internal)]
pub fn finish_get() {
    #[inline(never)]
    fn finish(get: Borrowed) {
        GET.set(None);
        get.finish();
    }

    if let Some(get) = GET.get() {
        core::hint::cold_path();
        finish(get);
    }
}

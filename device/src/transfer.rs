//! Bulk put and get.

use bytemuck::Pod;

use eshmem_contract::memory::SRAM_SIZE;

use crate::access::{self, address_of, copy_bytes, copy_bytes_with};
use crate::buffer::check_lengths;
use crate::chip::copy::copy;
use crate::chip::dma::Borrowed;
use crate::delivery::Route;
use crate::{Destination, Direct, Element, Pe, Shmem, Sym, session};

/// From this size in bytes on, having the owner's DMA channel send the data beats reading it.
pub const LEAST_SENT: usize = 48;

impl Shmem {
    /// Copies `source` into `pe`'s copy of `destination`.
    ///
    /// `source` may be reused at once. The data has arrived after the next
    /// [`quiet`](Self::quiet) or barrier. It moves fastest when both start on 8-byte boundaries.
    ///
    /// # Panics
    /// If the lengths differ.
    #[inline]
    #[track_caller]
    pub fn put<T: Pod>(self, destination: &[Sym<T>], source: &[impl Element<T>], pe: Pe) {
        check_lengths(destination.len(), source.len());
        // SAFETY: every PE has `destination`, and `source` is as long.
        unsafe { put_bytes(address_of(destination), address_of(source), size_of_val(source), pe) }
    }

    /// Copies `pe`'s copy of `source` into `destination`.
    ///
    /// It costs a round trip for each doubleword of a small transfer, and about a hundred cycles
    /// more than a put for a large one.
    ///
    /// # Panics
    /// If the lengths differ.
    #[inline]
    #[track_caller]
    pub fn get<T: Pod>(self, destination: impl Destination<T>, source: &[Sym<T>], pe: Pe) {
        let (to, length) = destination.range();
        check_lengths(length, source.len());
        // SAFETY: every PE has `source`, and `destination` is as long.
        unsafe { get_bytes::<false>(to, address_of(source), size_of_val(source), pe) }
    }

    /// Direct access to `pe`'s copy of `slice` (`shmem_ptr`).
    ///
    /// From now on every [`quiet`](Self::quiet), barrier and get pays a round trip to `pe`, since
    /// the library cannot tell when it was written.
    #[inline]
    pub fn direct<T: Pod>(self, slice: &[Sym<T>], pe: Pe) -> Direct<'_, T> {
        Direct::new(slice, pe)
    }
}

/// [`Shmem::put`] by addresses, which may be anything if `length` is 0.
///
/// # Safety
/// `to` is symmetric, and both ranges are fit for the copy.
#[inline(always)]
pub unsafe fn put_bytes(to: usize, from: usize, length: usize, pe: Pe) {
    // SAFETY: the caller's promise.
    unsafe { copy_bytes(Route::to(pe).for_put() + to, from, length) }
}

/// [`Shmem::get`] by addresses, which may be anything if `length` is 0.
///
/// # Safety
/// `from` is symmetric, and both ranges are fit for the copy.
#[inline(always)]
pub unsafe fn get_bytes<const MAY_BE_DRAM: bool>(to: usize, from: usize, length: usize, pe: Pe) {
    // SAFETY: the caller's promise, and the channel is finished at once.
    unsafe { get_or_borrow::<MAY_BE_DRAM>(to, from, length, pe, Borrowed::finish) }
}

/// Gets `length` bytes. If `pe`'s channel is still sending them, it is handed to `finish`.
///
/// Only C has a destination that `MAY_BE_DRAM`. One doubleword goes there as two words, since the
/// link to DRAM mishandles repeated doubleword stores to one address.
///
/// # Safety
/// `from` is symmetric, and both ranges stay fit for the copy until the channel is finished.
#[inline(always)]
pub unsafe fn get_or_borrow<const MAY_BE_DRAM: bool>(
    to: usize,
    from: usize,
    length: usize,
    pe: Pe,
    finish: impl Fn(Borrowed),
) {
    let base = Route::to(pe).for_get();
    // SAFETY: the caller's promise.
    unsafe {
        if length < LEAST_SENT {
            return copy_bytes_with(to, base + from, length, |double| {
                if MAY_BE_DRAM {
                    access::store(to, double as u32);
                    access::store(to + 4, (double >> 32) as u32);
                } else {
                    access::store(to, double);
                }
            });
        }
        core::hint::cold_path();
        if let Some(channel) = start_large_get(to, from, length, base) {
            finish(channel);
        }
    }
}

/// While another PE has the owner's channel, this reads a little and tries again. So it never
/// waits for that PE.
///
/// # Safety
/// As for [`get_or_borrow`].
#[inline(never)]
unsafe fn start_large_get(
    mut to: usize,
    mut from: usize,
    mut length: usize,
    base: usize,
) -> Option<Borrowed> {
    session::finish_get();
    // Only C has destinations outside SRAM.
    let can_be_sent = base != 0 && to < SRAM_SIZE as usize;
    // SAFETY: the caller's promise, and every part lies within the ranges.
    unsafe {
        while length != 0 {
            let mut part = length;
            if can_be_sent {
                if let Some(channel) = Borrowed::start(base, to, from, length) {
                    return Some(channel);
                }
                part = length.min(LEAST_SENT);
            }
            core::hint::cold_path();
            copy(to, base + from, part);
            (to, from, length) = (to + part, from + part, length - part);
        }
    }
    None
}

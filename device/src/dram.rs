//! Data in the 32 MiB of DRAM that all PEs and the host share.

use core::cell::UnsafeCell;
use core::hint::black_box;

use bytemuck::Pod;
use eshmem_contract::memory::{DRAM_BASE, DRAM_SIZE};

use crate::access::{self, address_of};
use crate::buffer::check_lengths;
use crate::chip::copy::copy;
use crate::chip::dma;
use crate::heap::{Request, agree, type_tag};
use crate::per_core::PerCore;
use crate::start::LAUNCH;
use crate::{Destination, Element, OutOfMemory, Pe, Shmem, pe};

module_role!(Dram);

static WRITTEN: PerCore<bool> = PerCore::new(false);
/// The bytes that [`Shmem::alloc_dram`] has handed out.
static ALLOCATED: PerCore<usize> = PerCore::new(0);
static HAS_TAKEN_SHARE: PerCore<bool> = PerCore::new(false);

/// Declares statics in shared DRAM: a [`Dram`], or an array of them. There is one copy for all
/// PEs. It starts as zeros, and the host reaches it by name.
///
/// ```
/// # #![no_std]
/// # #![no_main]
/// # use eshmem::prelude::*;
/// dram! {
///     static IMAGE: [Dram<u8>; 640 * 480];
/// }
/// # #[eshmem::main]
/// # fn main() { assert!(IMAGE[1000].load() == 0) }
/// ```
#[macro_export]
macro_rules! dram {
    ($($(#[$attribute:meta])* $visibility:vis static $name:ident: $type:ty;)*) => {$(
        $(#[$attribute])*
        #[used]
        #[unsafe(link_section = concat!(".eshmem.dram.bss.", stringify!($name)))]
        // SAFETY: the value becomes a static in DRAM.
        $visibility static $name: $type = unsafe { $crate::__private::zeroed_in_dram() };
    )*};
}

/// A type that [`dram!`] takes.
///
/// # Safety
/// All of it is in an `UnsafeCell`, and zeros are a valid value of it.
#[diagnostic::on_unimplemented(message = "`dram!` takes `Dram<T>` or an array of it, not `{Self}`")]
pub unsafe trait InDram {}

// SAFETY: it is a `Pod` in an `UnsafeCell`.
unsafe impl<T: Pod> InDram for Dram<T> {}
// SAFETY: an array has its elements' properties.
unsafe impl<D: InDram, const N: usize> InDram for [D; N] {}

/// # Safety
/// The result goes straight into a static in DRAM.
pub const unsafe fn zeroed_in_dram<D: InDram>() -> D {
    // SAFETY: `InDram` promises that zeros are valid.
    unsafe { core::mem::zeroed() }
}

/// A value in shared DRAM, from [`dram!`] or [`Shmem::alloc_dram`].
///
/// A read takes over 500 cycles, so move slices in bulk with [`Shmem::read_dram`] and
/// [`Shmem::write_dram`]. A PE always sees its own writes; others see them after its next
/// [`quiet`](Shmem::quiet) or barrier.
#[repr(transparent)]
pub struct Dram<T: Pod>(UnsafeCell<T>);

// SAFETY: every access is atomic or opaque, and any mix of bytes is a valid `Pod`.
unsafe impl<T: Pod> Sync for Dram<T> {}

impl<T: Pod> Dram<T> {
    /// Reads the value.
    #[inline]
    #[role(FetchesValue)]
    pub fn load(&self) -> T {
        confirm_writes();
        // SAFETY: `self` is a live `T` that nothing borrows.
        unsafe { access::load(address_of(self)) }
    }

    /// Writes the value.
    #[inline]
    pub fn store(&self, value: T) {
        before_write(size_of::<T>());
        // SAFETY: `self` is a live `T` that nothing borrows.
        unsafe { access::store_last(address_of(self), value) }
    }
}

impl Shmem {
    /// Allocates `length` elements of DRAM, one slice for all PEs, for the rest of the run. Every
    /// PE must call it together. The elements hold whatever was there.
    ///
    /// # Panics
    /// If the PEs ask for different lengths or types.
    #[track_caller]
    pub fn alloc_dram<T: Pod>(self, length: usize) -> Result<&'static [Dram<T>], OutOfMemory> {
        if !agree(
            Request::AllocateDram,
            [length, 0, type_tag::<T>()],
            !HAS_TAKEN_SHARE.get(),
            || (),
        ) {
            return Err(OutOfMemory);
        }
        let first = token_slot(pe::count());
        let start = (first + ALLOCATED.get()).next_multiple_of(align_of::<T>().max(8));
        let end = length.checked_mul(size_of::<T>()).and_then(|bytes| bytes.checked_add(start));
        let end = end.filter(|&end| end <= (DRAM_BASE + DRAM_SIZE) as usize).ok_or(OutOfMemory)?;
        ALLOCATED.set(end - first);
        // SAFETY: the range is mapped, aligned and handed out once, and any bytes are a `Pod`.
        Ok(unsafe {
            core::slice::from_raw_parts(core::ptr::with_exposed_provenance(start), length)
        })
    }

    /// Copies `source` from DRAM, by DMA. It is fastest when both start on 8-byte boundaries.
    ///
    /// # Panics
    /// If the lengths differ.
    #[inline]
    #[track_caller]
    pub fn read_dram<T: Pod>(self, destination: impl Destination<T>, source: &[Dram<T>]) {
        let (to, length) = destination.range();
        check_lengths(length, source.len());
        confirm_writes();
        if size_of_val(source) > 0 {
            // SAFETY: the ranges are equally long, and a `Destination` lies in SRAM.
            unsafe { dma::copy_in(to, address_of(source), size_of_val(source)) }
        }
    }

    /// Copies `source` into DRAM. It is fastest when both start on 8-byte boundaries.
    ///
    /// # Panics
    /// If the lengths differ.
    #[inline]
    #[track_caller]
    pub fn write_dram<T: Pod>(self, destination: &[Dram<T>], source: &[impl Element<T>]) {
        check_lengths(destination.len(), source.len());
        before_write(size_of_val(source));
        // SAFETY: the ranges are equally long, and a `Dram` may be written at any time.
        unsafe { copy(address_of(destination), address_of(source), size_of_val(source)) }
    }
}

/// This PE's equal share of the DRAM that is left, for C's `malloc`. Once any PE has taken its
/// share, [`Shmem::alloc_dram`] finds no room.
pub fn take_dram_share() -> core::ops::Range<usize> {
    HAS_TAKEN_SHARE.set(true);
    let first = (token_slot(pe::count()) + ALLOCATED.get()).next_multiple_of(8);
    let (mut left, mut size) = (((DRAM_BASE + DRAM_SIZE) as usize).saturating_sub(first), 0);
    // Long division, in a quarter of the code that `/` would add to every program with `malloc`.
    let mut bit = black_box(DRAM_SIZE.ilog2());
    while bit >= 3 {
        if left >> bit >= pe::count() {
            (left, size) = (left - (pe::count() << bit), size + (1 << bit));
        }
        bit -= 1;
    }
    let start = first + Pe::me().number() * size;
    start..start + size
}

/// Each PE has two words at the start of free DRAM: its token, and one that nothing reads.
#[inline(always)]
fn token_slot(pe: usize) -> usize {
    LAUNCH.dram_free as usize + pe * 8
}

#[inline(always)]
pub fn before_write(bytes: usize) {
    if WRITTEN.replace(true) && bytes >= 8 {
        // The Parallella's link mishandles back-to-back doubleword stores to one address, so a
        // word store goes between any two writes that could be that.
        // SAFETY: the word is this PE's own.
        unsafe { access::store_last(token_slot(Pe::me().number()) + 4, 0u32) };
    }
}

/// Waits until what this PE has written through this module has arrived.
#[inline(always)]
#[role(Internal)]
pub fn confirm_writes() {
    if WRITTEN.get() {
        confirm_dram();
    }
}

/// Waits until all of this PE's stores to DRAM have arrived, by the token method of `delivery`.
/// Until then a load may pass them. The token also parts two doubleword stores to one address.
#[inline(never)]
pub fn confirm_dram() {
    WRITTEN.set(false);
    let slot = token_slot(Pe::me().number());
    // SAFETY: the word is this PE's own. DRAM is not cleared, so the token comes from it.
    unsafe {
        let token = !access::load::<u32>(slot);
        access::store_last(slot, token);
        access::poll(slot, |seen: u32| seen == token);
    }
}

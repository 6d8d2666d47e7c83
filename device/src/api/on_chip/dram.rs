//! Data in the 32 MiB of DRAM that all PEs and the host share.

use core::cell::UnsafeCell;

use bytemuck::Pod;

use crate::algorithm::heap::{self, OutOfMemory};
use crate::api::buffer::{Destination, Element, check_lengths};
use crate::api::shmem::Shmem;
use crate::chip::access::{self, store_last};
use crate::chip::address::{Address, DramAddress, address_of};
use crate::chip::copy::copy;
use crate::transport::mesh::channel::copy_in;
use crate::transport::mesh::dram::{before_write, confirm_writes};

module_role!(Dram);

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
        unsafe { access::load(dram_address_of(self)) }
    }

    /// Writes the value.
    #[inline]
    pub fn store(&self, value: T) {
        before_write(size_of::<T>());
        // SAFETY: `self` is a live `T` that nothing borrows.
        unsafe { store_last(dram_address_of(self), value) }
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
        let start = heap::allocate_dram::<T>(length)?;
        // SAFETY: the range is mapped, aligned and handed out once, and any bytes are a `Pod`.
        Ok(unsafe { core::slice::from_raw_parts(start.pointer(), length) })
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
            unsafe { copy_in(to, dram_address_of(source), size_of_val(source)) }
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
        unsafe { copy(dram_address_of(destination), address_of(source), size_of_val(source)) }
    }
}

/// `data` is a [`Dram`], or a slice of them.
#[inline(always)]
fn dram_address_of<D: ?Sized>(data: &D) -> DramAddress {
    Address::new(address_of(data).get())
}

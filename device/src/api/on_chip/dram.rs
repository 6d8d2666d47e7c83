//! Data in the 32 MiB of DRAM that all PEs and the host share.

use core::cell::UnsafeCell;

use bytemuck::Pod;

use crate::algorithm::heap::{self, OutOfMemory};
use crate::api::buffer::{Destination, Element, check_lengths};
use crate::api::session::Session;
use crate::api::shmem::Shmem;
use crate::api::strided::Strides;
use crate::chip::access::{self, store_last};
use crate::chip::address::{Address, DramAddress, LocalAddress, address_of};
use crate::chip::rows::Rows;
use crate::transport::mesh::dram::{SYMMETRIC_DRAM, before_write, confirm_writes};
use crate::transport::mesh::dram_copy::{read, read_rows, write, write_rows};
use crate::transport::mesh::dram_session::{start_read, start_write};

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
/// [`Shmem::write_dram`], or beside computation in a [`Session`]. A PE sees its own writes, those
/// of a session once it is over; others see them after its next [`quiet`](Shmem::quiet) or barrier.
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
        let rows = to_read(destination, source, None);
        // SAFETY: the ranges are equally long, and a `Destination` lies in SRAM unless symmetric
        // data may lie in DRAM.
        unsafe {
            if SYMMETRIC_DRAM {
                read_rows(&rows);
            } else {
                read(rows.to, dram_address_of(source), rows.bytes);
            }
        }
    }

    /// Copies `source` into DRAM.
    ///
    /// # Panics
    /// If the lengths differ.
    #[inline]
    #[track_caller]
    pub fn write_dram<T: Pod>(self, destination: &[Dram<T>], source: &[impl Element<T>]) {
        let rows = to_write(destination, source, None);
        // SAFETY: the ranges are equally long, and a `Dram` may be written at any time.
        unsafe {
            if SYMMETRIC_DRAM {
                write_rows(&rows);
            } else {
                write(dram_address_of(destination), rows.from, rows.bytes, align_of::<T>());
            }
        }
    }

    /// A [`read_dram`](Self::read_dram) of evenly spaced blocks, such as the rows of a tile. It
    /// waits for DRAM once, and not for each.
    ///
    /// # Panics
    /// If a block lies outside either slice.
    #[inline]
    #[track_caller]
    pub fn read_dram_strided<T: Pod>(
        self,
        destination: impl Destination<T>,
        source: &[Dram<T>],
        strides: Strides,
    ) {
        // SAFETY: every block lies inside both slices, and a `Destination` may be written.
        unsafe { read_rows(&to_read(destination, source, Some(strides))) }
    }

    /// A [`write_dram`](Self::write_dram) of evenly spaced blocks.
    ///
    /// # Panics
    /// If a block lies outside either slice.
    #[inline]
    #[track_caller]
    pub fn write_dram_strided<T: Pod>(
        self,
        destination: &[Dram<T>],
        source: &[impl Element<T>],
        strides: Strides,
    ) {
        // SAFETY: every block lies inside both slices, and a `Dram` may be written at any time.
        unsafe { write_rows(&to_write(destination, source, Some(strides))) }
    }
}

/// A DMA channel makes these copies if their ends, lengths and strides are all whole words, and at
/// the link's full speed if they are whole doublewords. The core makes any other before it returns.
#[role(NonBlocking)]
impl<'buffers> Session<'buffers> {
    /// Starts a [`Shmem::read_dram`].
    #[inline]
    #[track_caller]
    pub fn read_dram<T: Pod>(
        &self,
        destination: impl Destination<T> + 'buffers,
        source: &'buffers [Dram<T>],
    ) {
        // SAFETY: both are equally long, and borrowed until the session has waited.
        unsafe { start_read(&to_read(destination, source, None)) }
    }

    /// Starts a [`Shmem::write_dram`].
    #[inline]
    #[track_caller]
    pub fn write_dram<T: Pod>(
        &self,
        destination: &'buffers [Dram<T>],
        source: &'buffers [impl Element<T>],
    ) {
        // SAFETY: both are equally long, and borrowed until the session has waited.
        unsafe { start_write(&to_write(destination, source, None)) }
    }

    /// Starts a [`Shmem::read_dram_strided`].
    #[inline]
    #[track_caller]
    pub fn read_dram_strided<T: Pod>(
        &self,
        destination: impl Destination<T> + 'buffers,
        source: &'buffers [Dram<T>],
        strides: Strides,
    ) {
        // SAFETY: every block lies inside both, which are borrowed until the session has waited.
        unsafe { start_read(&to_read(destination, source, Some(strides))) }
    }

    /// Starts a [`Shmem::write_dram_strided`].
    #[inline]
    #[track_caller]
    pub fn write_dram_strided<T: Pod>(
        &self,
        destination: &'buffers [Dram<T>],
        source: &'buffers [impl Element<T>],
        strides: Strides,
    ) {
        // SAFETY: every block lies inside both, which are borrowed until the session has waited.
        unsafe { start_write(&to_write(destination, source, Some(strides))) }
    }
}

/// Checks a read, and lets it see this PE's writes.
#[inline(always)]
#[track_caller]
fn to_read<T: Pod>(to: impl Destination<T>, from: &[Dram<T>], strides: Option<Strides>) -> Rows {
    let rows = checked::<T>(to.range(), (address_of(from), from.len()), strides);
    confirm_writes();
    rows
}

/// Checks a write, and lets it see this PE's writes to a symmetric source in DRAM.
#[inline(always)]
#[track_caller]
fn to_write<T: Pod>(to: &[Dram<T>], from: &[impl Element<T>], strides: Option<Strides>) -> Rows {
    let rows = checked::<T>((address_of(to), to.len()), (address_of(from), from.len()), strides);
    if SYMMETRIC_DRAM && !rows.from.is_in_sram() {
        confirm_writes();
    }
    rows
}

/// Stops the PE unless the copy stays inside two ranges of `T`.
#[inline(always)]
#[track_caller]
fn checked<T>(
    (to, to_length): (LocalAddress, usize),
    (from, from_length): (LocalAddress, usize),
    strides: Option<Strides>,
) -> Rows {
    let Some(strides) = strides else {
        check_lengths(to_length, from_length);
        return Rows::one(to, from, from_length * size_of::<T>());
    };
    strides.check([to_length, from_length]);
    Rows::of_blocks::<T>(to, from, strides.blocks())
}

/// `data` is a [`Dram`], or a slice of them.
#[inline(always)]
fn dram_address_of<D: ?Sized>(data: &D) -> DramAddress {
    Address::new(address_of(data).get())
}

//! The DRAM that all PEs share, which here is the first PE's copy of some symmetric statics.

use core::mem::MaybeUninit;

use bytemuck::Pod;
use eshmem_contract::memory::DRAM_SIZE;

use crate::algorithm::heap::{Change, OutOfMemory, agree, type_tag};
use crate::api::buffer::{Destination, Element};
use crate::api::session::Session;
use crate::api::shmem::{SHMEM, Shmem};
use crate::api::strided::Strides;
use crate::api::symmetric::Sym;
use crate::chip::address::address_of;
use crate::chip::per_core::PerCore;
use crate::transport::pe::Pe;

/// Declares statics of which there is one copy for all PEs: a [`Dram`], or an array of them.
#[macro_export]
macro_rules! dram {
    ($($(#[$attribute:meta])* $visibility:vis static $name:ident: $type:ty;)*) => {$(
        $(#[$attribute])*
        #[used]
        // SAFETY: the value becomes a static.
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
/// The result goes straight into a static.
pub const unsafe fn zeroed_in_dram<D: InDram>() -> D {
    // SAFETY: `InDram` promises that zeros are valid.
    unsafe { core::mem::zeroed() }
}

/// A value that all PEs share, from [`dram!`] or [`Shmem::alloc_dram`].
#[repr(transparent)]
pub struct Dram<T: Pod>(Sym<T>);

impl<T: Pod> Dram<T> {
    /// Reads the value.
    pub fn load(&self) -> T {
        self.0.get(Pe::FIRST)
    }

    /// Writes the value.
    pub fn store(&self, value: T) {
        self.0.put(value, Pe::FIRST);
    }

    fn as_symmetric(slice: &[Self]) -> &[Sym<T>] {
        // SAFETY: a `Dram` is a transparent `Sym`.
        unsafe { &*(core::ptr::from_ref(slice) as *const [Sym<T>]) }
    }
}

/// A page-aligned static has the same offset in its page on every PE.
#[repr(align(4096))]
struct Pool([u8; DRAM_SIZE as usize]);

/// The linker leaves it out of a program that allocates no DRAM. Only opaque code reaches it.
static mut POOL: MaybeUninit<Pool> = MaybeUninit::uninit();
/// As on the chip, the first bytes are not the program's.
static USED: PerCore<usize> = PerCore::new(8);

impl Shmem {
    /// Allocates `length` elements, one slice for all PEs, for the rest of the run. Every PE must
    /// call it together. There are 32 MiB in all.
    ///
    /// # Panics
    /// If the PEs ask for different lengths or types.
    #[track_caller]
    pub fn alloc_dram<T: Pod>(self, length: usize) -> Result<&'static [Dram<T>], OutOfMemory> {
        agree(Change::AllocateDram, [length, type_tag::<T>(), 0], true, || ());
        let start = USED.get().next_multiple_of(align_of::<T>().max(8));
        let end = start.saturating_add(length.saturating_mul(size_of::<T>()));
        if end > size_of::<Pool>() || align_of::<T>() > align_of::<Pool>() {
            return Err(OutOfMemory);
        }
        let first = address_of(&raw mut POOL) + start;
        USED.set(end);
        // SAFETY: the cells are aligned and handed out once, and any bytes are a `Pod`.
        Ok(unsafe { core::slice::from_raw_parts(first.pointer(), length) })
    }

    /// Copies `source` from DRAM.
    ///
    /// # Panics
    /// If the lengths differ.
    #[track_caller]
    pub fn read_dram<T: Pod>(self, destination: impl Destination<T>, source: &[Dram<T>]) {
        self.get(destination, Dram::as_symmetric(source), Pe::FIRST);
    }

    /// Copies `source` into DRAM.
    ///
    /// # Panics
    /// If the lengths differ.
    #[track_caller]
    pub fn write_dram<T: Pod>(self, destination: &[Dram<T>], source: &[impl Element<T>]) {
        self.put(Dram::as_symmetric(destination), source, Pe::FIRST);
    }

    /// A [`read_dram`](Self::read_dram) of evenly spaced blocks.
    ///
    /// # Panics
    /// If a block lies outside either slice.
    #[track_caller]
    pub fn read_dram_strided<T: Pod>(
        self,
        destination: impl Destination<T>,
        source: &[Dram<T>],
        strides: Strides,
    ) {
        self.get_strided(destination, Dram::as_symmetric(source), strides, Pe::FIRST);
    }

    /// A [`write_dram`](Self::write_dram) of evenly spaced blocks.
    ///
    /// # Panics
    /// If a block lies outside either slice.
    #[track_caller]
    pub fn write_dram_strided<T: Pod>(
        self,
        destination: &[Dram<T>],
        source: &[impl Element<T>],
        strides: Strides,
    ) {
        self.put_strided(Dram::as_symmetric(destination), source, strides, Pe::FIRST);
    }
}

impl<'buffers> Session<'buffers> {
    /// Starts a [`Shmem::read_dram`].
    #[track_caller]
    pub fn read_dram<T: Pod>(
        &self,
        destination: impl Destination<T> + 'buffers,
        source: &'buffers [Dram<T>],
    ) {
        self.get(destination, Dram::as_symmetric(source), Pe::FIRST);
    }

    /// Starts a [`Shmem::write_dram`].
    #[track_caller]
    pub fn write_dram<T: Pod>(
        &self,
        destination: &'buffers [Dram<T>],
        source: &'buffers [impl Element<T>],
    ) {
        self.put(Dram::as_symmetric(destination), source, Pe::FIRST);
    }

    /// Makes a [`Shmem::read_dram_strided`].
    #[track_caller]
    pub fn read_dram_strided<T: Pod>(
        &self,
        destination: impl Destination<T> + 'buffers,
        source: &'buffers [Dram<T>],
        strides: Strides,
    ) {
        SHMEM.read_dram_strided(destination, source, strides);
    }

    /// Makes a [`Shmem::write_dram_strided`].
    #[track_caller]
    pub fn write_dram_strided<T: Pod>(
        &self,
        destination: &'buffers [Dram<T>],
        source: &'buffers [impl Element<T>],
        strides: Strides,
    ) {
        SHMEM.write_dram_strided(destination, source, strides);
    }
}

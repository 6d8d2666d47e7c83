//! Bare loads and stores of another PE's memory.

use core::marker::PhantomData;

use bytemuck::Pod;

use crate::api::buffer::too_short;
use crate::api::shmem::Shmem;
use crate::api::symmetric::Sym;
use crate::chip::access::{self, store_last};
use crate::chip::address::{RemoteAddress, address_of};
use crate::transport::mesh::route::{Route, global_base};
use crate::transport::pe::Pe;
#[cfg(symmetric_dram)]
use crate::transport::share;

impl Shmem {
    /// Direct access to `pe`'s copy of `slice` (`shmem_ptr`).
    ///
    /// From now on every [`quiet`](Self::quiet), barrier and get pays a round trip to `pe`, since
    /// the library cannot tell when it was written.
    #[inline]
    pub fn direct<T: Pod>(self, slice: &[Sym<T>], pe: Pe) -> Direct<'_, T> {
        Direct::new(slice, pe)
    }
}

impl<T: Pod> Sym<T> {
    /// The address at which any core reaches `pe`'s copy.
    #[inline]
    pub fn global_address(&self, pe: Pe) -> usize {
        #[cfg(symmetric_dram)]
        if let Some(copy) = share::pin(address_of(self), pe) {
            return copy.get();
        }
        (global_base(pe) + address_of(self)).get()
    }
}

/// Another PE's copy of a symmetric slice, reached by bare loads and stores (`shmem_ptr`).
///
/// Nothing is checked but the index, so a load can overtake an earlier store until the next
/// [`quiet`](crate::Shmem::quiet). It comes from [`Shmem::direct`](crate::Shmem::direct).
#[derive(Clone, Copy)]
pub struct Direct<'a, T: Pod> {
    address: RemoteAddress,
    length: usize,
    slice: PhantomData<&'a [Sym<T>]>,
}

impl<'a, T: Pod> Direct<'a, T> {
    #[inline]
    fn new(slice: &'a [Sym<T>], pe: Pe) -> Self {
        #[cfg(symmetric_dram)]
        if let Some(address) = share::pin(address_of(slice), pe) {
            return Self { address, length: slice.len(), slice: PhantomData };
        }
        let address = Route::to(pe).pin() + address_of(slice);
        Self { address, length: slice.len(), slice: PhantomData }
    }

    /// Reads an element.
    #[inline(always)]
    #[track_caller]
    #[role(Accessor)]
    pub fn load(self, index: usize) -> T {
        // SAFETY: the element is inside a `Sym` slice that every PE has.
        unsafe { access::load(self.element(index)) }
    }

    /// Writes an element.
    #[inline(always)]
    #[track_caller]
    #[role(Accessor)]
    pub fn store(self, index: usize, value: T) {
        #[cfg(symmetric_dram)]
        if self.address.in_dram().is_some() {
            crate::transport::mesh::dram::before_write(size_of::<T>());
        }
        // SAFETY: the element is inside a `Sym` slice that every PE has.
        unsafe { store_last(self.element(index), value) }
    }

    /// A pointer to the first element.
    #[inline(always)]
    pub fn as_ptr(self) -> *mut T {
        self.address.pointer()
    }

    #[inline(always)]
    #[track_caller]
    fn element(self, index: usize) -> RemoteAddress {
        if index >= self.length {
            too_short(index.saturating_add(1), self.length)
        }
        self.address + index * size_of::<T>()
    }
}

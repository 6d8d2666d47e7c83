//! Bulk put and get.

use bytemuck::Pod;

use crate::access::address_of;
use crate::buffer::check_lengths;
use crate::chip::copy::copy;
use crate::delivery::Route;
use crate::{Destination, Direct, Element, Pe, Shmem, Sym};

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
        let to = Route::to(pe).for_put() + address_of(destination);
        // SAFETY: every PE has `destination`, and `source` is as long.
        unsafe { copy(to, address_of(source), size_of_val(source)) }
    }

    /// Copies `pe`'s copy of `source` into `destination`.
    ///
    /// The mesh reads far more slowly than it writes: where there is a choice, put.
    ///
    /// # Panics
    /// If the lengths differ.
    #[inline]
    #[track_caller]
    pub fn get<T: Pod>(self, destination: impl Destination<T>, source: &[Sym<T>], pe: Pe) {
        let (to, length) = destination.range();
        check_lengths(length, source.len());
        let from = Route::to(pe).for_get() + address_of(source);
        // SAFETY: every PE has `source`, and `destination` is as long.
        unsafe { copy(to, from, size_of_val(source)) }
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

//! Bulk put and get.

use bytemuck::Pod;

use super::buffer::{Destination, Element, check_lengths};
use super::shmem::Shmem;
use super::symmetric::Sym;
use crate::chip::address::address_of;
use crate::transport::pe::Pe;
use crate::transport::{Backend, Transport};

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
        // SAFETY: a slice of `Sym` is symmetric, and `source` is as long.
        unsafe {
            Backend::put(address_of(destination), address_of(source), size_of_val(source), pe)
        }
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
        // SAFETY: a slice of `Sym` is symmetric, and a `Destination` as long may be written.
        unsafe { Backend::get::<false>(to, address_of(source), size_of_val(source), pe) }
    }
}

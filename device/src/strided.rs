//! Strided and block-strided put and get.

use bytemuck::Pod;

use crate::access::{address_of, copy_elements, ordering_point};
use crate::buffer::too_short;
use crate::delivery::Route;
use crate::{Destination, Element, Pe, Shmem, Sym};

/// The shape of a strided transfer: some blocks, with a distance from the start of one to the
/// start of the next at each end. All are counted in elements.
///
/// `Strides::new(8).source(16)` takes a column of an 8 × 16 matrix and packs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strides {
    pub(crate) count: usize,
    block: usize,
    destination: Option<usize>,
    source: Option<usize>,
}

impl Strides {
    /// `count` single elements, packed at both ends.
    pub const fn new(count: usize) -> Self {
        Self { count, block: 1, destination: None, source: None }
    }

    /// Blocks of `length` elements in place of single ones.
    #[must_use]
    pub const fn block(self, length: usize) -> Self {
        Self { block: length, ..self }
    }

    /// Blocks start `stride` elements apart in the destination.
    #[must_use]
    pub const fn destination(self, stride: usize) -> Self {
        Self { destination: Some(stride), ..self }
    }

    /// Blocks start `stride` elements apart in the source.
    #[must_use]
    pub const fn source(self, stride: usize) -> Self {
        Self { source: Some(stride), ..self }
    }

    /// The distances in the destination and in the source.
    #[inline(always)]
    pub(crate) fn distances(self) -> [usize; 2] {
        [self.destination, self.source].map(|stride| stride.unwrap_or(self.block))
    }

    /// Stops the PE unless the blocks lie inside a destination and a source of these lengths.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn check(self, lengths: [usize; 2]) {
        if self.count == 0 {
            return;
        }
        for (stride, length) in self.distances().into_iter().zip(lengths) {
            let needed = (self.count - 1).saturating_mul(stride).saturating_add(self.block);
            if needed > length {
                too_short(needed, length)
            }
        }
    }

    /// # Safety
    /// [`check`](Self::check) has passed for the ranges at `to` and `from`.
    #[inline]
    pub(crate) unsafe fn copy<T: Pod>(self, mut to: usize, mut from: usize) {
        let [to_step, from_step] = self.distances().map(|step| step.wrapping_mul(size_of::<T>()));
        for _ in 0..self.count {
            // SAFETY: the block is inside both ranges.
            unsafe { copy_elements::<T>(to, from, self.block) };
            (to, from) = (to.wrapping_add(to_step), from.wrapping_add(from_step));
        }
        ordering_point();
    }
}

impl Shmem {
    /// A [`put`](Self::put) of evenly spaced elements or blocks (`shmem_iput`, `shmem_ibput`).
    ///
    /// # Panics
    /// If a block lies outside either slice.
    #[inline]
    #[track_caller]
    pub fn put_strided<T: Pod>(
        self,
        destination: &[Sym<T>],
        source: &[impl Element<T>],
        strides: Strides,
        pe: Pe,
    ) {
        strides.check([destination.len(), source.len()]);
        let to = Route::to(pe).for_put() + address_of(destination);
        // SAFETY: checked above, and every PE has `destination`.
        unsafe { strides.copy::<T>(to, address_of(source)) }
    }

    /// A [`get`](Self::get) of evenly spaced elements or blocks (`shmem_iget`, `shmem_ibget`).
    ///
    /// # Panics
    /// If a block lies outside either slice.
    #[inline]
    #[track_caller]
    pub fn get_strided<T: Pod>(
        self,
        destination: impl Destination<T>,
        source: &[Sym<T>],
        strides: Strides,
        pe: Pe,
    ) {
        let (to, length) = destination.range();
        strides.check([length, source.len()]);
        let from = Route::to(pe).for_get() + address_of(source);
        // SAFETY: checked above, and every PE has `source`.
        unsafe { strides.copy::<T>(to, from) }
    }
}

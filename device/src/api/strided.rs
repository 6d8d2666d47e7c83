//! Strided and block-strided put and get.

use bytemuck::Pod;

use super::buffer::{Destination, Element, too_short};
use super::shmem::Shmem;
use super::symmetric::Sym;
use crate::chip::address::address_of;
use crate::chip::strided::Blocks;
use crate::transport::pe::Pe;
use crate::transport::{Backend, Transport};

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

    #[inline(always)]
    pub(crate) fn blocks(self) -> Blocks {
        let [to_stride, from_stride] =
            [self.destination, self.source].map(|stride| stride.unwrap_or(self.block));
        Blocks { count: self.count, length: self.block, to_stride, from_stride }
    }

    /// Stops the PE unless the blocks lie inside a destination and a source of these lengths.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn check(self, lengths: [usize; 2]) {
        if self.count == 0 {
            return;
        }
        let Blocks { to_stride, from_stride, .. } = self.blocks();
        for (stride, length) in [to_stride, from_stride].into_iter().zip(lengths) {
            let needed = (self.count - 1).saturating_mul(stride).saturating_add(self.block);
            if needed > length {
                too_short(needed, length)
            }
        }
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
        let (to, from) = (address_of(destination), address_of(source));
        // SAFETY: `check` has found every block inside both slices, and one of `Sym` is symmetric.
        unsafe { Backend::put_blocks::<T>(to, from, strides.blocks(), pe) }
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
        // SAFETY: `check` has found every block inside both slices, and one of `Sym` is symmetric.
        unsafe { Backend::get_blocks::<T>(to, address_of(source), strides.blocks(), pe) }
    }
}

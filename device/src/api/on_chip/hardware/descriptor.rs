//! What a DMA channel is to copy.

use core::marker::PhantomData;

use bytemuck::Pod;

use crate::api::on_chip::dram::Dram;
use crate::api::symmetric::Sym;
use crate::chip::access::is_scalar;
use crate::chip::address::{LocalAddress, address_of};
use crate::chip::dma_grid::{Grid, GridDescriptor, Walk};
use crate::chip::panic::fail;
use crate::transport::mesh::route::global_base;
use crate::transport::pe::Pe;

/// Whose memory one end of a copy is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Here,
    On(Pe),
    Dram,
}

/// One end of a copy: some cells, and how the channel steps through them. It starts at the first,
/// and takes them one after another unless it is given [`steps`](Self::steps).
///
/// `Cells::from` takes a slice of this PE's [`Sym`]s, or of [`Dram`]s.
#[derive(Clone, Copy)]
pub struct Cells<'a, T: Pod> {
    place: Place,
    first: usize,
    length: usize,
    steps: Option<(usize, usize)>,
    slice: PhantomData<&'a [Sym<T>]>,
}

impl<'a, T: Pod> Cells<'a, T> {
    #[inline(always)]
    fn new(first: LocalAddress, length: usize) -> Self {
        let place = if first.is_in_sram() { Place::Here } else { Place::Dram };
        Self { place, first: first.get(), length, steps: None, slice: PhantomData }
    }

    /// `pe`'s copy of `slice`.
    ///
    /// # Panics
    /// If the slice lies in DRAM.
    #[inline]
    #[track_caller]
    pub fn on(pe: Pe, slice: &'a [Sym<T>]) -> Self {
        let own = Self::from(slice);
        if own.place != Place::Here {
            fail!("a descriptor reaches only the SRAM of other PEs, and these cells lie in DRAM");
        }
        Self { place: Place::On(pe), first: (global_base(pe) + address_of(slice)).get(), ..own }
    }

    /// The copy's element in row *r* and column *c* is cell *r* × `row` + *c* × `column`.
    #[inline]
    #[must_use]
    pub fn steps(self, row: usize, column: usize) -> Self {
        Self { steps: Some((row, column)), ..self }
    }

    /// The way through the cells in bytes, for counts that are not 0.
    #[inline]
    #[track_caller]
    fn walk(self, rows: usize, columns: usize) -> Walk {
        let (row, column) = self.steps.unwrap_or((columns, 1));
        let last = row.saturating_mul(rows - 1).saturating_add(column.saturating_mul(columns - 1));
        if last >= self.length {
            fail!("the copy reaches cell {last}, and the slice has only {}", self.length);
        }
        // A step that is never taken may have any size.
        let bytes = |step: usize, count| size_of::<T>() * if count > 1 { step } else { 1 };
        Walk { first: self.first, row: bytes(row, rows), column: bytes(column, columns) }
    }
}

impl<'a, T: Pod> From<&'a [Sym<T>]> for Cells<'a, T> {
    #[inline(always)]
    fn from(slice: &'a [Sym<T>]) -> Self {
        Self::new(address_of(slice), slice.len())
    }
}

impl<'a, T: Pod> From<&'a [Dram<T>]> for Cells<'a, T> {
    #[inline(always)]
    fn from(slice: &'a [Dram<T>]) -> Self {
        Self::new(address_of(slice), slice.len())
    }
}

/// A copy of rows and columns, for a [`Channel`](crate::chip::Channel) to run any number of times.
pub struct Descriptor<'a> {
    pub(super) words: GridDescriptor,
    pub(super) destination: Place,
    pub(super) next: Option<&'a Descriptor<'a>>,
}

impl<'a> Descriptor<'a> {
    /// A copy of `rows` × `columns` elements of 1, 2, 4 or 8 bytes. One end is this PE's own cells,
    /// and the other is not. Unbroken rows move eight bytes at a time where their alignment allows.
    ///
    /// # Panics
    /// If the copy leaves either slice, or is beyond the hardware: counts run from 1 to 65,535, no
    /// step passes 32,767 bytes, and the destination's steps are not 0.
    #[inline]
    #[track_caller]
    pub fn new<T: Pod>(to: Cells<'a, T>, from: Cells<'a, T>, rows: usize, columns: usize) -> Self {
        const { assert!(is_scalar::<T>(), "a channel moves elements of 1, 2, 4 or 8 bytes") };
        let is_inward = to.place == Place::Here;
        if is_inward == (from.place == Place::Here) {
            fail!("exactly one end of a descriptor must be this PE's own cells");
        }
        if rows == 0 || columns == 0 {
            fail!("a descriptor cannot copy {rows} rows of {columns} columns");
        }
        let (to_walk, from_walk) = (to.walk(rows, columns), from.walk(rows, columns));
        let grid = Grid { rows, columns, unit: size_of::<T>() };
        let Some(words) = GridDescriptor::new(grid, to_walk, from_walk, is_inward) else {
            fail!(
                "a descriptor's counts are at most 65535, its steps at most 32767 bytes, and those \
                 of its destination not 0"
            )
        };
        Self { words, destination: to.place, next: None }
    }

    /// Has the channel go on to `next` by itself.
    #[inline]
    #[must_use]
    pub fn then(mut self, next: &'a Descriptor<'a>) -> Self {
        self.words.chain(&next.words);
        Self { next: Some(next), ..self }
    }

    /// Has the channel raise its [interrupt](crate::chip::Channel::interrupt) after this copy.
    #[inline]
    #[must_use]
    pub fn interrupting(mut self) -> Self {
        self.words.interrupt_when_done();
        self
    }
}

//! Which elements of a slice a message holds, and in what order: MPI's derived datatypes.

use core::marker::PhantomData;
use core::ptr::null;

use bytemuck::Pod;

use super::data::{Incoming, Outgoing};
use crate::algorithm::message::{Buffer, Part, Shape};
use crate::api::buffer::{Destination, Element, too_short};
use crate::chip::address::{LocalAddress, address_of};
use crate::chip::panic::fail;

/// Picks elements of a slice of `T`, in some order. A message goes straight from the sender's
/// layout into the receiver's, and the two need not be alike.
///
/// ```
/// # #![no_std]
/// # #![no_main]
/// # use eshmem::prelude::*;
/// use eshmem::message::Layout;
/// # #[eshmem::main]
/// # fn main(shmem: Shmem) {
/// # let world = shmem.communicator();
///
/// let mut matrix = [0.0f32; 8 * 16];
/// match world.rank() {
///     0 => world.send(Layout::column(8, 16).of(&matrix[3..]), 1, 0),
///     1 => _ = world.receive(&mut matrix[..8], 0, 0),
///     _ => {}
/// }
/// # }
/// ```
///
/// Offsets and strides count elements. Making a layout takes constant time and no heap, and a
/// nested one borrows its parts. One that is too big can be made, but fits no slice.
#[derive(Clone, Copy)]
pub struct Layout<'parts, T> {
    /// One item, of which the layout is `items`, each an extent after the last.
    shape: Shape,
    items: usize,
    /// Where the first item's origin is, in bytes.
    offset: usize,
    /// The bytes from the slice's start to the end of the furthest element. It saturates.
    span: usize,
    parts: PhantomData<(&'parts (), T)>,
}

/// A list of layouts, one after another: MPI's indexed and struct types. For the fields of a
/// struct, use layouts of `u8`.
pub struct Indexed<'parts, T, const N: usize> {
    parts: [Part; N],
    span: usize,
    layouts: PhantomData<(&'parts (), T)>,
}

/// Elements to send, from [`Layout::of`]. It borrows the layout and the slice.
#[derive(Clone, Copy)]
pub struct Picked<'a, T>(Buffer, PhantomData<&'a [T]>);

/// Elements to receive in, from [`Layout::of_mut`]. It borrows the layout and the slice.
pub struct PickedMut<'a, T>(Buffer, PhantomData<&'a mut [T]>);

// SAFETY: the layout fits the slice, and both are borrowed.
unsafe impl<T: Pod> Outgoing<T> for Picked<'_, T> {
    #[inline(always)]
    fn buffer(&self) -> Buffer {
        self.0
    }
}

// SAFETY: the layout fits the slice, both are borrowed, and a `Destination` may be written.
unsafe impl<T: Pod> Incoming<T> for PickedMut<'_, T> {
    #[inline(always)]
    fn buffer(&mut self) -> Buffer {
        self.0
    }
}

/// What `count` things, each `span` long and `stride` after the last, span.
#[inline]
const fn spanned(count: usize, stride: usize, span: usize) -> usize {
    if count == 0 || span == 0 {
        0
    } else {
        (count - 1).saturating_mul(stride).saturating_add(span)
    }
}

impl<'parts, T: Pod> Layout<'parts, T> {
    #[inline(always)]
    const fn bytes(elements: usize) -> usize {
        elements.saturating_mul(size_of::<T>())
    }

    #[inline(always)]
    const fn single(shape: Shape, span: usize) -> Self {
        Self { shape, items: 1, offset: 0, span, parts: PhantomData }
    }

    /// The bytes of data. It saturates.
    #[inline(always)]
    const fn size(&self) -> usize {
        self.shape.size.saturating_mul(self.items)
    }

    /// `count` of this layout, which is a single item, each `stride` elements after the last.
    #[inline]
    const fn times(mut self, count: usize, stride: usize) -> Self {
        self.shape.extent = Self::bytes(stride);
        Self { items: count, span: spanned(count, self.shape.extent, self.span), ..self }
    }

    /// The first `count` elements.
    #[inline]
    pub const fn contiguous(count: usize) -> Self {
        Self::vector(1, count, count)
    }

    /// `count` blocks of `block` elements, which start `stride` elements apart.
    #[inline]
    pub const fn vector(count: usize, block: usize, stride: usize) -> Self {
        let (block, stride) = (Self::bytes(block), Self::bytes(stride));
        let span = spanned(count, stride, block);
        Self::single(
            Shape::regular(block.saturating_mul(count), span, block, stride, (0, null())),
            span,
        )
    }

    /// The first column of a matrix that is stored by rows. For another, slice the matrix from it.
    #[inline]
    pub const fn column(rows: usize, columns: usize) -> Self {
        Self::vector(rows, 1, columns)
    }

    /// A matrix that is stored by rows, taken column by column.
    #[inline]
    pub const fn transposed(rows: usize, columns: usize) -> Self {
        Self::column(rows, columns).times(columns, 1)
    }

    /// The box of `lengths` at `starts` in an array of `sizes`, whose last index varies fastest.
    /// It has 1 to 3 dimensions; [`repeat`](Self::repeat) gives more.
    ///
    /// # Panics
    /// If the box does not lie inside the array.
    #[inline]
    #[track_caller]
    pub fn subarray<const N: usize>(
        sizes: [usize; N],
        lengths: [usize; N],
        starts: [usize; N],
    ) -> Self {
        const { assert!(N >= 1 && N <= 3, "a subarray has 1 to 3 dimensions") };
        let mut offset = 0usize;
        for ((size, length), start) in sizes.into_iter().zip(lengths).zip(starts) {
            if start.saturating_add(length) > size {
                fail!("a subarray of {length} from {start} on does not fit a dimension of {size}")
            }
            offset = offset.saturating_mul(size).saturating_add(start);
        }
        let from_end = |all: [usize; N], index| all.into_iter().rev().nth(index).unwrap_or(1);
        let (row, rows) = (from_end(sizes, 0), from_end(sizes, 1));
        let plane = Self::vector(from_end(lengths, 1), from_end(lengths, 0), row);
        plane.times(from_end(lengths, 2), row.saturating_mul(rows)).at(offset)
    }

    /// The same, `offset` elements further on.
    #[inline]
    #[must_use]
    pub const fn at(self, offset: usize) -> Self {
        let offset = Self::bytes(offset);
        let span = if self.span == 0 { 0 } else { self.span.saturating_add(offset) };
        Self { offset: self.offset.saturating_add(offset), span, ..self }
    }

    /// Where this layout is as a block of another.
    #[inline]
    const fn as_block(&self) -> (usize, *const Shape) {
        let (offset, shape) = self.shape.as_block(self.size());
        (offset.wrapping_add(self.offset), shape)
    }

    /// `count` of this layout, each `stride` elements after the last. They may interleave.
    #[inline]
    pub const fn repeat(&self, count: usize, stride: usize) -> Layout<'_, T> {
        let (size, stride) = (self.size(), Self::bytes(stride));
        let span = spanned(count, stride, self.span);
        Layout::single(
            Shape::regular(size.saturating_mul(count), span, size, stride, self.as_block()),
            span,
        )
    }

    /// The number of elements that it picks.
    #[inline]
    pub const fn count(&self) -> usize {
        if size_of::<T>() == 0 { 0 } else { self.size() / size_of::<T>() }
    }

    #[inline(always)]
    #[track_caller]
    fn over(&self, address: LocalAddress, length: usize) -> Buffer {
        // Elements may be picked twice, so a layout that fits can still hold too much.
        let needed = if self.size() > isize::MAX as usize { usize::MAX } else { self.span };
        if needed > Self::bytes(length) {
            too_short(needed.div_ceil(size_of::<T>().max(1)), length)
        }
        self.shape.buffer(address.wrapping_add(self.offset), self.size())
    }

    /// These elements of `data`, to send.
    ///
    /// # Panics
    /// If one lies outside it.
    #[inline]
    #[track_caller]
    pub fn of<'a>(&'a self, data: &'a [impl Element<T>]) -> Picked<'a, T> {
        Picked(self.over(address_of(data), data.len()), PhantomData)
    }

    /// These elements of `data`, to receive in.
    ///
    /// # Panics
    /// If one lies outside it.
    #[inline]
    #[track_caller]
    pub fn of_mut<'a>(&'a self, data: impl Destination<T> + 'a) -> PickedMut<'a, T> {
        let (address, length) = data.range();
        PickedMut(self.over(address, length), PhantomData)
    }
}

impl<'parts, T: Pod, const N: usize> Indexed<'parts, T, N> {
    /// Blocks in one piece each, given as an offset and a length.
    pub fn blocks(blocks: [(usize, usize); N]) -> Self {
        Self::collect(
            blocks.map(|(offset, length)| Layout::<T>::contiguous(length).at(offset)).each_ref(),
        )
    }

    /// Any layouts, each placed by its [`at`](Layout::at).
    pub fn new(layouts: [&'parts Layout<'parts, T>; N]) -> Self {
        Self::collect(layouts)
    }

    /// The result points to those of the layouts that are not in one piece.
    #[inline]
    fn collect(layouts: [&Layout<T>; N]) -> Self {
        let (mut end, mut span) = (0usize, 0);
        let parts = layouts.map(|layout| {
            let (offset, inner) = layout.as_block();
            (end, span) = (end.saturating_add(layout.size()), span.max(layout.span));
            Part { end, offset, inner }
        });
        Self { parts, span, layouts: PhantomData }
    }

    /// The layout that they make.
    #[inline]
    pub fn layout(&self) -> Layout<'_, T> {
        let size = self.parts.last().map_or(0, |last| last.end);
        Layout::single(Shape::irregular(size, self.span, self.parts.as_ptr(), N), self.span)
    }
}

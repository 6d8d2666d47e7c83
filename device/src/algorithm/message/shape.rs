//! Data with gaps in it, and the strided copies that move it.
//!
//! The sender walks its own shape and the receiver's together, reading the latter across the mesh,
//! and writes each byte straight to its place. It takes both a *run* at a time: evenly spaced
//! blocks of one length. Distances wrap, so they may be negative.

use core::num::NonZero;
use core::ptr::null;

use bytemuck::Pod;

use super::buffer::{Buffer, Part, Shape};
use super::staging::{copy_anywhere, touches_dram};
use crate::chip::access;
use crate::chip::address::{Address, Base, LocalAddress, RemoteAddress, address_of};

impl Shape {
    /// `size` bytes in evenly spaced blocks of `block`, which hold items of `inner`.
    #[inline]
    pub const fn regular(
        size: usize,
        extent: usize,
        block: usize,
        stride: usize,
        (offset, inner): (usize, *const Shape),
    ) -> Self {
        let block = if inner.is_null() && stride == block { size } else { block };
        Self { transfer, size, extent, offset, block, stride, inner, parts: null() }
    }

    /// `size` bytes in `count` parts.
    #[inline]
    pub const fn irregular(size: usize, extent: usize, parts: *const Part, count: usize) -> Self {
        Self { transfer, size, extent, offset: 0, block: count, stride: 0, inner: null(), parts }
    }

    /// Whether one item is in one piece.
    #[inline(always)]
    const fn is_solid(&self) -> bool {
        self.parts.is_null() && self.inner.is_null() && self.block == self.size
    }

    /// How `bytes` of these items look as a block or a buffer: an offset from their origin, and
    /// this shape unless they are in one piece.
    #[inline]
    pub const fn as_block(&self, bytes: usize) -> (usize, *const Shape) {
        if self.is_solid() && (self.extent == self.size || bytes == self.size) {
            (self.offset, null())
        } else {
            (0, self)
        }
    }

    /// `bytes` of these items, the first of which has its origin at `address`.
    #[inline]
    pub fn buffer(&self, address: LocalAddress, bytes: usize) -> Buffer {
        let (offset, shape) = self.as_block(bytes);
        Buffer { address: address.wrapping_add(offset), bytes, shape }
    }
}

/// What is left of a run.
struct Run {
    address: RemoteAddress,
    /// The bytes from `address` to the end of its block.
    left: usize,
    block: usize,
    stride: usize,
    /// The bytes from `address` to the end of the run.
    bytes: usize,
}

/// How many whole `unit`s there are in `bytes`, and the rest.
#[inline(never)]
fn divide(bytes: usize, unit: usize) -> (usize, usize) {
    match NonZero::new(unit) {
        Some(unit) if bytes >= unit.get() => (bytes / unit, bytes % unit),
        _ => (0, bytes),
    }
}

impl Run {
    const NONE: Self = Self { address: Address::NULL, left: 0, block: 0, stride: 0, bytes: 0 };

    /// The run of `buffer` that starts `position` bytes into its data.
    ///
    /// # Safety
    /// The buffer is that of the PE at `base`, and `position` is 0 or where one of its runs ends.
    #[inline(never)]
    unsafe fn find(buffer: &Buffer, base: Base, mut position: usize) -> Self {
        let Buffer { mut address, mut bytes, shape: mut next } = *buffer;
        // Each round has `bytes` of items of `next` at `address`, and narrows down to one block.
        let (block, stride) = loop {
            if next.is_null() {
                break (bytes, bytes);
            }
            // SAFETY: a shape outlives the buffers and shapes that use it.
            let shape = unsafe { Shape::at(base, next) };
            if shape.is_solid() {
                address = address.wrapping_add(shape.offset);
                break (shape.size, shape.extent);
            }
            let item;
            (item, position) = divide(position, shape.size);
            address = address.wrapping_add(item.wrapping_mul(shape.extent));
            if shape.parts.is_null() {
                address = address.wrapping_add(shape.offset);
                if shape.inner.is_null() {
                    bytes = shape.size;
                    break (shape.block, shape.stride);
                }
                let block;
                (block, position) = divide(position, shape.block);
                address = address.wrapping_add(block.wrapping_mul(shape.stride));
                (bytes, next) = (shape.block, shape.inner);
            } else {
                let parts = base.reach(address_of(shape.parts)).pointer::<Part>();
                let (mut low, mut high, mut start) = (0, shape.block - 1, 0);
                while low < high {
                    let middle = (low + high) / 2;
                    // SAFETY: `middle` is below `high`, which is below the count of parts.
                    let end = unsafe { (*parts.add(middle)).end };
                    if end > position { high = middle } else { (low, start) = (middle + 1, end) }
                }
                // SAFETY: `low` is at most `high`, which is below the count of parts.
                let part = unsafe { *parts.add(low) };
                (position, address) = (position - start, address.wrapping_add(part.offset));
                (bytes, next) = (part.end - start, part.inner);
            }
        };
        Self { address: base.reach(address), left: block, block, stride, bytes }
    }

    /// The step between pieces of `piece` bytes, and for how many bytes it stays the same.
    #[inline(always)]
    fn pieces(&self, piece: usize) -> (usize, usize) {
        if piece == self.block { (self.stride, self.bytes) } else { (piece, self.left) }
    }

    /// Moves on by `count` pieces, which are `bytes` in all.
    #[inline(never)]
    fn advance(&mut self, piece: usize, count: usize, bytes: usize) {
        self.bytes -= bytes;
        let step = if piece == self.block {
            count.wrapping_mul(self.stride)
        } else if bytes == self.left {
            self.left = self.block;
            bytes.wrapping_add(self.stride).wrapping_sub(self.block)
        } else {
            self.left -= bytes;
            bytes
        };
        self.address = self.address.wrapping_add(step);
    }
}

/// Copies the first `bytes` of `from` into `to`, which belongs to the PE at `base`.
///
/// # Safety
/// Both hold that many. `to` may be written, and `from` read.
unsafe fn transfer(to: &Buffer, base: Base, from: &Buffer, bytes: usize) {
    let (mut target, mut source, mut done) = (Run::NONE, Run::NONE, 0);
    while done < bytes {
        // SAFETY: both buffers hold `bytes`, and each copy stays inside both runs.
        unsafe {
            if target.bytes == 0 {
                target = Run::find(to, base, done);
            }
            if source.bytes == 0 {
                source = Run::find(from, Base::LOCAL, done);
            }
            let piece = target.left.min(source.left).min(bytes - done);
            let ((to_step, room), (from_step, ready)) =
                (target.pieces(piece), source.pieces(piece));
            let even = room.min(ready).min(bytes - done);
            let (count, rest) = if even == piece { (1, 0) } else { divide(even, piece) };
            let to = Cursor { address: target.address, step: to_step };
            copy_pieces(to, Cursor { address: source.address, step: from_step }, piece, count);
            target.advance(piece, count, even - rest);
            source.advance(piece, count, even - rest);
            done += even - rest;
        }
    }
    access::ordering_point();
}

/// One end of a copy of evenly spaced pieces.
struct Cursor {
    address: RemoteAddress,
    step: usize,
}

impl Cursor {
    /// Gives the address, and moves it on.
    #[inline(always)]
    fn advance(&mut self) -> RemoteAddress {
        let next = self.address.wrapping_add(self.step);
        core::mem::replace(&mut self.address, next)
    }
}

/// # Safety
/// Both ends are valid for `count` pieces of `piece` bytes.
#[inline(always)]
unsafe fn copy_pieces(mut to: Cursor, mut from: Cursor, piece: usize, count: usize) {
    let all_bits = to.address.get() | to.step | from.address.get() | from.step;
    let is_aligned = all_bits & (piece - 1) == 0;
    let scalar = if is_aligned && !touches_dram(to.address, from.address) { piece } else { 0 };
    // SAFETY: the cursors advance `count` times in all, and scalars are used only if aligned.
    unsafe {
        let done = match scalar {
            4 => copy_pairs::<u32>(&mut to, &mut from, count),
            8 => copy_pairs::<u64>(&mut to, &mut from, count),
            _ => 0,
        };
        for _ in done..count {
            copy_anywhere(to.advance(), from.advance(), piece);
        }
    }
}

/// Copies scalars two at a time, so that no store waits for its load, and tells how many.
///
/// # Safety
/// Both ends are valid for `count` aligned `T`s.
#[inline(always)]
unsafe fn copy_pairs<T: Pod>(to: &mut Cursor, from: &mut Cursor, count: usize) -> usize {
    for _ in 0..count / 2 {
        // SAFETY: at least two of the `count` are left.
        unsafe {
            let first = access::load::<T>(from.advance());
            let second = access::load::<T>(from.advance());
            access::store(to.advance(), first);
            access::store(to.advance(), second);
        }
    }
    count / 2 * 2
}

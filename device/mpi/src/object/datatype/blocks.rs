//! How blocks of other types add up to a type's size and bounds.

use core::ffi::c_int;
use core::ptr::null;

use eshmem::message::raw::Shape;

use super::{Datatype, LOWER, Properties};
use crate::base::argument::counted;
use crate::base::error::{Error, Result};

/// What a constructor's offsets and strides count.
#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Bytes,
    Extents,
}

/// `count` blocks of `length` items of `old`, from `offset` on and `stride` apart.
#[derive(Clone, Copy)]
pub struct Blocks {
    pub old: Datatype,
    pub count: c_int,
    pub length: c_int,
    pub offset: isize,
    pub stride: isize,
    pub unit: Unit,
}

impl Blocks {
    pub fn one(old: Datatype, length: c_int, offset: isize, unit: Unit) -> Self {
        Self { old, count: 1, length, offset, stride: 0, unit }
    }
}

/// [`Blocks`] in bytes, as a [`Shape`] has them.
pub struct Placed {
    /// The bytes of data in each block.
    pub bytes: usize,
    pub stride: usize,
    /// The first block's offset, and the shape of its items unless it is in one piece.
    pub first: (usize, *const Shape),
}

impl Properties {
    /// `a * b`. An overflow makes the type oversized.
    #[inline(never)]
    pub fn product(&mut self, a: isize, b: isize) -> isize {
        let (product, overflows) = a.overflowing_mul(b);
        self.is_oversized |= overflows;
        product
    }

    /// `a + b`. An overflow makes the type oversized.
    #[inline(never)]
    pub fn sum(&mut self, a: isize, b: isize) -> isize {
        let (sum, overflows) = a.overflowing_add(b);
        self.is_oversized |= overflows;
        sum
    }

    /// Adds `blocks` to the type, and tells where they lie.
    #[inline(never)]
    pub fn add(&mut self, blocks: Blocks) -> Result<Placed> {
        let old = blocks.old.properties()?;
        let count = counted(blocks.count)?;
        let length = counted(blocks.length).or(Err(Error::BlockLength))?;
        let has_bounds = |this: &Self| this.size != 0 || this.is_marked != [false; 2];
        if count == 0 || length == 0 || !has_bounds(&old) {
            return Ok(Placed { bytes: 0, stride: 0, first: (0, null()) });
        }
        let unit = if blocks.unit == Unit::Extents { old.extent() } else { 1 };
        let offset = self.product(blocks.offset, unit);
        let stride = self.product(if count > 1 { blocks.stride } else { 0 }, unit);
        let across = self.product(count as isize - 1, stride);
        let within = self.product(length as isize - 1, old.extent());
        let (had_bounds, had_data) = (has_bounds(self), self.size != 0);
        for side in LOWER..self.bounds.len() {
            let outer = |a: isize, b: isize| if side == LOWER { a.min(b) } else { a.max(b) };
            let reach = self.sum(outer(across, 0), outer(within, 0));
            let origin = self.sum(offset, reach);
            let bound = self.sum(origin, old.bounds[side]);
            // A bound that the program has set counts for more than any that it has not.
            if !had_bounds || (old.is_marked[side] && !self.is_marked[side]) {
                self.bounds[side] = bound;
            } else if old.is_marked[side] == self.is_marked[side] {
                self.bounds[side] = outer(self.bounds[side], bound);
            }
            self.is_marked[side] |= old.is_marked[side];
            if old.size != 0 {
                let bound = self.sum(origin, old.true_bounds[side]);
                self.true_bounds[side] =
                    if had_data { outer(self.true_bounds[side], bound) } else { bound };
            }
        }
        if old.size != 0 {
            self.element =
                if had_data && self.element != old.element { Datatype::NULL } else { old.element };
        }
        let block = old.size.saturating_mul(length);
        self.size = self.size.saturating_add(block.saturating_mul(count));
        self.elements =
            self.elements.wrapping_add(old.elements.wrapping_mul(length).wrapping_mul(count));
        self.alignment = self.alignment.max(old.alignment);
        self.is_oversized |= old.is_oversized;
        let (start, inner) =
            blocks.old.record().map_or((0, null()), |old| old.shape.as_block(block));
        let first = (start.wrapping_add(offset as usize), inner);
        Ok(Placed { bytes: block, stride: stride as usize, first })
    }
}

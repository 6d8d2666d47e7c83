//! How blocks of other types add up to a type's size and bounds.

use core::ffi::c_int;
use core::ptr::null;

use eshmem::message::raw::Shape;

use super::{Datatype, LOWER, Properties, UPPER};
use crate::base::error::{Error, Result, ensure};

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
    #[inline(always)]
    pub fn add(&mut self, blocks: &Blocks) -> Result<Placed> {
        ensure(blocks.old != Datatype::NULL, Error::Type)?;
        ensure(blocks.count >= 0, Error::Count)?;
        ensure(blocks.length >= 0, Error::BlockLength)?;
        Ok(self.add_valid(blocks))
    }

    #[inline(never)]
    fn add_valid(&mut self, blocks: &Blocks) -> Placed {
        let old = blocks.old.properties_or_empty();
        let (count, length) = (blocks.count as usize, blocks.length as usize);
        let mut placed = Placed { bytes: 0, stride: 0, first: (0, null()) };
        if count == 0 || length == 0 || !old.has_bounds() {
            return placed;
        }
        let unit = if blocks.unit == Unit::Extents { old.extent() } else { 1 };
        let offset = self.product(blocks.offset, unit);
        let stride = self.product(if count > 1 { blocks.stride } else { 0 }, unit);
        let across = self.product(count as isize - 1, stride);
        let within = self.product(length as isize - 1, old.extent());
        let had_bounds = self.has_bounds();
        for side in [LOWER, UPPER] {
            self.extend(side, &old, had_bounds, offset, across, within);
        }
        if old.size != 0 {
            let is_mixed = self.size != 0 && self.element != old.element;
            self.element = if is_mixed { Datatype::NULL } else { old.element };
        }
        placed.bytes = times(old.size, length);
        self.size = self.size.saturating_add(times(placed.bytes, count));
        self.elements =
            self.elements.wrapping_add(old.elements.wrapping_mul(length).wrapping_mul(count));
        self.alignment = self.alignment.max(old.alignment);
        self.is_oversized |= old.is_oversized;
        let (start, inner) =
            blocks.old.record().map_or((0, null()), |old| old.shape.as_block(placed.bytes));
        (placed.stride, placed.first) =
            (stride as usize, (start.wrapping_add(offset as usize), inner));
        placed
    }

    #[inline(always)]
    fn has_bounds(&self) -> bool {
        self.size != 0 || self.is_marked != [false; 2]
    }

    /// Moves the bounds on one `side` out to items of `old`. The first lies at `offset`, and the
    /// others reach `across` the blocks and `within` each.
    #[inline(never)]
    fn extend(
        &mut self,
        side: usize,
        old: &Self,
        had_bounds: bool,
        offset: isize,
        across: isize,
        within: isize,
    ) {
        let side = side % 2;
        let reach = self.sum(outer(across, 0, side), outer(within, 0, side));
        let origin = self.sum(offset, reach);
        let bound = self.sum(origin, old.bounds[side]);
        // A bound that the program has set counts for more than any that it has not.
        let (is_marked, was_marked) = (old.is_marked[side], self.is_marked[side]);
        if is_marked || !was_marked {
            let competes = had_bounds && is_marked == was_marked;
            self.bounds[side] =
                if competes { outer(bound, self.bounds[side], side) } else { bound };
            self.is_marked[side] = is_marked;
        }
        if old.size != 0 {
            let bound = self.sum(origin, old.true_bounds[side]);
            self.true_bounds[side] =
                if self.size != 0 { outer(bound, self.true_bounds[side], side) } else { bound };
        }
    }
}

/// Whichever lies further to this `side`.
#[inline(never)]
fn outer(a: isize, b: isize, side: usize) -> isize {
    if (a < b) == (side == LOWER) { a } else { b }
}

/// It saturates.
#[inline(never)]
fn times(bytes: usize, count: usize) -> usize {
    bytes.saturating_mul(count)
}

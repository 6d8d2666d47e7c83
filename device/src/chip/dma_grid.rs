//! Descriptors of rows and columns, which a program makes for a channel of its own.

use super::address::address_of;
use super::dma::{CHAIN, ENABLE, MASTER, MESSAGE_MODE, NEXT_SHIFT, SIZE_SHIFT};

const INTERRUPT_WHEN_DONE: u32 = 1 << 4;

/// The shape of a copy. Its `unit` is 1, 2, 4 or 8 bytes, and neither count is 0.
#[derive(Clone, Copy)]
pub struct Grid {
    pub rows: usize,
    pub columns: usize,
    pub unit: usize,
}

/// One end of a copy: its address, and the bytes from one row or column to the next.
#[derive(Clone, Copy)]
pub struct Walk {
    pub first: usize,
    pub row: usize,
    pub column: usize,
}

/// A descriptor as a channel reads it. Each pair has the source's or the inner half first.
#[repr(C, align(8))]
pub struct GridDescriptor {
    configuration: u32,
    inner_strides: [i16; 2],
    counts: [u16; 2],
    outer_strides: [i16; 2],
    source: usize,
    destination: usize,
}

impl GridDescriptor {
    /// There is none if a count or a stride is too large, or if the destination does not move on.
    #[inline]
    pub fn new(mut grid: Grid, mut to: Walk, mut from: Walk, is_inward: bool) -> Option<Self> {
        if to.row == 0 || to.column == 0 {
            return None;
        }
        if to.column == grid.unit && from.column == grid.unit {
            let row_bytes = grid.columns * grid.unit;
            let row_steps = if grid.rows > 1 { to.row | from.row } else { 0 };
            // DRAM mishandles repeated doublewords to one address, so a lone one goes as words.
            let widest = if grid.rows == 1 && row_bytes == 8 { 4 } else { 8 };
            let log_unit =
                (to.first | from.first | row_bytes | row_steps | widest).trailing_zeros();
            (grid.unit, grid.columns) = (1 << log_unit, row_bytes >> log_unit);
            (to.column, from.column) = (grid.unit, grid.unit);
        }
        // After a row's last element the outer stride is added in place of the inner one.
        let outer = |walk: Walk| {
            let stride = walk.row as isize - (walk.column * (grid.columns - 1)) as isize;
            i16::try_from(if grid.rows > 1 { stride } else { 0 }).ok()
        };
        let mode = if is_inward { MESSAGE_MODE } else { 0 };
        Some(Self {
            configuration: ENABLE | MASTER | (grid.unit.trailing_zeros() << SIZE_SHIFT) | mode,
            inner_strides: [from.column.try_into().ok()?, to.column.try_into().ok()?],
            counts: [grid.columns.try_into().ok()?, grid.rows.try_into().ok()?],
            outer_strides: [outer(from)?, outer(to)?],
            source: from.first,
            destination: to.first,
        })
    }

    /// Has a channel go on to `next`, in place of any earlier choice.
    #[inline]
    pub fn chain(&mut self, next: &Self) {
        let own = self.configuration % (1 << NEXT_SHIFT);
        self.configuration = own | CHAIN | ((address_of(next).get() as u32) << NEXT_SHIFT);
    }

    #[inline]
    pub fn interrupt_when_done(&mut self) {
        self.configuration |= INTERRUPT_WHEN_DONE;
    }
}

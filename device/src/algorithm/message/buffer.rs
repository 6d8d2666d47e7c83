//! The ends of messages, and the copy from one to the other.

use core::ptr::null;

use super::allocator::may_use_dram;
use super::staging::copy_anywhere;
use crate::chip::address::{Address, Base, LocalAddress, address_of};
use crate::transport::mesh::dram::{confirm_dram, confirm_writes};

/// Where the bytes of one item lie, from its origin.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Shape {
    /// Reached only through here, so that programs with no shapes leave it out.
    pub(super) transfer: unsafe fn(&Buffer, Base, &Buffer, usize),
    /// The bytes of data in an item.
    pub size: usize,
    /// From one item's origin to the next one's.
    pub extent: usize,
    /// From the origin to the first block.
    pub(super) offset: usize,
    /// The bytes of data in each block; or, with parts, how many of those there are.
    pub(super) block: usize,
    /// From one block to the next.
    pub(super) stride: usize,
    /// The shape of the items in each block, or null if a block is in one piece.
    pub(super) inner: *const Shape,
    /// If it is not null, the blocks are these in place of evenly spaced ones.
    pub(super) parts: *const Part,
}

/// One block of an irregular shape.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Part {
    /// The bytes of data in this part and those before it.
    pub end: usize,
    /// From the origin to the block.
    pub offset: usize,
    /// The shape of the block's items, or null if it is in one piece.
    pub inner: *const Shape,
}

impl Shape {
    /// # Safety
    /// The PE at `base` has a shape at `shape`, which stays as it is for `'a`.
    #[inline(always)]
    pub(super) unsafe fn at<'a>(base: Base, shape: *const Self) -> &'a Self {
        // SAFETY: `reach` gives where this PE finds that shape.
        unsafe { &*base.reach(address_of(shape)).pointer() }
    }
}

/// One end of a message.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Buffer {
    /// Where the first item's origin is.
    pub address: LocalAddress,
    /// How many bytes of data there are, leaving out any gaps.
    pub bytes: usize,
    /// The shape of each item, or null if the data is all in one piece.
    pub shape: *const Shape,
}

impl Buffer {
    /// No data.
    pub const EMPTY: Self = Self::dense(Address::NULL, 0);

    /// Data in one piece.
    #[inline(always)]
    pub const fn dense(address: LocalAddress, bytes: usize) -> Self {
        Self { address, bytes, shape: null() }
    }

    /// Whether the data may lie in DRAM. With no origin, a shape holds whole addresses.
    #[inline(always)]
    pub(super) fn may_be_in_dram(self) -> bool {
        let has_no_origin = || self.address == Address::NULL && !self.shape.is_null();
        may_use_dram() && (self.address.in_dram().is_some() || has_no_origin())
    }

    /// Copies as much of `source` as fits, where both are this PE's.
    ///
    /// # Safety
    /// This buffer may be written, and `source` read.
    #[inline]
    pub unsafe fn fill_from(&self, source: &Self) {
        // SAFETY: this buffer may be written and `source` read, and both are this PE's.
        unsafe { transfer(self, Base::LOCAL, source) }
    }
}

/// Copies as much of `from` as fits into `to`, which belongs to the PE at `base`. What goes to
/// DRAM has arrived on return.
///
/// # Safety
/// `to` may be written, and `from` read.
#[inline(never)]
pub unsafe fn transfer(to: &Buffer, base: Base, from: &Buffer) {
    let bytes = to.bytes.min(from.bytes);
    if from.may_be_in_dram() {
        confirm_dram();
    }
    // SAFETY: `bytes` is the shorter length, and a buffer's shape lives as long as it does.
    unsafe {
        if to.shape.is_null() && from.shape.is_null() {
            copy_anywhere(base.reach(to.address), Base::LOCAL + from.address, bytes);
        } else {
            let shape = from.shape.as_ref().unwrap_or_else(|| Shape::at(base, to.shape));
            (shape.transfer)(to, base, from, bytes);
        }
    }
    if may_use_dram() {
        confirm_writes();
    }
}

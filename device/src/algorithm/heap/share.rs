//! The heaps in this PE's share of DRAM, in a build with `--symmetric-dram`.
//!
//! As in SRAM, symmetric blocks grow up from the bottom and private ones down from the top. Each
//! symmetric block follows a [`Header`] that links it to its neighbours, and what lies between two
//! is free. Every PE makes the same changes, so blocks lie at the same offset in every share.

use core::ops::Range;

use eshmem_contract::memory::{DRAM_BASE, DRAM_SIZE};
use eshmem_contract::probe;
use eshmem_contract::shortage::Heap;

use super::agreement::{Change, agree};
use super::dram::take_all_that_is_left;
use super::out_of_memory::OutOfMemory;
use super::placement::Placement;
use crate::chip::access;
use crate::chip::address::{LocalAddress, round_up};
use crate::chip::mailbox::tell_no_room;
use crate::chip::per_core::PerCore;
use crate::transport::mesh::dram::{before_write, confirm_library_writes};
use crate::transport::mesh::identity::{my_pe, pe_count};
use crate::transport::share::map::{Extent, HEAP};

const HEADER_BYTES: usize = 16;

/// The lowest address that private blocks use, or 0 until the share has been taken.
static FLOOR: PerCore<usize> = PerCore::new(0);
static LAST: PerCore<Header> = PerCore::new(Header(0));
/// No gap between two blocks is wider, so a larger block need not look for one.
static WIDEST_GAP: PerCore<usize> = PerCore::new(0);

/// A block's header, by its address. The share starts with that of an empty block.
#[derive(Clone, Copy, PartialEq)]
struct Header(usize);

#[derive(Clone, Copy)]
enum Field {
    Previous,
    /// It means nothing in the last block.
    Next,
    Bytes,
    /// The complement of the header's address, until the block is freed.
    Seal,
}

impl Header {
    fn of(block: LocalAddress) -> Self {
        Self(block.get().wrapping_sub(HEADER_BYTES))
    }

    #[inline(never)]
    fn get(self, field: Field) -> usize {
        confirm_library_writes();
        // SAFETY: a header is four words of this PE's share that nothing borrows.
        unsafe { access::load(LocalAddress::new(self.0 + 4 * field as usize)) }
    }

    #[inline(never)]
    fn set(self, field: Field, value: usize) {
        before_write(4);
        // SAFETY: a header is four words of this PE's share that nothing borrows.
        unsafe { access::store(LocalAddress::new(self.0 + 4 * field as usize), value) }
    }

    fn next(self) -> Option<Self> {
        (self != LAST.get()).then(|| Self(self.get(Field::Next)))
    }

    /// Where the gap after its block starts.
    fn end(self) -> usize {
        end_of(self.0 + HEADER_BYTES, self.get(Field::Bytes))
    }

    /// Makes `next` follow it.
    #[inline(never)]
    fn link(self, next: Option<Self>) {
        match next {
            Some(next) => {
                self.set(Field::Next, next.0);
                next.set(Field::Previous, self.0);
                WIDEST_GAP.update(|widest| widest.max(next.0 - self.end()));
            }
            None => {
                LAST.set(self);
                HEAP.set(Extent { top: self.end(), ..HEAP.get() });
            }
        }
    }
}

/// More than DRAM holds stays more, and an empty block still has an address of its own.
fn end_of(start: usize, bytes: usize) -> usize {
    start + round_up(bytes.clamp(1, DRAM_SIZE as usize), 8)
}

/// Divides the DRAM that is left, unless that has been done. Every PE comes to the same result.
#[inline(never)]
fn take_share() {
    if FLOOR.get() != 0 {
        return;
    }
    let (left, count) = (take_all_that_is_left(), pe_count());
    // A block is aligned on every PE only as far as the stride is. So the stride is a round number,
    // and the shares keep to equal parts of all DRAM where that costs little.
    let (part, taken) = (DRAM_SIZE as usize / count, left.start - DRAM_BASE as usize);
    let stride = if taken <= part / 16 { part } else { left.len() / count };
    let dropped_bits = (stride | 512).ilog2() - 6;
    let stride = stride >> dropped_bits << dropped_bits;
    let bytes = stride.min(left.len() - (count - 1) * stride);
    let start = left.start + my_pe().number() * stride;
    probe::DramShare(start, bytes);
    FLOOR.set(start + bytes);
    HEAP.set(Extent { start, top: start + bytes, stride });
    if end_of(start + HEADER_BYTES, 0) <= FLOOR.get() {
        Header(start).set(Field::Bytes, 0);
        Header(start).link(None);
    }
}

/// The lowest place for a block, with the block before it.
fn find_room(bytes: usize, placement: Placement) -> (usize, Header) {
    let after = |end| placement.first_from(end + HEADER_BYTES);
    if end_of(HEADER_BYTES, bytes) <= WIDEST_GAP.get() {
        let (mut block, mut widest) = (Header(HEAP.get().start), 0);
        while let Some(next) = block.next() {
            let end = block.end();
            if end_of(after(end), bytes) <= next.0 {
                return (after(end), block);
            }
            (block, widest) = (next, widest.max(next.0 - end));
        }
        WIDEST_GAP.set(widest);
    }
    (after(HEAP.get().top), LAST.get())
}

/// Allocates `bytes` of zeros on every PE. `tag` tells what they are for.
#[inline(never)]
#[track_caller]
pub fn allocate(
    bytes: usize,
    placement: Placement,
    tag: usize,
) -> Result<LocalAddress, OutOfMemory> {
    take_share();
    let ((start, before), heap) = (find_room(bytes, placement), HEAP.get());
    let is_aligned = pe_count() == 1 || heap.stride.is_multiple_of(placement.alignment());
    let has_room = is_aligned && end_of(start, bytes) <= FLOOR.get();
    let is_made = agree(Change::Allocate, [bytes, placement.word(), tag], has_room, || {
        let (header, next) = (Header(start - HEADER_BYTES), before.next());
        header.set(Field::Bytes, bytes);
        header.set(Field::Seal, !header.0);
        before.link(Some(header));
        header.link(next);
        // SAFETY: the block is new, and no other PE uses it before the closing barrier.
        unsafe { clear(start..end_of(start, bytes)) };
    });
    if !is_made {
        let free = if is_aligned { FLOOR.get().saturating_sub(start) } else { usize::MAX };
        tell_no_room(Heap::SymmetricDram, bytes, free);
        return Err(OutOfMemory);
    }
    Ok(LocalAddress::new(start))
}

/// Changes a block's size on every PE, if all have room where it lies. New bytes are zeros.
///
/// # Safety
/// The `block` of `bytes` came from here, and no reference to it lives.
#[track_caller]
#[role(Resizes)]
pub unsafe fn resize_in_place(block: LocalAddress, bytes: usize, new_bytes: usize) -> bool {
    let (header, start) = (Header::of(block), block.get());
    let (next, end) = (header.next(), end_of(start, new_bytes));
    let details = [start - HEAP.get().start, new_bytes, 0];
    // The first agreement shows that every PE is in this call, and so has given the block up.
    agree(Change::Resize, details, true, || ());
    agree(Change::Resize, details, end <= next.map_or(FLOOR.get(), |next| next.0), || {
        header.set(Field::Bytes, new_bytes);
        header.link(next);
        // SAFETY: the range is the block's, and no PE uses it meanwhile.
        unsafe { clear(start + bytes.min(new_bytes)..end) };
    })
}

/// Frees a block on every PE.
///
/// # Safety
/// The `block` of `bytes` came from here, and no reference to it lives.
#[inline(never)]
#[track_caller]
pub unsafe fn free(block: LocalAddress, bytes: usize) {
    let header = Header::of(block);
    agree(Change::Free, [block.get() - HEAP.get().start, bytes, 1], true, || ());
    header.set(Field::Seal, 0);
    Header(header.get(Field::Previous)).link(header.next());
}

/// Frees every symmetric block at once, on this PE.
pub fn free_all() {
    if LAST.get() != Header(0) {
        Header(HEAP.get().start).link(None);
        WIDEST_GAP.set(0);
    }
}

/// The size of the symmetric block that starts at `block`, if one does.
pub fn size_of_block(block: LocalAddress) -> Option<usize> {
    let (header, heap) = (Header::of(block), HEAP.get());
    let may_be_one = (heap.start..heap.top).contains(&header.0) && header.0.is_multiple_of(8);
    (may_be_one && header.get(Field::Seal) == !header.0).then(|| header.get(Field::Bytes))
}

/// Takes `size` bytes below the private blocks, or else all that there are.
pub fn take_private(size: usize) -> Range<usize> {
    take_share();
    let floor = FLOOR.get().saturating_sub(size).max(HEAP.get().top);
    floor..FLOOR.replace(floor)
}

/// Lets `give` hand back the bytes from the lowest private address on. It returns where they end.
pub fn give_private(give: impl FnOnce(usize) -> Option<usize>) {
    FLOOR.update(|floor| give(floor).unwrap_or(floor));
}

/// # Safety
/// `range` may be written, and ends on a doubleword.
#[inline(never)]
#[role(Clears)]
unsafe fn clear(range: Range<usize>) {
    before_write(range.len());
    let mut address = LocalAddress::new(range.start);
    while address.get() < range.end {
        let is_whole = address.get().is_multiple_of(8);
        // SAFETY: the store lies within `range`.
        unsafe { if is_whole { access::store(address, 0u64) } else { access::store(address, 0u8) } }
        address += if is_whole { 8 } else { 1 };
    }
}

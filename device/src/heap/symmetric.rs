//! The symmetric heap. Every PE makes the same changes to it, so its blocks agree.

use core::fmt;
use core::ops::Range;

use eshmem_contract::memory::{BANK_SIZE, SRAM_SIZE};

use super::free_list::{Fit, FreeList};
use super::{GRAIN, Request, agree, private};
use crate::chip::copy::copy;
use crate::delivery;
use crate::panic::fail;
use crate::per_core::PerCore;

static HOLES: FreeList = FreeList::new();
#[role(SymmetricHeapEnd)]
static TOP: PerCore<usize> = PerCore::new(0);

#[inline(always)]
pub fn start() {
    TOP.set(delivery::end());
}

/// The first address above this heap.
#[inline]
pub fn top() -> usize {
    TOP.get()
}

/// The error of a collective allocation for which some PE has no room. Every PE gets it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OutOfMemory;

impl fmt::Display for OutOfMemory {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("not enough free memory on every PE")
    }
}

impl core::error::Error for OutOfMemory {}

/// Where a block of the symmetric heap should lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    alignment_mask: u16,
    /// The hinted bank's start.
    lowest: u16,
}

impl Placement {
    /// In the lowest place that has room, on an 8-byte boundary.
    pub const ANYWHERE: Self = Self { alignment_mask: 0, lowest: 0 };

    /// On a boundary of `bytes` (`shmem_align`).
    ///
    /// # Panics
    /// Unless that is a power of two.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn aligned(self, bytes: usize) -> Self {
        if !bytes.is_power_of_two() {
            fail!("an alignment must be a power of two, and {bytes} is not")
        }
        let mask = (bytes.min(SRAM_SIZE as usize) - 1) as u16;
        Self { alignment_mask: self.alignment_mask | mask, ..self }
    }

    /// From the start of this 8 KiB bank of SRAM on, if there is room (`shmem_malloc_with_hints`).
    ///
    /// A bank serves one access a cycle, so code (in bank 0), the data that it works on and
    /// incoming transfers are fastest in different banks.
    ///
    /// # Panics
    /// Unless `bank` is 0 to 3.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn in_bank(self, bank: usize) -> Self {
        if bank >= (SRAM_SIZE / BANK_SIZE) as usize {
            fail!("there is no bank {bank}: the banks are 0 to 3")
        }
        Self { lowest: bank as u16 * BANK_SIZE as u16, ..self }
    }

    fn word(self) -> usize {
        usize::from(self.lowest) << 16 | usize::from(self.alignment_mask)
    }

    #[inline(always)]
    fn first_from(self, address: usize) -> usize {
        let mask = usize::from(self.alignment_mask);
        (address.max(self.lowest.into()) + mask) & !mask
    }
}

/// What a block of `bytes` takes up. More than SRAM holds stays more, and nothing takes nothing.
#[inline(always)]
fn footprint(bytes: usize) -> usize {
    (bytes.clamp(1, SRAM_SIZE as usize) + GRAIN - 1) & !(GRAIN - 1)
}

/// Allocates `bytes` of zeros on every PE, provided that `spare` bytes stay free between the heaps
/// of each. `tag` tells what they are for.
#[inline]
#[track_caller]
pub fn allocate(
    bytes: usize,
    mut placement: Placement,
    tag: usize,
    spare: usize,
) -> Result<usize, OutOfMemory> {
    let size = footprint(bytes);
    loop {
        let fit = HOLES.find(size, |start| placement.first_from(start));
        let start = fit.as_ref().map_or(placement.first_from(top()), |fit| fit.start);
        let new_top = top().max(start + size);
        let has_room = new_top + spare <= private::floor();
        if agree(Request::Allocate, [bytes, placement.word(), tag], has_room, || {
            let added = TOP.replace(new_top)..new_top;
            // SAFETY: the span is unused, and no other PE uses the block before the closing barrier.
            unsafe {
                HOLES.give_around(fit.map_or(added, Fit::take_hole), start..start + size);
                clear_whole(start..start + size);
            }
        }) {
            return Ok(start);
        }
        if core::mem::take(&mut placement.lowest) == 0 {
            return Err(OutOfMemory);
        }
    }
}

/// Changes a block's size on every PE, and returns where it now starts. New bytes are zeros.
///
/// # Safety
/// The block of `bytes` at `start` came from here, and no reference to it lives.
#[track_caller]
#[role(Resizes)]
pub unsafe fn resize(
    start: usize,
    bytes: usize,
    new_bytes: usize,
    placement: Placement,
) -> Result<usize, OutOfMemory> {
    let (size, new_size) = (footprint(bytes), footprint(new_bytes));
    let (end, new_end) = (start + size, start + new_size);
    let details = [start, new_bytes, placement.word()];
    agree(Request::Resize, details, true, || ());
    // Every PE is now in this call, so none uses the block until all have agreed again.
    let added =
        if new_size <= size { Some(end..end) } else { grow(start..end, new_size, placement) };
    let is_moved = added.as_ref().is_some_and(|added| added.len() == new_size);
    let mut new_start = start;
    let all_have_room = agree(Request::Resize, details, added.is_some(), || {
        // SAFETY: both the caller's block and what is added are this heap's, and unused.
        unsafe {
            if let Some(added) = added.as_ref().filter(|_| is_moved) {
                new_start = added.start;
                copy(new_start, start, bytes);
            }
            clear(new_start + bytes.min(new_bytes)..new_start + new_size);
        }
    });
    let unused = match added {
        None => return Err(OutOfMemory),
        Some(added) if !all_have_room => added,
        Some(_) if is_moved => start..end,
        Some(_) => new_end.min(end)..end,
    };
    // SAFETY: the range is no longer, or was never, part of the block.
    unsafe { give(unused) };
    if all_have_room { Ok(new_start) } else { Err(OutOfMemory) }
}

/// Frees a block on every PE.
///
/// # Safety
/// The block of `bytes` at `start` came from here, and no reference to it lives.
#[track_caller]
pub unsafe fn free(start: usize, bytes: usize) {
    agree(Request::Free, [start, bytes, 0], true, || ());
    // SAFETY: every PE has given the block up.
    unsafe { give(start..start + footprint(bytes)) }
}

/// Takes what `block` lacks of `size` bytes, right after it, or else all of them elsewhere.
///
/// The place depends on this heap alone, so every PE picks the same. The private heap, which
/// differs between PEs, decides only whether there is room.
fn grow(block: Range<usize>, size: usize, placement: Placement) -> Option<Range<usize>> {
    let after = block.end..block.start + size;
    let right_after = |hole| if hole == after.start { hole } else { SRAM_SIZE as usize };
    if HOLES.take(after.len(), right_after).is_some() {
        return Some(after);
    }
    if let Some(start) = HOLES.take(size, |start| placement.first_from(start)) {
        return Some(start..start + size);
    }
    let start = placement.first_from(top());
    let added = if block.end == top() { after } else { start..start + size };
    (added.end <= private::floor()).then(|| {
        // SAFETY: the padding has just joined this heap, and is not handed out.
        unsafe { HOLES.give(TOP.replace(added.end)..added.start) };
        added
    })
}

/// # Safety
/// `range` came from this heap, and nothing uses it.
unsafe fn give(range: Range<usize>) {
    // SAFETY: the caller's promise.
    unsafe { HOLES.give(range) };
    if let Some(highest) = HOLES.take_touching(top()) {
        TOP.set(highest.start);
    }
}

/// # Safety
/// `range` may be written, and ends on a boundary of [`GRAIN`].
#[role(Clears)]
unsafe fn clear(range: Range<usize>) {
    let whole = range.start.next_multiple_of(GRAIN);
    // SAFETY: the caller's promise. These stores are opaque, so no `memset` joins the program.
    unsafe {
        (range.start..whole).for_each(|address| crate::access::store(address, 0u8));
        clear_whole(whole..range.end);
    }
}

/// # Safety
/// `range` may be written, and both its ends are on boundaries of [`GRAIN`].
#[inline(always)]
#[role(Clears)]
unsafe fn clear_whole(Range { mut start, end }: Range<usize>) {
    while start < end {
        // SAFETY: the caller's promise.
        unsafe { crate::access::store(start, 0u64) };
        start += GRAIN;
    }
}

//! The symmetric heap. Every PE makes the same changes to it, so its blocks agree.

use core::ops::Range;

use eshmem_contract::memory::SRAM_SIZE;
use eshmem_contract::shortage::Heap;

use super::agreement::{Change, agree};
use super::bounds::{self, GRAIN, TOP, floor, top};
use super::free_list::FreeList;
use super::out_of_memory::OutOfMemory;
use super::placement::Placement;
use crate::chip::access;
use crate::chip::address::{Address, LocalAddress, round_up};
use crate::chip::copy::copy;
use crate::chip::mailbox::tell_no_room;

static HOLES: FreeList = FreeList::new();

/// What a block of `bytes` takes up. More than SRAM holds stays more, and nothing takes nothing.
#[inline(always)]
fn footprint(bytes: usize) -> usize {
    round_up(bytes.clamp(1, SRAM_SIZE as usize), GRAIN)
}

/// Allocates `bytes` of zeros on every PE, provided that `spare` bytes stay free between the heaps
/// of each. `tag` tells what they are for.
#[inline]
#[optimize(size)]
#[track_caller]
pub fn allocate(
    bytes: usize,
    mut placement: Placement,
    tag: usize,
    spare: usize,
) -> Result<LocalAddress, OutOfMemory> {
    let size = footprint(bytes);
    loop {
        let start = HOLES.find(size, top(), |start| placement.first_from(start));
        let end = start + size;
        // The sign of a difference takes the least code to pass on.
        let has_room = floor().wrapping_sub(top().max(end) + spare).cast_signed() >= 0;
        // SAFETY: the block has just been found, and has room. No other PE uses it before the
        // closing barrier.
        let work = || unsafe { occupy(start, end) };
        if agree(Change::Allocate, [bytes, placement.word(), tag], has_room, work) {
            return Ok(Address::new(start));
        }
        if !placement.drop_hint() {
            return Err(refuse(bytes, placement));
        }
    }
}

/// Takes a block, and fills it with zeros.
///
/// # Safety
/// As for [`FreeList::occupy`].
#[inline(never)]
#[optimize(size)]
unsafe fn occupy(start: usize, end: usize) {
    // SAFETY: the block is where `find` has placed it, so it is unused, on grains and not empty.
    unsafe {
        HOLES.occupy(start..end, &TOP);
        core::hint::assert_unchecked(start < end);
        clear_whole(start..end);
    }
}

#[inline(always)]
fn refuse(bytes: usize, placement: Placement) -> OutOfMemory {
    // DRAM may yet have room.
    if !cfg!(symmetric_dram) {
        tell_no_room(Heap::Symmetric, bytes, placement.word());
    }
    OutOfMemory
}

/// Changes a block's size on every PE, and returns where it now starts. New bytes are zeros.
///
/// # Safety
/// The `block` of `bytes` came from here, and no reference to it lives.
#[optimize(size)]
#[track_caller]
#[role(Resizes)]
pub unsafe fn resize(
    block: LocalAddress,
    bytes: usize,
    new_bytes: usize,
    placement: Placement,
) -> Result<LocalAddress, OutOfMemory> {
    let start = block.get();
    let (size, new_size) = (footprint(bytes), footprint(new_bytes));
    let (end, new_end) = (start + size, start + new_size);
    let details = [start, new_bytes, placement.word()];
    agree(Change::Resize, details, true, || ());
    // Every PE is now in this call, so none uses the block until all have agreed again.
    let added =
        if new_size <= size { Some(end..end) } else { grow(start..end, new_size, placement) };
    let is_moved = added.as_ref().is_some_and(|added| added.len() == new_size);
    let mut new_start = start;
    let all_have_room = agree(Change::Resize, details, added.is_some(), || {
        // SAFETY: both the block and what is added are this heap's, and no PE uses them meanwhile.
        unsafe {
            if let Some(added) = added.as_ref().filter(|_| is_moved) {
                new_start = added.start;
                copy(LocalAddress::new(new_start), LocalAddress::new(start), bytes);
            }
            clear(new_start + bytes.min(new_bytes)..new_start + new_size);
        }
    });
    let unused = match added {
        None => end..end,
        Some(added) if !all_have_room => added,
        Some(_) if is_moved => start..end,
        Some(_) => new_end.min(end)..end,
    };
    // SAFETY: the range is no longer, or was never, part of the block.
    unsafe { give(unused) };
    if all_have_room { Ok(Address::new(new_start)) } else { Err(refuse(new_bytes, placement)) }
}

/// Frees every block at once, on this PE.
///
/// # Safety
/// Every PE calls it after one barrier, and none uses a block of this heap again.
#[inline(always)]
pub unsafe fn free_all() {
    HOLES.clear();
    bounds::reset_top();
}

/// Frees a block on every PE.
///
/// # Safety
/// The `block` of `bytes` came from here, and no reference to it lives.
#[optimize(size)]
#[track_caller]
pub unsafe fn free(block: LocalAddress, bytes: usize) {
    let start = block.get();
    agree(Change::Free, [start, bytes, 0], true, || ());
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
    (added.end <= floor()).then(|| {
        // SAFETY: the padding has just joined this heap, and is not handed out.
        unsafe { HOLES.give(TOP.replace(added.end)..added.start) };
        added
    })
}

/// # Safety
/// `range` came from this heap, and nothing uses it.
unsafe fn give(range: Range<usize>) {
    // SAFETY: the range came from this heap, and nothing uses it.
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
    // SAFETY: both parts lie within `range`, and the second has both ends on grains. These stores
    // are opaque, so no `memset` joins the program.
    unsafe {
        (range.start..whole).for_each(|address| access::store(LocalAddress::new(address), 0u8));
        clear_whole(whole..range.end);
    }
}

/// # Safety
/// `range` may be written, and both its ends are on boundaries of [`GRAIN`].
#[inline(always)]
#[role(Clears)]
unsafe fn clear_whole(Range { mut start, end }: Range<usize>) {
    while start < end {
        // SAFETY: `start` is on a grain, and at least one below `end`.
        unsafe { access::store(LocalAddress::new(start), 0u64) };
        start += GRAIN;
    }
}

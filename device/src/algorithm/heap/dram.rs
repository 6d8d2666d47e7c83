//! The DRAM that the program does not take up. Nothing in it is ever freed.

use core::hint::black_box;
use core::ops::Range;

use eshmem_contract::memory::{DRAM_BASE, DRAM_SIZE};
use eshmem_contract::shortage::Heap;

use super::agreement::{Change, agree, type_tag};
use super::out_of_memory::OutOfMemory;
use crate::chip::address::{Address, DramAddress};
use crate::chip::mailbox::tell_no_room;
use crate::chip::per_core::PerCore;
use crate::transport::mesh::dram::first_free;
use crate::transport::mesh::identity::{my_pe, pe_count};

module_role!(Dram);

/// The bytes that [`allocate_dram`] has handed out.
static ALLOCATED: PerCore<usize> = PerCore::new(0);

static HAS_TAKEN_SHARE: PerCore<bool> = PerCore::new(false);

/// Takes the same `length` elements of `T` on every PE, all of which call it together.
#[inline(always)]
#[track_caller]
pub fn allocate_dram<T: 'static>(length: usize) -> Result<DramAddress, OutOfMemory> {
    let details = [length, 0, type_tag::<T>()];
    let is_left = agree(Change::AllocateDram, details, !HAS_TAKEN_SHARE.get(), || ());
    let (first, end) = (first_free().get(), (DRAM_BASE + DRAM_SIZE) as usize);
    let start = (first + ALLOCATED.get()).next_multiple_of(align_of::<T>().max(8));
    let (start, bytes) = (if is_left { start } else { end }, length.saturating_mul(size_of::<T>()));
    if !is_left || start.saturating_add(bytes) > end {
        tell_no_room(Heap::Dram, bytes, start);
        return Err(OutOfMemory);
    }
    ALLOCATED.set(start + bytes - first);
    Ok(Address::new(start))
}

/// The DRAM that is left, for the PEs to divide. Once any PE has taken it,
/// [`Shmem::alloc_dram`](crate::Shmem::alloc_dram) finds no room.
#[inline(always)]
pub fn take_all_that_is_left() -> Range<usize> {
    HAS_TAKEN_SHARE.set(true);
    (first_free().get() + ALLOCATED.get()).next_multiple_of(8)..(DRAM_BASE + DRAM_SIZE) as usize
}

/// This PE's equal share of the DRAM that is left, for C's `malloc`.
pub fn take_dram_share() -> Range<usize> {
    let all = take_all_that_is_left();
    let (first, mut left, mut size) = (all.start, all.end.saturating_sub(all.start), 0);
    // Long division, in a quarter of the code that `/` would add to every program with `malloc`.
    let mut bit = black_box(DRAM_SIZE.ilog2());
    while bit >= 3 {
        if (left >> bit) >= pe_count() {
            (left, size) = (left - (pe_count() << bit), size + (1 << bit));
        }
        bit -= 1;
    }
    let start = first + my_pe().number() * size;
    start..start + size
}

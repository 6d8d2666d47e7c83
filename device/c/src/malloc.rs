//! `malloc` and its kin: this PE's SRAM first, and then its share of DRAM.

use alloc::alloc::{Layout, alloc, dealloc};
use core::ffi::c_int;
use core::ptr::{null_mut, with_exposed_provenance_mut};

use eshmem::__private::{
    PerCore, SHMEM, confirm_dram, fail, request_with, role, tell_no_room, tell_returns_null,
};
use eshmem_contract::mailbox::Request;
use eshmem_contract::memory::{DRAM_SIZE, SRAM_SIZE};
use eshmem_contract::probe;
use eshmem_contract::shortage::Heap;

use crate::errno::{EINVAL, ENOMEM, out_of_memory};
#[cfg(symmetric_dram)]
use crate::share::{HOLES as DRAM_HOLES, take_private};

const GRAIN: usize = 8;
/// Up to this size, a block takes SRAM however little is left.
const SMALL: usize = 64;
/// What larger blocks leave for a symmetric heap that is in use.
const SYMMETRIC_RESERVE: usize = 4096;

unsafe extern "C" {
    /// `eshmem cc` sets it when it links a program that may use any free SRAM by its address.
    safe fn __eshmem_malloc_avoids_sram() -> bool;
}

#[cfg(not(symmetric_dram))]
static DRAM_HOLES: eshmem::__private::LongFreeList = eshmem::__private::LongFreeList::new();
static HAS_DRAM_SHARE: PerCore<bool> = PerCore::new(false);

/// Parts writes to the block at `address` from reads of it: in DRAM a read can pass a write. For
/// several blocks, OR their addresses.
#[inline(never)]
#[role(Internal)]
pub fn settle(address: usize) {
    if address >= SRAM_SIZE as usize {
        confirm_dram();
    }
}

/// What lies just before a block: the range that was taken for it.
#[derive(Clone, Copy)]
struct Header {
    start: usize,
    end: usize,
}

impl Header {
    /// # Safety
    /// `block` came from [`allocate`].
    unsafe fn of(block: *mut u8) -> Self {
        // SAFETY: `allocate` wrote a header just before the block.
        let header = unsafe { block.cast::<Self>().sub(1).read() };
        if !(header.start..=header.end).contains(&block.addr()) {
            fail!("{:#x} did not come from malloc, or has been freed already", block.addr())
        }
        header
    }
}

#[inline(never)]
#[role(Internal)]
pub fn allocate(bytes: usize, alignment: usize) -> *mut u8 {
    probe::AllocatePrivate(bytes);
    let alignment = alignment.max(GRAIN);
    let size = bytes.saturating_add(alignment + GRAIN - 1) & !(GRAIN - 1);
    let Some(start) = take_sram(size).or_else(|| take_dram(size, bytes)) else {
        tell_no_room(Heap::DramShare, bytes, DRAM_HOLES.first());
        tell_returns_null();
        out_of_memory();
        return null_mut();
    };
    let block = with_exposed_provenance_mut::<Header>((start + alignment) & !(alignment - 1));
    // SAFETY: the block starts at least a header into the range.
    unsafe { block.sub(1).write(Header { start, end: start + size }) };
    settle(start);
    probe::Allocated(block);
    block.cast()
}

/// Symmetric data can live nowhere else, so no block takes more than half of what is free.
fn take_sram(size: usize) -> Option<usize> {
    if __eshmem_malloc_avoids_sram() {
        return None;
    }
    // SAFETY: the size is small and not 0.
    let take = || unsafe { alloc(Layout::from_size_align_unchecked(size, GRAIN)) };
    let reserve = if crate::heap::is_in_use() { SYMMETRIC_RESERVE } else { 0 };
    let free = SHMEM.free_bytes();
    let most = (free / 2).min(free.saturating_sub(reserve));
    let start = (size <= SMALL.max(most)).then(take)?.expose_provenance();
    (start != 0).then_some(start)
}

/// The program has asked for `bytes` of the `size`.
fn take_dram(size: usize, bytes: usize) -> Option<usize> {
    if !HAS_DRAM_SHARE.replace(true) {
        #[cfg(not(symmetric_dram))]
        // SAFETY: the share is this PE's alone, and is taken once.
        unsafe {
            DRAM_HOLES.give(eshmem::__private::take_dram_share());
        }
        confirm_dram();
        if !__eshmem_malloc_avoids_sram() {
            request_with(Request::BlockInDram, bytes as u32);
        }
    }
    let size = size.min(DRAM_SIZE as usize);
    #[cfg(symmetric_dram)]
    return take_private(size);
    #[cfg(not(symmetric_dram))]
    DRAM_HOLES.take(size)
}

/// # Safety
/// `block` is null, or came from [`allocate`] and is not used again.
#[inline(never)]
#[role(Internal)]
pub unsafe fn release(block: *mut u8) {
    if block.is_null() {
        return;
    }
    probe::Free(block);
    // SAFETY: the header has the range that `allocate` took, from SRAM's heap or from the holes.
    unsafe {
        let Header { start, end } = Header::of(block);
        block.cast::<Header>().sub(1).write_volatile(Header { start: 0, end: 0 });
        if !__eshmem_malloc_avoids_sram() && start < SRAM_SIZE as usize {
            let layout = Layout::from_size_align_unchecked(end - start, GRAIN);
            dealloc(with_exposed_provenance_mut(start), layout);
        } else {
            DRAM_HOLES.give(start..end);
            confirm_dram();
        }
    }
}

c_functions! {
    fn malloc(bytes: usize) -> *mut u8 {
        allocate(bytes, GRAIN)
    }

    fn calloc(count: usize, size: usize) -> *mut u8 {
        let bytes = count.saturating_mul(size);
        let block = allocate(bytes, GRAIN);
        if !block.is_null() {
            // SAFETY: the block is new, and has that many bytes.
            unsafe { block.write_bytes(0, bytes) };
            settle(block.addr());
        }
        block
    }

    fn aligned_alloc(alignment: usize, bytes: usize) -> *mut u8 {
        if alignment.is_power_of_two() { allocate(bytes, alignment) } else { null_mut() }
    }

    fn posix_memalign(block: &mut *mut u8, alignment: usize, bytes: usize) -> c_int {
        if !alignment.is_power_of_two() {
            return EINVAL;
        }
        *block = allocate(bytes, alignment);
        if block.is_null() { ENOMEM } else { 0 }
    }

    fn realloc(block: *mut u8, bytes: usize) -> *mut u8 {
        // SAFETY: `block` is null or came from `allocate`. The copy is no longer than either block,
        // and the old one is not used again.
        unsafe {
            let room = if block.is_null() { 0 } else { Header::of(block).end - block.addr() };
            if room != 0 && (room / 2..=room).contains(&bytes) {
                probe::Reallocate(block, bytes);
                probe::Allocated(block);
                return block;
            }
            let moved = allocate(bytes, GRAIN);
            if !moved.is_null() && !block.is_null() {
                settle(block.addr());
                moved.copy_from_nonoverlapping(block, room.min(bytes));
                settle(moved.addr());
                release(block);
            }
            moved
        }
    }

    fn free(block: *mut u8) {
        // SAFETY: `block` is null or came from `allocate`, and is not used again.
        unsafe { release(block) };
    }
}

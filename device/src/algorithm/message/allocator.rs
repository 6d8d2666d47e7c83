//! Memory for the engine's own records.
//!
//! Only C has records and buffers in DRAM, so a Rust program carries none of the code for them.

use core::alloc::{GlobalAlloc, Layout};

use crate::algorithm::heap::{self, PRIVATE_HEAP};
use crate::chip::address::{Address, LocalAddress, address_of};
use crate::chip::per_core::PerCore;
use crate::transport::mesh::dram::confirm_dram;

/// The most that a C program's early messages may take up.
const MOST_HELD_IN_C: usize = 512 * 1024;

/// C's `malloc` and `free`.
#[derive(Clone, Copy)]
pub struct Allocator(
    pub unsafe extern "C" fn(usize) -> LocalAddress,
    pub unsafe extern "C" fn(LocalAddress),
);

static C_MEMORY: PerCore<Option<Allocator>> = PerCore::new(None);

/// From now on buffers may lie in DRAM, and records come from `allocator`.
///
/// # Safety
/// No message has been sent or received yet, and `allocator` behaves as C's does.
#[inline]
pub unsafe fn use_c_memory(allocator: Allocator) {
    C_MEMORY.set(Some(allocator));
}

/// Whether buffers may lie in DRAM, as C's may with its records, and symmetric ones with
/// `--symmetric-dram`.
#[inline(always)]
pub fn may_use_dram() -> bool {
    cfg!(symmetric_dram) || C_MEMORY.get().is_some()
}

/// Whether early messages may take up `bytes` in all.
#[inline(always)]
pub fn may_hold(bytes: usize) -> bool {
    bytes < if C_MEMORY.get().is_some() { MOST_HELD_IN_C } else { heap::free_bytes() }
}

/// A block on an 8-byte boundary, or null. `bytes` is from 1 up to a few thousands.
#[inline(always)]
pub fn take(bytes: usize) -> LocalAddress {
    // SAFETY: `malloc` takes any size, and a layout any that is small and not 0.
    unsafe {
        match C_MEMORY.get() {
            Some(Allocator(allocate, _)) => allocate(bytes),
            None => address_of(PRIVATE_HEAP.alloc(Layout::from_size_align_unchecked(bytes, 8))),
        }
    }
}

/// # Safety
/// The block came from [`take`] with this size, and is not used again.
#[inline(always)]
pub unsafe fn give(block: LocalAddress, bytes: usize) {
    // SAFETY: `take` got the block from the same allocator, with the same layout.
    unsafe {
        match C_MEMORY.get() {
            Some(Allocator(_, free)) => free(block),
            None => {
                let layout = Layout::from_size_align_unchecked(bytes, 8);
                PRIVATE_HEAP.dealloc(block.pointer(), layout);
            }
        }
    }
}

/// Follows writes to the record at `address`, before anything reads it: C's `malloc` may have put
/// it in DRAM, where a read can pass a write.
///
/// It is a call, which takes the fewest bytes. In a Rust program it is empty, and goes away.
#[inline(never)]
pub fn settle(address: LocalAddress) {
    if !address.is_in_sram() && may_use_dram() {
        core::hint::cold_path();
        confirm_dram();
    }
}

/// [`settle`] for two records, with one test.
#[inline(always)]
pub fn settle_both(first: LocalAddress, second: LocalAddress) {
    // SRAM's size is a power of two, so this lies outside it if either does.
    settle(Address::new(first.get() | second.get()));
}

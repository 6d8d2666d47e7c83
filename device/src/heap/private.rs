//! This PE's own heap, behind Rust's `alloc` crate.

use core::alloc::{GlobalAlloc, Layout};

use super::free_list::FreeList;
use super::{GRAIN, symmetric};
use crate::access::address_of;
use crate::per_core::PerCore;

static HOLES: FreeList = FreeList::new();
/// The bytes below the stack that this heap spans.
#[role(PrivateHeapSize)]
static DEPTH: PerCore<usize> = PerCore::new(0);

unsafe extern "C" {
    static __eshmem_stack_limit: [u8; 0];
}

/// The lowest address that this heap uses.
#[inline]
pub fn floor() -> usize {
    address_of(&raw const __eshmem_stack_limit) / GRAIN * GRAIN - DEPTH.get()
}

/// Takes `size` bytes for good. It brings none of the allocator into a program.
///
/// # Safety
/// `size` is a multiple of `GRAIN`, and as many bytes are free between the heaps.
#[inline(always)]
pub unsafe fn take_private_bytes(size: usize) -> usize {
    DEPTH.update(|depth| depth + size);
    floor()
}

pub struct PrivateHeap;

#[global_allocator]
pub static PRIVATE_HEAP: PrivateHeap = PrivateHeap;

// SAFETY: a block is aligned, and is in no hole and above the floor until it is given back.
unsafe impl GlobalAlloc for PrivateHeap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let (size, mask) = (layout.size().next_multiple_of(GRAIN), layout.align() - 1);
        let start = HOLES.take(size, |start| (start + mask) & !mask).or_else(|| {
            let old_floor = floor();
            let start = old_floor.checked_sub(size)? & !mask;
            (start >= symmetric::top()).then(|| {
                DEPTH.update(|depth| depth + old_floor - start);
                // SAFETY: the padding has just joined this heap, and is not handed out.
                unsafe { HOLES.give(start + size..old_floor) };
                start
            })
        });
        core::ptr::with_exposed_provenance_mut(start.unwrap_or(0))
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let start = address_of(block);
        // SAFETY: the caller has finished with a block of this heap.
        unsafe { HOLES.give(start..start + layout.size().next_multiple_of(GRAIN)) };
        if let Some(lowest) = HOLES.take_touching(floor()) {
            DEPTH.update(|depth| depth - lowest.len());
        }
    }
}

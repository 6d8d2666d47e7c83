//! This PE's own heap, behind Rust's `alloc` crate.

use core::alloc::{GlobalAlloc, Layout};

use eshmem_contract::shortage::Heap;

use super::bounds::{DEPTH, GRAIN, floor, top};
use super::free_list::FreeList;
use crate::chip::address::address_of;
use crate::chip::mailbox::tell_no_room;
use crate::chip::panic::fail;

static HOLES: FreeList = FreeList::new();

pub struct PrivateHeap;

#[global_allocator]
pub static PRIVATE_HEAP: PrivateHeap = PrivateHeap;

#[alloc_error_handler]
fn stop_for_lack_of_room(layout: Layout) -> ! {
    tell_no_room(Heap::Private, layout.size(), 0);
    fail!("memory allocation of {} bytes failed", layout.size())
}

// SAFETY: a block is aligned, and is in no hole and above the floor until it is given back.
unsafe impl GlobalAlloc for PrivateHeap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let (size, mask) = (layout.size().next_multiple_of(GRAIN), layout.align() - 1);
        let align_down = |address: usize| address & !mask;
        let start = HOLES.take(size, |start| align_down(start + mask)).or_else(|| {
            let old_floor = floor();
            let start = align_down(old_floor.checked_sub(size)?);
            (start >= top()).then(|| {
                DEPTH.update(|depth| depth + old_floor - start);
                // SAFETY: the padding has just joined this heap, and is not handed out.
                unsafe { HOLES.give(start + size..old_floor) };
                start
            })
        });
        core::ptr::with_exposed_provenance_mut(start.unwrap_or(0))
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let start = address_of(block).get();
        // SAFETY: `alloc` took exactly this range for the block, which is not used again.
        unsafe { HOLES.give(start..start + layout.size().next_multiple_of(GRAIN)) };
        if let Some(lowest) = HOLES.take_touching(floor()) {
            DEPTH.update(|depth| depth - lowest.len());
        }
    }
}

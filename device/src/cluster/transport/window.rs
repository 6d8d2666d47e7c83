//! From a symmetric address to its place in one of the library's two windows.
//!
//! Addresses differ from process to process, but distances from a window's start do not.

use core::ffi::c_int;
use std::vec;

use eshmem_cluster::{self as library, Comm, Window};

use super::pe::Pe;
use crate::chip::access::serve_now_and_then;
use crate::chip::address::{LocalAddress, address_of};
use crate::chip::per_core::{PerCore, check_thread};

/// The heap starts on such a boundary on every PE.
pub const HEAP_ALIGNMENT: usize = 1 << 16;

/// The start and the length of the statics.
static STATICS: PerCore<(LocalAddress, usize)> = PerCore::new((LocalAddress::NULL, 0));
/// The heap's start, and how far into its window that is on each PE.
static HEAP: PerCore<(LocalAddress, &[u32])> = PerCore::new((LocalAddress::NULL, &[]));

/// Where some PE's copy of something is. Only the PE's thread can find one.
#[derive(Clone, Copy)]
pub struct Place {
    pub window: Window,
    pub pe: c_int,
    pub offset: usize,
}

impl Place {
    /// `address` is symmetric, so it is in the heap unless it is that of a static.
    #[inline(always)]
    pub fn of(address: LocalAddress, pe: Pe) -> Self {
        // Within a machine a transfer may need no turn of the library, and a loop of them can wait.
        serve_now_and_then();
        let ((statics, length), number) = (STATICS.get(), pe.number());
        let (window, offset) = if address.distance_from(statics) < length {
            (Window::Statics, address.distance_from(statics))
        } else {
            let (heap, padding) = HEAP.get();
            (Window::Heap, address.distance_from(heap) + padding[number] as usize)
        };
        Self { window, pe: number as c_int, offset }
    }
}

/// Every PE calls it once.
pub fn open_statics() {
    check_thread();
    let mut length = 0;
    // SAFETY: this is the PE's thread.
    let start = unsafe { library::open_statics(&mut length) };
    STATICS.set((address_of(start), length));
}

/// The start of the heap, which has `bytes`. Every PE makes its first call together.
///
/// # Safety
/// `all` is a communicator of all PEs, of which there are `count`.
pub unsafe fn heap(bytes: usize, all: Comm, count: usize) -> LocalAddress {
    if HEAP.get().0 == LocalAddress::NULL {
        let paddings = vec![0u32; count].leak();
        // SAFETY: `HEAP` has checked the thread, and `paddings` has a word for each PE.
        unsafe {
            let window = address_of(library::open_heap(bytes + HEAP_ALIGNMENT));
            let padding = (window.get().next_multiple_of(HEAP_ALIGNMENT) - window.get()) as u32;
            library::gather(all, paddings.as_mut_ptr().cast(), (&raw const padding).cast(), 4);
            HEAP.set((window + padding as usize, paddings));
        }
    }
    HEAP.get().0
}

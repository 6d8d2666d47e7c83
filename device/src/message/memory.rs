//! Buffers, the copies between them, and memory for the runtime's own records.
//!
//! Only C has buffers in DRAM, so a Rust program carries none of the code for them.

use core::alloc::{GlobalAlloc, Layout};
use core::mem::MaybeUninit;
use core::ptr::{null, with_exposed_provenance_mut};

use eshmem_contract::memory::{DRAM_BASE, DRAM_SIZE, SRAM_SIZE};

use super::shape::Shape;
use crate::access::address_of;
use crate::chip::copy::copy;
use crate::chip::dma;
use crate::dram::{self, confirm_dram};
use crate::heap::PRIVATE_HEAP;
use crate::per_core::PerCore;
use crate::shmem::SHMEM;

/// The most that a C program's early messages may take up.
const MOST_HELD_IN_C: usize = 512 * 1024;
/// How much comes from DRAM at a time.
const STAGE_BYTES: usize = 256;

/// C's `malloc` and `free`.
#[derive(Clone, Copy)]
pub struct Allocator(pub unsafe extern "C" fn(usize) -> usize, pub unsafe extern "C" fn(usize));

static C_MEMORY: PerCore<Option<Allocator>> = PerCore::new(None);

/// From now on buffers may lie in DRAM, and records come from `allocator`.
///
/// # Safety
/// No message has been sent or received yet, and `allocator` behaves as C's does.
#[inline]
pub unsafe fn use_c_memory(allocator: Allocator) {
    C_MEMORY.set(Some(allocator));
}

/// Whether early messages may take up `bytes` in all.
#[inline(always)]
pub fn may_hold(bytes: usize) -> bool {
    bytes < if C_MEMORY.get().is_some() { MOST_HELD_IN_C } else { SHMEM.free_bytes() }
}

/// A block on an 8-byte boundary, or 0. `bytes` is from 1 up to a few thousands.
#[inline(always)]
pub fn take(bytes: usize) -> usize {
    // SAFETY: the size is small and not 0.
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
pub unsafe fn give(block: usize, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        match C_MEMORY.get() {
            Some(Allocator(_, free)) => free(block),
            None => {
                let layout = Layout::from_size_align_unchecked(bytes, 8);
                PRIVATE_HEAP.dealloc(with_exposed_provenance_mut(block), layout);
            }
        }
    }
}

/// One end of a message.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Buffer {
    /// Where the first item's origin is.
    pub address: usize,
    /// How many bytes of data there are, leaving out any gaps.
    pub bytes: usize,
    /// The shape of each item, or null if the data is all in one piece.
    pub shape: *const Shape,
}

impl Buffer {
    /// No data.
    pub const EMPTY: Self = Self::dense(0, 0);

    /// Data in one piece.
    #[inline(always)]
    pub const fn dense(address: usize, bytes: usize) -> Self {
        Self { address, bytes, shape: null() }
    }

    /// Whether the data may lie in DRAM. With no origin, a shape holds whole addresses.
    #[inline(always)]
    pub(super) fn is_far(self) -> bool {
        C_MEMORY.get().is_some()
            && (in_dram(self.address) || self.address == 0 && !self.shape.is_null())
    }

    /// Copies as much of `source` as fits, where both are this PE's.
    ///
    /// # Safety
    /// This buffer may be written, and `source` read.
    #[inline]
    pub unsafe fn fill_from(self, source: Self) {
        // SAFETY: the caller's promise.
        unsafe { transfer(&self, 0, &source) }
    }
}

/// The address at which this PE reaches what the PE at `base` knows as `address`.
#[inline(always)]
pub fn reach(base: usize, address: usize) -> usize {
    if address < SRAM_SIZE as usize { base + address } else { address }
}

#[inline(always)]
fn in_dram(address: usize) -> bool {
    address.wrapping_sub(DRAM_BASE as usize) < DRAM_SIZE as usize
}

/// Follows writes to the record at `address`, before anything reads it: C's `malloc` may have put
/// it in DRAM, where a read can pass a write. For several records, OR their addresses.
#[inline(always)]
pub fn settle(address: usize) {
    if address >= SRAM_SIZE as usize {
        core::hint::cold_path();
        if C_MEMORY.get().is_some() {
            confirm_dram();
        }
    }
}

/// Copies as much of `from` as fits into `to`, which belongs to the PE at `base`. What goes to
/// DRAM has arrived on return.
///
/// # Safety
/// `to` may be written, and `from` read.
#[inline(never)]
pub unsafe fn transfer(to: &Buffer, base: usize, from: &Buffer) {
    let bytes = to.bytes.min(from.bytes);
    if from.is_far() {
        confirm_dram();
    }
    // SAFETY: the caller's promise covers the buffers and their shapes.
    unsafe {
        if to.shape.is_null() && from.shape.is_null() {
            copy_bytes(reach(base, to.address), from.address, bytes);
        } else {
            let shape = from.shape.as_ref().unwrap_or_else(|| Shape::at(base, to.shape));
            (shape.transfer)(to, base, from, bytes);
        }
    }
    if C_MEMORY.get().is_some() {
        dram::confirm_writes();
    }
}

/// Whether a copy between these addresses needs more care than plain loads and stores.
#[inline(always)]
pub fn touches_dram(to: usize, from: usize) -> bool {
    C_MEMORY.get().is_some() && (in_dram(to) || in_dram(from))
}

/// # Safety
/// As for [`copy`].
#[inline(always)]
pub unsafe fn copy_bytes(to: usize, from: usize, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        if touches_dram(to, from) { copy_far(to, from, bytes) } else { copy(to, from, bytes) }
    }
}

/// A load from DRAM takes twenty times as long as DMA does, so that brings the data in first.
#[inline(never)]
unsafe fn copy_far(to: usize, from: usize, bytes: usize) {
    let mut stage = MaybeUninit::<[u64; STAGE_BYTES / 8]>::uninit();
    let mut done = 0;
    while done < bytes {
        let (mut source, length) = (from + done, (bytes - done).min(STAGE_BYTES));
        // SAFETY: the part lies within the caller's ranges, and fits `stage`.
        unsafe {
            if in_dram(source) {
                let staged = address_of(stage.as_mut_ptr());
                dma::copy_in(staged, source, length);
                source = staged;
            }
            if in_dram(to) {
                dram::before_write(length);
            }
            copy(to + done, source, length);
        }
        done += length;
    }
}

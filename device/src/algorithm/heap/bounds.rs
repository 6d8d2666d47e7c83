//! Where the two heaps of SRAM end.

use crate::chip::address::address_of;
use crate::chip::per_core::PerCore;
use crate::transport::mesh::fixed::fixed;

/// Every block's address and size are multiples of this.
pub const GRAIN: usize = 8;

/// The host gives it its first value, which the compiler must not take for 0.
#[used]
#[unsafe(export_name = "__eshmem_heap_top")]
pub static TOP: PerCore<usize> = PerCore::new(0);

/// The bytes below the stack that the private heap spans.
#[role(PrivateHeapSize)]
pub static DEPTH: PerCore<usize> = PerCore::new(0);

unsafe extern "C" {
    /// The link stage puts it on a boundary of [`GRAIN`].
    static __eshmem_stack_limit: [u64; 0];
}

/// Empties the symmetric heap.
#[inline(always)]
pub fn reset_top() {
    TOP.set(fixed().heap_start);
}

/// The first address above the symmetric heap.
#[inline]
pub fn top() -> usize {
    TOP.get()
}

/// The lowest address that the private heap uses.
#[inline]
pub fn floor() -> usize {
    address_of(&raw const __eshmem_stack_limit).get() - DEPTH.get()
}

/// The bytes between the heaps, which either can grow into.
#[inline]
pub fn free_bytes() -> usize {
    floor().saturating_sub(top())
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

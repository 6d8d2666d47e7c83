//! The symmetric heap of a build with `--symmetric-dram`: SRAM where that has room, and else DRAM.

use eshmem_contract::memory::SRAM_SIZE;

use super::out_of_memory::OutOfMemory;
use super::placement::Placement;
use super::{share, symmetric};
use crate::chip::address::LocalAddress;
use crate::transport::mesh::dram::SHARE;
use crate::transport::share::transfer::copy_own;

/// Up to this size, a block takes SRAM however little is left.
const SMALL: usize = 64;
/// What larger blocks leave for those, and for the private heap.
const RESERVE: usize = 1024;

/// A bank is a wish for SRAM.
fn tries_sram(bytes: usize, placement: Placement) -> bool {
    bytes < SRAM_SIZE as usize && (placement.has_bank() || bytes < SHARE.get().least_block as usize)
}

/// Allocates `bytes` of zeros on every PE. In SRAM, `spare` bytes stay free between the heaps.
#[inline]
#[track_caller]
pub fn allocate(
    bytes: usize,
    placement: Placement,
    tag: usize,
    spare: usize,
) -> Result<LocalAddress, OutOfMemory> {
    let reserve = if bytes <= SMALL || placement.has_bank() { 0 } else { RESERVE };
    if tries_sram(bytes, placement)
        && let Ok(block) = symmetric::allocate(bytes, placement, tag, spare + reserve)
    {
        return Ok(block);
    }
    share::allocate(bytes, placement, tag)
}

/// Changes a block's size on every PE, and returns where it now starts. A block in DRAM stays there.
///
/// # Safety
/// The `block` of `bytes` came from here, and no reference to it lives.
#[track_caller]
#[role(Resizes)]
pub unsafe fn resize(
    block: LocalAddress,
    bytes: usize,
    new_bytes: usize,
    placement: Placement,
) -> Result<LocalAddress, OutOfMemory> {
    // SAFETY: the block goes back to the heap that it lies in. The copy is no longer than either
    // block, and no PE uses them until all have freed the old one.
    unsafe {
        if !block.is_in_sram() {
            if share::resize_in_place(block, bytes, new_bytes) {
                return Ok(block);
            }
        } else if tries_sram(new_bytes, placement)
            && let Ok(block) = symmetric::resize(block, bytes, new_bytes, placement)
        {
            return Ok(block);
        }
        let moved = share::allocate(new_bytes, placement, 0)?;
        copy_own(moved, block, bytes.min(new_bytes));
        free(block, bytes);
        Ok(moved)
    }
}

/// Frees a block on every PE.
///
/// # Safety
/// The `block` of `bytes` came from here, and no reference to it lives.
#[track_caller]
pub unsafe fn free(block: LocalAddress, bytes: usize) {
    // SAFETY: the block goes back to the heap that it lies in.
    unsafe {
        if block.is_in_sram() { symmetric::free(block, bytes) } else { share::free(block, bytes) }
    }
}

/// Frees every block at once, on this PE.
///
/// # Safety
/// Every PE calls it after one barrier, and none uses a block of this heap again.
#[inline(always)]
pub unsafe fn free_all() {
    share::free_all();
    // SAFETY: the barrier has passed, and no block is used again.
    unsafe { symmetric::free_all() }
}

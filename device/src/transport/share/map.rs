//! Where each PE's copy of symmetric data in DRAM lies.
//!
//! The statics and the heap are each one stretch of DRAM for every PE, at a fixed stride. A program
//! holds the true address of its own copy, so that plain loads and stores work.

use crate::chip::address::{Address, LocalAddress};
use crate::chip::panic::fail;
use crate::chip::per_core::PerCore;
use crate::transport::mesh::dram::SHARE;
use crate::transport::mesh::identity::my_pe;
use crate::transport::pe::Pe;

/// This PE's part of the symmetric heap in DRAM, as far as it is in use.
#[derive(Clone, Copy)]
pub struct Extent {
    pub start: usize,
    pub top: usize,
    pub stride: usize,
}

pub static HEAP: PerCore<Extent> = PerCore::new(Extent { start: 0, top: 0, stride: 0 });

/// From this PE's copy of what lies at `address` in DRAM to the next PE's, if it is symmetric.
#[inline(always)]
fn stride_at(address: LocalAddress) -> Option<usize> {
    let (address, heap, statics) = (address.in_dram()?.get(), HEAP.get(), SHARE.get());
    if (heap.start..heap.top).contains(&address) {
        Some(heap.stride)
    } else if address < statics.first as usize {
        // All PEs share one copy of the constants.
        Some(0)
    } else {
        let offset = (address as u32).wrapping_sub(statics.first + statics.shift);
        (offset < statics.stride).then_some(statics.stride as usize)
    }
}

/// Whether every PE has a copy of its own in DRAM, and this one's lies at `address`.
#[inline]
pub fn is_symmetric(address: LocalAddress) -> bool {
    stride_at(address).is_some_and(|stride| stride != 0)
}

/// Where `pe` has what this PE has at `address`, which is not in SRAM.
#[inline(never)]
pub fn copy_of(address: LocalAddress, pe: Pe) -> LocalAddress {
    let Some(stride) = stride_at(address) else {
        let address = address.get();
        fail!(
            "the data at {address:#x} is not symmetric: use a global or static variable, or a \
             block of the symmetric heap that has not been freed"
        )
    };
    let distance = pe.number().wrapping_sub(my_pe().number()).wrapping_mul(stride);
    Address::new(address.get().wrapping_add(distance))
}

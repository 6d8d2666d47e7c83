//! Keeps what one PE does to another in order, though it goes two ways: to its SRAM and to DRAM.
//!
//! Before an operation goes one way, the writes that have gone the other are confirmed. A read of
//! DRAM can also pass a write there, so it waits for those too.

use super::map::copy_of;
use crate::chip::address::LocalAddress;
use crate::transport::mesh::dram::{confirm_library_writes, confirm_writes};
use crate::transport::mesh::identity::my_pe;
use crate::transport::mesh::route::Route;
use crate::transport::pe::Pe;

/// Whether the symmetric `address` is in SRAM. If so, an operation on it may now go ahead.
#[inline(always)]
pub fn goes_to_sram(address: LocalAddress) -> bool {
    let is_in_sram = address.is_in_sram();
    if is_in_sram {
        confirm_library_writes();
    }
    is_in_sram
}

/// `pe`'s copy of what lies at `address` in DRAM, which may now be written.
#[inline(never)]
pub fn for_write(address: LocalAddress, pe: Pe) -> LocalAddress {
    Route::to(pe).for_get();
    copy_of(address, pe)
}

/// The same, and it may be read.
#[inline(never)]
pub fn for_read(address: LocalAddress, pe: Pe) -> LocalAddress {
    // Stores through a direct pointer need a quiet, as they do in SRAM.
    if pe == my_pe() {
        confirm_writes();
    } else {
        confirm_library_writes();
    }
    for_write(address, pe)
}

//! Making this PE's writes visible to the others.

use eshmem::__private::{Backend, PerCore, Transport, confirm_dram};

use crate::base::Address;

/// Whether the program stores to any window in DRAM, where a read can pass a write.
static ANY_IN_DRAM: PerCore<bool> = PerCore::new(false);

/// Notes that the program may store to window memory at `address`.
#[inline(always)]
pub fn note_memory(address: Address) {
    if address.in_dram().is_some() {
        ANY_IN_DRAM.set(true);
    }
}

/// Waits until the program's own stores to windows in DRAM have arrived.
#[inline(always)]
pub fn confirm_stores() {
    if ANY_IN_DRAM.get() {
        confirm_dram();
    }
}

/// Waits until all that this PE has put or stored has arrived.
#[inline(never)]
pub fn confirm_all() {
    Backend::quiet();
    confirm_stores();
}

//! Which of this PE's writes to DRAM may not have arrived.

use super::identity::{my_pe, pe_count};
use crate::chip::access::{self, poll, store_last};
use crate::chip::address::{Address, DramAddress};
use crate::chip::mailbox::LAUNCH;
use crate::chip::per_core::PerCore;

module_role!(Dram);

static WRITTEN: PerCore<bool> = PerCore::new(false);

/// Each PE has two words at the start of free DRAM: its token, and one that nothing reads.
#[inline(always)]
fn token_slot(pe: usize) -> DramAddress {
    Address::new(LAUNCH.dram_free as usize + pe * 8)
}

/// The first address of DRAM that neither the program nor the tokens take up.
#[inline(always)]
pub fn first_free() -> DramAddress {
    token_slot(pe_count())
}

/// Comes before a write of `bytes`, which the next quiet then confirms.
#[inline(always)]
pub fn before_write(bytes: usize) {
    if WRITTEN.replace(true) && bytes >= 8 {
        // The Parallella's link mishandles back-to-back doubleword stores to one address, so a
        // word store goes between any two writes that could be that.
        // SAFETY: the word is the second of this PE's two, which no other code uses.
        unsafe { store_last(token_slot(my_pe().number()) + 4, 0u32) };
    }
}

/// Waits until what this PE has written through this module has arrived.
#[inline(always)]
#[role(Internal)]
pub fn confirm_writes() {
    if WRITTEN.get() {
        confirm_dram();
    }
}

/// Waits until all of this PE's stores to DRAM have arrived, by the token method of `route`.
/// Until then a load may pass them. The token also parts two doubleword stores to one address.
#[inline(never)]
pub fn confirm_dram() {
    WRITTEN.set(false);
    let slot = token_slot(my_pe().number());
    // SAFETY: the word is the first of this PE's two, which no other code uses. DRAM is not
    // cleared, so the token comes from it.
    unsafe {
        let token = !access::load::<u32>(slot);
        store_last(slot, token);
        poll(slot, |seen: u32| seen == token);
    }
}

//! Which of this PE's writes to DRAM may not have arrived.

use super::identity::{my_pe, pe_count};
use crate::chip::access::{self, poll, store_last};
use crate::chip::address::{Address, DramAddress, LocalAddress};
use crate::chip::mailbox::LAUNCH;
use crate::chip::per_core::PerCore;

module_role!(Dram);

/// Whether this is the runtime for `--symmetric-dram`, in which symmetric data may lie in DRAM.
pub const SYMMETRIC_DRAM: bool = cfg!(symmetric_dram);

static WRITTEN: PerCore<bool> = PerCore::new(false);
/// The host fills it in, which `#[used]` makes the optimiser allow for.
#[cfg(symmetric_dram)]
#[used]
#[unsafe(export_name = "__eshmem_share")]
#[unsafe(link_section = ".sbss.eshmem.share")]
// SAFETY: the block is all integers.
pub static SHARE: PerCore<eshmem_contract::share::Block> = unsafe { core::mem::zeroed() };
/// It spares a read, which is worth its bytes only where every barrier confirms.
static LAST_TOKEN: PerCore<Option<u32>> = PerCore::new(None);

/// Each PE has two words at the start of free DRAM: its token, and one that nothing reads.
#[inline(always)]
fn token_slot(pe: usize) -> DramAddress {
    Address::new(LAUNCH.dram_free as usize + pe * 8)
}

#[inline(always)]
pub fn token_of_this_pe() -> DramAddress {
    token_slot(my_pe().number())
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
        unsafe { store_last(token_of_this_pe() + 4, 0u32) };
    }
}

/// From now on the program may store to DRAM by itself, so every quiet confirms.
#[cfg(symmetric_dram)]
#[inline(always)]
pub fn expect_plain_stores() {
    SHARE.update(|block| eshmem_contract::share::Block { has_plain_stores: 1, ..block });
}

/// Waits until what this PE has written through this module has arrived, and any plain stores that
/// are expected.
#[inline(always)]
#[role(Internal)]
pub fn confirm_writes() {
    #[cfg(symmetric_dram)]
    WRITTEN.update(|is_written| is_written || SHARE.get().has_plain_stores != 0);
    if WRITTEN.get() {
        confirm_dram();
    }
}

/// [`confirm_writes`], without the plain stores.
#[cfg(symmetric_dram)]
#[inline(always)]
#[role(Internal)]
pub fn confirm_library_writes() {
    if WRITTEN.get() {
        confirm_dram();
    }
}

/// Waits until all of this PE's stores to DRAM have arrived, by the token method of `route`.
/// Until then a load may pass them. The token also parts two doubleword stores to one address.
#[inline(never)]
pub fn confirm_dram() {
    WRITTEN.set(false);
    // SAFETY: the word is the first of this PE's two, which no other code uses.
    confirm_with(|slot, token| unsafe { store_last(slot, token) });
}

/// Has `send` write a fresh token to this PE's slot, and waits until it can be read there.
#[inline(always)]
pub fn confirm_with(send: impl FnOnce(LocalAddress, u32)) {
    let slot = token_of_this_pe();
    let known = if SYMMETRIC_DRAM { LAST_TOKEN.get() } else { None };
    // SAFETY: the word is the first of this PE's two, which no other code uses. DRAM is not
    // cleared, so the first token comes from it.
    unsafe {
        let token = !known.unwrap_or_else(|| access::load::<u32>(slot));
        if SYMMETRIC_DRAM {
            LAST_TOKEN.set(Some(token));
        }
        send(Address::new(slot.get()), token);
        poll(slot, |seen: u32| seen == token);
    }
}

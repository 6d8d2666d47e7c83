//! Fence and quiet. They stand above all that they drain: channels, DRAM, releases and stores.

use core::sync::atomic::AtomicU32;

use eshmem_contract::probe;

use super::confirm::confirm_all;
use super::dram;
use super::get::finish_get;
use super::home::count_releases_as_puts;
use super::put::finish_puts;
use super::route::Route;
use crate::chip::access::ordering_point;
use crate::transport::pe::Pe;

/// The mesh needs no instruction for a fence, but `--check` has to see that the program asked.
#[role(FenceWord)]
static FENCE_MARK: AtomicU32 = AtomicU32::new(0);

#[inline(always)]
pub fn fence() {
    ordering_point();
    // SAFETY: it is a live word that nothing writes.
    unsafe { FENCE_MARK.as_ptr().read_volatile() };
    finish_transfers();
}

/// Waits until everything that this PE has sent has arrived.
#[inline(always)]
#[role(Quiet)]
pub fn quiet() {
    quiet_all_but_listed();
    confirm_all();
}

/// The part of [`quiet`] that leaves only the list of written PEs to be confirmed.
#[inline(always)]
#[role(Quiet)]
pub fn quiet_all_but_listed() {
    count_releases_as_puts();
    quiet_all_but_stores();
}

/// The part of [`quiet`] that waits for DMA and DRAM.
#[inline(always)]
#[role(Quiet)]
pub fn quiet_all_but_stores() {
    // With nothing ever to wait for, the rest leaves no instruction for `--check` to see.
    probe::Quiet();
    ordering_point();
    finish_transfers();
    dram::confirm_writes();
}

#[inline(always)]
pub fn pe_quiet(pe: Pe) {
    fence();
    count_releases_as_puts();
    Route::to(pe).for_get();
}

/// Waits until every DMA transfer has arrived.
#[inline(always)]
fn finish_transfers() {
    finish_puts();
    finish_get();
}

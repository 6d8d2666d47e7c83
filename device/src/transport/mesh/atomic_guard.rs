//! The word in each PE that makes updates of its memory atomic.
//!
//! TESTSET is the chip's only atomic, so an update takes the owner's guard, reads, writes and
//! gives the guard back. The release follows the write through the mesh, so the next holder finds
//! the write there. Only the runtime's own few instructions ever run under a guard.

use core::mem::offset_of;
use core::sync::atomic::AtomicU32;

use bytemuck::Pod;
use eshmem_contract::launch::{self, Launch};

use super::route::{Route, as_global, own_base};
use crate::chip::access::{self, poll, store_opaque};
use crate::chip::address::{Base, RemoteAddress, address_of};
use crate::chip::instruction::{routine, test_and_set};
use crate::transport::cell::SymmetricCell;
use crate::transport::pe::Pe;

module_role!(Synchronising, AtomicUpdate);

/// 0 when it is free. A holder that waits for its release puts its base address here.
pub static GUARD: AtomicU32 = AtomicU32::new(0);

/// Exclusive use of one PE's atomics.
#[must_use]
pub struct Guard {
    base: Base,
    waits: bool,
}

impl Guard {
    /// If `waits`, a write under the guard has arrived once it is released, so that even a read
    /// which takes no guard sees it. Otherwise that is left to `quiet`.
    #[inline(always)]
    pub fn take(pe: Pe, waits: bool) -> Self {
        let route = Route::to(pe);
        let base = route.fixed_base();
        let word = word_at(base);
        // SAFETY: it is the global address of a guard.
        if !route.is_ready_for_guard(!waits) || unsafe { test_and_set(word, holder(waits)) } != 0 {
            core::hint::cold_path();
            // SAFETY: likewise.
            unsafe { take_slowly(route, word, waits) };
        }
        Self { base, waits }
    }

    /// [`take`](Self::take), for the PE at `base`, whose route is ready for it.
    #[inline(always)]
    pub(super) fn take_at(base: Base, waits: bool) -> Self {
        // SAFETY: it is the global address of a guard.
        if unsafe { test_and_set(word_at(base), holder(waits)) } != 0 {
            core::hint::cold_path();
            // SAFETY: likewise.
            unsafe { contend(word_at(base), holder(waits)) };
        }
        Self { base, waits }
    }

    #[inline(always)]
    pub fn read<T: Pod>(&self, cell: &SymmetricCell<T>) -> T {
        // SAFETY: every PE has this cell at this address.
        unsafe { access::load(self.base + address_of(cell)) }
    }

    #[inline(always)]
    pub fn write<T: Pod>(&self, cell: &SymmetricCell<T>, value: T) {
        // SAFETY: every PE has this cell at this address.
        unsafe { store_opaque(self.base + address_of(cell), value) }
    }

    /// Gives the guard back after nothing but reads.
    #[inline(always)]
    pub fn release_unchanged(&self) {
        // SAFETY: this PE holds the guard at this address.
        unsafe { store_opaque(self.base + address_of(&GUARD), 0u32) }
    }

    /// Gives the guard back after a write.
    #[inline(always)]
    pub fn release(self) {
        self.release_unchanged();
        if self.waits {
            // SAFETY: every PE has its guard at this address.
            unsafe { poll(self.base + address_of(&GUARD), |word: u32| word != holder(true)) };
        }
    }
}

#[inline(always)]
fn word_at(base: Base) -> RemoteAddress {
    as_global(base) + address_of(&GUARD)
}

/// What this PE puts in a guard.
#[inline(always)]
fn holder(waits: bool) -> u32 {
    if waits { own_base().get() as u32 } else { 1 }
}

/// # Safety
/// `word` is the global address of the guard that `route` leads to.
#[inline(never)]
#[optimize(size)]
unsafe fn take_slowly(route: Route, word: RemoteAddress, waits: bool) {
    route.prepare_for_guard(!waits);
    // SAFETY: it is the global address of a guard.
    unsafe { contend(word, holder(waits)) }
}

const _: () = assert!(launch::ADDRESS as usize + offset_of!(Launch, pe_count) == 11 * 4);

routine! {
    /// Tries for the guard at `word`, with ever longer pauses. The mesh carries a read only every
    /// few cycles, so PEs that tried without a pause would hold up the holder's own.
    ///
    /// # Safety
    /// `word` is the global address of a guard.
    #[role(Wait)]
    fn contend(word: RemoteAddress, holder: u32);
    symbols []
    registers [
        word = r0, holder = r1, zero = r2, turns = r3, found = r4, most = r4, left = r4, test = r5,
        tries = r6,
    ]
    "    mov zero, #0"
    "    mov turns, #1"
    "    mov tries, #0"
    "try:"
    "    mov found, holder"
    "    testset found, [word, zero]"
    "    sub found, found, #0"
    "    bne taken"
    "    rts"
    // The longest pause is four turns of the loop for each PE but four.
    "taken:"
    "    ldr most, [zero, #11]"
    "    lsl turns, turns, #2"
    "    add most, most, #-4"
    "    lsl most, most, #2"
    "    movlt most, zero"
    "    sub test, turns, most"
    "    movgt turns, most"
    // Up to three more keep a PE from falling into step with others, and always coming too late.
    "    add tries, tries, #1"
    "    lsl left, tries, #30"
    "    lsr left, left, #30"
    "    add left, left, turns"
    "pause:"
    "    sub left, left, #1"
    "    bgt pause"
    "    b try"
}

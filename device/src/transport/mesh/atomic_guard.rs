//! The word in each PE that makes updates of its memory atomic.
//!
//! TESTSET is the chip's only atomic, so an update takes the owner's guard, reads, writes and
//! gives the guard back. The release follows the write through the mesh, so the next holder finds
//! the write there. Only the runtime's own few instructions ever run under a guard.

use core::sync::atomic::AtomicU32;

use bytemuck::Pod;

use super::failed_compare_swap;
use super::identity::pe_count;
use super::route::{Route, as_global, global_base, own_base};
use crate::chip::access::{self, poll, store_last};
use crate::chip::address::{Base, address_of};
use crate::chip::instruction::test_and_set;
use crate::transport::cell::SymmetricCell;
use crate::transport::pe::Pe;

module_role!(Synchronising, AtomicUpdate);

/// The longest pause between two attempts at a guard, in turns of a loop for each PE.
const MOST_TURNS_PER_PE: usize = 3;

/// 0 when it is free. A holder that waits for its release puts its base address here.
static GUARD: AtomicU32 = AtomicU32::new(0);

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
        let global_base = global_base(pe);
        let base = if waits { route.for_guarded_read() } else { route.for_guarded_write() };
        Self::take_at(base, global_base, waits)
    }

    /// The guard of the PE at `base`, for words that only guarded writes change and that nobody
    /// waits for.
    #[inline(always)]
    pub fn take_unordered(base: Base) -> Self {
        Self::take_at(base, as_global(base), false)
    }

    /// [`take_unordered`](Self::take_unordered), unless another PE has it.
    #[inline(always)]
    pub fn try_take_unordered(base: Base) -> Option<Self> {
        // SAFETY: the base is global, and every PE has its guard at this address.
        let holder = unsafe { test_and_set(as_global(base) + address_of(&GUARD), 1) };
        (holder == 0).then_some(Self { base, waits: false })
    }

    #[inline(always)]
    fn take_at(base: Base, global_base: Base, waits: bool) -> Self {
        let word = global_base + address_of(&GUARD);
        let holder = if waits { own_base().get() as u32 } else { 1 };
        let mut turns = 0;
        // SAFETY: the base is global, and every PE has its guard at this address.
        while unsafe { test_and_set(word, holder) } != 0 {
            core::hint::cold_path();
            turns = back_off(turns);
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
        unsafe { access::store(self.base + address_of(cell), value) }
    }

    /// Gives the guard back after nothing but reads.
    #[inline(always)]
    pub fn release_unchanged(&self) {
        // SAFETY: this PE holds the guard at this address.
        unsafe { store_last(self.base + address_of(&GUARD), 0u32) }
    }

    /// Gives the guard back after a write.
    #[inline(always)]
    pub fn release(self) {
        self.release_unchanged();
        if self.waits {
            failed_compare_swap::forget();
            let holder = own_base().get() as u32;
            // SAFETY: every PE has its guard at this address.
            unsafe { poll(self.base + address_of(&GUARD), |word: u32| word != holder) };
        }
    }
}

/// Pauses for longer than last time. The mesh carries a read only every few cycles, so PEs that
/// tried for a guard without a pause would hold up the holder's own.
#[inline(never)]
#[role(Wait)]
fn back_off(turns: usize) -> usize {
    // SAFETY: the assembly is empty. It only keeps the loop.
    (0..turns).for_each(|_| unsafe { core::arch::asm!("", options(nomem, nostack)) });
    (turns * 4 + 4).min(pe_count().saturating_sub(2) * MOST_TURNS_PER_PE)
}

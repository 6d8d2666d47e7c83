//! The word in each PE that makes updates of its memory atomic.
//!
//! TESTSET is the chip's only atomic, so an update takes the owner's guard, reads, writes and
//! gives the guard back. The release follows the write through the mesh, so the next holder finds
//! the write there. Only the runtime's own few instructions ever run under a guard.

use core::sync::atomic::AtomicU32;

use bytemuck::Pod;

use crate::access::{self, address_of};
use crate::chip::test_and_set;
use crate::delivery::{self, Route};
use crate::{Pe, Sym, pe};

module_role!(Synchronising, AtomicUpdate);

/// The longest pause between two attempts at a guard, in turns of a loop for each PE.
const MOST_TURNS_PER_PE: usize = 3;

/// 0 when it is free. A holder that waits for its release puts its base address here.
static GUARD: AtomicU32 = AtomicU32::new(0);

/// Exclusive use of one PE's atomics.
#[must_use]
pub struct Guard {
    base: usize,
    waits: bool,
}

impl Guard {
    /// If `waits`, a write under the guard has arrived once it is released, so that even a read
    /// which takes no guard sees it. Otherwise that is left to `quiet`.
    #[inline(always)]
    pub fn take(pe: Pe, waits: bool) -> Self {
        let route = Route::to(pe);
        let global_base = delivery::global_base(pe);
        let base = if waits { route.for_guarded_read() } else { route.for_guarded_write() };
        Self::take_at(base, global_base, waits)
    }

    /// The guard of the PE at `base`, for words that only guarded writes change and that nobody
    /// waits for.
    #[inline(always)]
    pub fn take_unordered(base: usize) -> Self {
        Self::take_at(base, delivery::as_global(base), false)
    }

    /// [`take_unordered`](Self::take_unordered), unless another PE has it.
    #[inline(always)]
    pub fn try_take_unordered(base: usize) -> Option<Self> {
        // SAFETY: this is the global address of a PE's guard.
        let holder = unsafe { test_and_set(delivery::as_global(base) + address_of(&GUARD), 1) };
        (holder == 0).then_some(Self { base, waits: false })
    }

    #[inline(always)]
    fn take_at(base: usize, global_base: usize, waits: bool) -> Self {
        let word = global_base + address_of(&GUARD);
        let holder = if waits { delivery::own_base() as u32 } else { 1 };
        let mut turns = 0;
        // SAFETY: this is the global address of a PE's guard.
        while unsafe { test_and_set(word, holder) } != 0 {
            core::hint::cold_path();
            turns = contend(turns);
        }
        Self { base, waits }
    }

    #[inline(always)]
    pub fn read<T: Pod>(&self, cell: &Sym<T>) -> T {
        // SAFETY: every PE has this `Sym` at this address.
        unsafe { access::load(self.base + address_of(cell)) }
    }

    #[inline(always)]
    pub fn write<T: Pod>(&self, cell: &Sym<T>, value: T) {
        // SAFETY: every PE has this `Sym` at this address.
        unsafe { access::store(self.base + address_of(cell), value) }
    }

    /// Gives the guard back after nothing but reads.
    #[inline(always)]
    pub fn release_unchanged(&self) {
        // SAFETY: this PE holds the guard at this address.
        unsafe { access::store_last(self.base + address_of(&GUARD), 0u32) }
    }

    /// Gives the guard back after a write.
    #[inline(always)]
    pub fn release(self) {
        self.release_unchanged();
        if self.waits {
            delivery::forget_failed_swap();
            let holder = delivery::own_base() as u32;
            // SAFETY: every PE has its guard at this address.
            unsafe { access::poll(self.base + address_of(&GUARD), |word: u32| word != holder) };
        }
    }
}

/// Pauses for longer than last time. The mesh carries a read only every few cycles, so PEs that
/// tried for a guard without a pause would hold up the holder's own.
#[inline(never)]
#[role(Wait)]
fn contend(turns: usize) -> usize {
    // SAFETY: an empty instruction only keeps the loop.
    (0..turns).for_each(|_| unsafe { core::arch::asm!("", options(nomem, nostack)) });
    (turns * 4 + 4).min(pe::count().saturating_sub(2) * MOST_TURNS_PER_PE)
}

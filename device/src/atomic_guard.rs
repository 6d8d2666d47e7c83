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
use crate::{Pe, Sym};

/// 0, or the base address of the core that holds it.
static GUARD: AtomicU32 = AtomicU32::new(0);

/// Exclusive use of one PE's atomics.
#[must_use]
pub struct Guard {
    route: Route,
    base: usize,
}

impl Guard {
    #[inline(always)]
    pub fn take(pe: Pe) -> Self {
        let route = Route::to(pe);
        let base = route.for_guarded_read();
        let (word, holder) = (delivery::as_global(base) + address_of(&GUARD), delivery::own_base());
        // SAFETY: this is the global address of `pe`'s guard.
        while unsafe { test_and_set(word, holder as u32) } != 0 {}
        Self { route, base }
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

    /// Gives the guard back after a write. If `wait`, the write has arrived on return, so that
    /// even a read which takes no guard sees it.
    #[inline(always)]
    pub fn release(self, wait: bool) {
        self.release_unchanged();
        if wait {
            let holder = delivery::own_base() as u32;
            // SAFETY: every PE has its guard at this address.
            unsafe { access::poll(self.base + address_of(&GUARD), |word: u32| word != holder) };
        } else {
            self.route.note_guarded_write();
        }
    }
}

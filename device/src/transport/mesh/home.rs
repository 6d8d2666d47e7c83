//! Which PE holds each lock's word, and which releases may still be on their way there.
//!
//! A core serves a read only every few cycles, so a lock's address picks its *home*.

use eshmem_contract::launch::HOMES;

use super::fixed::{fixed, home_bases};
use super::route::Route;
use crate::chip::address::{Base, LocalAddress, address_of};
use crate::chip::per_core::PerCore;

module_role!(Synchronising, Lock);

const LOCK_BYTES: usize = 4;

/// A byte for each home, which is 1 if a release or a change to a queue may not have arrived
/// there. The next release need not wait for it.
static RELEASED: PerCore<u32> = PerCore::new(0);

const _: () = assert!(HOMES == size_of::<u32>());

#[derive(Clone, Copy)]
pub struct Home(usize);

impl Home {
    #[inline(always)]
    pub fn of(lock: LocalAddress) -> Self {
        Self(lock.get() / LOCK_BYTES % HOMES)
    }

    #[inline(always)]
    pub fn route(self) -> Route {
        // SAFETY: a home's number is below their count, and the host gives a PE's offset for each.
        unsafe { Route::at_offset(usize::from(*fixed().homes.get_unchecked(self.0))) }
    }

    /// What to add to a lock's address to reach it there.
    #[inline(always)]
    pub fn base(self) -> Base {
        Base::in_word(home_bases()[self.0 % HOMES])
    }

    /// [`base`](Self::base), but never the local one.
    #[inline(always)]
    pub fn global_base(self) -> Base {
        Base::new(home_bases()[self.0 % HOMES] << 16)
    }

    /// Notes that a write to a lock is being sent there.
    #[inline(always)]
    pub fn note_release(self) {
        // SAFETY: the cell has a byte for each home.
        unsafe { (address_of(&RELEASED) + self.0).pointer::<u8>().write(1) }
    }
}

/// From now on the releases count as puts, which a quiet or a get confirms.
#[inline(always)]
pub fn count_releases_as_puts() {
    #[inline(never)]
    #[optimize(size)]
    fn mark_homes() {
        let (mut bytes, mut home) = (RELEASED.take(), Home(0));
        while bytes != 0 {
            if bytes & 1 != 0 {
                home.route().note_put();
            }
            (bytes, home) = (bytes >> 8, Home(home.0 + 1));
        }
    }

    if RELEASED.get() != 0 {
        core::hint::cold_path();
        mark_homes();
    }
}

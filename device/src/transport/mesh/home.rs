//! Which PE holds each lock's word, and which releases may still be on their way there.
//!
//! A core serves a read only every few cycles, so a lock's address picks its *home*.

use super::fixed::fixed;
use super::route::Route;
use crate::chip::address::{Address, LocalAddress};
use crate::chip::per_core::PerCore;
use crate::transport::pe::Pe;

module_role!(Synchronising, Lock);

/// Homes are the first PEs, as many as a power of two up to this. The start routine counts them.
const MOST_HOMES: usize = 16;
const LOCK_BYTES: usize = 4;

/// Whether a release, or a change to a queue, may not have reached each home. The next release need
/// not wait for it.
static RELEASED: [PerCore<bool>; MOST_HOMES] = [const { PerCore::new(false) }; MOST_HOMES];
/// Not null if any of those is set. An address is at hand in a register, and `true` is not.
static LAST_RELEASED: PerCore<LocalAddress> = PerCore::new(Address::NULL);

#[inline(always)]
pub fn home_of(lock: LocalAddress) -> Pe {
    // SAFETY: the bits make a number below the count of homes, which is at most that of PEs.
    unsafe { Pe::new_unchecked((lock.get() & fixed().home_bits) / LOCK_BYTES) }
}

/// Notes that a write to `lock` has been sent to `home`.
///
/// # Safety
/// `home` came from [`home_of`].
#[inline(always)]
pub unsafe fn note_release(home: Pe, lock: LocalAddress) {
    // SAFETY: a home's number is below `MOST_HOMES`.
    unsafe { RELEASED.get_unchecked(home.number()) }.set(true);
    LAST_RELEASED.set(lock);
}

/// From now on the releases count as puts, which a quiet or a get confirms.
#[inline(always)]
pub fn count_releases_as_puts() {
    #[inline(never)]
    fn mark_homes() {
        LAST_RELEASED.set(Address::NULL);
        for number in 0..fixed().home_bits / LOCK_BYTES + 1 {
            // SAFETY: the number is a home's, so it is below `MOST_HOMES` and the count of PEs.
            unsafe {
                if RELEASED.get_unchecked(number).take() {
                    Route::to(Pe::new_unchecked(number)).for_put();
                }
            }
        }
    }

    if LAST_RELEASED.get() != Address::NULL {
        core::hint::cold_path();
        mark_homes();
    }
}

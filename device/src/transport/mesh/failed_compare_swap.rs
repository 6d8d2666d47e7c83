//! The compare-and-swap that has just failed. Trying it again can start with a plain read.

use core::sync::atomic::{AtomicUsize, Ordering};

use crate::chip::address::{Base, LocalAddress};
use crate::chip::per_core::PerCore;

const NONE: usize = 0;

/// The [`Attempt`] that has just failed, while every write to its PE has arrived.
static FAILED: PerCore<usize> = PerCore::new(NONE);
/// That PE's base, which loads sooner from here than from the table.
static FAILED_BASE: AtomicUsize = AtomicUsize::new(0);

/// A compare-and-swap: the address of its PE's word in the table, below a hash of what it asks
/// there. Two that share a hash only cost a read.
#[derive(Clone, Copy)]
pub struct Attempt(usize);

impl Attempt {
    #[inline(always)]
    pub fn new(route: LocalAddress, hash: usize) -> Self {
        Self((hash << 16) | route.get())
    }

    /// The PE's base, if the attempt has just failed and a plain read would be up to date.
    #[inline(always)]
    pub fn base_if_just_failed(self) -> Option<Base> {
        // An atomic load stays here, where it fills the stall of the one before.
        let (failed, base) = (FAILED.get(), FAILED_BASE.load(Ordering::Relaxed));
        (self.0 == failed).then_some(Base::new(base))
    }

    #[inline(always)]
    pub fn note_failure(self, base: Base, writes_have_arrived: bool) {
        FAILED_BASE.store(base.get(), Ordering::Relaxed);
        FAILED.set(if writes_have_arrived { self.0 } else { NONE });
    }
}

/// Notes that a write of this PE's may let the last compare-and-swap succeed.
#[inline(always)]
pub fn forget() {
    FAILED.set(NONE);
}

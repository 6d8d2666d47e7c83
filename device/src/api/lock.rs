//! Locks.

use core::convert::Infallible;

use super::symmetric::Symmetric;
#[cfg(symmetric_dram)]
use crate::algorithm::dram_lock::RawLock;
#[cfg(not(symmetric_dram))]
use crate::algorithm::lock::RawLock;

module_role!(Synchronising, Lock);

/// A symmetric lock that PEs get in the order in which they ask for it.
#[repr(transparent)]
pub struct Lock(RawLock);

// SAFETY: it is all cells, zeros are a free lock, and it takes no other first value.
unsafe impl Symmetric for Lock {
    type Value = Infallible;
}

/// Holds a [`Lock`]. Dropping it completes this PE's puts, as `quiet` does, and frees the lock.
#[must_use = "the lock is freed as soon as the guard is dropped"]
pub struct LockGuard<'a>(&'a Lock);

impl Lock {
    /// Waits for the lock and takes it (`shmem_set_lock`). A PE that holds it waits for good.
    #[inline]
    pub fn lock(&self) -> LockGuard<'_> {
        self.0.acquire();
        LockGuard(self)
    }

    /// Takes the lock if it is free and nobody waits for it (`shmem_test_lock`).
    pub fn try_lock(&self) -> Option<LockGuard<'_>> {
        self.0.try_acquire().then(|| LockGuard(self))
    }

    /// Frees the lock (`shmem_clear_lock`), as dropping its guard would.
    ///
    /// # Safety
    /// This PE holds the lock, and has forgotten the guard.
    #[inline]
    #[role(Quiet)]
    pub unsafe fn unlock(&self) {
        // SAFETY: this PE holds the lock.
        unsafe { self.0.release() }
    }
}

impl Drop for LockGuard<'_> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: a guard exists only while this PE holds the lock.
        unsafe { self.0.unlock() }
    }
}

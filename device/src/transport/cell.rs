//! A value that every PE has at the same address.

use core::cell::UnsafeCell;

use bytemuck::Pod;

use crate::chip::access;
use crate::chip::address::address_of;

/// It is copied in and out and never borrowed, since another PE may write it at any time.
#[repr(transparent)]
pub struct SymmetricCell<T: Pod>(UnsafeCell<T>);

// SAFETY: every access is atomic or opaque, and any mix of bytes is a valid `Pod`.
unsafe impl<T: Pod> Sync for SymmetricCell<T> {}

impl<T: Pod> SymmetricCell<T> {
    /// A cell of the runtime's own. Unlike one from `symmetric!`, it is left out unless it is used.
    ///
    /// # Safety
    /// The result goes straight into a static in SRAM.
    pub const unsafe fn zeroed() -> Self {
        // SAFETY: zeros are a valid `Pod`.
        unsafe { core::mem::zeroed() }
    }

    /// Reads this PE's copy.
    #[inline(always)]
    pub fn load(&self) -> T {
        // SAFETY: `self` is a live `T`, and the cell lends no reference to it.
        unsafe { access::load(address_of(self)) }
    }

    /// Writes this PE's copy.
    #[inline(always)]
    pub fn store(&self, value: T) {
        // SAFETY: `self` is a live `T`, and the cell lends no reference to it.
        unsafe { access::store(address_of(self), value) }
    }

    #[inline(always)]
    pub fn as_ptr(&self) -> *mut T {
        self.0.get()
    }
}

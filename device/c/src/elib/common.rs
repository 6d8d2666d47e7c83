//! What all of e-lib shares.

use core::ffi::c_int;

use eshmem::__private::ordering_point;

pub const E_OK: c_int = 0;
pub const E_ERR: c_int = -1;

/// An ordering point at each end of its life.
pub struct Opaque;

impl Opaque {
    #[inline(always)]
    pub fn new() -> Self {
        ordering_point();
        Self
    }
}

impl Drop for Opaque {
    #[inline(always)]
    fn drop(&mut self) {
        ordering_point();
    }
}

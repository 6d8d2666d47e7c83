//! `errno`, which the C library defines.

use core::ffi::c_int;

pub const EINVAL: c_int = 22;
pub const ENOMEM: c_int = 12;

unsafe extern "C" {
    static mut errno: c_int;
}

/// Leaves the cause of a failed allocation for `perror`.
#[inline(always)]
pub fn out_of_memory() {
    // SAFETY: a PE has one thread, and nothing borrows `errno`.
    unsafe { errno = ENOMEM };
}

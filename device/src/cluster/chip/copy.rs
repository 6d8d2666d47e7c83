//! Copies of memory that other PEs may be using at the same time.

use super::address::Address;

/// It is opaque to the compiler, so a race gives wrong bytes and nothing worse.
///
/// # Safety
/// Unless `length` is 0, that many bytes may be written at `to` and read at `from`.
#[inline(always)]
pub unsafe fn copy(to: Address<impl Copy>, from: Address<impl Copy>, length: usize) {
    if length > 0 {
        // SAFETY: both ends are valid, and may overlap.
        unsafe { eshmem_cluster::copy(to.pointer(), from.pointer(), length) }
    }
}

//! Broadcasts.

use bytemuck::Pod;

use crate::algorithm::collective::{self, Bytes};
use crate::api::buffer::Destination;
use crate::api::team::Team;

impl Team {
    /// Returns, on every member, the `value` of the member whose rank is `root`.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn broadcast<T: Pod>(self, mut value: T, root: usize) -> T {
        // SAFETY: `value` is on the stack, and any bytes are a `Pod`.
        unsafe { self.broadcast_bytes(Bytes::of_mut(&mut value), root) };
        value
    }

    /// Overwrites every member's `data` with that of the member whose rank is `root`.
    #[inline]
    #[track_caller]
    pub fn broadcast_slice<T: Pod>(self, data: impl Destination<T>, root: usize) {
        // SAFETY: a `Destination` may be read and written.
        unsafe { self.broadcast_bytes(Bytes::of_range::<T>(data.range()), root) }
    }

    /// # Safety
    /// `data` is in SRAM, and may be read and written.
    #[inline(always)]
    #[track_caller]
    unsafe fn broadcast_bytes(self, data: Bytes, root: usize) {
        self.check_rank(root);
        let (members, ring) = self.parts();
        // SAFETY: the root is checked, and `data` is in SRAM and may be read and written.
        unsafe { collective::broadcast(members, ring, root, data) }
    }
}

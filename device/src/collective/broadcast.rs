//! Broadcast, down a binomial tree.

use bytemuck::Pod;

use super::rendezvous::Bytes;
use crate::{Destination, Team};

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
    #[track_caller]
    unsafe fn broadcast_bytes(self, data: Bytes, root: usize) {
        self.check_rank(root);
        let place = self.rank_before(root);
        let mut distance = 1;
        while distance < self.size() && place & distance == 0 {
            distance *= 2;
        }
        if place != 0 {
            // SAFETY: the rank is a member's, and the caller vouches for `data`.
            unsafe { self.peer(self.rank_before(distance)).receive(data) };
        }
        while distance > 1 {
            distance /= 2;
            if place + distance < self.size() {
                // SAFETY: as above.
                unsafe { self.peer(self.rank_after(distance)).send(data) };
            }
        }
    }
}

//! Broadcast: down a binomial tree, or along a chain in which the parts of long data overlap.

use bytemuck::Pod;

use super::rendezvous::Bytes;
use crate::chip::copy::copy;
use crate::team::{Members, Ring};
use crate::{Destination, Team};

/// The bytes that a member of the chain passes on at a time.
const PART: usize = 512;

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
        // SAFETY: the caller's promise.
        unsafe { down_tree(members, ring, ring.before(root), data) }
    }
}

/// # Safety
/// `data` is in SRAM and may be read and written, and `place` is below the size.
#[inline(never)]
#[track_caller]
unsafe fn down_tree(members: Members, ring: Ring, place: usize, data: Bytes) {
    if data.length >= PART / 2 * (ring.size + 4) {
        core::hint::cold_path();
        if ring.size > 2 {
            // SAFETY: the caller's promise.
            return unsafe { along_chain(members, ring, place, data) };
        }
    }
    // A member's parent is at its place without the lowest bit, and its children add lower ones.
    let (peers, mut distance) = (members.peers(), place & place.wrapping_neg());
    if place != 0 {
        // SAFETY: the rank is a member's, and the caller vouches for `data`.
        unsafe { peers.at(ring.before(distance)).receive(data) };
        distance /= 2;
        if distance == 0 {
            return;
        }
    } else {
        distance = ring.size - 1;
        while distance & distance.wrapping_sub(1) != 0 {
            distance &= distance - 1;
        }
    }
    while distance != 0 {
        if place + distance < ring.size {
            // SAFETY: as above.
            unsafe { peers.at(ring.after(distance)).send(data) };
        }
        distance /= 2;
    }
}

/// # Safety
/// As for [`down_tree`].
#[inline(never)]
#[track_caller]
unsafe fn along_chain(members: Members, ring: Ring, place: usize, data: Bytes) {
    // SAFETY: both ranks are members', the receiver has offered as many bytes as `data` has, and
    // this member's own offer is awaited.
    unsafe {
        let peers = members.peers();
        let (sender, receiver) = (peers.at(ring.before(1)), peers.at(ring.after(1)));
        if place != 0 {
            sender.offer(data);
        }
        if place + 1 != ring.size {
            let to = receiver.accept(data.length);
            let (mut parts, mut done) = (0, 0);
            while done < data.length {
                let part = data.part(done, PART);
                parts += 1;
                if place != 0 {
                    sender.await_parts(parts);
                }
                copy(to + done, part.address, part.length);
                receiver.deliver_parts(parts);
                done += PART;
            }
            receiver.deliver();
        }
        if place != 0 {
            sender.await_delivery();
        }
    }
}

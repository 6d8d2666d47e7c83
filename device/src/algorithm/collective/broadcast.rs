//! Broadcast: down a binomial tree, or along a chain in which the parts of long data overlap.

use super::bytes::Bytes;
use super::rendezvous::Peers;
use crate::algorithm::ranks::{Members, Ring, without_lowest_bit};
use crate::chip::copy::copy;

/// The bytes that a member of the chain passes on at a time. It doubles where the data is long
/// for the chain, since each part costs as much as 200 bytes more.
const PART: usize = 512;

/// # Safety
/// `data` is in SRAM and may be read and written, and `root` is below the size.
#[inline(always)]
#[track_caller]
pub unsafe fn broadcast(members: Members, ring: Ring, root: usize, data: Bytes) {
    // SAFETY: `data` is as `down_tree` needs it, and `before` gives a number below the size.
    unsafe { down_tree(members, ring, ring.before(root), data) }
}

/// `place` is how far this member is after the root.
///
/// # Safety
/// `data` is in SRAM and may be read and written, and `place` is below the size.
#[inline(never)]
#[track_caller]
unsafe fn down_tree(members: Members, ring: Ring, place: usize, data: Bytes) {
    let least_for_chain = PART / 2 * (ring.size + 4);
    if data.length >= least_for_chain {
        core::hint::cold_path();
        if ring.size > 2 {
            // SAFETY: `along_chain` has this function's conditions, and gets the same arguments.
            return unsafe { along_chain(members, ring, place, data) };
        }
    }
    // A member's parent is at its place without the lowest bit, and its children add lower ones.
    let lowest_bit = place & place.wrapping_neg();
    let (peers, mut distance) = (Peers::of(members), lowest_bit);
    if place != 0 {
        // SAFETY: the ring gives a member's rank, and `data` is in SRAM and may be written.
        unsafe { peers.at(ring.before(distance)).receive(data) };
        distance /= 2;
        if distance == 0 {
            return;
        }
    } else {
        // The root starts with the highest bit of the last place.
        distance = ring.size - 1;
        while without_lowest_bit(distance) != 0 {
            distance = without_lowest_bit(distance);
        }
    }
    while distance != 0 {
        if place + distance < ring.size {
            // SAFETY: the ring gives a member's rank, and `data` may be read.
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
        let peers = Peers::of(members);
        let (sender, receiver) = (peers.at(ring.before(1)), peers.at(ring.after(1)));
        if place != 0 {
            sender.offer(data);
        }
        if place + 1 != ring.size {
            let to = receiver.accept(data.length);
            let step = if data.length / (4 * PART) + 2 >= ring.size { 2 * PART } else { PART };
            let (mut parts, mut done) = (0, 0);
            while done < data.length {
                let part = data.part(done, step);
                parts += 1;
                if place != 0 {
                    sender.await_parts(parts);
                }
                copy(to + done, part.address, part.length);
                receiver.deliver_parts(parts);
                done += step;
            }
            receiver.deliver();
        }
        if place != 0 {
            sender.await_delivery();
        }
    }
}

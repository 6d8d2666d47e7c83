//! Each member writes a block straight into every destination.
//!
//! It is the [rendezvous](super::rendezvous) with all members at once.

use super::bytes::Bytes;
use super::rendezvous::Peers;
use super::spread_all::spread_to_all;
use crate::algorithm::ranks::{Members, Ring};
use crate::chip::address::{Base, RemoteAddress};
use crate::chip::copy::copy_bytes;

/// Copies `source`, moved on by `step` bytes for each rank, to `start` in every destination.
///
/// # Safety
/// As for [`write_to_all`], and the copies stay inside both buffers. Unless `step` is 0, it is a
/// member's share of `all`, and `start` is that of this member's.
#[inline(always)]
#[track_caller]
pub unsafe fn spread(
    members: Members,
    ring: Ring,
    all: Bytes,
    start: usize,
    source: Bytes,
    step: usize,
) {
    if !members.are_all_pes(ring) {
        // SAFETY: `spread_in_team` has this function's conditions, and gets the same arguments.
        return unsafe { spread_in_team(members, ring, all, start, source, step) };
    }
    // SAFETY: the team is all PEs, and the buffers are as this function was promised them.
    unsafe { spread_to_all(ring, all, start, source, step) }
}

/// # Safety
/// As for [`spread`].
#[inline(never)]
#[track_caller]
unsafe fn spread_in_team(
    members: Members,
    ring: Ring,
    all: Bytes,
    start: usize,
    source: Bytes,
    step: usize,
) {
    let mut offset = if step == 0 { 0 } else { start };
    // SAFETY: `all` is in SRAM and may be written. The ranks come round the ring from this member's
    // own, so `offset` is that of each one's block.
    unsafe {
        write_to_all::<u8>(members, ring, all, |_, to| {
            copy_bytes(to + start, source.address + offset, source.length);
            offset = if offset + step == all.length { 0 } else { offset + step };
        });
    }
}

/// Calls `write` with each member's rank and the address of its destination, round the ring from
/// this one. Each is aligned for a `T`.
///
/// # Safety
/// `destination` is in SRAM and may be written. `write` stays within its length.
#[inline(always)]
#[track_caller]
pub unsafe fn write_to_all<T>(
    members: Members,
    ring: Ring,
    destination: Bytes,
    mut write: impl FnMut(usize, RemoteAddress),
) {
    let peers = Peers::of(members);
    // SAFETY: every rank is a member's.
    let peer = |rank| unsafe { peers.at(rank) };
    if ring.size > 1 {
        // SAFETY: `destination` is in SRAM and may be written, and every delivery is awaited below.
        ring.for_others(|rank| unsafe { peer(rank).offer(destination) });
    }
    write(ring.rank, Base::LOCAL + destination.address);
    if ring.size > 1 {
        ring.for_others(|rank| {
            let receiver = peer(rank);
            write(rank, receiver.accept_for::<T>(destination.length));
            receiver.deliver();
        });
        ring.for_others(|rank| peer(rank).await_delivery());
    }
}

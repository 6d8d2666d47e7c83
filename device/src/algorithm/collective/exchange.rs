//! Collect and all-to-all: each member writes its parts straight into the others' destinations.
//!
//! In a team whose size is a power of two, a collect takes only a round for each bit of the rank.

use core::mem::MaybeUninit;

use bytemuck::Pod;

use super::bytes::Bytes;
use super::rendezvous::Peers;
use super::spread::{spread, write_to_all};
use crate::algorithm::ranks::{Members, Ring};
use crate::chip::address::LocalAddress;
use crate::chip::copy::copy_bytes;
use crate::chip::strided::Blocks;

/// Enough for 1,024 PEs.
const MOST_ROUNDS: usize = 10;

/// Fills `to` with each member's block, in rank order.
///
/// # Safety
/// `from` holds `block` bytes, and `to` is in SRAM and holds as many for each member.
#[inline(always)]
#[track_caller]
pub unsafe fn fcollect(
    members: Members,
    ring: Ring,
    to: LocalAddress,
    from: LocalAddress,
    block: usize,
) {
    let source = Bytes { address: from, length: block };
    let (all, start) = (Bytes { address: to, length: ring.size * block }, ring.rank * block);
    // SAFETY: `all` is in SRAM and holds each member's block, this one's at `start`.
    unsafe {
        if is_doubled(members, ring) {
            fcollect_doubled(members, ring, all, start, source);
        } else {
            spread(members, ring, all, start, source, 0);
        }
    }
}

/// Sends each member its block of `from`.
///
/// # Safety
/// Both addresses hold a block of `block` bytes for each member, and `to` is in SRAM.
#[inline(always)]
#[track_caller]
pub unsafe fn alltoall(
    members: Members,
    ring: Ring,
    to: LocalAddress,
    from: LocalAddress,
    block: usize,
) {
    let all = Bytes { address: to, length: ring.size * block };
    let (own, first) = (ring.rank * block, Bytes { address: from, length: block });
    // SAFETY: both ends hold a block for each member, and `own` is where this one's starts.
    unsafe { spread(members, ring, all, own, first, block) }
}

/// Sends each member a `share`. At both ends, the next member's share follows it.
///
/// # Safety
/// `to` is in SRAM and may be written. It and `from` hold a share of `T`s for each member.
#[inline(always)]
#[track_caller]
pub unsafe fn alltoall_strided<T: Pod>(
    members: Members,
    ring: Ring,
    to: Bytes,
    from: LocalAddress,
    share: Blocks,
) {
    let span = |stride: usize| stride.wrapping_mul(share.count * size_of::<T>());
    let (to_span, from_span) = (span(share.to_stride), span(share.from_stride));
    // SAFETY: each member offers as many bytes as `to` has, so this one's share lies inside them.
    unsafe {
        write_to_all::<T>(members, ring, to, |rank, theirs| {
            let from = from.wrapping_add(rank.wrapping_mul(from_span));
            share.copy::<T>(theirs.wrapping_add(ring.rank.wrapping_mul(to_span)), from);
        });
    }
}

/// Returns the bytes of all members together, and collects them if they fit.
///
/// # Safety
/// `room` is in SRAM and may be written.
#[inline(always)]
#[track_caller]
pub unsafe fn collect(members: Members, ring: Ring, room: Bytes, source: Bytes) -> usize {
    if ring.is_hypercube() {
        // SAFETY: the team is a hypercube, and `room` is in SRAM and may be written.
        return unsafe { collect_doubled(members, ring, room, source) };
    }
    let (start, total) = add_up_shares(members, ring, source.length);
    if total <= room.length {
        // SAFETY: the shares add up to the total, which fits `room`.
        unsafe { spread(members, ring, Bytes { length: total, ..room }, start, source, 0) };
    }
    total
}

/// The bytes of the members before this one, and of all.
#[inline(never)]
#[optimize(size)]
fn add_up_shares(members: Members, ring: Ring, own: usize) -> (usize, usize) {
    let (peers, mut start, mut total) = (Peers::of(members), 0, 0);
    // SAFETY: every rank is a member's.
    let peer = |rank| unsafe { peers.at(rank) };
    // SAFETY: this PE is a member. Saying so spares both loops a test.
    unsafe { core::hint::assert_unchecked(ring.size != 0) };
    (0..ring.size).for_each(|rank| peer(rank).announce(own));
    for rank in 0..ring.size {
        start = if rank == ring.rank { total } else { start };
        total += peer(rank).announced();
    }
    (start, total)
}

/// # Safety
/// As for [`collect`], and the team is a hypercube.
#[inline(never)]
#[track_caller]
unsafe fn collect_doubled(members: Members, ring: Ring, room: Bytes, source: Bytes) -> usize {
    let (peers, mut start, mut total) = (Peers::of(members), 0, source.length);
    let mut shares = [MaybeUninit::<usize>::uninit(); MOST_ROUNDS];
    let (mut bit, mut share) = (1, shares.as_mut_ptr().cast::<usize>());
    // SAFETY: every rank is a member's, a team has at most `MOST_ROUNDS` bits of rank, and
    // `double` reads the shares that are written here. They all add up to the total.
    unsafe {
        while bit != ring.size {
            let partner = peers.at(ring.rank ^ bit);
            partner.announce(total);
            *share = partner.announced();
            start += if ring.rank & bit == 0 { 0 } else { *share };
            (total, bit, share) = (total + *share, bit * 2, share.add(1));
        }
        if total <= room.length {
            let share = |round: usize, _| shares.get_unchecked(round).assume_init();
            double(members, ring, Bytes { length: total, ..room }, start, source, share);
        }
    }
    total
}

/// Whether a round for each bit of the rank beats writing to every member.
#[inline(always)]
fn is_doubled(members: Members, ring: Ring) -> bool {
    ring.is_hypercube() && (ring.size > 4 || !members.are_all_pes(ring))
}

/// # Safety
/// As for [`double`], and every share is as long as `source`.
#[inline(never)]
#[track_caller]
unsafe fn fcollect_doubled(members: Members, ring: Ring, all: Bytes, start: usize, source: Bytes) {
    // SAFETY: the team is a hypercube, and with equal shares a partner holds as much as this
    // member.
    unsafe { double(members, ring, all, start, source, |_, held| held) }
}

/// Puts `held` at `start` of every destination, by recursive doubling: in each round partners swap
/// all that they hold. `share` tells from the round and this member's bytes how many the partner
/// has.
///
/// # Safety
/// The team is a hypercube. `all` is in SRAM, may be written, and is made up of the shares.
#[inline(always)]
#[track_caller]
unsafe fn double(
    members: Members,
    ring: Ring,
    all: Bytes,
    mut start: usize,
    mut held: Bytes,
    share: impl Fn(usize, usize) -> usize,
) {
    let (peers, mut bit, mut round) = (Peers::of(members), 1, 0);
    // SAFETY: flipping a bit gives a member's rank. What is held lies within the shares that make
    // up `all`, and each partner offers as many bytes as that has.
    unsafe {
        let mut partner = peers.at(ring.rank ^ bit);
        partner.offer(all);
        copy_bytes(all.address + start, held.address, held.length);
        loop {
            copy_bytes(partner.accept(all.length) + start, held.address, held.length);
            partner.deliver();
            let (share, sender) = (share(round, held.length), partner);
            start -= if ring.rank & bit == 0 { 0 } else { share };
            held = Bytes { address: all.address + start, length: held.length + share };
            (bit, round) = (bit * 2, round + 1);
            if bit == ring.size {
                return sender.await_delivery();
            }
            partner = peers.at(ring.rank ^ bit);
            partner.offer(all);
            sender.await_delivery();
        }
    }
}

//! Collect and all-to-all: each member writes its parts straight into the others' destinations.
//!
//! In a team whose size is a power of two, a collect takes only a round for each bit of the rank.

use core::mem::MaybeUninit;

use bytemuck::Pod;

use super::rendezvous::Bytes;
use super::spread::{spread, write_to_all};
use crate::access::{address_of, copy_bytes};
use crate::buffer::{check_lengths, too_short};
use crate::panic::fail;
use crate::team::{Members, Ring};
use crate::{Destination, Element, Strides, Team};

impl Team {
    /// Fills every member's `destination` with all members' `source` slices, in rank order
    /// (`shmem_fcollect`).
    ///
    /// # Panics
    /// Unless `destination` is as long as `source` times the team's size.
    #[inline]
    #[track_caller]
    pub fn fcollect<T: Pod>(self, destination: impl Destination<T>, source: &[impl Element<T>]) {
        let (address, length) = destination.range();
        check_lengths(length, source.len().saturating_mul(self.size()));
        // SAFETY: the destination holds one `source` for each member.
        unsafe { self.fcollect_blocks(address, address_of(source), size_of_val(source)) }
    }

    /// [`fcollect`](Self::fcollect) without the check of the lengths.
    ///
    /// # Safety
    /// `from` holds `block` bytes, and `to` is in SRAM and holds as many for each member.
    #[doc(hidden)]
    #[inline]
    #[track_caller]
    pub unsafe fn fcollect_blocks(self, to: usize, from: usize, block: usize) {
        let (members, ring) = self.parts();
        let source = Bytes { address: from, length: block };
        let (all, start) = (Bytes { address: to, length: ring.size * block }, ring.rank * block);
        // SAFETY: the caller's promise.
        unsafe {
            if is_doubled(members, ring) {
                fcollect_doubled(members, ring, all, start, source);
            } else {
                spread(members, ring, all, start, source, 0);
            }
        }
    }

    /// Like [`fcollect`](Self::fcollect), but each member may give any number of elements.
    /// Returns how many there are in all; the rest of `destination` is left alone.
    ///
    /// # Panics
    /// If they do not fit in `destination`.
    #[inline]
    #[track_caller]
    pub fn collect<T: Pod>(
        self,
        destination: impl Destination<T>,
        source: &[impl Element<T>],
    ) -> usize {
        let ((members, ring), range) = (self.parts(), destination.range());
        let (room, element) = (Bytes::of_range::<T>(range), size_of::<T>().max(1));
        // SAFETY: a `Destination` may be written.
        let total = unsafe { collect(members, ring, room, Bytes::of(source)) };
        if total > room.length {
            too_short(total / element, range.1)
        }
        total / element
    }

    /// Cuts both slices into one block for each member. Member *i*'s block *j* of `source`
    /// becomes member *j*'s block *i* of `destination`.
    ///
    /// # Panics
    /// If the lengths differ, or the team's size does not divide them.
    #[inline]
    #[track_caller]
    pub fn alltoall<T: Pod>(self, destination: impl Destination<T>, source: &[impl Element<T>]) {
        let (address, length) = destination.range();
        check_lengths(length, source.len());
        let (block, members) = (length / self.size(), self.size());
        if block * members != length {
            fail!("{length} elements do not make equal blocks for {members} members")
        }
        // SAFETY: both hold `members` blocks.
        unsafe { self.alltoall_blocks(address, address_of(source), block * size_of::<T>()) }
    }

    /// [`alltoall`](Self::alltoall) on evenly spaced elements (`shmem_alltoalls`). `strides`
    /// describes what one member sends to one other; the next member's share follows it.
    ///
    /// # Panics
    /// If an element lies outside either slice.
    #[track_caller]
    pub fn alltoall_strided<T: Pod>(
        self,
        destination: impl Destination<T>,
        source: &[impl Element<T>],
        strides: Strides,
    ) {
        let (address, length) = destination.range();
        let mut all_shares = strides;
        all_shares.count = strides.count.saturating_mul(self.size());
        all_shares.check([length, source.len()]);
        let share = |distance: usize| distance.wrapping_mul(strides.count * size_of::<T>());
        let [to_share, from_share] = strides.distances().map(share);
        let destination = Bytes::of_range::<T>((address, length));
        // SAFETY: every share lies inside both slices, and each member offers as many bytes.
        unsafe {
            let (members, ring) = self.parts();
            write_to_all::<T>(members, ring, destination, |rank, to| {
                let from = address_of(source).wrapping_add(rank.wrapping_mul(from_share));
                strides.copy::<T>(to.wrapping_add(self.rank().wrapping_mul(to_share)), from);
            });
        }
    }

    /// [`alltoall`](Self::alltoall) with the block's size given, which spares a division.
    ///
    /// # Safety
    /// Both addresses hold a block of `block` bytes for each member, and `to` is in SRAM.
    #[doc(hidden)]
    #[inline]
    #[track_caller]
    pub unsafe fn alltoall_blocks(self, to: usize, from: usize, block: usize) {
        let (members, ring) = self.parts();
        let all = Bytes { address: to, length: ring.size * block };
        let (own, first) = (ring.rank * block, Bytes { address: from, length: block });
        // SAFETY: the caller's promise.
        unsafe { spread(members, ring, all, own, first, block) }
    }
}

/// Enough for 1,024 PEs.
const MOST_ROUNDS: usize = 10;

/// Returns the bytes of all members together, and collects them if they fit.
///
/// # Safety
/// `room` is in SRAM and may be written.
#[inline(always)]
#[track_caller]
unsafe fn collect(members: Members, ring: Ring, room: Bytes, source: Bytes) -> usize {
    if ring.is_hypercube() {
        // SAFETY: the caller's promise.
        return unsafe { collect_doubled(members, ring, room, source) };
    }
    let (start, total) = add_up_shares(members, ring, source.length);
    if total <= room.length {
        // SAFETY: the caller's promise, and the shares add up to the total.
        unsafe { spread(members, ring, Bytes { length: total, ..room }, start, source, 0) };
    }
    total
}

/// The bytes of the members before this one, and of all.
#[inline(never)]
fn add_up_shares(members: Members, ring: Ring, own: usize) -> (usize, usize) {
    let (peers, mut start, mut total) = (members.peers(), 0, 0);
    // SAFETY: every rank is a member's.
    let peer = |rank| unsafe { peers.at(rank) };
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
    let (peers, mut start, mut total) = (members.peers(), 0, source.length);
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
    // SAFETY: the caller's promise.
    unsafe { double(members, ring, all, start, source, |_, held| held) }
}

/// Puts `held` at `start` of every destination. In each round partners swap all that they hold,
/// and `share` tells from the round and this member's bytes how many the partner has.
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
    let (peers, mut bit, mut round) = (members.peers(), 1, 0);
    // SAFETY: the caller's promise, and each partner offers as many bytes as `all` has.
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

//! Collect and all-to-all: each member writes its parts straight into the others' destinations.

use bytemuck::Pod;

use super::rendezvous::Bytes;
use crate::access::address_of;
use crate::buffer::{check_lengths, too_short};
use crate::chip::copy::copy;
use crate::panic::fail;
use crate::{Destination, Element, Strides, Team, op};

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
        unsafe { self.fcollect_bytes(Bytes::of_range::<T>((address, length)), Bytes::of(source)) }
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
        let (address, room) = destination.range();
        let (start, total) = self.place_among_members(source.len());
        let needed = total.max(start.saturating_add(source.len()));
        if needed > room {
            too_short(needed, room)
        }
        let destination = Bytes::of_range::<T>((address, needed));
        // SAFETY: this member's part lies inside the destination.
        unsafe { self.spread(destination, start * size_of::<T>(), Bytes::of(source), 0) };
        total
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
            self.write_to_all(destination, |rank, to| {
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
        let destination = Bytes { address: to, length: block * self.size() };
        let first_block = Bytes { address: from, length: block };
        // SAFETY: the caller's promise.
        unsafe { self.spread(destination, self.rank() * block, first_block, block) }
    }

    /// The sum of `count` over the members before this one, and over all.
    #[track_caller]
    fn place_among_members(self, count: usize) -> (usize, usize) {
        let end = self.inclusive_scan(count, op::sum);
        (end.wrapping_sub(count), self.broadcast(end, self.size() - 1))
    }

    /// Each round doubles the run of blocks that a member holds, starting at its own.
    ///
    /// # Safety
    /// `destination` is in SRAM, may be written, and holds one `source` for each member.
    #[track_caller]
    unsafe fn fcollect_bytes(self, destination: Bytes, source: Bytes) {
        let own = self.rank() * source.length;
        // SAFETY: this member's block lies inside the destination.
        unsafe { copy(destination.address + own, source.address, source.length) };
        let (mut distance, mut held) = (1, source.length);
        while distance < self.size() {
            let length = held.min(destination.length - held);
            let unwrapped = destination.part(own, length);
            // SAFETY: both ranks are members'. The two runs lie inside the destination, and the
            // receiver has offered as many bytes.
            unsafe {
                let sender = self.peer(self.rank_after(distance));
                let receiver = self.peer(self.rank_before(distance));
                sender.offer(destination);
                let to = receiver.accept(destination.length);
                copy(to + own, unwrapped.address, unwrapped.length);
                if unwrapped.length < length {
                    copy(to, destination.address, length - unwrapped.length);
                }
                receiver.deliver();
                sender.await_delivery();
            }
            distance *= 2;
            held *= 2;
        }
    }

    /// Copies `source`, moved on by `step` bytes for each rank, to `offset` in every destination.
    ///
    /// # Safety
    /// As for [`write_to_all`](Self::write_to_all), and the copies stay inside both buffers.
    #[track_caller]
    unsafe fn spread(self, destination: Bytes, offset: usize, source: Bytes, step: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            self.write_to_all(destination, |rank, to| {
                copy(to + offset, source.address + rank * step, source.length);
            });
        }
    }

    /// Calls `write` with each member's rank and the address of its destination.
    ///
    /// # Safety
    /// `destination` is in SRAM and may be written. `write` stays within its length.
    #[inline(always)]
    #[track_caller]
    unsafe fn write_to_all(self, destination: Bytes, mut write: impl FnMut(usize, usize)) {
        // SAFETY: the rank is a member's.
        let before = |distance| unsafe { self.peer(self.rank_before(distance)) };
        for distance in 1..self.size() {
            // SAFETY: the caller's promise; every offer is awaited below.
            unsafe { before(distance).offer(destination) };
        }
        write(self.rank(), destination.address);
        for distance in 1..self.size() {
            let rank = self.rank_after(distance);
            // SAFETY: the rank is a member's.
            let receiver = unsafe { self.peer(rank) };
            write(rank, receiver.accept(destination.length));
            receiver.deliver();
        }
        (1..self.size()).for_each(|distance| before(distance).await_delivery());
    }
}

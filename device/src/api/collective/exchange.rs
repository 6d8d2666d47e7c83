//! Collect and all-to-all.

use bytemuck::Pod;

use crate::algorithm::collective::{self, Bytes};
use crate::api::buffer::{Destination, Element, check_lengths, too_short};
use crate::api::strided::Strides;
use crate::api::team::Team;
use crate::chip::address::{LocalAddress, address_of};
use crate::chip::panic::fail;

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
    pub unsafe fn fcollect_blocks(self, to: LocalAddress, from: LocalAddress, block: usize) {
        let (members, ring) = self.parts();
        // SAFETY: `from` holds a block, and `to` is in SRAM and holds one for each member.
        unsafe { collective::fcollect(members, ring, to, from, block) }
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
        // SAFETY: a `Destination` is in SRAM and may be written.
        let total = unsafe { collective::collect(members, ring, room, Bytes::of(source)) };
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
        let ((members, ring), all) = (self.parts(), Bytes::of_range::<T>((address, length)));
        // SAFETY: `check` has found every member's share inside both slices.
        unsafe {
            collective::alltoall_strided::<T>(
                members,
                ring,
                all,
                address_of(source),
                strides.blocks(),
            )
        }
    }

    /// [`alltoall`](Self::alltoall) with the block's size given, which spares a division.
    ///
    /// # Safety
    /// Both addresses hold a block of `block` bytes for each member, and `to` is in SRAM.
    #[doc(hidden)]
    #[inline]
    #[track_caller]
    pub unsafe fn alltoall_blocks(self, to: LocalAddress, from: LocalAddress, block: usize) {
        let (members, ring) = self.parts();
        // SAFETY: both hold a block for each member, and `to` is in SRAM.
        unsafe { collective::alltoall(members, ring, to, from, block) }
    }
}

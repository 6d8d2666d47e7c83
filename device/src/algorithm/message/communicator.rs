//! Who a message is between.

use core::cell::Cell;
use core::ptr::with_exposed_provenance;

use super::allocator::settle;
use super::buffer::Buffer;
use super::request::{Envelope, Request};
use crate::algorithm::ranks::{Members, Ring};
use crate::chip::address::address_of;
use crate::transport::mesh::identity::{my_pe, pe_count};
use crate::transport::pe::Pe;

/// The members of a communicator, and the context that sets its messages apart. It checks nothing.
#[derive(Clone, Debug)]
pub struct RawCommunicator {
    rank: usize,
    size: usize,
    /// Even. The next one is for its collectives.
    context: Cell<u32>,
    /// The PE number of rank 0, or the address of a table of each member's.
    first: usize,
    /// From one member's number to the next one's; or [`TABLE`]; or 0 if ranks are PE numbers.
    stride: usize,
    /// How many collectives have been started, which gives each its tag.
    collectives: Cell<u32>,
}

/// No team has this stride.
const TABLE: usize = 1 << 15;

/// # Safety
/// `first` and `stride` are those of a communicator that has this rank.
#[inline(never)]
unsafe fn look_up(first: usize, stride: usize, rank: usize) -> usize {
    if stride == TABLE {
        // SAFETY: the table has an entry for each rank.
        unsafe { with_exposed_provenance::<u16>(first).add(rank).read().into() }
    } else {
        first.wrapping_add(rank.wrapping_mul(stride))
    }
}

impl RawCommunicator {
    /// This PE's rank.
    #[inline(always)]
    #[role(Accessor)]
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// How many members there are.
    #[inline(always)]
    #[role(Accessor)]
    pub fn size(&self) -> usize {
        // SAFETY: this PE is a member. Saying so spares `% size` its panic.
        unsafe { core::hint::assert_unchecked(self.size != 0) };
        self.size
    }

    /// Whether every PE is a member, with its number as its rank.
    #[inline(always)]
    pub fn is_everyone(&self) -> bool {
        self.stride == 0 && self.size == pe_count()
    }

    /// The first `size` PEs.
    ///
    /// # Safety
    /// There are that many, and `rank` is below it.
    #[inline(always)]
    pub const unsafe fn leading(id: u32, rank: usize, size: usize) -> Self {
        let (context, collectives) = (Cell::new(id * 2), Cell::new(0));
        Self { rank, size, context, first: 0, stride: 0, collectives }
    }

    /// All PEs.
    #[inline(always)]
    pub fn of_all(id: u32) -> Self {
        // SAFETY: that many PEs exist, and this one's number is below their count.
        unsafe { Self::leading(id, my_pe().number(), pe_count()) }
    }

    /// The members of a team.
    #[inline(always)]
    pub(crate) fn of_team(id: u32, Members { first, stride }: Members, ring: Ring) -> Self {
        let stride = if (first, stride) == (0, 1) { 0 } else { stride as usize };
        // SAFETY: a team has no more members than there are PEs, and this PE's rank is below that.
        Self { first, stride, ..unsafe { Self::leading(id, ring.rank, ring.size) } }
    }

    /// This PE alone.
    #[inline(always)]
    pub fn alone(id: u32) -> Self {
        // SAFETY: rank 0 is this PE.
        Self { first: my_pe().number(), stride: 1, ..unsafe { Self::leading(id, 0, 1) } }
    }

    /// The PEs with these numbers.
    ///
    /// # Safety
    /// They exist, `rank` is among their indices, and they outlive the result and its collectives.
    #[inline(always)]
    pub unsafe fn listed(id: u32, rank: usize, pes: &[u16]) -> Self {
        let is_leading = pes.iter().enumerate().all(|(rank, &pe)| rank == pe.into());
        // SAFETY: the PEs exist, so there are that many, and `rank` is an index of theirs.
        Self {
            first: address_of(pes).get(),
            stride: if is_leading { 0 } else { TABLE },
            ..unsafe { Self::leading(id, rank, pes.len()) }
        }
    }

    /// The PE with this rank.
    ///
    /// # Safety
    /// `rank` is below the size.
    #[inline(always)]
    pub unsafe fn member(&self, rank: usize) -> Pe {
        // SAFETY: the rank is below the size, and the members are PEs that exist.
        unsafe {
            Pe::new_unchecked(if self.stride == 0 {
                rank
            } else {
                look_up(self.first, self.stride, rank)
            })
        }
    }

    /// The member `rank`, or some PE if there is none.
    #[inline(always)]
    pub fn likely(&self, rank: usize) -> Pe {
        // SAFETY: the rank is below the size.
        if rank < self.size { unsafe { self.member(rank) } } else { Pe::FIRST }
    }

    /// Its context as a message, by which another member can replace it.
    #[inline(always)]
    pub fn context(&self) -> Buffer {
        Buffer::dense(address_of(self.context.as_ptr()), size_of::<u32>())
    }

    /// An envelope in this context.
    #[inline(always)]
    pub fn envelope(&self, rank: usize, tag: u32) -> Envelope {
        Envelope::new(self.context.get(), rank, tag)
    }

    /// Makes `request` a send.
    ///
    /// # Safety
    /// `to` is below the size.
    #[inline(always)]
    pub unsafe fn prepare_send(&self, request: &Request, data: Buffer, to: usize, tag: u32) {
        // SAFETY: `to` is below the size.
        request.prepare(self.envelope(self.rank, tag), data, unsafe { self.member(to) });
    }

    /// Makes `request` a receive.
    ///
    /// # Safety
    /// `from` is below the size, or is the wildcard.
    #[inline(always)]
    pub unsafe fn prepare_receive(&self, request: &Request, buffer: Buffer, from: usize, tag: u32) {
        request.prepare(self.envelope(from, tag), buffer, self.likely(from));
    }

    /// The same members, in a context that the program's messages cannot reach.
    #[inline(always)]
    pub fn for_collectives(&self) -> Self {
        Self { context: Cell::new(self.context.get() | 1), ..self.clone() }
    }

    /// The tag of the next collective.
    #[inline(always)]
    pub fn next_collective(&self) -> u32 {
        let started = self.collectives.replace(self.collectives.get().wrapping_add(1));
        settle(address_of(self));
        started & i32::MAX as u32
    }
}

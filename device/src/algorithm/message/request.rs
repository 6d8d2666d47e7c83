//! The record of one send or receive.

use core::cell::Cell;
use core::ptr::null;

use bytemuck::{Pod, Zeroable};
use eshmem_contract::probe;

use super::allocator::settle;
use super::buffer::Buffer;
use super::packet::kind;
use crate::chip::address::{Address, LocalAddress, address_of};
use crate::transport::pe::Pe;

/// The steps at which a request sends nothing.
pub mod step {
    pub const COMPLETE: usize = 0;
    /// It waits for a packet.
    pub const WAITING: usize = 1;
    /// It waits for a message that it will leave for a receive.
    pub const PROBING: usize = 2;
}

/// When a send is complete.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Once its buffer may be reused.
    Standard,
    /// Likewise, and this PE waits for that at once.
    Blocking,
    /// Once a receive has matched it, too.
    Synchronous,
}

impl Mode {
    /// The kind of packet that offers a message.
    #[inline(always)]
    pub(super) fn offer(self) -> usize {
        if self == Self::Blocking { kind::BLOCKING_OFFER } else { kind::OFFER }
    }
}

/// What a receive is matched on. In a receive, the rank and the tag may be wildcards.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Envelope {
    /// The context above the sender's rank.
    key: u32,
    /// The tag.
    pub tag: u32,
}

impl probe::Word for Envelope {
    #[inline(always)]
    fn word(self) -> usize {
        self.key as usize
    }
}

impl Envelope {
    const RANK_BITS: u32 = probe::mpi::RANK_BITS;
    const WITHDRAWN_TAG: u32 = 1 << 31;
    /// Matches every rank.
    pub const ANY_RANK: usize = (1 << Self::RANK_BITS) - 1;
    /// Matches every tag.
    pub const ANY_TAG: u32 = u32::MAX;
    /// How many contexts there are.
    pub const CONTEXTS: u32 = 1 << (u32::BITS - Self::RANK_BITS);

    /// An envelope in `context`, from `rank`.
    #[inline(always)]
    pub const fn new(context: u32, rank: usize, tag: u32) -> Self {
        Self { key: (context << Self::RANK_BITS) | rank as u32, tag }
    }

    /// The sender's rank.
    #[inline(always)]
    #[role(Accessor)]
    pub fn rank(self) -> usize {
        self.key as usize & Self::ANY_RANK
    }

    #[inline(always)]
    pub(super) fn is_from_any(self) -> bool {
        self.rank() == Self::ANY_RANK
    }

    /// One from the same rank, with the context and the tag of `other`, whose rank is 0.
    #[inline(always)]
    pub(super) fn moved_to(self, other: Self) -> Self {
        Self { key: other.key | self.rank() as u32, tag: other.tag }
    }

    /// One from the same rank that no receive accepts. It is in a context for collectives, which
    /// use neither wildcards nor such a tag.
    #[inline(always)]
    pub(super) fn withdrawn(self) -> Self {
        self.moved_to(Self::new(1, 0, Self::WITHDRAWN_TAG))
    }

    #[inline(always)]
    pub(super) fn is_withdrawn(self) -> bool {
        self.tag == Self::WITHDRAWN_TAG
    }

    #[inline(always)]
    pub(super) fn accepts(self, message: Self) -> bool {
        let key_from_any = message.key | Self::ANY_RANK as u32;
        (self.key == message.key || self.key == key_from_any)
            && (self.tag == message.tag || self.tag == Self::ANY_TAG)
    }
}

/// What a receive got.
#[derive(Clone, Copy)]
pub struct Receipt {
    /// The message's envelope.
    pub envelope: Envelope,
    /// The message's whole length.
    pub length: usize,
    /// The bytes that the buffer holds.
    pub capacity: usize,
}

/// A send, a receive or a probe. It must not move from its start until it is complete.
///
/// It may lie in DRAM, so every change to it ends with `set_step` or a
/// [`settle`].
#[repr(C)]
pub struct Request {
    /// In a receive: what is wanted, and then what came.
    pub envelope: Cell<Envelope>,
    /// What [`prepare`](Self::prepare) gave, which alone may change it.
    pub buffer: Cell<Buffer>,
    /// The address of the request at the other end.
    pub(super) partner: Cell<LocalAddress>,
    /// In a receive: the length of the message that came, which may be more than fitted.
    pub length: Cell<usize>,
    /// The PE at the other end, or any PE as long as that is not known.
    pub(super) peer: Cell<Pe>,
    pub(super) step: Cell<usize>,
    pub(super) next: Cell<*const Request>,
}

impl Request {
    /// A request that has nothing to do.
    #[inline(always)]
    #[allow(clippy::new_without_default)]
    pub const fn new() -> Self {
        Self::with(Envelope::new(0, 0, 0), Buffer::EMPTY, Pe::FIRST)
    }

    /// One that has been [prepared](Self::prepare) with these.
    #[inline(always)]
    pub const fn with(envelope: Envelope, buffer: Buffer, peer: Pe) -> Self {
        Self {
            envelope: Cell::new(envelope),
            buffer: Cell::new(buffer),
            partner: Cell::new(Address::NULL),
            length: Cell::new(0),
            peer: Cell::new(peer),
            step: Cell::new(step::COMPLETE),
            next: Cell::new(null()),
        }
    }

    /// Says what the request is for, before it is started.
    #[inline(always)]
    pub fn prepare(&self, envelope: Envelope, buffer: Buffer, peer: Pe) {
        self.envelope.set(envelope);
        self.buffer.set(buffer);
        self.peer.set(peer);
    }

    /// Moves it on, and makes all that has been written to it fit to be read.
    #[inline(always)]
    pub(super) fn set_step(&self, step: usize) {
        self.step.set(step);
        settle(address_of(self));
    }

    /// Whether its buffer is the program's again.
    #[inline(always)]
    pub fn is_complete(&self) -> bool {
        self.step.get() == step::COMPLETE
    }

    /// What it got, if it is a receive and is complete.
    #[inline(always)]
    pub fn receipt(&self) -> Receipt {
        Receipt {
            envelope: self.envelope.get(),
            length: self.length.get(),
            capacity: self.capacity(),
        }
    }

    /// The bytes that its buffer holds.
    #[inline(always)]
    pub fn capacity(&self) -> usize {
        self.buffer.get().bytes
    }

    #[inline(always)]
    pub(super) fn buffer(&self) -> &Buffer {
        // SAFETY: only `prepare` changes the buffer, and never while the request is under way.
        unsafe { &*self.buffer.as_ptr() }
    }
}

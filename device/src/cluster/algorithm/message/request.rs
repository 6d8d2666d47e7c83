//! One send or receive.

use core::cell::Cell;

use bytemuck::{Pod, Zeroable};

use super::buffer::Buffer;
use crate::transport::pe::Pe;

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

/// What a receive picks a message by.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Envelope {
    context: u32,
    rank: u32,
    /// The tag.
    pub tag: u32,
}

impl Envelope {
    /// Matches every rank.
    pub const ANY_RANK: usize = u32::MAX as usize;
    /// Matches every tag.
    pub const ANY_TAG: u32 = u32::MAX;

    pub(super) fn new(context: u32, rank: usize, tag: u32) -> Self {
        Self { context, rank: rank as u32, tag }
    }

    /// The sender's rank.
    pub fn rank(self) -> usize {
        self.rank as usize
    }

    pub(super) fn takes(self, message: Self) -> bool {
        self.context == message.context
            && [Self::ANY_RANK, message.rank()].contains(&self.rank())
            && [Self::ANY_TAG, message.tag].contains(&self.tag)
    }
}

/// How a receive went.
pub struct Receipt {
    /// The message's envelope.
    pub envelope: Envelope,
    /// The message's whole length.
    pub length: usize,
    /// The bytes that the buffer holds.
    pub capacity: usize,
}

/// A send or a receive. It must not move from its start until it is complete.
pub struct Request {
    pub(super) envelope: Cell<Envelope>,
    pub(super) buffer: Cell<Buffer>,
    /// Where a send goes.
    pub(super) peer: Cell<Pe>,
    /// The whole length of the message that a receive has matched.
    pub(super) length: Cell<usize>,
    pub(super) is_complete: Cell<bool>,
}

impl Request {
    /// One that has nothing to do.
    #[allow(clippy::new_without_default)]
    pub fn new() -> Self {
        Self {
            envelope: Cell::new(Envelope::zeroed()),
            buffer: Cell::new(Buffer::EMPTY),
            peer: Cell::new(Pe::FIRST),
            length: Cell::new(0),
            is_complete: Cell::new(true),
        }
    }

    pub(super) fn prepare(&self, envelope: Envelope, buffer: Buffer, peer: Pe) {
        self.envelope.set(envelope);
        self.buffer.set(buffer);
        self.peer.set(peer);
        self.length.set(0);
    }

    /// Whether its buffer is the program's again.
    pub fn is_complete(&self) -> bool {
        self.is_complete.get()
    }

    pub(super) fn capacity(&self) -> usize {
        self.buffer.get().bytes
    }

    /// How it went, once it is complete.
    pub fn receipt(&self) -> Receipt {
        let (envelope, length) = (self.envelope.get(), self.length.get());
        Receipt { envelope, length, capacity: self.capacity() }
    }
}

//! What the packets of the message protocol hold. Each starts with an envelope.

use bytemuck::{Pod, Zeroable};

use super::link::{FRESH, HEADER, PAYLOAD};
use super::memory::Buffer;
use super::request::Request;
use crate::access::{self, address_of};

/// The kinds of packet, which are also the steps at which a request has to send one.
pub mod kind {
    use super::{FRESH, PAYLOAD};

    /// A whole message, with its length added to this.
    pub const EAGER: usize = FRESH + 1;
    /// A message is ready to be sent.
    pub const OFFER: usize = EAGER + PAYLOAD + 1;
    /// The same, from a PE that does nothing else until the message has gone.
    pub const PRESSING_OFFER: usize = OFFER + 1;
    /// A receive has matched an offer, and here is its buffer.
    pub const ACCEPT: usize = OFFER + 2;
    /// That buffer has been filled.
    pub const DONE: usize = OFFER + 3;
}

/// Two words that cross the mesh together.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Pair(pub usize, pub usize);

// A packet with no data tells of its sender's buffer and request, and of the receiver's request.
pub const BYTES_AND_REQUEST: usize = HEADER;
pub const ADDRESS_AND_SHAPE: usize = HEADER + 8;
pub const PARTNER: usize = HEADER + 16;

/// Fills in a packet with no data.
///
/// # Safety
/// `packet` is a slot that this PE may write.
#[inline(always)]
pub unsafe fn write_control(
    packet: usize,
    request: *const Request,
    buffer: Buffer,
    partner: usize,
) {
    // SAFETY: all of it fits in the slot.
    unsafe {
        access::store(packet + BYTES_AND_REQUEST, Pair(buffer.bytes, address_of(request)));
        access::store(packet + ADDRESS_AND_SHAPE, Pair(buffer.address, address_of(buffer.shape)));
        access::store(packet + PARTNER, partner);
    }
}

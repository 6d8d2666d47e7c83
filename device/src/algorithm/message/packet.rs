//! What the packets of the message protocol hold. Each starts with an envelope.

use core::ptr::with_exposed_provenance;

use bytemuck::{Pod, Zeroable};

use super::buffer::{Buffer, Shape};
use super::link::{FRESH, HEADER, PAYLOAD};
use crate::chip::access;
use crate::chip::address::{Address, LocalAddress, RemoteAddress, address_of};

/// The kinds of packet, which are also the steps at which a request has to send one.
pub mod kind {
    use super::{FRESH, PAYLOAD};

    /// A whole message, with its length added to this.
    pub const EAGER: usize = FRESH + 1;
    /// A message is ready to be sent.
    pub const OFFER: usize = EAGER + PAYLOAD + 1;
    /// The same, from a PE that does nothing else until the message has gone.
    pub const BLOCKING_OFFER: usize = OFFER + 1;
    /// A receive has matched an offer, and here is its buffer.
    pub const ACCEPT: usize = OFFER + 2;
    /// That buffer has been filled.
    pub const DONE: usize = OFFER + 3;
}

/// Two words that cross the mesh together.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
struct Pair(usize, usize);

// A packet with no data tells of its sender's buffer and request, and of the receiver's request.
const BYTES_AND_REQUEST: usize = HEADER;
const ADDRESS_AND_SHAPE: usize = HEADER + 8;
pub const PARTNER: usize = HEADER + 16;

/// Fills in a packet with no data.
///
/// # Safety
/// `packet` is a slot that this PE may write.
#[inline(always)]
pub unsafe fn write_control(
    packet: RemoteAddress,
    request: LocalAddress,
    buffer: Buffer,
    partner: LocalAddress,
) {
    // SAFETY: a slot is aligned, and the last word ends 28 bytes into its 64.
    unsafe {
        access::store(packet + BYTES_AND_REQUEST, Pair(buffer.bytes, request.get()));
        access::store(
            packet + ADDRESS_AND_SHAPE,
            Pair(buffer.address.get(), address_of(buffer.shape).get()),
        );
        access::store(packet + PARTNER, partner.get());
    }
}

/// The length of the sender's buffer, and the address of its request.
///
/// # Safety
/// [`write_control`] has filled in `packet`, which has arrived and is not yet released.
#[inline(always)]
pub unsafe fn length_and_request(packet: RemoteAddress) -> (usize, LocalAddress) {
    // SAFETY: `write_control` stored a pair there.
    let Pair(length, request) = unsafe { access::load(packet + BYTES_AND_REQUEST) };
    (length, Address::new(request))
}

/// The address and the shape of the sender's buffer, as the sender knows them.
///
/// # Safety
/// As for [`length_and_request`].
#[inline(always)]
pub unsafe fn address_and_shape(packet: RemoteAddress) -> (LocalAddress, *const Shape) {
    // SAFETY: `write_control` stored a pair there.
    let Pair(address, shape) = unsafe { access::load(packet + ADDRESS_AND_SHAPE) };
    (Address::new(address), with_exposed_provenance(shape))
}

/// The address of the request of this PE's that the packet answers.
///
/// # Safety
/// `packet` is an accept or a done, which has arrived and is not yet released.
#[inline(always)]
pub unsafe fn answered_request(packet: RemoteAddress) -> LocalAddress {
    // SAFETY: both kinds have a word there.
    Address::new(unsafe { access::load(packet + PARTNER) })
}

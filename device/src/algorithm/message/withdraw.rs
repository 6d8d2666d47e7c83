//! Cancelling a send, with no help from its receiver.
//!
//! An offer that nothing has matched lies in its slot or among the receiver's held messages. The
//! sender gives it an envelope that no receive accepts, and the receiver drops it later.

use super::allocator::settle;
use super::engine::cancel_unsent;
use super::packet::{kind, length_and_request};
use super::request::{Request, step};
use super::{gate, held, link};
use crate::chip::access;
use crate::chip::address::{Base, RemoteAddress, address_of};

/// Takes back a send, and tells whether that was in time.
#[inline(never)]
pub fn withdraw(send: &Request) -> bool {
    let is_offered = send.step.get() == step::WAITING;
    let is_withdrawn = cancel_unsent(send)
        || is_offered && gate::visit(send.peer.get(), |base| withdraw_offer(send, base));
    if is_withdrawn {
        send.set_step(step::COMPLETE);
    }
    is_withdrawn
}

/// It runs during a visit to the receiver, which is at `base`.
#[inline(always)]
fn withdraw_offer(send: &Request, base: Base) -> bool {
    let (envelope, request) = (send.envelope.get(), address_of(send));
    // SAFETY: during a visit the receiver releases no offer, and leaves its held messages as they
    // are. A packet starts with its envelope.
    unsafe {
        let is_this = |&packet: &RemoteAddress| length_and_request(packet).1 == request;
        let in_slot = link::unreleased(send.peer.get(), kind::OFFER).filter(is_this);
        let Some(place) = in_slot.or_else(|| held::offer_at(base, envelope, request)) else {
            return false;
        };
        access::store(place, envelope.withdrawn());
        settle(place.as_local());
    }
    true
}

//! Cancelling a send.

use core::sync::atomic::Ordering;

use super::buffer::Buffer;
use super::engine::{ANSWER, HEARS_WITHDRAWALS, cancel_unsent};
use super::link;
use super::packet::{kind, write_control};
use super::progress::{await_word, progress_if_any};
use super::request::{Request, step};
use crate::chip::access;
use crate::chip::address::{Address, address_of};
use crate::transport::mesh::route::Route;

/// Takes back a send, and tells whether that was in time. Only its receiver knows whether an offer
/// has been matched, so for one of those it waits until that PE next tests or waits.
#[inline(never)]
pub fn withdraw(send: &Request) -> bool {
    let is_withdrawn = cancel_unsent(send) || ask_receiver(send);
    if is_withdrawn {
        send.set_step(step::COMPLETE);
    }
    is_withdrawn
}

#[role(Wait)]
fn ask_receiver(send: &Request) -> bool {
    let (receiver, is_offered) = (send.peer.get(), || send.step.get() == step::WAITING);
    let slot = link::slot_for(receiver);
    while is_offered() && !link::is_free(slot) {
        progress_if_any();
    }
    if !is_offered() {
        return false;
    }
    ANSWER.store(0, Ordering::Relaxed);
    // SAFETY: every PE has both atomics at these addresses. The slot is the receiver's, and free.
    unsafe {
        access::store(Route::to(receiver).base() + address_of(&HEARS_WITHDRAWALS), 1u8);
        link::post(receiver, slot, kind::WITHDRAWAL, |packet| {
            access::store(packet, send.envelope.get());
            write_control(packet, address_of(send), Buffer::EMPTY, Address::NULL);
        });
        await_word(address_of(&ANSWER), 1) > 1
    }
}

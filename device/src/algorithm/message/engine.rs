//! Matching, and the protocol that moves a message.
//!
//! A short message is one packet. A long or synchronous one is *offered*; the receive that matches
//! it *accepts* with its buffer; the sender writes straight into that, and says that it is *done*.

use super::allocator::settle;
use super::buffer::{Buffer, transfer};
use super::gate::Matching;
use super::held::{self, Arrival};
use super::link::{self, HEADER, PAYLOAD, Packet, SLOTS};
use super::packet::{address_and_shape, answered_request, kind, length_and_request, write_control};
use super::queue::Queue;
use super::request::{Envelope, Mode, Request, step};
use crate::chip::access;
use crate::chip::address::{Base, address_of};
use crate::chip::per_core::PerCore;
use crate::transport::mesh::dram::confirm_dram;
use crate::transport::mesh::route::Route;
use crate::transport::pe::Pe;

/// Receives and probes that wait for a message, oldest first.
static POSTED: Queue = Queue::new();
/// For each slot, the requests that wait to send a packet in it.
static OUTBOXES: [Queue; SLOTS] = [const { Queue::new() }; SLOTS];
/// A bit for each outbox that is not empty.
static WAITING_OUTBOXES: PerCore<usize> = PerCore::new(0);

/// Sends the packet that `request` has to, in `slot`, which is free.
///
/// # Safety
/// The request is under way, and `slot` is the one for its peer.
#[inline(never)]
unsafe fn emit(request: &Request, slot: usize) {
    let (kind, buffer) = (request.step.get(), request.buffer());
    let expects_reply = (kind::OFFER..kind::DONE).contains(&kind);
    request.set_step(if expects_reply { step::WAITING } else { step::COMPLETE });
    // SAFETY: a payload or a control part fits the slot, and the request's buffer may be read.
    unsafe {
        link::post(request.peer.get(), slot, kind, |packet| {
            access::store(packet, request.envelope.get());
            if kind < kind::OFFER {
                transfer(
                    &Buffer::dense((packet + HEADER).as_local(), PAYLOAD),
                    Base::LOCAL,
                    buffer,
                );
            } else {
                write_control(packet, address_of(request), *buffer, request.partner.get());
            }
        });
    }
}

/// Has `request` send a packet of `kind`, now or when its turn comes.
///
/// # Safety
/// The request and its buffer stay until it is complete.
#[inline(never)]
unsafe fn submit(request: &Request, kind: usize) {
    request.set_step(kind);
    let slot = link::slot_for(request.peer.get());
    let outbox = &OUTBOXES[slot % SLOTS];
    // SAFETY: the request stays until it is complete.
    unsafe {
        if outbox.is_empty() && link::is_free(slot) {
            return emit(request, slot);
        }
        outbox.push(request);
    }
    WAITING_OUTBOXES.update(|waiting| waiting | (1 << slot));
}

/// A slot that has become free while a request waits for it.
#[inline(always)]
fn ready_outbox() -> Option<usize> {
    let (mut waiting, mut slot) = (WAITING_OUTBOXES.get(), 0);
    while waiting != 0 {
        if waiting & 1 != 0 && link::is_free(slot) {
            return Some(slot);
        }
        (waiting, slot) = (waiting >> 1, slot + 1);
    }
    None
}

impl Request {
    /// Starts sending what [`prepare`](Self::prepare) gave.
    ///
    /// # Safety
    /// The request is complete. It and its buffer stay, and stay untouched, until it is so again.
    #[inline(always)]
    pub unsafe fn start_send(&self, mode: Mode) {
        settle(address_of(self));
        let is_eager = self.capacity() <= PAYLOAD && mode != Mode::Synchronous;
        let kind = if is_eager { kind::EAGER + self.capacity() } else { mode.offer() };
        // SAFETY: the request and its buffer stay until it is complete.
        unsafe { submit(self, kind) }
    }

    /// Starts receiving what [`prepare`](Self::prepare) gave.
    ///
    /// # Safety
    /// As for [`start_send`](Self::start_send), and the buffer may be written.
    #[inline(always)]
    pub unsafe fn start_receive(&self) {
        // SAFETY: the request stays until it is complete, and its buffer may be written until then.
        unsafe { post(self, step::WAITING) }
    }
}

/// Starts a receive or a probe.
///
/// # Safety
/// The request stays until it is complete, and its buffer may be written until then.
#[inline(never)]
pub unsafe fn post(request: &Request, step: usize) {
    request.set_step(step);
    link::unpark();
    let (wanted, _matching) = (request.envelope.get(), Matching::begin());
    // SAFETY: the request stays until it is complete, and a held message's data is there.
    unsafe {
        match held::find(wanted) {
            None => POSTED.push(request),
            Some(entry) if deliver(request, entry.arrival()) => entry.replace(None),
            Some(_) => {}
        }
    }
}

/// Gives a message to the request that matches it, and tells whether that has used it up.
///
/// # Safety
/// As for [`post`], and the arrival's data may be read.
#[inline(never)]
pub unsafe fn deliver(request: &Request, arrival: &Arrival) -> bool {
    request.envelope.set(arrival.envelope);
    request.length.set(arrival.length);
    let is_probe = request.step.get() == step::PROBING;
    request.set_step(step::COMPLETE);
    if is_probe {
        return false;
    }
    // SAFETY: the request's buffer may be written until it is complete.
    unsafe {
        if arrival.kind < kind::OFFER {
            request.buffer().fill_from(&Buffer::dense(arrival.address, arrival.length));
        } else {
            // An earlier write of this PE's must not land on top of the sender's.
            if request.buffer().may_be_in_dram() {
                confirm_dram();
            }
            request.peer.set(arrival.sender);
            request.partner.set(arrival.address);
            submit(request, kind::ACCEPT);
        }
    }
    true
}

/// Acts on the packet of `kind` that has come from `sender`.
///
/// # Safety
/// Such a packet has come, and is not yet released.
#[inline(never)]
pub unsafe fn handle(sender: Pe, kind: usize) {
    let packet = Packet::from(sender);
    // SAFETY: the packet is there until it is released. It names only requests of this PE's that
    // wait for it, and a buffer that the sender has lent until it hears that it is done.
    unsafe {
        if kind >= kind::ACCEPT {
            let request: &Request = &*answered_request(packet.address).pointer();
            if kind == kind::DONE {
                request.set_step(step::COMPLETE);
                return packet.release();
            }
            let (bytes, partner) = length_and_request(packet.address);
            let (address, shape) = address_and_shape(packet.address);
            packet.release();
            request.partner.set(partner);
            let to = Buffer { address, bytes, shape };
            transfer(&to, Route::to(sender).base(), request.buffer());
            return submit(request, kind::DONE);
        }
        let (length, address) = if kind < kind::OFFER {
            (kind - kind::EAGER, (packet.address + HEADER).as_local())
        } else {
            length_and_request(packet.address)
        };
        let _matching = Matching::begin();
        let envelope = access::load(packet.address);
        let arrival = Arrival { envelope, sender, length, kind, address };
        let request = POSTED.take(|request| request.envelope.get().accepts(envelope));
        if request.is_some_and(|request| deliver(request, &arrival)) || held::keep(&arrival) {
            packet.release();
        } else {
            packet.park(kind);
        }
    }
}

/// Acts once on each PE's packet, and on each slot that has become free.
#[inline(never)]
pub fn exchange_packets() {
    let mut first = 0;
    while let Some(sender) = link::next_sender(first) {
        // SAFETY: `next_sender` gives only a PE whose packet has come.
        unsafe { handle(sender, link::kind_from(sender)) };
        first = sender.number() + 1;
    }
    while let Some(slot) = ready_outbox() {
        let outbox = &OUTBOXES[slot % SLOTS];
        if let Some(request) = outbox.take(|_| true) {
            // SAFETY: the request waited for this slot, which is free.
            unsafe { emit(request, slot) };
        }
        if outbox.is_empty() {
            WAITING_OUTBOXES.update(|waiting| waiting & !(1 << slot));
        }
    }
}

#[inline(never)]
pub fn has_work() -> bool {
    link::next_sender(0).is_some() || ready_outbox().is_some()
}

/// Withdraws a receive, and tells whether that was in time: nothing had matched it yet.
#[inline(never)]
pub fn cancel(request: &Request) -> bool {
    let taken = POSTED.take(|posted| core::ptr::eq(posted, request));
    taken.inspect(|request| request.set_step(step::COMPLETE)).is_some()
}

/// Moves the oldest held message that `wanted` accepts to the context and the tag of `new`, whose
/// rank is 0. Gives the envelope that it had, and its length.
pub fn readdress(wanted: Envelope, new: Envelope) -> Option<(Envelope, usize)> {
    let _matching = Matching::begin();
    let entry = held::find(wanted)?;
    let Arrival { envelope, length, .. } = *entry.arrival();
    entry.readdress(envelope.moved_to(new));
    Some((envelope, length))
}

/// Takes back a send that still waits for its slot, and tells whether it did.
pub fn cancel_unsent(request: &Request) -> bool {
    let outbox = &OUTBOXES[link::slot_for(request.peer.get()) % SLOTS];
    (kind::EAGER..kind::ACCEPT).contains(&request.step.get())
        && outbox.take(|waiting| core::ptr::eq(waiting, request)).is_some()
}

/// Whether nothing waits for a slot, and the slots lie in the receivers.
#[inline(always)]
pub fn is_direct() -> bool {
    link::is_small_mesh() && WAITING_OUTBOXES.get() == 0
}

/// Whether a receive of `wanted` would be the only one, and would have only to wait for a packet.
#[inline(always)]
pub fn has_nothing_to_match(wanted: Envelope) -> bool {
    POSTED.is_empty()
        && !link::any_parked()
        && !held::has_blocking_offer()
        && !held::may_have(wanted)
}

/// [`cancel`], unless other receives are posted. So another like it can take its place. The caller
/// has to settle the request.
#[inline(always)]
pub fn cancel_if_alone(request: &Request) -> bool {
    let is_alone = POSTED.take_if_alone(request);
    if is_alone {
        request.step.set(step::COMPLETE);
    }
    is_alone
}

//! Matching, and the protocol that moves a message.
//!
//! A short message is one packet. A long or synchronous one is *offered*; the receive that matches
//! it *accepts* with its buffer; the sender writes straight into that, and says that it is *done*.
//!
//! Nothing happens in the background: all of it advances whenever the program tests or waits.

use core::ptr::with_exposed_provenance;

use super::collective;
use super::held::{self, Arrival, Entry};
use super::link::{self, FRESH, HEADER, PAYLOAD, Packet, SLOTS};
use super::memory::{self, Buffer, settle};
use super::packet::{ADDRESS_AND_SHAPE, BYTES_AND_REQUEST, PARTNER, Pair, kind, write_control};
use super::queue::Queue;
use super::request::{Envelope, Mode, Request, step};
use crate::Pe;
use crate::access::{self, address_of};
use crate::delivery::Route;
use crate::dram::confirm_dram;
use crate::per_core::PerCore;

/// How many times a PE looks for work before it takes in a message that blocks its sender. That
/// is some 20,000 cycles, which a program that does not rely on buffering seldom waits in vain.
const PATIENCE: usize = 400;

/// Receives and probes that wait for a message, oldest first.
static POSTED: Queue = Queue::new();
/// For each slot, the requests that wait to send a packet in it.
static OUTBOXES: [Queue; SLOTS] = [const { Queue::new() }; SLOTS];
/// A bit for each outbox that is not empty.
static WAITING_OUTBOXES: PerCore<usize> = PerCore::new(0);

/// Sends the packet that `request` has to, in `slot`, which is free.
#[inline(never)]
unsafe fn emit(request: &Request, slot: usize) {
    let (kind, buffer) = (request.step.get(), request.buffer());
    request.set_step(usize::from((kind::OFFER..kind::DONE).contains(&kind)) * step::WAITING);
    // SAFETY: all of it fits in the slot, and the request's buffer may be read.
    unsafe {
        link::post(request.peer.get(), slot, kind, |packet| {
            access::store(packet, request.envelope.get());
            if kind < kind::OFFER {
                memory::transfer(&Buffer::dense(packet + HEADER, PAYLOAD), 0, buffer);
            } else {
                write_control(packet, request, *buffer, request.partner.get());
            }
        });
    }
}

/// Has `request` send a packet of `kind`, now or when its turn comes.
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
    WAITING_OUTBOXES.update(|waiting| waiting | 1 << slot);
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
        // SAFETY: the caller's promise.
        unsafe { submit(self, kind) }
    }

    /// Starts receiving what [`prepare`](Self::prepare) gave.
    ///
    /// # Safety
    /// As for [`start_send`](Self::start_send), and the buffer may be written.
    #[inline(always)]
    pub unsafe fn start_receive(&self) {
        // SAFETY: the caller's promise.
        unsafe { post(self, step::WAITING) }
    }
}

/// Starts a receive or a probe.
#[inline(never)]
unsafe fn post(request: &Request, step: usize) {
    request.set_step(step);
    link::unpark();
    let wanted = request.envelope.get();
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
#[inline(never)]
unsafe fn deliver(request: &Request, arrival: &Arrival) -> bool {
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
            request.buffer().fill_from(Buffer::dense(arrival.address, arrival.length));
        } else {
            // An earlier write of this PE's must not land on top of the sender's.
            if request.buffer().is_far() {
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
#[inline(never)]
unsafe fn handle(sender: Pe, kind: usize) {
    let packet = Packet::from(sender);
    // SAFETY: the packet is there until it is released. It names only requests of this PE's that
    // wait for it, and a buffer that the sender has lent until it hears that it is done.
    unsafe {
        if kind >= kind::ACCEPT {
            let request: &Request =
                &*with_exposed_provenance(access::load(packet.address + PARTNER));
            if kind == kind::DONE {
                request.set_step(step::COMPLETE);
                return packet.release();
            }
            let Pair(bytes, partner) = access::load(packet.address + BYTES_AND_REQUEST);
            let Pair(address, shape) = access::load(packet.address + ADDRESS_AND_SHAPE);
            packet.release();
            request.partner.set(partner);
            let to = Buffer { address, bytes, shape: with_exposed_provenance(shape) };
            memory::transfer(&to, Route::to(sender).base(), request.buffer());
            return submit(request, kind::DONE);
        }
        let Pair(length, address) = if kind < kind::OFFER {
            Pair(kind - kind::EAGER, packet.address + HEADER)
        } else {
            access::load(packet.address + BYTES_AND_REQUEST)
        };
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
fn exchange_packets() {
    let mut first = 0;
    while let Some(sender) = link::next_sender(first) {
        // SAFETY: its packet has come.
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

/// Does what can be done without waiting.
#[inline]
pub fn progress() {
    exchange_packets();
    collective::advance_all();
}

#[inline(never)]
fn has_work() -> bool {
    link::next_sender(0).is_some() || ready_outbox().is_some()
}

#[inline(never)]
fn work_comes_within(mut looks: usize) -> bool {
    while looks != 0 && !has_work() {
        looks -= 1;
    }
    looks != 0
}

#[inline(always)]
#[role(Wait)]
fn await_work() {
    if is_calm() { while !link::has_packet_on_small_mesh() {} } else { while !has_work() {} }
}

/// Takes in a message whose sender is blocked on it, and tells whether there was one. Programs
/// that count on a send being buffered would otherwise deadlock.
#[cold]
#[inline(never)]
fn rescue() -> bool {
    if work_comes_within(PATIENCE) {
        return false;
    }
    // A long message may have to go through DRAM, so first wait about as long as that would take.
    let entry = held::any_pressing().filter(|entry| !work_comes_within(entry.arrival().length / 4));
    let Some(record) = entry.and_then(Entry::make_room) else { return false };
    let arrival = record.arrival.get();
    let request = Request::with(arrival.envelope, record.data(), arrival.sender);
    // SAFETY: the request is awaited, and no receive can start and take the record meanwhile.
    unsafe { deliver(&request, &arrival) };
    while !request.is_complete() {
        while !has_work() {}
        exchange_packets();
    }
    record.note_whole();
    settle(address_of(record));
    true
}

/// Waits for something to do, and does it. A packet from `likely` is looked for first.
#[inline(always)]
fn turn(likely: Pe) {
    if !(held::has_pressing() && rescue()) {
        await_work();
        match link::kind_from(likely) {
            // SAFETY: the packet has come.
            kind @ FRESH.. => unsafe { handle(likely, kind) },
            _ => exchange_packets(),
        }
    }
    collective::advance_all();
}

/// Waits until some request may have become complete.
#[inline(never)]
#[role(Wait)]
pub fn await_progress() {
    turn(Pe::FIRST);
}

/// Waits until `request` is complete.
#[inline(never)]
#[role(Wait)]
pub fn wait(request: &Request) {
    while !request.is_complete() {
        turn(request.peer.get());
    }
}

/// Withdraws a receive, and tells whether that was in time: nothing had matched it yet.
#[inline(never)]
pub fn cancel(request: &Request) -> bool {
    let taken = POSTED.take(|posted| core::ptr::eq(posted, request));
    taken.inspect(|request| request.set_step(step::COMPLETE)).is_some()
}

/// The envelope and length of the message that a receive of `wanted` would get.
#[inline(never)]
pub fn probe(wanted: Envelope, may_wait: bool) -> Option<(Envelope, usize)> {
    let request = Request::with(wanted, Buffer::EMPTY, Pe::FIRST);
    // SAFETY: it has no buffer, and is complete before it goes.
    unsafe { post(&request, step::PROBING) };
    if may_wait {
        wait(&request)
    } else {
        progress()
    }
    (!cancel(&request)).then(|| (request.envelope.get(), request.length.get()))
}

/// Whether nothing waits for a slot, and the slots lie in the receivers.
#[inline(always)]
pub fn is_calm() -> bool {
    link::is_small_mesh() && WAITING_OUTBOXES.get() == 0
}

/// Whether a receive of `wanted` would be the only one, and would have only to wait for a packet.
#[inline(always)]
pub fn has_nothing_to_match(wanted: Envelope) -> bool {
    POSTED.is_empty() && !link::any_parked() && !held::has_pressing() && !held::may_have(wanted)
}

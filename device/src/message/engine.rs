//! Matching, and the protocol that moves a message.
//!
//! A short message is one packet. A long or synchronous one is *offered*; the receive that matches
//! it *accepts* with its buffer; the sender writes straight into that, and says that it is *done*.
//!
//! Nothing happens in the background: all of it advances whenever the program tests or waits.

use core::ptr::{null, with_exposed_provenance};

use bytemuck::{Pod, Zeroable};

use super::collective;
use super::held::{self, Arrival};
use super::link::{self, FRESH, HEADER, PAYLOAD, Packet, SLOTS};
use super::memory::{self, Buffer, confirm_dram};
use super::request::{Envelope, Mode, Request, kind, step};
use crate::Pe;
use crate::access::{self, address_of};
use crate::chip::copy::copy;
use crate::delivery::Route;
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

/// Requests in a ring, by its last one. All of them are alive, since none is complete.
struct Queue(PerCore<*const Request>);

impl Queue {
    const fn new() -> Self {
        Self(PerCore::new(null()))
    }

    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.0.get().is_null()
    }

    #[inline(always)]
    unsafe fn push(&self, request: &Request) {
        // SAFETY: queued requests are alive.
        let last = unsafe { self.0.replace(request).as_ref() };
        request.next.set(last.map_or(request, |last| last.next.replace(request)));
    }

    /// Takes out the oldest request of which `wanted` holds.
    #[inline(always)]
    fn take<'a>(&self, wanted: impl Fn(&Request) -> bool) -> Option<&'a Request> {
        // SAFETY: queued requests are alive.
        let last = unsafe { self.0.get().as_ref()? };
        let mut before = last;
        loop {
            // SAFETY: likewise.
            let request = unsafe { &*before.next.get() };
            let is_last = core::ptr::eq(request, last);
            if wanted(request) {
                before.next.set(request.next.get());
                if is_last {
                    self.0.set(if core::ptr::eq(before, last) { null() } else { before });
                }
                return Some(request);
            }
            if is_last {
                return None;
            }
            before = request;
        }
    }
}

/// Two words that cross the mesh together.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
struct Pair(usize, usize);

/// What follows the envelope in a packet with no data: pairs at these offsets.
const BYTES_AND_REQUEST: usize = HEADER;
const ADDRESS_AND_SHAPE: usize = HEADER + 8;
const PARTNER: usize = HEADER + 16;

/// Copies a short message between a slot and a buffer in one piece.
#[inline(always)]
unsafe fn copy_short(to: usize, from: usize, bytes: usize, buffer: usize) {
    // SAFETY: the caller vouches for the ranges, and a slot is aligned.
    unsafe {
        if bytes == 8 && buffer.is_multiple_of(4) {
            let (low, high) = (access::load::<u32>(from), access::load::<u32>(from + 4));
            access::store(to, low);
            access::store(to + 4, high);
        } else {
            copy(to, from, bytes);
        }
    }
}

/// Sends the packet that `request` has to, in `slot`, which is free.
#[inline(never)]
unsafe fn emit(request: &Request, slot: usize) {
    let (kind, buffer) = (request.step.get(), request.buffer());
    request.step.set(usize::from((kind::OFFER..kind::DONE).contains(&kind)) * step::WAITING);
    // SAFETY: all of it fits in the slot, and the request's buffer may be read.
    unsafe {
        link::post(request.peer.get(), slot, kind, |packet| {
            access::store(packet, request.envelope.get());
            if kind < kind::OFFER {
                memory::transfer(&Buffer::dense(packet + HEADER, PAYLOAD), 0, buffer);
            } else {
                access::store(packet + BYTES_AND_REQUEST, Pair(buffer.bytes, address_of(request)));
                let place = Pair(buffer.address, address_of(buffer.shape));
                access::store(packet + ADDRESS_AND_SHAPE, place);
                access::store(packet + PARTNER, request.partner.get());
            }
        });
    }
}

/// Has `request` send a packet of `kind`, now or when its turn comes.
#[inline(never)]
unsafe fn submit(request: &Request, kind: usize) {
    request.step.set(kind);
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
        let kind = match mode {
            Mode::Synchronous => kind::OFFER,
            _ if self.capacity() <= PAYLOAD => kind::EAGER + self.capacity(),
            Mode::Standard => kind::OFFER,
            Mode::Blocking => kind::PRESSING_OFFER,
        };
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
    request.step.set(step);
    link::unpark();
    let wanted = request.envelope.get();
    // SAFETY: the request stays until it is complete, and a held message's data is there.
    unsafe {
        match held::find(|held| wanted.accepts(held.envelope)) {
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
    if request.step.replace(step::COMPLETE) == step::PROBING {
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
                request.step.set(step::COMPLETE);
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

#[inline(always)]
fn await_work() {
    if link::is_small_mesh() && WAITING_OUTBOXES.get() == 0 {
        while !link::has_packet_on_small_mesh() {}
    } else {
        while !has_work() {}
    }
}

/// Takes in a message whose sender is blocked on it, and tells whether there was one. Programs
/// that count on a send being buffered would otherwise deadlock.
#[cold]
#[inline(never)]
fn rescue() -> bool {
    if (0..PATIENCE).any(|_| has_work()) {
        return false;
    }
    let Some(record) = held::make_room_for_pressing() else { return false };
    let arrival = record.arrival.get();
    let request = Request::with(arrival.envelope, record.data(), arrival.sender);
    // SAFETY: the request is awaited, and no receive can start and take the record meanwhile.
    unsafe { deliver(&request, &arrival) };
    while !request.is_complete() {
        while !has_work() {}
        exchange_packets();
    }
    record.note_whole();
    true
}

/// Waits for something to do, and does it. A packet from `likely` is looked for first.
#[inline(always)]
fn turn(likely: Pe) {
    if !(held::may_have_pressing() && rescue()) {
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
pub fn await_progress() {
    turn(Pe::FIRST);
}

/// Waits until `request` is complete.
#[inline(never)]
pub fn wait(request: &Request) {
    while !request.is_complete() {
        turn(request.peer.get());
    }
}

/// Withdraws a receive, and tells whether that was in time: nothing had matched it yet.
#[inline(never)]
pub fn cancel(request: &Request) -> bool {
    let taken = POSTED.take(|posted| core::ptr::eq(posted, request));
    taken.inspect(|request| request.step.set(step::COMPLETE)).is_some()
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

/// Sends, and waits until the buffer may be reused.
///
/// # Safety
/// The buffer may be read.
#[inline(always)]
pub unsafe fn send(envelope: Envelope, buffer: Buffer, receiver: Pe, mode: Mode) {
    #[inline(never)]
    unsafe fn slowly(
        key: Envelope,
        address: usize,
        bytes: usize,
        shape: usize,
        pe: Pe,
        mode: Mode,
    ) {
        let buffer = Buffer { address, bytes, shape: with_exposed_provenance(shape) };
        let request = Request::with(key, buffer, pe);
        // SAFETY: the request is awaited.
        unsafe { request.start_send(mode) };
        wait(&request);
    }

    let Buffer { address, bytes, shape } = buffer;
    let slot = receiver.number();
    let is_simple = bytes <= PAYLOAD && shape.is_null() && mode != Mode::Synchronous;
    // SAFETY: the caller's promise, and the slot is free and is the receiver's on a small mesh.
    unsafe {
        if is_simple
            && !buffer.is_far()
            && link::is_small_mesh()
            && WAITING_OUTBOXES.get() == 0
            && link::is_free(slot)
        {
            link::post(receiver, slot, kind::EAGER + bytes, |packet| {
                access::store(packet, envelope);
                copy_short(packet + HEADER, address, bytes, address);
            });
        } else {
            slowly(envelope, address, bytes, address_of(shape), receiver, mode);
        }
    }
}

/// Receives, and returns the message's envelope and whole length. It probably comes from `sender`.
///
/// # Safety
/// The buffer may be written.
#[inline(always)]
pub unsafe fn receive(wanted: Envelope, buffer: Buffer, sender: Pe) -> (Envelope, usize) {
    // With nothing ahead of it, a receive can take a short message straight from its slot.
    if buffer.shape.is_null()
        && !buffer.is_far()
        && buffer.bytes <= PAYLOAD
        && link::is_small_mesh()
        && POSTED.is_empty()
        && held::is_empty()
        && WAITING_OUTBOXES.get() == 0
    {
        let packet = Packet::on_small_mesh(sender);
        link::unpark();
        while !link::has_packet_on_small_mesh() {}
        let length = link::kind_from(sender).wrapping_sub(kind::EAGER);
        // SAFETY: with such a length, the packet has come and its data fits.
        unsafe {
            let envelope = access::load(packet.address);
            if length <= buffer.bytes && wanted.accepts(envelope) {
                copy_short(buffer.address, packet.address + HEADER, length, buffer.address);
                packet.release();
                return (envelope, length);
            }
        }
    }
    let request = Request::with(wanted, buffer, sender);
    // SAFETY: the caller's promise, and the request is awaited.
    unsafe { request.start_receive() };
    wait(&request);
    (request.envelope.get(), request.length.get())
}

//! The sends and receives that wait.
//!
//! With nothing else under way they need no queues, and speak the engine's protocol directly. As
//! soon as anything unforeseen arrives, they leave the rest to the engine.

use core::mem::MaybeUninit;
use core::ptr::with_exposed_provenance;

use eshmem_contract::memory::SRAM_SIZE;

use super::engine::{self, wait};
use super::held;
use super::link::{self, HEADER, PAYLOAD, Packet};
use super::memory::Buffer;
use super::packet::{ADDRESS_AND_SHAPE, BYTES_AND_REQUEST, PARTNER, Pair, kind, write_control};
use super::request::{Envelope, Mode, Request, step};
use crate::Pe;
use crate::access::{self, address_of};
use crate::chip::copy::copy;
use crate::delivery::Route;

/// How many times a receive looks for its sender's packet once another has come. That one is
/// often for the next receive, and holding it would take longer than this.
const PATIENCE: usize = 24;

#[inline(always)]
fn is_plain(buffer: Buffer) -> bool {
    buffer.shape.is_null() && !buffer.is_far() && engine::is_calm()
}

/// Whether a send that is not synchronous would return without waiting.
#[inline(always)]
pub fn goes_at_once(buffer: Buffer, receiver: Pe) -> bool {
    buffer.bytes <= PAYLOAD && is_plain(buffer) && link::is_free(receiver.number())
}

/// The kind of the next packet from `sender`; or 0, once another's has waited `patience` looks.
#[inline(always)]
#[role(Wait)]
fn await_kind_from(sender: Pe, mut patience: usize) -> usize {
    loop {
        let kind = link::kind_from(sender);
        if kind != 0 {
            return kind;
        }
        if link::has_packet_on_small_mesh() {
            if patience == 0 {
                return 0;
            }
            patience -= 1;
        }
    }
}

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

/// Sends an offer, or accepts that of the request `partner`, and sees the message through.
///
/// # Safety
/// The buffer [`is_plain`] and may be used, and the slot for `peer` is free.
#[inline(never)]
unsafe fn rendezvous(
    envelope: Envelope,
    address: usize,
    bytes: usize,
    peer: Pe,
    kind: usize,
    partner: usize,
) {
    let (buffer, mut request) = (Buffer::dense(address, bytes), MaybeUninit::<Request>::uninit());
    // SAFETY: the caller's promise. The request is filled in before the engine can hear of it, and
    // is awaited. A reply that names it lends a buffer, or says that this one is full.
    unsafe {
        link::post_on_small_mesh(peer, kind, |packet| {
            access::store(packet, envelope);
            write_control(packet, request.as_mut_ptr(), buffer, partner);
        });
        let request = &*request.write(Request::with(envelope, buffer, peer));
        request.step.set(step::WAITING);
        let (packet, base) = (Packet::on_small_mesh(peer), Route::to(peer).base());
        let reply = if held::has_pressing() { 0 } else { await_kind_from(peer, PATIENCE) };
        if reply >= kind::ACCEPT
            && access::load::<usize>(packet.address + PARTNER) == address_of(request)
        {
            if reply == kind::DONE {
                return packet.release();
            }
            let Pair(room, partner) = access::load(packet.address + BYTES_AND_REQUEST);
            let Pair(to, shape) = access::load(packet.address + ADDRESS_AND_SHAPE);
            if to < SRAM_SIZE as usize && shape == 0 && link::is_free(peer.number()) {
                copy(base + to, address, bytes.min(room));
                link::post_on_small_mesh(peer, kind::DONE, |done| {
                    access::store(done + PARTNER, partner)
                });
                return packet.release();
            }
        }
        wait(request);
    }
}

/// Sends, and waits until the buffer may be reused.
///
/// # Safety
/// The buffer may be read.
#[inline(always)]
pub unsafe fn send(envelope: Envelope, buffer: Buffer, receiver: Pe, mode: Mode) {
    #[inline(never)]
    unsafe fn by_engine(
        envelope: Envelope,
        address: usize,
        bytes: usize,
        shape: usize,
        receiver: Pe,
        mode: Mode,
    ) {
        let buffer = Buffer { address, bytes, shape: with_exposed_provenance(shape) };
        let request = Request::with(envelope, buffer, receiver);
        // SAFETY: the request is awaited.
        unsafe { request.start_send(mode) };
        wait(&request);
    }

    let Buffer { address, bytes, shape } = buffer;
    // SAFETY: the caller's promise, and the slot is used only if it is free.
    unsafe {
        if !(is_plain(buffer) && link::is_free(receiver.number())) {
            by_engine(envelope, address, bytes, address_of(shape), receiver, mode);
        } else if bytes <= PAYLOAD && mode != Mode::Synchronous {
            link::post_on_small_mesh(receiver, kind::EAGER + bytes, |packet| {
                access::store(packet, envelope);
                copy_short(packet + HEADER, address, bytes, address);
            });
        } else {
            rendezvous(envelope, address, bytes, receiver, mode.offer(), 0);
        }
    }
}

/// Receives, and returns the message's envelope and whole length. It probably comes from `sender`.
///
/// # Safety
/// The buffer may be written.
#[inline(always)]
pub unsafe fn receive(wanted: Envelope, buffer: Buffer, sender: Pe) -> (Envelope, usize) {
    if is_plain(buffer) && engine::has_nothing_to_match(wanted) {
        let packet = Packet::on_small_mesh(sender);
        let patience = if wanted.is_from_any() { 1 } else { PATIENCE };
        let length = await_kind_from(sender, patience).wrapping_sub(kind::EAGER);
        // SAFETY: the caller's promise. The packet is used only if its kind says that it has come.
        unsafe {
            if length < kind::ACCEPT - kind::EAGER
                && let envelope = access::load(packet.address)
                && wanted.accepts(envelope)
            {
                if length <= buffer.bytes.min(PAYLOAD) {
                    copy_short(buffer.address, packet.address + HEADER, length, buffer.address);
                    packet.release();
                    return (envelope, length);
                }
                if length > PAYLOAD && link::is_free(sender.number()) {
                    let Pair(length, partner) = access::load(packet.address + BYTES_AND_REQUEST);
                    packet.release();
                    rendezvous(
                        envelope,
                        buffer.address,
                        buffer.bytes,
                        sender,
                        kind::ACCEPT,
                        partner,
                    );
                    return (envelope, length);
                }
            }
        }
    }
    let request = Request::with(wanted, buffer, sender);
    // SAFETY: the caller's promise, and the request is awaited.
    unsafe { request.start_receive() };
    wait(&request);
    (request.envelope.get(), request.length.get())
}

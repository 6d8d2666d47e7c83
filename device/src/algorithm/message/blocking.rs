//! The sends and receives that wait.
//!
//! With nothing else under way they need no queues, and speak the engine's protocol directly. As
//! soon as anything unforeseen arrives, they leave the rest to the engine.

use core::mem::MaybeUninit;

use super::buffer::{Buffer, Shape};
use super::link::{self, HEADER, PAYLOAD, Packet};
use super::packet::{
    PARTNER, address_and_shape, answered_request, kind, length_and_request, write_control,
};
use super::progress::wait;
use super::request::{Envelope, Mode, Request, step};
use super::{engine, held};
use crate::chip::access;
use crate::chip::address::{Address, LocalAddress, address_of};
use crate::chip::copy::copy;
use crate::transport::mesh::route::Route;
use crate::transport::pe::Pe;

/// How many times a receive looks for its sender's packet once another has come. That one is
/// often for the next receive, and holding it would take longer than this.
const PATIENCE: usize = 24;

#[inline(always)]
fn is_plain(buffer: Buffer) -> bool {
    buffer.shape.is_null() && !buffer.may_be_in_dram() && engine::is_direct()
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
///
/// # Safety
/// Both ends are valid. One is `buffer`, and the other the payload of a slot.
#[inline(always)]
unsafe fn copy_short(
    to: Address<impl Copy>,
    from: Address<impl Copy>,
    bytes: usize,
    buffer: LocalAddress,
) {
    // SAFETY: both ends are valid. Words move only if the buffer is aligned, as a payload always
    // is.
    unsafe {
        if bytes == 8 && buffer.get().is_multiple_of(4) {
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
    address: LocalAddress,
    bytes: usize,
    peer: Pe,
    kind: usize,
    partner: LocalAddress,
) {
    let (buffer, mut request) = (Buffer::dense(address, bytes), MaybeUninit::<Request>::uninit());
    // SAFETY: the slot is free, and the buffer may be used. The request is filled in before the
    // engine can hear of it, and is awaited. A reply that names it lends a buffer, or says that
    // this one is full.
    unsafe {
        link::post_on_small_mesh(peer, kind, |packet| {
            access::store(packet, envelope);
            write_control(packet, address_of(request.as_mut_ptr()), buffer, partner);
        });
        let request = &*request.write(Request::with(envelope, buffer, peer));
        request.step.set(step::WAITING);
        let (packet, base) = (Packet::on_small_mesh(peer), Route::to(peer).base());
        let reply = if held::has_blocking_offer() { 0 } else { await_kind_from(peer, PATIENCE) };
        if reply >= kind::ACCEPT && answered_request(packet.address) == address_of(request) {
            if reply == kind::DONE {
                return packet.release();
            }
            let (room, partner) = length_and_request(packet.address);
            let (to, shape) = address_and_shape(packet.address);
            if to.is_in_sram() && shape.is_null() && link::is_free(peer.number()) {
                copy(base + to, address, bytes.min(room));
                link::post_on_small_mesh(peer, kind::DONE, |done| {
                    access::store(done + PARTNER, partner.get())
                });
                return packet.release();
            }
        }
        wait(request);
    }
}

/// # Safety
/// The bytes at `address` may be read, and a send of them [`goes_at_once`].
#[inline(always)]
unsafe fn post_short(envelope: Envelope, address: LocalAddress, bytes: usize, receiver: Pe) {
    // SAFETY: the mesh is small, the slot is free, and the bytes fit its payload.
    unsafe {
        link::post_on_small_mesh(receiver, kind::EAGER + bytes, |packet| {
            access::store(packet, envelope);
            copy_short(packet + HEADER, address, bytes, address);
        });
    }
}

/// Sends the message if it [`goes_at_once`], and tells whether it has.
///
/// # Safety
/// The buffer may be read.
#[inline(always)]
pub unsafe fn send_at_once(envelope: Envelope, buffer: Buffer, receiver: Pe) -> bool {
    #[inline(never)]
    unsafe fn attempt(key: Envelope, address: LocalAddress, bytes: usize, receiver: Pe) -> bool {
        let goes = goes_at_once(Buffer::dense(address, bytes), receiver);
        if goes {
            // SAFETY: the bytes may be read, and they go at once.
            unsafe { post_short(key, address, bytes, receiver) };
        }
        goes
    }

    // SAFETY: a buffer with no shape is the bytes at its address.
    buffer.shape.is_null() && unsafe { attempt(envelope, buffer.address, buffer.bytes, receiver) }
}

/// [`wait`], which is quicker for the oldest receive, if a short message comes for it next.
#[inline(always)]
pub fn wait_for_receive(request: &Request) {
    let (buffer, sender, wanted) = (*request.buffer(), request.peer.get(), request.envelope.get());
    if engine::is_next_to_match(request) && is_plain(buffer) {
        let packet = Packet::on_small_mesh(sender);
        let patience = if wanted.is_from_any() { 1 } else { PATIENCE };
        let length = await_kind_from(sender, patience).wrapping_sub(kind::EAGER);
        // SAFETY: a posted receive's buffer may be written, and gets at most its length. The packet
        // is used only if its kind says that it has come.
        unsafe {
            if length <= buffer.bytes.min(PAYLOAD)
                && let envelope = access::load(packet.address)
                && wanted.accepts(envelope)
            {
                copy_short(buffer.address, packet.address + HEADER, length, buffer.address);
                packet.release();
                request.envelope.set(envelope);
                request.length.set(length);
                return engine::complete_next_to_match();
            }
        }
    }
    wait(request);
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
        address: LocalAddress,
        bytes: usize,
        shape: *const Shape,
        receiver: Pe,
        mode: Mode,
    ) {
        let buffer = Buffer { address, bytes, shape };
        let request = Request::with(envelope, buffer, receiver);
        // SAFETY: the buffer may be read, and the next line waits for the request.
        unsafe { request.start_send(mode) };
        wait(&request);
    }

    let Buffer { address, bytes, shape } = buffer;
    // SAFETY: the buffer may be read. The slot is used only if it is free and the mesh is small.
    unsafe {
        if !(is_plain(buffer) && link::is_free(receiver.number())) {
            by_engine(envelope, address, bytes, shape, receiver, mode);
        } else if bytes <= PAYLOAD && mode != Mode::Synchronous {
            post_short(envelope, address, bytes, receiver);
        } else {
            rendezvous(envelope, address, bytes, receiver, mode.offer(), Address::NULL);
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
        // SAFETY: the buffer may be written, and gets at most its length. The packet is used only
        // if its kind says that it has come.
        unsafe {
            let is_message_or_offer = length < kind::ACCEPT - kind::EAGER;
            if is_message_or_offer
                && let envelope = access::load(packet.address)
                && wanted.accepts(envelope)
            {
                if length <= buffer.bytes.min(PAYLOAD) {
                    copy_short(buffer.address, packet.address + HEADER, length, buffer.address);
                    packet.release();
                    return (envelope, length);
                }
                if length > PAYLOAD && link::is_free(sender.number()) {
                    let (length, partner) = length_and_request(packet.address);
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
    // SAFETY: the buffer may be written, and the next line waits for the request.
    unsafe { request.start_receive() };
    wait(&request);
    (request.envelope.get(), request.length.get())
}

//! The sends and receives that wait.
//!
//! With nothing else under way they need no queues, and speak the engine's protocol directly. As
//! soon as anything unforeseen arrives, they leave the rest to the engine.

use core::mem::MaybeUninit;
use core::ptr::from_ref;

use super::allocator::may_use_dram;
use super::buffer::{Buffer, Shape};
use super::gate::Matching;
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
    let is_near = buffer.address.is_in_sram() || !may_use_dram();
    buffer.shape.is_null() && is_near && engine::is_direct()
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

/// Sends, and waits until the buffer may be reused.
///
/// # Safety
/// The buffer may be read.
#[inline(always)]
pub unsafe fn send(envelope: Envelope, buffer: Buffer, receiver: Pe, mode: Mode) {
    // SAFETY: the buffer may be read.
    unsafe { send_in(None, envelope, buffer, receiver, mode) }
}

/// [`send`]. If there is a `request`, it does not wait, but leaves in that whatever remains to do.
///
/// # Safety
/// The buffer may be read. Any request is complete; it and the buffer stay until it is so again.
#[inline(always)]
pub unsafe fn send_in(
    request: Option<&Request>,
    envelope: Envelope,
    buffer: Buffer,
    receiver: Pe,
    mode: Mode,
) {
    /// These two take the buffer in pieces, which travel in registers.
    unsafe fn start(
        envelope: Envelope,
        address: LocalAddress,
        bytes: usize,
        shape: *const Shape,
        receiver: Pe,
        mode: Mode,
        place: *mut Request,
    ) {
        // SAFETY: the place has room for a request, and it and the buffer stay until that is complete.
        unsafe {
            place.write(Request::with(envelope, Buffer { address, bytes, shape }, receiver));
            (*place).start_send(mode);
        }
    }

    #[inline(never)]
    unsafe fn start_and_wait(
        envelope: Envelope,
        address: LocalAddress,
        bytes: usize,
        shape: *const Shape,
        receiver: Pe,
        mode: Mode,
    ) {
        let mut request = MaybeUninit::uninit();
        // SAFETY: the buffer may be read, and `start` fills in the request, which is awaited.
        unsafe {
            start(envelope, address, bytes, shape, receiver, mode, request.as_mut_ptr());
            wait(request.assume_init_ref());
        }
    }

    let Buffer { address, bytes, shape } = buffer;
    let is_clear = is_plain(buffer) && link::is_free(receiver.number());
    // SAFETY: the buffer may be read. The slot is used only if it is free and the mesh is small,
    // and a payload only if it fits.
    unsafe {
        if is_clear && bytes <= PAYLOAD && mode != Mode::Synchronous {
            link::post_on_small_mesh(receiver, kind::EAGER + bytes, |packet| {
                access::store(packet, envelope);
                copy_short(packet + HEADER, address, bytes, address);
            });
        } else if let Some(request) = request {
            // All of a request lies in cells.
            start(envelope, address, bytes, shape, receiver, mode, from_ref(request).cast_mut());
        } else if is_clear {
            rendezvous(envelope, address, bytes, receiver, mode.offer(), Address::NULL);
        } else {
            start_and_wait(envelope, address, bytes, shape, receiver, mode);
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
            let matching = Matching::begin();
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
                    drop(matching);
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

//! The sends, receives and probes that keep no request.

use core::ffi::c_int;
use core::mem::MaybeUninit;

use eshmem::message::raw::{self, Buffer, Envelope, Mode, RawCommunicator, Request, Shape};

use crate::base::error::{Error, Result, ensure};
use crate::base::memory::Scratch;
use crate::base::{ANY_SOURCE, ANY_TAG, Address, PROC_NULL};
use crate::object::status::StatusOut;

/// The rank and the tag at the other end, or nothing for `MPI_PROC_NULL`.
pub type Peer = Option<(usize, u32)>;

#[inline(always)]
pub fn destination(members: &RawCommunicator, rank: c_int, tag: c_int) -> Result<Peer> {
    ensure(tag >= 0, Error::Tag)?;
    match rank {
        _ if (rank as usize) < members.size() => Ok(Some((rank as usize, tag as u32))),
        PROC_NULL => Ok(None),
        _ => Err(Error::Destination),
    }
}

#[inline(always)]
pub fn source(members: &RawCommunicator, rank: c_int, tag: c_int) -> Result<Peer> {
    const _: () = assert!(ANY_TAG as u32 == Envelope::ANY_TAG);
    ensure(tag >= ANY_TAG, Error::Tag)?;
    match rank {
        _ if (rank as usize) < members.size() => Ok(Some((rank as usize, tag as u32))),
        ANY_SOURCE => Ok(Some((Envelope::ANY_RANK, tag as u32))),
        PROC_NULL => Ok(None),
        _ => Err(Error::Source),
    }
}

/// # Safety
/// `to` is a member's rank, and `data` is readable.
#[inline(always)]
pub unsafe fn send(members: &RawCommunicator, data: Buffer, to: usize, tag: u32, mode: Mode) {
    // SAFETY: with no request, the conditions are the same.
    unsafe { send_in(None, members, data, to, tag, mode) }
}

/// [`send`]. If there is a `request`, it does not wait, but leaves in that whatever remains to do.
///
/// # Safety
/// As for [`send`]. Any request is complete; it and the data stay until it is so again.
#[inline(always)]
pub unsafe fn send_in(
    request: Option<&Request>,
    members: &RawCommunicator,
    data: Buffer,
    to: usize,
    tag: u32,
    mode: Mode,
) {
    /// It takes the buffer in pieces, which travel in registers.
    #[inline(never)]
    unsafe fn send(
        members: &RawCommunicator,
        address: Address,
        bytes: usize,
        shape: *const Shape,
        to: usize,
        tag: u32,
        mode: Mode,
        request: Option<&Request>,
    ) {
        let (envelope, data) =
            (members.envelope(members.rank(), tag), Buffer { address, bytes, shape });
        // SAFETY: `to` is a member's rank, and the pieces are those of a readable buffer.
        unsafe { raw::send_in(request, envelope, data, members.member(to), mode) }
    }

    // SAFETY: the inner function has the conditions of the outer.
    unsafe { send(members, data.address, data.bytes, data.shape, to, tag, mode, request) }
}

/// # Safety
/// `buffer` is writable.
#[inline(always)]
pub unsafe fn receive(
    members: &RawCommunicator,
    buffer: Buffer,
    from: usize,
    tag: u32,
    status: StatusOut,
) -> Result {
    /// It takes the buffer in pieces, which travel in registers.
    #[inline(never)]
    unsafe fn receive(
        members: &RawCommunicator,
        address: Address,
        bytes: usize,
        shape: *const Shape,
        from: usize,
        tag: u32,
        status: StatusOut,
    ) -> Result {
        let (wanted, buffer) = (members.envelope(from, tag), Buffer { address, bytes, shape });
        // SAFETY: the pieces are those of a writable buffer.
        let (envelope, length) = unsafe { raw::receive(wanted, buffer, members.likely(from)) };
        status.report(envelope, length, bytes)
    }

    // SAFETY: the inner function has the conditions of the outer.
    unsafe { receive(members, buffer.address, buffer.bytes, buffer.shape, from, tag, status) }
}

/// Sends and receives at once.
///
/// # Safety
/// `to` and `from` are as [`destination`] and [`source`] give them. `data` is readable, and
/// `buffer` writable.
#[inline(never)]
pub unsafe fn exchange(
    members: &RawCommunicator,
    data: Buffer,
    to: Peer,
    buffer: Buffer,
    from: Peer,
    status: StatusOut,
) -> Result {
    /// In a ring, the receiver is often just about to take the last message out of its slot.
    const LOOKS: usize = 12;

    let mut request = MaybeUninit::uninit();
    let mut started = None;
    // SAFETY: a destination is a member's rank, and `data` is readable. `buffer` is writable, and
    // every path waits for the request.
    unsafe {
        if let Some((to, send_tag)) = to {
            if let Some((from, tag)) = from
                && let receiver = members.member(to)
                && !(0..LOOKS).any(|_| raw::goes_at_once(data, receiver))
            {
                let (wanted, sender) = (members.envelope(from, tag), members.likely(from));
                let request = &*request.write(Request::with(wanted, buffer, sender));
                request.start_receive();
                started = Some(request);
            }
            send(members, data, to, send_tag, Mode::Standard);
        }
    }
    if let Some(request) = started {
        raw::wait(request);
        return status.report(request.envelope.get(), request.length.get(), request.capacity());
    }
    let Some((from, tag)) = from else {
        status.report_nothing(PROC_NULL);
        return Ok(());
    };
    // SAFETY: `buffer` is writable.
    unsafe { receive(members, buffer, from, tag, status) }
}

/// A packed copy of `data`, and the block that it lies in.
///
/// # Safety
/// `data` is readable.
pub unsafe fn packed(data: Buffer) -> Result<(Buffer, Scratch)> {
    let block = Scratch::new(data.bytes)?;
    let copy = Buffer::dense(block.address(), data.bytes);
    // SAFETY: `data` is readable, and the copy is exactly the new block.
    unsafe { copy.fill_from(&data) };
    Ok((copy, block))
}

/// Whether there is a message from `from`.
pub fn probe(
    members: &RawCommunicator,
    from: Peer,
    may_wait: bool,
    status: StatusOut,
) -> Result<bool> {
    let Some((from, tag)) = from else {
        status.report_nothing(PROC_NULL);
        return Ok(true);
    };
    let Some((envelope, length)) = raw::probe(members.envelope(from, tag), may_wait) else {
        return Ok(false);
    };
    status.report(envelope, length, length)?;
    Ok(true)
}

//! The sends, receives and probes that keep no request.

use core::ffi::c_int;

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
    ) {
        let envelope = members.envelope(members.rank(), tag);
        // SAFETY: `to` is a member's rank, and the pieces are those of a readable buffer.
        unsafe { raw::send(envelope, Buffer { address, bytes, shape }, members.member(to), mode) }
    }

    // SAFETY: the inner function has the conditions of the outer.
    unsafe { send(members, data.address, data.bytes, data.shape, to, tag, mode) }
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
    // SAFETY: a destination is a member's rank.
    let send_waits = |(to, _)| !raw::goes_at_once(data, unsafe { members.member(to) });
    let receives_first = from.is_some() && to.is_some_and(send_waits);
    let request = Request::new();
    if receives_first && let Some((from, tag)) = from {
        // SAFETY: `buffer` is writable, and every path from here waits for the request.
        unsafe {
            members.prepare_receive(&request, buffer, from, tag);
            request.start_receive();
        }
    }
    if let Some((to, tag)) = to {
        // SAFETY: a destination is a member's rank, and `data` is readable.
        unsafe { send(members, data, to, tag, Mode::Standard) };
    }
    let Some((from, tag)) = from else {
        status.report_nothing(PROC_NULL);
        return Ok(());
    };
    if !receives_first {
        // SAFETY: `buffer` is writable.
        return unsafe { receive(members, buffer, from, tag, status) };
    }
    raw::wait(&request);
    status.report(request.envelope.get(), request.length.get(), buffer.bytes)
}

/// A packed copy of `data`, and the block that it lies in.
///
/// # Safety
/// `data` is readable.
pub unsafe fn packed(data: Buffer) -> Result<(Buffer, Scratch)> {
    let block = Scratch::new(data.bytes)?;
    let copy = Buffer::dense(block.address(), data.bytes);
    // SAFETY: `data` is readable, and the copy is exactly the new block.
    unsafe { copy.fill_from(data) };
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

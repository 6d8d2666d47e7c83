//! The sends, receives and probes that keep no request.

use core::ffi::c_int;

use eshmem::message::Communicator;
use eshmem::message::raw::{self, Buffer, Envelope, Mode, Request};

use crate::comm::Handle;
use crate::completion::Status;
use crate::datatype::Datatype;
use crate::error::{Error, Result, ensure};
use crate::{ANY_SOURCE, ANY_TAG, PROC_NULL, Scratch, give};

/// The rank and the tag at the other end, or nothing for `MPI_PROC_NULL`.
pub type Peer = Option<(usize, u32)>;

#[inline(always)]
pub fn destination(members: &Communicator, rank: c_int, tag: c_int) -> Result<Peer> {
    ensure(tag >= 0, Error::Tag)?;
    match rank {
        _ if (rank as usize) < members.size() => Ok(Some((rank as usize, tag as u32))),
        PROC_NULL => Ok(None),
        _ => Err(Error::Rank),
    }
}

#[inline(always)]
pub fn source(members: &Communicator, rank: c_int, tag: c_int) -> Result<Peer> {
    const _: () = assert!(ANY_TAG as u32 == Envelope::ANY_TAG);
    ensure(tag >= ANY_TAG, Error::Tag)?;
    match rank {
        _ if (rank as usize) < members.size() => Ok(Some((rank as usize, tag as u32))),
        ANY_SOURCE => Ok(Some((Envelope::ANY_RANK, tag as u32))),
        PROC_NULL => Ok(None),
        _ => Err(Error::Rank),
    }
}

// These two take the buffer apart so that it travels in registers.
#[inline(always)]
pub unsafe fn send(members: &Communicator, data: Buffer, to: usize, tag: u32, mode: Mode) {
    #[inline(never)]
    unsafe fn send(
        members: &Communicator,
        address: usize,
        bytes: usize,
        shape: *const raw::Shape,
        to: usize,
        tag: u32,
        mode: Mode,
    ) {
        raw::send(
            members.envelope(members.rank(), tag),
            Buffer { address, bytes, shape },
            members.member(to),
            mode,
        );
    }

    send(members, data.address, data.bytes, data.shape, to, tag, mode);
}

#[inline(always)]
pub unsafe fn receive(
    members: &Communicator,
    buffer: Buffer,
    from: usize,
    tag: u32,
    status: *mut Status,
) -> Result {
    #[inline(never)]
    unsafe fn receive(
        members: &Communicator,
        address: usize,
        bytes: usize,
        shape: *const raw::Shape,
        from: usize,
        tag: u32,
        status: *mut Status,
    ) -> Result {
        let buffer = Buffer { address, bytes, shape };
        let (envelope, length) =
            raw::receive(members.envelope(from, tag), buffer, members.likely(from));
        Status::report(status, envelope, length, bytes)
    }

    receive(members, buffer.address, buffer.bytes, buffer.shape, from, tag, status)
}

/// Sends and receives at once.
#[inline(never)]
pub unsafe fn exchange(
    members: &Communicator,
    data: Buffer,
    to: Peer,
    buffer: Buffer,
    from: Peer,
    status: *mut Status,
) -> Result {
    // The receive starts first if the send has to wait.
    let waits = |(to, _)| !raw::goes_at_once(data, members.member(to));
    let (request, overlaps) = (Request::new(), from.is_some() && to.is_some_and(waits));
    if let Some((from, tag)) = from.filter(|_| overlaps) {
        members.prepare_receive(&request, buffer, from, tag);
        request.start_receive();
    }
    if let Some((to, tag)) = to {
        send(members, data, to, tag, Mode::Standard);
    }
    let Some((from, tag)) = from else { return Status::report_nothing(status, PROC_NULL) };
    if !overlaps {
        return receive(members, buffer, from, tag, status);
    }
    raw::wait(&request);
    Status::report(status, request.envelope.get(), request.length.get(), buffer.bytes)
}

/// A packed copy of `data`, and the block that it lies in.
pub unsafe fn packed(data: Buffer) -> Result<(Buffer, Scratch)> {
    let block = Scratch::new(data.bytes)?;
    let copy = Buffer::dense(block.0, data.bytes);
    copy.fill_from(data);
    Ok((copy, block))
}

#[inline(always)]
unsafe fn send_as(
    mode: Mode,
    address: usize,
    count: c_int,
    datatype: Datatype,
    to: c_int,
    tag: c_int,
    comm: Handle,
) -> Result {
    let (members, data) = (&comm.get()?.members, datatype.buffer(address, count)?);
    if let Some((to, tag)) = destination(members, to, tag)? {
        send(members, data, to, tag, mode);
    }
    Ok(())
}

/// Whether there is such a message.
unsafe fn probe(
    from: c_int,
    tag: c_int,
    comm: Handle,
    may_wait: bool,
    status: *mut Status,
) -> Result<bool> {
    let members = &comm.get()?.members;
    let Some((from, tag)) = source(members, from, tag)? else {
        return Status::report_nothing(status, PROC_NULL).and(Ok(true));
    };
    let Some((envelope, length)) = raw::probe(members.envelope(from, tag), may_wait) else {
        return Ok(false);
    };
    Status::report(status, envelope, length, length).and(Ok(true))
}

functions! {
    fn MPI_Send(address: usize, count: c_int, datatype: Datatype, to: c_int, tag: c_int, comm: Handle) in comm {
        send_as(Mode::Blocking, address, count, datatype, to, tag, comm)?
    }

    fn MPI_Ssend(address: usize, count: c_int, datatype: Datatype, to: c_int, tag: c_int, comm: Handle) in comm {
        send_as(Mode::Synchronous, address, count, datatype, to, tag, comm)?
    }

    fn MPI_Recv(address: usize, count: c_int, datatype: Datatype, from: c_int, tag: c_int, comm: Handle, status: *mut Status) in comm {
        let (members, buffer) = (&comm.get()?.members, datatype.buffer(address, count)?);
        match source(members, from, tag)? {
            Some((from, tag)) => receive(members, buffer, from, tag, status)?,
            None => Status::report_nothing(status, PROC_NULL)?,
        }
    }

    fn MPI_Sendrecv(
        data: usize, send_count: c_int, send_type: Datatype, to: c_int, send_tag: c_int,
        buffer: usize, count: c_int, datatype: Datatype, from: c_int, tag: c_int, comm: Handle, status: *mut Status
    ) in comm {
        let members = &comm.get()?.members;
        let (data, buffer) = (send_type.buffer(data, send_count)?, datatype.buffer(buffer, count)?);
        exchange(members, data, destination(members, to, send_tag)?, buffer, source(members, from, tag)?, status)?
    }

    fn MPI_Sendrecv_replace(
        address: usize, count: c_int, datatype: Datatype, to: c_int, send_tag: c_int, from: c_int, tag: c_int,
        comm: Handle, status: *mut Status
    ) in comm {
        let (members, buffer) = (&comm.get()?.members, datatype.buffer(address, count)?);
        let (data, _block) = packed(buffer)?;
        exchange(members, data, destination(members, to, send_tag)?, buffer, source(members, from, tag)?, status)?
    }

    fn MPI_Probe(from: c_int, tag: c_int, comm: Handle, status: *mut Status) in comm {
        probe(from, tag, comm, true, status)?
    }

    fn MPI_Iprobe(from: c_int, tag: c_int, comm: Handle, flag: *mut c_int, status: *mut Status) in comm {
        give(flag, probe(from, tag, comm, false, status)?.into())?
    }
}

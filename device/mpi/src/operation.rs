//! What an `MPI_Request` points to, and the functions that start messages.

use core::ffi::c_int;
use core::ptr::null_mut;

use eshmem::__private::PerCore;
use eshmem::message::raw::{self, Buffer, Collective, Mode, Request};
use eshmem_contract::memory::SRAM_SIZE;

use crate::comm::Handle;
use crate::datatype::Datatype;
use crate::error::{Error, Result, ensure};
use crate::point_to_point::{Peer, destination, packed, send, source};
use crate::reduce::Workspace;
use crate::{Scratch, allocate, array, counted, give, release, variable};

/// How many finished operations are kept, so that the next ones need no `malloc`.
const MOST_SPARE: usize = 8;

#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub enum Kind {
    Send,
    SynchronousSend,
    BufferedSend,
    Receive,
    /// The operation is the start of a [`Joint`].
    Collective,
}

#[repr(C)]
pub struct Operation {
    pub request: Request,
    pub kind: Kind,
    pub comm: Handle,
    datatype: Datatype,
    buffer: Buffer,
    pub peer: Peer,
    /// The copy that a buffered send's detached operation owns.
    copy: Scratch,
    /// The next detached or spare one.
    next: *mut Operation,
    pub is_persistent: bool,
    /// It has been started, and the program has not yet been told that it is complete.
    pub is_active: bool,
    pub is_cancelled: bool,
}

/// A non-blocking collective.
#[repr(C)]
pub struct Joint {
    operation: Operation,
    pub collective: Collective,
    pub workspace: Workspace,
}

static SPARE: PerCore<*mut Operation> = PerCore::new(null_mut());
static SPARE_COUNT: PerCore<usize> = PerCore::new(0);
/// Operations under way that the program has no handle for.
static DETACHED: PerCore<*mut Operation> = PerCore::new(null_mut());
/// What `MPI_Buffer_attach` was given. Only its size is used, as a limit.
static ATTACHED: PerCore<Option<(usize, usize)>> = PerCore::new(None);
static BUFFERED_BYTES: PerCore<usize> = PerCore::new(0);

impl Operation {
    #[inline(never)]
    unsafe fn new(
        kind: Kind,
        comm: Handle,
        datatype: Datatype,
        buffer: &Buffer,
        peer: Peer,
    ) -> Result<*mut Self> {
        let mut new = SPARE.get();
        if kind == Kind::Collective || new.is_null() {
            new = allocate(if kind == Kind::Collective {
                size_of::<Joint>()
            } else {
                size_of::<Self>()
            })?;
        } else {
            SPARE.set((*new).next);
            SPARE_COUNT.update(|count| count - 1);
        }
        new.write(Self {
            request: Request::new(),
            kind,
            comm,
            datatype,
            buffer: *buffer,
            peer,
            copy: Scratch::NONE,
            next: null_mut(),
            is_persistent: false,
            is_active: kind == Kind::Collective,
            is_cancelled: false,
        });
        comm.hold();
        datatype.hold();
        Ok(new)
    }

    /// A [`Joint`] with no workspace, whose collective the caller has to fill in and start.
    pub unsafe fn joint(
        comm: Handle,
        datatype: Datatype,
        handle: *mut *mut Self,
    ) -> Result<*mut Joint> {
        let handle = variable(handle)?;
        *handle = Self::new(Kind::Collective, comm, datatype, &Buffer::EMPTY, None)?;
        let joint = handle.cast::<Joint>();
        (&raw mut (*joint).workspace).write(Workspace::NONE);
        Ok(joint)
    }

    #[inline(always)]
    pub unsafe fn collective<'a>(this: *mut Self) -> Option<&'a Collective> {
        ((*this).kind == Kind::Collective).then(|| &(*this.cast::<Joint>()).collective)
    }

    #[inline]
    pub unsafe fn is_complete(this: *mut Self) -> bool {
        Self::collective(this).map_or((*this).request.is_complete(), Collective::is_complete)
    }

    #[inline(never)]
    pub unsafe fn free(this: *mut Self) {
        (*this).comm.let_go();
        (*this).datatype.let_go();
        if (*this).kind == Kind::Collective {
            (&raw mut (*this.cast::<Joint>()).workspace).drop_in_place();
        } else if SPARE_COUNT.get() < MOST_SPARE && this.addr() < SRAM_SIZE as usize {
            SPARE_COUNT.update(|count| count + 1);
            (*this).next = SPARE.replace(this);
            return;
        }
        release(this);
    }

    #[inline(always)]
    unsafe fn start(this: *mut Self, kind: Kind) -> Result {
        (*this).is_active = true;
        let Some((rank, tag)) = (*this).peer else { return Ok(()) };
        let (members, request) = (&(*(*this).comm.0).members, &(*this).request);
        match kind {
            Kind::Receive => {
                members.prepare_receive(request, (*this).buffer, rank, tag);
                request.start_receive();
            }
            Kind::BufferedSend => return send_buffered(this),
            Kind::Send if raw::goes_at_once((*this).buffer, members.member(rank)) => {
                send(members, (*this).buffer, rank, tag, Mode::Standard);
            }
            _ => {
                members.prepare_send(request, (*this).buffer, rank, tag);
                request.start_send(if kind == Kind::Send {
                    Mode::Standard
                } else {
                    Mode::Synchronous
                });
            }
        }
        Ok(())
    }
}

/// Sends a copy, which goes on by itself.
#[inline(never)]
unsafe fn send_buffered(original: *mut Operation) -> Result {
    let Operation { comm, buffer, peer, .. } = *original;
    raw::progress();
    free_detached();
    let room = ATTACHED.get().map_or(0, |(_, size)| size);
    ensure(BUFFERED_BYTES.get() + buffer.bytes <= room, Error::Buffer)?;
    let (data, block) = packed(buffer)?;
    let copy = Operation::new(Kind::Send, comm, Datatype::NULL, &data, peer)?;
    (*copy).copy = block;
    BUFFERED_BYTES.update(|bytes| bytes + data.bytes);
    (*copy).next = DETACHED.replace(copy);
    Operation::start(copy, Kind::Send)
}

/// Frees the detached operations that are complete, and tells whether any send is not.
#[inline(never)]
unsafe fn free_detached() -> bool {
    let (mut link, mut is_sending) = (DETACHED.as_ptr(), false);
    while !(*link).is_null() {
        let this = *link;
        if Operation::is_complete(this) {
            *link = (*this).next;
            if core::mem::replace(&mut (*this).copy, Scratch::NONE).0 != 0 {
                BUFFERED_BYTES.update(|bytes| bytes - (*this).buffer.bytes);
            }
            Operation::free(this);
        } else {
            is_sending |= (*this).kind != Kind::Receive;
            link = &raw mut (*this).next;
        }
    }
    is_sending
}

/// Only the functions that detach set it, so other programs leave out the code for that.
static ANY_DETACHED: PerCore<bool> = PerCore::new(false);

#[inline(always)]
pub unsafe fn finish_detached_sends() {
    while ANY_DETACHED.get() && free_detached() {
        raw::await_progress();
    }
}

#[inline(always)]
unsafe fn create(
    kind: Kind,
    address: usize,
    count: c_int,
    datatype: Datatype,
    rank: c_int,
    tag: c_int,
    comm: Handle,
) -> Result<*mut Operation> {
    let (members, buffer) = (&comm.get()?.members, datatype.buffer(address, count)?);
    let peer = if kind == Kind::Receive {
        source(members, rank, tag)
    } else {
        destination(members, rank, tag)
    };
    Operation::new(kind, comm, datatype, &buffer, peer?)
}

#[inline(never)]
unsafe fn restart(operation: *mut Operation) -> Result {
    ensure(
        !operation.is_null() && (*operation).is_persistent && !(*operation).is_active,
        Error::Request,
    )?;
    (*operation).is_cancelled = false;
    Operation::start(operation, (*operation).kind)
}

macro_rules! starters {
    ($($immediate:ident $persistent:ident $kind:ident;)*) => {$(functions! {
        fn $immediate(
            address: usize, count: c_int, datatype: Datatype, rank: c_int, tag: c_int, comm: Handle, handle: *mut *mut Operation
        ) in comm {
            let handle = variable(handle)?;
            *handle = create(Kind::$kind, address, count, datatype, rank, tag, comm)?;
            Operation::start(*handle, Kind::$kind)?
        }

        fn $persistent(
            address: usize, count: c_int, datatype: Datatype, rank: c_int, tag: c_int, comm: Handle, handle: *mut *mut Operation
        ) in comm {
            let handle = variable(handle)?;
            *handle = create(Kind::$kind, address, count, datatype, rank, tag, comm)?;
            (**handle).is_persistent = true
        }
    })*};
}

starters! {
    MPI_Isend MPI_Send_init Send;
    MPI_Issend MPI_Ssend_init SynchronousSend;
    MPI_Ibsend MPI_Bsend_init BufferedSend;
    MPI_Irecv MPI_Recv_init Receive;
}

functions! {
    fn MPI_Start(handle: *mut *mut Operation) {
        restart(*variable(handle)?)?
    }

    fn MPI_Startall(count: c_int, handles: *const *mut Operation) {
        array(handles, count)?.iter().try_for_each(|&operation| restart(operation))?
    }

    fn MPI_Bsend(address: usize, count: c_int, datatype: Datatype, to: c_int, tag: c_int, comm: Handle) in comm {
        let operation = create(Kind::BufferedSend, address, count, datatype, to, tag, comm)?;
        let outcome = Operation::start(operation, Kind::BufferedSend);
        Operation::free(operation);
        outcome?
    }

    fn MPI_Buffer_attach(address: usize, size: c_int) {
        ensure(ATTACHED.get().is_none(), Error::Buffer)?;
        ANY_DETACHED.set(true);
        ATTACHED.set(Some((address, counted(size)?)))
    }

    fn MPI_Buffer_detach(address: *mut usize, size: *mut c_int) {
        while free_detached() && BUFFERED_BYTES.get() != 0 {
            raw::await_progress();
        }
        let attached = ATTACHED.take().unwrap_or_default();
        give(address, attached.0)?;
        give(size, attached.1 as c_int)?
    }

    fn MPI_Request_free(handle: *mut *mut Operation) {
        let operation = core::mem::take(variable(handle)?);
        ensure(!operation.is_null(), Error::Request)?;
        ANY_DETACHED.set(true);
        (*operation).next = DETACHED.replace(operation);
        free_detached()
    }

    // A send is never cancelled: it completes as it would have.
    fn MPI_Cancel(handle: *mut *mut Operation) {
        let operation = variable(handle)?.as_mut().ok_or(Error::Request)?;
        operation.is_cancelled |= raw::cancel(&operation.request)
    }
}

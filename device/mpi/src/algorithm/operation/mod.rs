//! What an `MPI_Request` points to, and how it is started.

mod collective;
mod detached;

use core::cell::Cell;
use core::ops::Deref;
use core::ptr::NonNull;

use eshmem::__private::{PerCore, address_of};
use eshmem::message::raw::{self, Buffer, Collective, Envelope, Mode, Request};
use eshmem_contract::probe;

pub use self::detached::{attach_buffer, detach_buffer, finish_detached_sends};
use super::point_to_point::Peer;
use super::reduce::Workspace;
use crate::base::argument::Out;
use crate::base::error::{Error, Result, ensure};
use crate::base::memory::{Scratch, allocate, deallocate, settle};
use crate::object::comm::Comm;
use crate::object::datatype::Datatype;

/// How many finished operations are kept, so that the next ones need no `malloc`.
const MOST_SPARE: usize = 8;

#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub enum Kind {
    Send,
    SynchronousSend,
    BufferedSend,
    Receive,
    /// The record is the start of a [`CollectiveRecord`].
    Collective,
}

#[repr(C)]
pub struct Record {
    pub request: Request,
    pub kind: Kind,
    pub comm: &'static Comm,
    datatype: Datatype,
    buffer: Buffer,
    pub peer: Peer,
    /// The copy that a buffered send's detached operation owns.
    copy: Cell<Scratch>,
    /// The next detached or spare one.
    next: Cell<Option<Operation>>,
    pub is_persistent: Cell<bool>,
    /// It has been started, and the program has not yet been told that it is complete.
    pub is_active: Cell<bool>,
    pub is_cancelled: Cell<bool>,
}

/// A non-blocking collective.
#[repr(C)]
struct CollectiveRecord {
    record: Record,
    collective: Collective,
    workspace: Workspace,
}

/// A live operation. `MPI_Request` is an `Option` of it.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Operation(NonNull<Record>);

impl Deref for Operation {
    type Target = Record;

    #[inline(always)]
    fn deref(&self) -> &Record {
        // SAFETY: the record stays until `free`, and changes only through its cells.
        unsafe { self.0.as_ref() }
    }
}

static SPARE: PerCore<Option<Operation>> = PerCore::new(None);
static SPARE_COUNT: PerCore<usize> = PerCore::new(0);

impl Operation {
    /// # Safety
    /// `peer` is as `destination` or `source` gives it for this kind. Whenever the operation is
    /// active, `buffer` is readable, and writable if it is a receive's.
    #[inline(always)]
    pub unsafe fn new(
        kind: Kind,
        comm: &'static Comm,
        datatype: Datatype,
        buffer: &Buffer,
        peer: Peer,
    ) -> Result<Self> {
        // SAFETY: the block is for this kind, and `fill` has the other conditions of `new`.
        Ok(unsafe { Self::fill(Self::reserve(kind)?, kind, comm, datatype, buffer, peer) })
    }

    /// A standard send that has been started. A short message leaves before the record is written.
    ///
    /// # Safety
    /// As for [`new`](Self::new).
    #[inline(always)]
    pub unsafe fn sending(
        comm: &'static Comm,
        datatype: Datatype,
        data: &Buffer,
        peer: Peer,
    ) -> Result<Self> {
        let (block, members) = (Self::reserve(Kind::Send)?, &comm.members);
        if peer.is_some() {
            probe::MpiStart(block);
        }
        // SAFETY: the peer is a destination, and the data is readable until the send is complete.
        // The request is free, and lies in the record, which is not freed while it is under way.
        unsafe {
            let unsent = peer.filter(|&(rank, tag)| {
                !raw::send_at_once(
                    members.envelope(members.rank(), tag),
                    *data,
                    members.member(rank),
                )
            });
            let this = Self::fill(block, Kind::Send, comm, datatype, data, peer);
            this.is_active.set(true);
            settle(block);
            if let Some((rank, tag)) = unsent {
                members.prepare_send(&this.request, *data, rank, tag);
                this.request.start_send(Mode::Standard);
            }
            Ok(this)
        }
    }

    /// A block for the record of an operation of this kind. Only its request is written, and that
    /// is complete.
    #[inline(always)]
    fn reserve(kind: Kind) -> Result<*mut Record> {
        #[inline(never)]
        fn new_block(bytes: usize) -> Result<*mut Record> {
            let block = allocate::<Record>(bytes)?;
            // SAFETY: the block is new, and has room for at least a record.
            unsafe { (&raw mut (*block).request).write(Request::new()) };
            Ok(block)
        }

        let block = if kind == Kind::Collective {
            new_block(size_of::<CollectiveRecord>())?
        } else if let Some(spare) = SPARE.get() {
            SPARE.set(spare.next.get());
            SPARE_COUNT.update(|count| count - 1);
            spare.0.as_ptr()
        } else {
            core::hint::cold_path();
            new_block(size_of::<Record>())?
        };
        probe::MpiRequest(block);
        Ok(block)
    }

    /// # Safety
    /// As for [`new`](Self::new), and [`reserve`](Self::reserve) gave the block for this kind.
    #[inline(never)]
    unsafe fn fill(
        block: *mut Record,
        kind: Kind,
        comm: &'static Comm,
        datatype: Datatype,
        buffer: &Buffer,
        peer: Peer,
    ) -> Self {
        // SAFETY: the block is not null, has room for a record, and has no other user. These are
        // all its fields but the request, which `reserve` has left complete.
        let this = unsafe {
            (&raw mut (*block).kind).write(kind);
            (&raw mut (*block).comm).write(comm);
            (&raw mut (*block).datatype).write(datatype);
            (&raw mut (*block).buffer).write(*buffer);
            (&raw mut (*block).peer).write(peer);
            (&raw mut (*block).copy).write(Cell::new(Scratch::NONE));
            (&raw mut (*block).next).write(Cell::new(None));
            (&raw mut (*block).is_persistent).write(Cell::new(false));
            (&raw mut (*block).is_active).write(Cell::new(kind == Kind::Collective));
            (&raw mut (*block).is_cancelled).write(Cell::new(false));
            settle(block);
            Self(NonNull::new_unchecked(block))
        };
        comm.retain();
        datatype.retain();
        this
    }

    /// An operation that is complete already.
    pub fn completed(comm: &'static Comm) -> Result<Self> {
        // SAFETY: it has no peer and no buffer, and is new.
        unsafe {
            let this = Self::new(Kind::Send, comm, Datatype::NULL, &Buffer::EMPTY, None)?;
            this.start(Kind::Send).and(Ok(this))
        }
    }

    /// Gives the program its handle, which a wait may read back at once.
    #[inline(always)]
    pub fn hand_over(self, request: Out<Option<Self>>) -> Result {
        request.set(Some(self))?;
        settle(request.as_ptr());
        Ok(())
    }

    #[inline(always)]
    pub fn collective(&self) -> Option<&Collective> {
        let whole = self.0.cast::<CollectiveRecord>().as_ptr();
        // SAFETY: `start_collective` makes every operation of this kind, and fills in all of it.
        (self.kind == Kind::Collective).then(|| unsafe { &(*whole).collective })
    }

    #[inline]
    pub fn is_complete(self) -> bool {
        self.collective().map_or(self.request.is_complete(), Collective::is_complete)
    }

    /// # Safety
    /// The operation is not under way, and no copy of its handle is used again.
    #[inline(never)]
    pub unsafe fn free(self) {
        // SAFETY: `new` retained both for this operation.
        unsafe {
            Comm::release(self.comm);
            self.datatype.release();
        }
        let is_in_sram = address_of(self.0.as_ptr()).is_in_sram();
        if self.kind == Kind::Collective {
            let whole = self.0.cast::<CollectiveRecord>().as_ptr();
            // SAFETY: `start_collective` wrote the workspace, and only this drops it.
            unsafe { (&raw mut (*whole).workspace).drop_in_place() };
        } else if SPARE_COUNT.get() < MOST_SPARE && is_in_sram {
            SPARE_COUNT.update(|count| count + 1);
            return self.next.set(SPARE.replace(Some(self)));
        }
        // SAFETY: `new` allocated the record, and it is in no list.
        unsafe { deallocate(self.0.as_ptr()) }
    }

    /// `kind` is the operation's own, given apart so that a constant one picks the code.
    ///
    /// # Safety
    /// The operation is a message's, and is not under way.
    #[inline(always)]
    pub unsafe fn start(self, kind: Kind) -> Result {
        self.is_active.set(true);
        settle(self.0.as_ptr());
        let Some((rank, tag)) = self.peer else { return Ok(()) };
        let (members, request, buffer) = (&self.comm.members, &self.request, self.buffer);
        // SAFETY: `new` was promised the rank, and the buffer while the operation is active. The
        // request is free, and lies in the record, which is not freed while it is under way.
        unsafe {
            match kind {
                Kind::Receive => {
                    probe::MpiStart(self);
                    members.prepare_receive(request, buffer, rank, tag);
                    request.start_receive();
                }
                Kind::BufferedSend => return self.send_copy(),
                _ => {
                    probe::MpiStart(self);
                    let mode = if kind == Kind::Send { Mode::Standard } else { Mode::Synchronous };
                    members.prepare_send(request, buffer, rank, tag);
                    request.start_send(mode);
                }
            }
        }
        Ok(())
    }

    /// Starts a receive of the held message with the first envelope, and reports the second.
    ///
    /// # Safety
    /// The operation is a receive, and is not under way.
    pub unsafe fn start_matched(self, envelopes: Option<(Envelope, Envelope)>) {
        self.is_active.set(true);
        if let Some((hidden_as, envelope)) = envelopes {
            probe::MpiStart(self);
            self.request.prepare(hidden_as, self.buffer, self.comm.members.likely(envelope.rank()));
            // SAFETY: the request is free and stays, and `new` was promised the buffer.
            unsafe { self.request.start_receive() };
            self.request.envelope.set(envelope);
        }
        settle(self.0.as_ptr());
    }

    /// Starts a persistent operation once more.
    #[inline(never)]
    pub fn restart(operation: Option<Self>) -> Result {
        let this = operation.ok_or(Error::Request)?;
        ensure(this.is_persistent.get() && !this.is_active.get(), Error::NotStartable)?;
        this.is_cancelled.set(false);
        // SAFETY: only messages are persistent, and this one is not active.
        unsafe { this.start(this.kind) }
    }
}

impl probe::Word for Operation {
    #[inline(always)]
    fn word(self) -> usize {
        self.0.addr().get()
    }
}

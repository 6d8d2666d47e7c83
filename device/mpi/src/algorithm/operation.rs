//! What an `MPI_Request` points to, and how it is started.

use core::cell::Cell;
use core::ffi::c_int;
use core::ops::Deref;
use core::ptr::NonNull;

use eshmem::__private::{PerCore, address_of};
use eshmem::message::raw::{self, Buffer, Collective, Mode, Request, Schedule};
use eshmem_contract::probe;

use super::point_to_point::{Peer, packed, send};
use super::reduce::{Call, Workspace};
use crate::base::argument::Out;
use crate::base::error::{Error, Result, ensure};
use crate::base::memory::{Scratch, allocate, deallocate, settle};
use crate::base::{Address, BOTTOM};
use crate::object::comm::{Comm, CommHandle};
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
/// Operations under way that the program has no handle for.
static DETACHED: PerCore<Option<Operation>> = PerCore::new(None);
/// Only the functions that detach set it, so other programs leave out the code for that.
static ANY_DETACHED: PerCore<bool> = PerCore::new(false);
/// What `MPI_Buffer_attach` was given. Only its size is used, as a limit.
static ATTACHED: PerCore<Option<(Address, usize)>> = PerCore::new(None);
static BUFFERED_BYTES: PerCore<usize> = PerCore::new(0);

impl Operation {
    /// # Safety
    /// `peer` is as `destination` or `source` gives it for this kind. Whenever the operation is
    /// active, `buffer` is readable, and writable if it is a receive's.
    #[inline(never)]
    pub unsafe fn new(
        kind: Kind,
        comm: &'static Comm,
        datatype: Datatype,
        buffer: &Buffer,
        peer: Peer,
    ) -> Result<Self> {
        let is_collective = kind == Kind::Collective;
        let block = if !is_collective && let Some(spare) = SPARE.get() {
            SPARE.set(spare.next.get());
            SPARE_COUNT.update(|count| count - 1);
            spare.0.as_ptr()
        } else if is_collective {
            allocate(size_of::<CollectiveRecord>())?
        } else {
            allocate(size_of::<Record>())?
        };
        let record = Record {
            request: Request::new(),
            kind,
            comm,
            datatype,
            buffer: *buffer,
            peer,
            copy: Cell::new(Scratch::NONE),
            next: Cell::new(None),
            is_persistent: Cell::new(false),
            is_active: Cell::new(is_collective),
            is_cancelled: Cell::new(false),
        };
        // SAFETY: the block is not null, has room for a record, and has no other user.
        let this = unsafe {
            block.write(record);
            settle(block);
            Self(NonNull::new_unchecked(block))
        };
        probe::MpiRequest(this);
        comm.retain();
        datatype.retain();
        Ok(this)
    }

    /// An operation that is complete already.
    pub fn completed(comm: &'static Comm) -> Result<Self> {
        // SAFETY: it has no peer and no buffer, and is new.
        unsafe {
            let this = Self::new(Kind::Send, comm, Datatype::NULL, &Buffer::EMPTY, None)?;
            this.start(Kind::Send).and(Ok(this))
        }
    }

    /// Starts the collective that `plan` makes, with a workspace that stays until it is complete.
    ///
    /// # Safety
    /// Until then, the schedule's other buffers are readable, and writable if it receives in them.
    #[inline(always)]
    unsafe fn start_collective(
        comm: &'static Comm,
        datatype: Datatype,
        request: Out<Option<Self>>,
        plan: impl FnOnce(&mut Workspace) -> Result<Schedule>,
    ) -> Result {
        request.check()?;
        // SAFETY: the record has no peer and no buffer. `new` makes room for a `CollectiveRecord`,
        // whose workspace is written before `plan` or `free` sees it, and which does not move.
        unsafe {
            let this = Self::new(Kind::Collective, comm, datatype, &Buffer::EMPTY, None)?;
            let whole = this.0.cast::<CollectiveRecord>().as_ptr();
            (&raw mut (*whole).workspace).write(Workspace::NONE);
            settle(whole);
            let schedule = plan(&mut (*whole).workspace).inspect_err(|_| this.free())?;
            (&raw mut (*whole).collective).write(Collective::new(schedule));
            (*whole).collective.start();
            this.hand_over(request)
        }
    }

    /// Starts a collective that needs no workspace.
    ///
    /// # Safety
    /// As for [`start_collective`](Self::start_collective).
    pub unsafe fn start_schedule(
        comm: &'static Comm,
        datatype: Datatype,
        schedule: Schedule,
        request: Out<Option<Self>>,
    ) -> Result {
        // SAFETY: the schedule's buffers are lent until the collective is complete.
        unsafe { Self::start_collective(comm, datatype, request, |_| Ok(schedule)) }
    }

    /// Starts a reduction to `root`, or else to all.
    #[inline(never)]
    pub fn start_reduction(
        call: &Call,
        root: Option<c_int>,
        comm: CommHandle,
        request: Out<Option<Self>>,
    ) -> Result {
        let plan = |workspace: &mut Workspace| call.plan(root, comm, workspace);
        // SAFETY: `Call::new` was promised the buffers until the reduction is complete.
        unsafe { Self::start_collective(comm.get()?, call.datatype, request, plan) }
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
                Kind::Send if raw::goes_at_once(buffer, members.member(rank)) => {
                    probe::MpiStart(self);
                    send(members, buffer, rank, tag, Mode::Standard);
                }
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

    /// Starts a persistent operation once more.
    #[inline(never)]
    pub fn restart(operation: Option<Self>) -> Result {
        let this = operation.ok_or(Error::Request)?;
        ensure(this.is_persistent.get() && !this.is_active.get(), Error::NotStartable)?;
        this.is_cancelled.set(false);
        // SAFETY: only messages are persistent, and this one is not active.
        unsafe { this.start(this.kind) }
    }

    /// Sends a copy of the data, which goes on by itself.
    ///
    /// # Safety
    /// The operation is an active send.
    #[inline(never)]
    unsafe fn send_copy(self) -> Result {
        raw::progress();
        free_detached();
        let room = ATTACHED.get().map_or(0, |(_, size)| size);
        ensure(BUFFERED_BYTES.get() + self.buffer.bytes <= room, Error::NoRoomAttached)?;
        probe::MpiStart(self);
        // SAFETY: an active send's buffer is readable, and its peer is a destination. The new
        // operation owns the block that its data lies in.
        unsafe {
            let (data, block) = packed(self.buffer)?;
            let copy = Self::new(Kind::Send, self.comm, Datatype::NULL, &data, self.peer)?;
            copy.copy.set(block);
            BUFFERED_BYTES.update(|bytes| bytes + data.bytes);
            copy.next.set(DETACHED.replace(Some(copy)));
            copy.start(Kind::Send)
        }
    }

    /// Has the operation freed once it is complete.
    ///
    /// # Safety
    /// No copy of its handle is used again.
    pub unsafe fn detach(self) {
        ANY_DETACHED.set(true);
        self.next.set(DETACHED.replace(Some(self)));
        settle(self.0.as_ptr());
        free_detached();
    }
}

/// Frees the detached operations that are complete, and tells whether any send is not.
#[inline(never)]
fn free_detached() -> bool {
    let mut link: &Cell<Option<Operation>> = &DETACHED;
    let mut is_sending = false;
    while let Some(this) = link.get() {
        if this.is_complete() {
            link.set(this.next.get());
            settle(link);
            if this.copy.replace(Scratch::NONE).is_some() {
                BUFFERED_BYTES.update(|bytes| bytes - this.buffer.bytes);
            }
            // SAFETY: it is complete, and the list had its only handle.
            unsafe { this.free() };
        } else {
            is_sending |= this.kind != Kind::Receive;
            // SAFETY: the operation stays listed, and so live, for the rest of the loop.
            link = unsafe { &this.0.as_ref().next };
        }
    }
    is_sending
}

#[inline(always)]
pub fn finish_detached_sends() {
    while ANY_DETACHED.get() && free_detached() {
        raw::await_progress();
    }
}

/// Allows buffered sends of `size` bytes in all.
pub fn attach_buffer(address: Address, size: usize) -> Result {
    ensure(ATTACHED.get().is_none(), Error::AlreadyAttached)?;
    ANY_DETACHED.set(true);
    ATTACHED.set(Some((address, size)));
    Ok(())
}

/// Waits for the buffered sends, and gives back what was attached.
pub fn detach_buffer() -> (Address, usize) {
    while free_detached() && BUFFERED_BYTES.get() != 0 {
        raw::await_progress();
    }
    ATTACHED.take().unwrap_or((BOTTOM, 0))
}

impl probe::Word for Operation {
    #[inline(always)]
    fn word(self) -> usize {
        self.0.addr().get()
    }
}

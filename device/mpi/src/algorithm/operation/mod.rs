//! What an `MPI_Request` points to, and how it is started.

mod collective;
mod detached;

use core::cell::Cell;
use core::ops::Deref;
use core::ptr::NonNull;

use eshmem::__private::{PerCore, address_of};
use eshmem::message::raw::{Buffer, Collective, Envelope, Mode, Request};
use eshmem_contract::probe;

pub use self::detached::{attach_buffer, detach_buffer, finish_detached_sends};
use super::point_to_point::{Peer, send_in};
use super::reduce::Workspace;
use crate::base::argument::Out;
use crate::base::error::{Error, Result, ensure};
use crate::base::memory::{Scratch, allocate, deallocate, settle};
use crate::object::comm::{Comm, CommHandle};
use crate::object::datatype::Datatype;

/// How many finished operations are kept, so that the next ones need no `malloc`.
const MOST_SPARE: usize = 8;

#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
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
    pub kind: Cell<Kind>,
    pub is_persistent: Cell<bool>,
    /// It is persistent, and the program has been told that its last start is complete.
    pub is_idle: Cell<bool>,
    pub is_cancelled: Cell<bool>,
    /// There is none if it has no peer, or was a send that went at once.
    pub comm: Cell<Option<&'static Comm>>,
    /// What it has retained.
    retained: Cell<Option<(&'static Comm, Datatype)>>,
    /// The buffer, the rank and the tag of a persistent one.
    again: Cell<(Buffer, usize, u32)>,
    /// The copy that a buffered send's detached operation owns, and its length.
    copy: Cell<(Scratch, usize)>,
    /// The next detached or spare one.
    next: Cell<Option<Operation>>,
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

/// A counted reference to each of the two, or to neither.
#[derive(Default)]
pub struct Retained(Option<(&'static Comm, Datatype)>);

impl Drop for Retained {
    #[inline(always)]
    fn drop(&mut self) {
        #[inline(never)]
        unsafe fn release(comm: *const Comm, datatype: Datatype) {
            // SAFETY: the caller gives up a reference to each.
            unsafe {
                Comm::release(comm);
                datatype.release();
            }
        }

        if let Some((comm, datatype)) = self.0 {
            core::hint::cold_path();
            // SAFETY: `keep` retained both, and this has the only note of that.
            unsafe { release(comm, datatype) }
        }
    }
}

static SPARE: PerCore<Option<Operation>> = PerCore::new(None);
static SPARE_COUNT: PerCore<usize> = PerCore::new(0);

impl Operation {
    /// One that has been started.
    ///
    /// # Safety
    /// `peer` is as `destination` or `source` gives it for this kind. Until the operation is
    /// complete, `buffer` is readable, and writable if it is a receive's.
    #[inline(always)]
    pub unsafe fn started(
        kind: Kind,
        comm: &'static Comm,
        datatype: Datatype,
        buffer: Buffer,
        peer: Peer,
    ) -> Result<Self> {
        let this = Self::new(kind)?;
        let Some((rank, tag)) = peer else { return Ok(this) };
        // SAFETY: it is new, and has the conditions of `start`. A failure leaves it complete.
        unsafe {
            this.start(kind, comm, buffer, rank, tag).inspect_err(|_| {
                probe::MpiFreeRequest(this);
                this.free();
            })?;
        }
        if kind == Kind::Receive || !this.request.is_complete() {
            this.keep(comm, datatype);
        }
        Ok(this)
    }

    /// One that [`restart`](Self::restart) starts.
    ///
    /// # Safety
    /// As for [`started`](Self::started), from each start on.
    #[inline(always)]
    pub unsafe fn persistent(
        kind: Kind,
        comm: &'static Comm,
        datatype: Datatype,
        buffer: Buffer,
        peer: Peer,
    ) -> Result<Self> {
        let this = Self::new(kind)?;
        this.is_persistent.set(true);
        this.is_idle.set(true);
        if let Some((rank, tag)) = peer {
            this.again.set((buffer, rank, tag));
            this.keep(comm, datatype);
        }
        settle(&*this);
        Ok(this)
    }

    /// A receive of the held message with the first envelope, which reports the second.
    ///
    /// # Safety
    /// Until the operation is complete, `buffer` is writable.
    pub unsafe fn matched(
        comm: &'static Comm,
        datatype: Datatype,
        buffer: Buffer,
        (hidden_as, envelope): (Envelope, Envelope),
    ) -> Result<Self> {
        let this = Self::new(Kind::Receive)?;
        probe::MpiStart(this);
        this.request.prepare(hidden_as, buffer, comm.members.likely(envelope.rank()));
        // SAFETY: the request is free, and lies in the record, which stays while it is under way.
        unsafe { this.request.start_receive() };
        this.request.envelope.set(envelope);
        this.keep(comm, datatype);
        Ok(this)
    }

    /// One with no peer, which is complete. A collective's is the start of a [`CollectiveRecord`],
    /// whose rest is not written.
    #[inline(always)]
    pub fn new(kind: Kind) -> Result<Self> {
        #[inline(never)]
        fn allocated(bytes: usize, kind: Kind) -> Result<Operation> {
            let block = allocate::<Record>(bytes)?;
            // SAFETY: the block is new, has room for at least a record, and holds nothing to drop.
            // Zeros make each field but the kind: a complete request, `false`, `None` or null.
            unsafe {
                block.write_bytes(0, 1);
                (&raw mut (*block).kind).write(Cell::new(kind));
                settle(block);
                Ok(Operation(NonNull::new_unchecked(block)))
            }
        }

        let this = if kind == Kind::Collective {
            allocated(size_of::<CollectiveRecord>(), kind)?
        } else if let Some(spare) = SPARE.get() {
            SPARE.set(spare.next.get());
            SPARE_COUNT.update(|count| count - 1);
            spare.kind.set(kind);
            spare.is_persistent.set(false);
            spare.is_idle.set(false);
            spare.is_cancelled.set(false);
            spare
        } else {
            core::hint::cold_path();
            allocated(size_of::<Record>(), kind)?
        };
        probe::MpiRequest(this);
        Ok(this)
    }

    /// Makes both last until it is freed. It has none yet.
    #[inline(never)]
    fn keep(self, comm: &'static Comm, datatype: Datatype) {
        self.comm.set(Some(comm));
        // The world and basic types are never freed.
        if comm.handle() != CommHandle::world() || !datatype.is_basic() {
            self.retained.set(Some((comm, datatype)));
            comm.retain();
            datatype.retain();
        }
        settle(&*self);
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
        (self.kind.get() == Kind::Collective).then(|| unsafe { &(*whole).collective })
    }

    #[inline]
    pub fn is_complete(self) -> bool {
        self.collective().map_or(self.request.is_complete(), Collective::is_complete)
    }

    /// # Safety
    /// The operation is not under way, and no copy of its handle is used again.
    pub unsafe fn free(self) {
        drop(self.take_retained());
        // SAFETY: the conditions are the same.
        unsafe { self.discard() }
    }

    /// What it has retained, for the caller to keep a little longer.
    #[inline(always)]
    pub fn take_retained(self) -> Retained {
        Retained(self.retained.take())
    }

    /// [`free`](Self::free), once it retains nothing.
    ///
    /// # Safety
    /// As for that.
    pub unsafe fn discard(self) {
        self.comm.set(None);
        let is_in_sram = address_of(self.0.as_ptr()).is_in_sram();
        if self.kind.get() == Kind::Collective {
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
    /// The operation is a message's, and is not under way. The rank is one for this kind, and until
    /// the operation is complete, `buffer` is readable, and writable if it is a receive's.
    #[inline(always)]
    unsafe fn start(
        self,
        kind: Kind,
        comm: &'static Comm,
        buffer: Buffer,
        rank: usize,
        tag: u32,
    ) -> Result {
        let (members, request) = (&comm.members, &self.request);
        // SAFETY: the request is free, and lies in the record, which stays while it is under way.
        unsafe {
            match kind {
                Kind::Receive => {
                    probe::MpiStart(self);
                    members.prepare_receive(request, buffer, rank, tag);
                    request.start_receive();
                }
                Kind::BufferedSend => return self.send_copy(comm, buffer, rank, tag),
                _ => {
                    probe::MpiStart(self);
                    let mode = if kind == Kind::Send { Mode::Standard } else { Mode::Synchronous };
                    send_in(Some(request), members, buffer, rank, tag, mode);
                }
            }
        }
        Ok(())
    }

    /// Starts a persistent operation once more.
    #[inline(never)]
    pub fn restart(operation: Option<Self>) -> Result {
        let this = operation.ok_or(Error::Request)?;
        ensure(this.is_idle.replace(false), Error::NotStartable)?;
        this.is_cancelled.set(false);
        settle(&*this);
        let Some(comm) = this.comm.get() else { return Ok(()) };
        let (buffer, rank, tag) = this.again.get();
        // SAFETY: it was idle, and `persistent` was promised the rest.
        unsafe { this.start(this.kind.get(), comm, buffer, rank, tag) }
    }
}

impl probe::Word for Operation {
    #[inline(always)]
    fn word(self) -> usize {
        self.0.addr().get()
    }
}

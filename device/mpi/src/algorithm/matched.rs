//! Matched probes. The message stays with the other early ones, under an envelope that only its
//! own receive will ask for.

use eshmem::__private::PerCore;
use eshmem::message::raw::{self, Buffer, Envelope, RawCommunicator};

use super::context::SETUP_ID;
use super::operation::{Kind, Operation};
use super::point_to_point::Peer;
use crate::base::PROC_NULL;
use crate::base::error::{Error, Result, ensure};
use crate::base::memory::{allocate, deallocate, settle};
use crate::object::comm::{Comm, CommHandle};
use crate::object::datatype::Datatype;
use crate::object::status::StatusOut;

/// How many messages have been matched, which gives each its tag.
static MATCHED: PerCore<u32> = PerCore::new(0);

struct Record {
    envelope: Envelope,
    hidden_as: Envelope,
    comm: &'static Comm,
}

/// `MPI_Message`: null, `MPI_MESSAGE_NO_PROC`, or the address of a live [`Record`].
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Message(*mut Record);

impl Message {
    pub const NULL: Self = Self(core::ptr::null_mut());
    const NO_PROCESS: Self = Self(core::ptr::without_provenance_mut(1));

    /// Takes the message that a receive `from` that peer would get, if there is one.
    #[inline(never)]
    pub fn take(
        comm: &'static Comm,
        from: Peer,
        may_wait: bool,
        status: StatusOut,
    ) -> Result<Option<Self>> {
        let Some((from, tag)) = from else {
            status.report_nothing(PROC_NULL);
            return Ok(Some(Self::NO_PROCESS));
        };
        let wanted = comm.members.envelope(from, tag);
        let tag = MATCHED.replace(MATCHED.get().wrapping_add(1)) & i32::MAX as u32;
        let nobodys = RawCommunicator::of_all(SETUP_ID).for_collectives();
        // A send may be cancelled just after the probe has seen it.
        let (envelope, length) = loop {
            if raw::probe(wanted, may_wait).is_none() {
                return Ok(None);
            }
            match raw::readdress(wanted, nobodys.envelope(0, tag)) {
                Some(message) => break message,
                None => ensure(!raw::any_parked(), Error::NoMemory)?,
            }
        };
        let hidden_as = nobodys.envelope(envelope.rank(), tag);
        let record = allocate::<Record>(size_of::<Record>())?;
        // SAFETY: the block is new, and has room for the record.
        unsafe { record.write(Record { envelope, hidden_as, comm }) };
        settle(record);
        comm.retain();
        status.report(envelope, length, length)?;
        Ok(Some(Self(record)))
    }

    /// Its communicator, and its source and tag there.
    pub fn origin(self) -> Result<(&'static Comm, Peer)> {
        if self == Self::NO_PROCESS {
            return Ok((CommHandle::world().get()?, None));
        }
        // SAFETY: any other handle that is not null is live.
        let Record { envelope, comm, .. } = unsafe { self.0.as_ref() }.ok_or(Error::NullMessage)?;
        Ok((comm, Some((envelope.rank(), envelope.tag))))
    }

    /// Starts its receive.
    ///
    /// # Safety
    /// Until the operation is complete, `buffer` is writable. [`origin`](Self::origin) has accepted
    /// the handle, and if this succeeds, no copy of that is used again.
    pub unsafe fn receive(self, datatype: Datatype, buffer: Buffer) -> Result<Operation> {
        if self == Self::NO_PROCESS {
            return Operation::new(Kind::Receive);
        }
        // SAFETY: a handle that has a peer is live, and `take` allocated it and retained its
        // communicator. The message is held, so the receive matches it at once.
        unsafe {
            let Record { envelope, hidden_as, comm } = self.0.read();
            let operation = Operation::matched(comm, datatype, buffer, (hidden_as, envelope))?;
            Comm::release(comm);
            deallocate(self.0);
            Ok(operation)
        }
    }
}

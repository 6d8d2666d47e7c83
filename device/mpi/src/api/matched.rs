//! Matched probes and their receives.

use core::ffi::c_int;

use eshmem_contract::probe::{MpiPrepare, MpiTransfer, Transfer};

use crate::algorithm::completion::{RequestVariable, conclude};
use crate::algorithm::matched::Message;
use crate::algorithm::operation::Operation;
use crate::algorithm::point_to_point::source;
use crate::base::argument::{InOut, Out, required};
use crate::base::error::Result;
use crate::base::{Address, PROC_NULL};
use crate::object::comm::CommHandle;
use crate::object::datatype::Datatype;
use crate::object::status::StatusOut;

/// # Safety
/// The items are writable until the operation is complete.
#[inline(always)]
unsafe fn start_receive(
    address: Address,
    count: c_int,
    datatype: Datatype,
    variable: InOut<Message>,
) -> Result<Operation> {
    let variable = required(variable)?;
    let ((comm, peer), buffer) = (variable.get().origin()?, datatype.buffer(address, count)?);
    let (rank, tag) = peer.unwrap_or((PROC_NULL as usize, 0));
    MpiPrepare(Transfer::Receive, address, count, datatype, rank, tag, comm.handle());
    // SAFETY: the items are writable, and the handle is cleared next.
    let operation = unsafe { variable.get().receive(datatype, buffer)? };
    variable.set(Message::NULL);
    Ok(operation)
}

functions! {
    fn MPI_Mprobe(
        from: c_int, tag: c_int, comm: CommHandle, message: Out<Message>, status: StatusOut
    ) in comm {
        let peer = source(comm.members()?, from, tag)?;
        message.check()?;
        MpiTransfer(Transfer::Probe, 0, 0, 0, from, tag, comm);
        message.set(Message::take(comm.get()?, peer, true, status)?.unwrap_or(Message::NULL))?
    }

    fn MPI_Improbe(
        from: c_int, tag: c_int, comm: CommHandle, flag: Out<c_int>, message: Out<Message>,
        status: StatusOut
    ) in comm {
        let peer = source(comm.members()?, from, tag)?;
        message.check().and(flag.check())?;
        let found = Message::take(comm.get()?, peer, false, status)?;
        flag.set(found.is_some().into())?;
        message.set(found.unwrap_or(Message::NULL))?
    }

    fn MPI_Mrecv(
        address: Address, count: c_int, datatype: Datatype, message: InOut<Message>,
        status: StatusOut
    ) {
        // SAFETY: the program lends the items, and the next line waits.
        let operation = unsafe { start_receive(address, count, datatype, message)? };
        return Ok(conclude(&RequestVariable::new(Some(operation)), status));
    }

    fn MPI_Imrecv(
        address: Address, count: c_int, datatype: Datatype, message: InOut<Message>,
        request: Out<Option<Operation>>
    ) {
        request.check()?;
        // SAFETY: the program lends the items until it has waited.
        unsafe { start_receive(address, count, datatype, message)? }.hand_over(request)?
    }
}

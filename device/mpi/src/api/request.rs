//! Non-blocking, persistent and buffered messages.

use core::ffi::c_int;

use eshmem::message::raw;
use eshmem_contract::probe::{self, Transfer};

use crate::algorithm::operation::{Kind, Operation, attach_buffer, detach_buffer};
use crate::algorithm::point_to_point::{destination, source};
use crate::base::Address;
use crate::base::argument::{InOut, Out, array, counted, required};
use crate::base::error::{Error, Result};
use crate::base::memory::settle;
use crate::object::comm::CommHandle;
use crate::object::datatype::Datatype;

/// # Safety
/// Whenever the operation is active the items are readable, and writable if it is a receive.
#[inline(always)]
unsafe fn create(
    kind: Kind,
    address: Address,
    count: c_int,
    datatype: Datatype,
    rank: c_int,
    tag: c_int,
    comm: CommHandle,
    starts: bool,
) -> Result<Operation> {
    let (comm, buffer) = (comm.get()?, datatype.buffer(address, count)?);
    let peer = match kind {
        Kind::Receive => source(&comm.members, rank, tag)?,
        _ => destination(&comm.members, rank, tag)?,
    };
    let transfer = match kind {
        Kind::SynchronousSend => Transfer::SynchronousSend,
        Kind::BufferedSend => Transfer::BufferedSend,
        Kind::Receive => Transfer::Receive,
        _ => Transfer::Send,
    };
    probe::MpiPrepare(transfer, address, count, datatype, rank, tag, comm.handle());
    // SAFETY: the peer is checked for this kind, and the buffer describes the items.
    unsafe {
        if starts {
            Operation::started(kind, comm, datatype, buffer, peer)
        } else {
            Operation::persistent(kind, comm, datatype, buffer, peer)
        }
    }
}

macro_rules! starters {
    ($($immediate:ident $persistent:ident $kind:ident;)*) => {$(functions! {
        fn $immediate(
            address: Address, count: c_int, datatype: Datatype, rank: c_int, tag: c_int,
            comm: CommHandle, request: Out<Option<Operation>>
        ) in comm {
            request.check()?;
            // SAFETY: the program lends the items until it has waited.
            unsafe { create(Kind::$kind, address, count, datatype, rank, tag, comm, true)? }
                .hand_over(request)?
        }

        fn $persistent(
            address: Address, count: c_int, datatype: Datatype, rank: c_int, tag: c_int,
            comm: CommHandle, request: Out<Option<Operation>>
        ) in comm {
            request.check()?;
            // SAFETY: the program lends the items from each start until it has waited.
            unsafe { create(Kind::$kind, address, count, datatype, rank, tag, comm, false)? }
                .hand_over(request)?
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
    fn MPI_Start(request: InOut<Option<Operation>>) {
        Operation::restart(required(request)?.get())?
    }

    fn MPI_Startall(count: c_int, requests: *const Option<Operation>) {
        // SAFETY: the program passes `count` requests.
        unsafe { array(requests, count)? }.iter().copied().try_for_each(Operation::restart)?
    }

    fn MPI_Bsend(
        address: Address, count: c_int, datatype: Datatype, to: c_int, tag: c_int, comm: CommHandle
    ) in comm {
        // SAFETY: the program lends the items for the call. A buffered send is complete once it
        // has started, and this is its only handle.
        unsafe {
            let operation = create(Kind::BufferedSend, address, count, datatype, to, tag, comm, true)?;
            probe::MpiFreeRequest(operation);
            operation.free()
        }
    }

    fn MPI_Buffer_attach(address: Address, size: c_int) {
        attach_buffer(address, counted(size)?)?
    }

    fn MPI_Buffer_detach(address: Out<Address>, size: Out<c_int>) {
        let (start, bytes) = detach_buffer();
        address.set(start)?;
        size.set(bytes as c_int)?
    }

    fn MPI_Request_free(request: InOut<Option<Operation>>) {
        let variable = required(request)?;
        let operation = variable.take().ok_or(Error::Request)?;
        settle(variable);
        probe::MpiFreeRequest(operation);
        // SAFETY: the program's handle has just been cleared.
        unsafe { operation.detach() }
    }

    fn MPI_Cancel(request: InOut<Option<Operation>>) {
        let operation = required(request)?.get().ok_or(Error::Request)?;
        let is_in_time = match operation.kind.get() {
            Kind::Receive => raw::cancel(&operation.request),
            Kind::Send | Kind::SynchronousSend => raw::withdraw(&operation.request),
            Kind::BufferedSend | Kind::Collective => false,
        };
        if is_in_time {
            probe::MpiCancel(operation);
            operation.is_cancelled.set(true);
            settle(&*operation);
        }
    }
}

//! The sends, receives and probes that keep no request.

use core::ffi::c_int;

use eshmem::message::raw::Mode;
use eshmem_contract::probe::{MpiTransfer, Transfer};

use crate::algorithm::point_to_point::{
    destination, exchange, packed, probe, receive, send, source,
};
use crate::base::argument::Out;
use crate::base::{Address, PROC_NULL};
use crate::object::comm::CommHandle;
use crate::object::datatype::Datatype;
use crate::object::status::StatusOut;

macro_rules! sends {
    ($($name:ident $mode:ident $transfer:ident;)*) => {$(functions! {
        fn $name(
            address: Address, count: c_int, datatype: Datatype, to: c_int, tag: c_int,
            comm: CommHandle
        ) in comm {
            let (members, data) = (comm.members()?, datatype.buffer(address, count)?);
            if let Some((to, tag)) = destination(members, to, tag)? {
                MpiTransfer(Transfer::$transfer, address, count, datatype, to, tag, comm);
                // SAFETY: `destination` has checked the rank, and the program lends the items.
                unsafe { send(members, data, to, tag, Mode::$mode) };
            }
        }
    })*};
}

sends! {
    MPI_Send Blocking Send;
    MPI_Ssend Synchronous SynchronousSend;
}

functions! {
    fn MPI_Recv(
        address: Address, count: c_int, datatype: Datatype, from: c_int, tag: c_int,
        comm: CommHandle, status: StatusOut
    ) in comm {
        let (members, buffer) = (comm.members()?, datatype.buffer(address, count)?);
        let peer = source(members, from, tag)?;
        MpiTransfer(Transfer::Receive, address, count, datatype, from, tag, comm);
        match peer {
            // SAFETY: the program lends the items to be written.
            Some((from, tag)) => unsafe { receive(members, buffer, from, tag, status)? },
            None => status.report_nothing(PROC_NULL),
        }
    }

    fn MPI_Sendrecv(
        data: Address, send_count: c_int, send_type: Datatype, to: c_int, send_tag: c_int,
        buffer: Address, count: c_int, datatype: Datatype, from: c_int, tag: c_int,
        comm: CommHandle, status: StatusOut
    ) in comm {
        let members = comm.members()?;
        let (out, back) = (send_type.buffer(data, send_count)?, datatype.buffer(buffer, count)?);
        let peers = (destination(members, to, send_tag)?, source(members, from, tag)?);
        MpiTransfer(Transfer::Exchange, data, send_count, send_type, to, send_tag, comm);
        MpiTransfer(Transfer::Receive, buffer, count, datatype, from, tag, comm);
        // SAFETY: both peers are checked, and the program lends both buffers.
        unsafe { exchange(members, out, peers.0, back, peers.1, status)? }
    }

    fn MPI_Sendrecv_replace(
        address: Address, count: c_int, datatype: Datatype, to: c_int, send_tag: c_int,
        from: c_int, tag: c_int, comm: CommHandle, status: StatusOut
    ) in comm {
        let (members, buffer) = (comm.members()?, datatype.buffer(address, count)?);
        let peers = (destination(members, to, send_tag)?, source(members, from, tag)?);
        MpiTransfer(Transfer::Exchange, address, count, datatype, to, send_tag, comm);
        MpiTransfer(Transfer::Receive, address, count, datatype, from, tag, comm);
        // SAFETY: both peers are checked, the program lends the items, and `_block` holds the copy.
        unsafe {
            let (data, _block) = packed(buffer)?;
            exchange(members, data, peers.0, buffer, peers.1, status)?
        }
    }

    fn MPI_Probe(from: c_int, tag: c_int, comm: CommHandle, status: StatusOut) in comm {
        let members = comm.members()?;
        let peer = source(members, from, tag)?;
        MpiTransfer(Transfer::Probe, 0, 0, 0, from, tag, comm);
        probe(members, peer, true, status)?
    }

    fn MPI_Iprobe(
        from: c_int, tag: c_int, comm: CommHandle, flag: Out<c_int>, status: StatusOut
    ) in comm {
        let members = comm.members()?;
        flag.set(probe(members, source(members, from, tag)?, false, status)?.into())?
    }
}

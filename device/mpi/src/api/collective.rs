//! The collectives that only move data.

use core::ffi::c_int;

use eshmem::__private::module_role;
use eshmem::message::raw::lockstep::{self, MOST_GATHERED};
use eshmem::message::raw::{Buffer, Schedule};
use eshmem_contract::probe::{Collective as Kind, MpiCollective};

use super::blocks::{BlockArray, TypedBlocks, own};
use crate::algorithm::collective::{
    BlockOf, Way, all_gather, all_to_all, barrier, check_root, rooted,
};
use crate::algorithm::operation::Operation;
use crate::algorithm::plan::run;
use crate::algorithm::window::visibility::confirm_stores;
use crate::base::argument::Out;
use crate::base::error::{Error, Result, ensure};
use crate::base::{Address, IN_PLACE};
use crate::object::comm::CommHandle;
use crate::object::datatype::Datatype;

module_role!(Collective);

/// # Safety
/// The blocks of `from` are readable unless it is in place, and those of `to` writable.
unsafe fn swap_arrays(comm: CommHandle, from: BlockArray, to: BlockArray) -> Result {
    let outgoing: BlockOf = &|rank| from.of(rank);
    let outgoing = (from.address != IN_PLACE).then_some(outgoing);
    // SAFETY: the outgoing blocks are those of `from`, and the incoming ones those of `to`.
    unsafe { all_to_all(comm.get()?, outgoing, &|rank| to.of(rank)) }
}

functions! {
    #[inline(always)]
    fn MPI_Barrier(comm: CommHandle) in comm {
        MpiCollective(Kind::Barrier, comm, 0, 0, 0, 0, 0, 0, 0, 0);
        // Many programs fill a window and then call only this.
        confirm_stores();
        barrier(comm.get()?)?
    }

    fn MPI_Ibarrier(comm: CommHandle, request: Out<Option<Operation>>) in comm {
        MpiCollective(Kind::Barrier, comm, 0, 0, 0, 0, 0, 0, 0, 0);
        let comm = comm.get()?;
        let schedule = Schedule::barrier(&comm.members);
        // SAFETY: a barrier has no buffers.
        unsafe { Operation::start_schedule(comm, Datatype::NULL, schedule, request)? }
    }

    fn MPI_Bcast(
        address: Address, count: c_int, datatype: Datatype, root: c_int, comm: CommHandle
    ) in comm {
        MpiCollective(Kind::Broadcast, comm, root, 0, 0, 0, 0, address, count, datatype);
        let (members, data) = (comm.members()?, datatype.buffer(address, count)?);
        // SAFETY: the program lends the items.
        unsafe { run(&Schedule::broadcast(members, data, check_root(members, root)?))? }
    }

    fn MPI_Ibcast(
        address: Address, count: c_int, datatype: Datatype, root: c_int, comm: CommHandle,
        request: Out<Option<Operation>>
    ) in comm {
        MpiCollective(Kind::Broadcast, comm, root, 0, 0, 0, 0, address, count, datatype);
        let (comm, data) = (comm.get()?, datatype.buffer(address, count)?);
        let schedule = Schedule::broadcast(&comm.members, data, check_root(&comm.members, root)?);
        // SAFETY: the program lends the items until it has waited.
        unsafe { Operation::start_schedule(comm, datatype, schedule, request)? }
    }

    fn MPI_Gather(
        from: Address, own_count: c_int, own_type: Datatype,
        to: Address, count: c_int, datatype: Datatype, root: c_int, comm: CommHandle
    ) in comm {
        MpiCollective(Kind::Gather, comm, root, 0, from, own_count, own_type, to, count, datatype);
        let (comm, own) = (comm.get()?, own(from, own_count, own_type)?);
        let blocks = BlockArray::even(to, count, datatype);
        // SAFETY: each member lends its items, and the root a block for each member.
        unsafe { rooted(Way::Gather, comm, own, &|rank| blocks.of(rank), root)? }
    }

    fn MPI_Gatherv(
        from: Address, own_count: c_int, own_type: Datatype, to: Address, counts: *const c_int,
        offsets: *const c_int, datatype: Datatype, root: c_int, comm: CommHandle
    ) in comm {
        MpiCollective(Kind::Gather, comm, root, 0, from, own_count, own_type, to, -1, datatype);
        let (comm, own) = (comm.get()?, own(from, own_count, own_type)?);
        // SAFETY: each member lends its items, and the root a count, offset and block for each.
        unsafe {
            let blocks = BlockArray::uneven(to, counts, offsets, datatype);
            rooted(Way::Gather, comm, own, &|rank| blocks.of(rank), root)?
        }
    }

    fn MPI_Scatter(
        from: Address, count: c_int, datatype: Datatype,
        to: Address, own_count: c_int, own_type: Datatype, root: c_int, comm: CommHandle
    ) in comm {
        MpiCollective(Kind::Scatter, comm, root, 0, from, count, datatype, to, own_count, own_type);
        let (comm, own) = (comm.get()?, own(to, own_count, own_type)?);
        let blocks = BlockArray::even(from, count, datatype);
        // SAFETY: each member lends its items, and the root a block for each member.
        unsafe { rooted(Way::Scatter, comm, own, &|rank| blocks.of(rank), root)? }
    }

    fn MPI_Scatterv(
        from: Address, counts: *const c_int, offsets: *const c_int, datatype: Datatype,
        to: Address, own_count: c_int, own_type: Datatype, root: c_int, comm: CommHandle
    ) in comm {
        MpiCollective(Kind::Scatter, comm, root, 0, from, -1, datatype, to, own_count, own_type);
        let (comm, own) = (comm.get()?, own(to, own_count, own_type)?);
        // SAFETY: each member lends its items, and the root a count, offset and block for each.
        unsafe {
            let blocks = BlockArray::uneven(from, counts, offsets, datatype);
            rooted(Way::Scatter, comm, own, &|rank| blocks.of(rank), root)?
        }
    }

    fn MPI_Allgather(
        from: Address, own_count: c_int, own_type: Datatype,
        to: Address, count: c_int, datatype: Datatype, comm: CommHandle
    ) in comm {
        MpiCollective(Kind::GatherToAll, comm, 0, 0, from, own_count, own_type, to, count, datatype);
        let (comm, own) = (comm.get()?, own(from, own_count, own_type)?);
        let blocks = BlockArray::even(to, count, datatype);
        let (rank, size) = (comm.members.rank(), comm.members.size());
        let own = own.map_or_else(|| blocks.of(rank), Ok)?;
        let block = datatype.buffer(to, count)?.bytes;
        let is_small = block <= MOST_GATHERED && block * size <= MOST_GATHERED;
        // SAFETY: the program lends its items, and a block for each member.
        unsafe {
            if is_small && comm.is_everyone() {
                let all = datatype.buffer(to, count.wrapping_mul(size as c_int))?;
                ensure(own.bytes == block, Error::Truncate)?;
                let gathered = lockstep::gather(&own).or(Err(Error::Mismatch))?;
                all.fill_from(&Buffer::dense(gathered, all.bytes));
            } else {
                all_gather(comm, Some(own), &|rank| blocks.of(rank))?
            }
        }
    }

    fn MPI_Allgatherv(
        from: Address, own_count: c_int, own_type: Datatype, to: Address, counts: *const c_int,
        offsets: *const c_int, datatype: Datatype, comm: CommHandle
    ) in comm {
        MpiCollective(Kind::GatherToAll, comm, 0, 0, from, own_count, own_type, to, -1, datatype);
        let (comm, own) = (comm.get()?, own(from, own_count, own_type)?);
        // SAFETY: the program lends its items, and a count, offset and block for each member.
        unsafe {
            let blocks = BlockArray::uneven(to, counts, offsets, datatype);
            all_gather(comm, own, &|rank| blocks.of(rank))?
        }
    }

    fn MPI_Alltoall(
        from: Address, send_count: c_int, send_type: Datatype,
        to: Address, count: c_int, datatype: Datatype, comm: CommHandle
    ) in comm {
        MpiCollective(Kind::AllToAll, comm, 0, 0, from, send_count, send_type, to, count, datatype);
        let from = BlockArray::even(from, send_count, send_type);
        // SAFETY: the program lends a block for each member, on each side.
        unsafe { swap_arrays(comm, from, BlockArray::even(to, count, datatype))? }
    }

    fn MPI_Alltoallv(
        from: Address, send_counts: *const c_int, send_offsets: *const c_int, send_type: Datatype,
        to: Address, counts: *const c_int, offsets: *const c_int, datatype: Datatype,
        comm: CommHandle
    ) in comm {
        MpiCollective(Kind::AllToAll, comm, 0, 0, from, -1, send_type, to, -1, datatype);
        // SAFETY: the program lends a count, offset and block for each member, on each side.
        unsafe {
            let from = BlockArray::uneven(from, send_counts, send_offsets, send_type);
            swap_arrays(comm, from, BlockArray::uneven(to, counts, offsets, datatype))?
        }
    }

    fn MPI_Alltoallw(
        from: Address, send_counts: *const c_int, send_offsets: *const usize,
        send_types: *const Datatype, to: Address, counts: *const c_int, offsets: *const usize,
        types: *const Datatype, comm: CommHandle
    ) in comm {
        MpiCollective(Kind::AllToAll, comm, 0, 0, from, -1, 0, to, -1, 0);
        // SAFETY: the program lends a count, offset, type and block for each member, on each side
        // that is not in place. `all_to_all` asks only for members' blocks.
        unsafe {
            let sent = TypedBlocks::new(from, send_counts, send_offsets);
            let received = TypedBlocks::new(to, counts, offsets);
            let outgoing: BlockOf = &|rank| sent.of(rank, *send_types.add(rank));
            let incoming = |rank| received.of(rank, *types.add(rank));
            all_to_all(comm.get()?, (from != IN_PLACE).then_some(outgoing), &incoming)?
        }
    }
}

//! The non-blocking collectives that move a block for each rank.

use core::ffi::c_int;

use eshmem::__private::module_role;
use eshmem::message::raw::Buffer;
use eshmem_contract::probe::{Collective as Kind, MpiCollective};

use super::blocks::{BlockArray, TypedBlocks, own};
use super::kept::{kept, kept_with_types};
use crate::algorithm::collective::{AllToAll, Rooted, Way};
use crate::algorithm::operation::Operation;
use crate::base::argument::Out;
use crate::base::error::Result;
use crate::base::{Address, IN_PLACE};
use crate::object::comm::CommHandle;
use crate::object::datatype::Datatype;

module_role!(Collective);

type RequestOut<'a> = Out<'a, Option<Operation>>;

/// This rank's own block and its type, unless it is in place.
fn own_and_type(address: Address, count: c_int, datatype: Datatype) -> Result<Own> {
    let block = own(address, count, datatype)?;
    Ok((block, block.map_or(Datatype::NULL, |_| datatype)))
}

type Own = (Option<Buffer>, Datatype);

/// # Safety
/// Until the request is complete, the buffers that send are readable and the others writable.
#[inline(never)]
unsafe fn rooted(
    way: Way,
    comm: CommHandle,
    (own, own_type): Own,
    blocks: BlockArray,
    root: c_int,
    request: RequestOut,
) -> Result {
    let comm = comm.get()?;
    let count = if comm.members.rank() == root as usize { comm.members.size() } else { 0 };
    let plan = Rooted { way, own, blocks: kept(blocks, count, BlockArray::of)?, root };
    // SAFETY: the plan's buffers are `own` and the blocks.
    unsafe { Operation::start_plan(comm, own_type, plan, request) }
}

/// # Safety
/// As for [`rooted`].
#[inline(never)]
unsafe fn all_gather(
    comm: CommHandle,
    (own, own_type): Own,
    blocks: BlockArray,
    request: RequestOut,
) -> Result {
    let comm = comm.get()?;
    let blocks = kept(blocks, comm.members.size(), BlockArray::of)?;
    let own = own.map_or_else(|| blocks(comm.members.rank()), Ok)?;
    let plan = AllToAll::new(Some(move |_| Ok(own)), blocks);
    // SAFETY: the plan's buffers are `own` and the blocks.
    unsafe { Operation::start_plan(comm, own_type, plan, request) }
}

/// # Safety
/// As for [`rooted`].
#[inline(never)]
unsafe fn all_to_all(
    comm: CommHandle,
    from: BlockArray,
    to: BlockArray,
    request: RequestOut,
) -> Result {
    let (comm, size) = (comm.get()?, comm.members()?.size());
    let kept = |blocks| kept(blocks, size, BlockArray::of);
    let outgoing = (from.address != IN_PLACE).then(|| kept(from)).transpose()?;
    let plan = AllToAll::new(outgoing, kept(to)?);
    // SAFETY: the plan's buffers are the blocks.
    unsafe { Operation::start_plan(comm, Datatype::NULL, plan, request) }
}

functions! {
    fn MPI_Igather(
        from: Address, own_count: c_int, own_type: Datatype,
        to: Address, count: c_int, datatype: Datatype, root: c_int, comm: CommHandle,
        request: RequestOut
    ) in comm {
        MpiCollective(Kind::Gather, comm, root, 0, from, own_count, own_type, to, count, datatype);
        let own = own_and_type(from, own_count, own_type)?;
        // SAFETY: the program lends what the blocking call needs, until it has waited.
        unsafe {
            rooted(Way::Gather, comm, own, BlockArray::even(to, count, datatype), root, request)?
        }
    }

    fn MPI_Igatherv(
        from: Address, own_count: c_int, own_type: Datatype, to: Address, counts: *const c_int,
        offsets: *const c_int, datatype: Datatype, root: c_int, comm: CommHandle,
        request: RequestOut
    ) in comm {
        MpiCollective(Kind::Gather, comm, root, 0, from, own_count, own_type, to, -1, datatype);
        let own = own_and_type(from, own_count, own_type)?;
        // SAFETY: the program lends what the blocking call needs, until it has waited.
        unsafe {
            let blocks = BlockArray::uneven(to, counts, offsets, datatype);
            rooted(Way::Gather, comm, own, blocks, root, request)?
        }
    }

    fn MPI_Iscatter(
        from: Address, count: c_int, datatype: Datatype,
        to: Address, own_count: c_int, own_type: Datatype, root: c_int, comm: CommHandle,
        request: RequestOut
    ) in comm {
        MpiCollective(Kind::Scatter, comm, root, 0, from, count, datatype, to, own_count, own_type);
        let own = own_and_type(to, own_count, own_type)?;
        // SAFETY: the program lends what the blocking call needs, until it has waited.
        unsafe {
            rooted(Way::Scatter, comm, own, BlockArray::even(from, count, datatype), root, request)?
        }
    }

    fn MPI_Iscatterv(
        from: Address, counts: *const c_int, offsets: *const c_int, datatype: Datatype,
        to: Address, own_count: c_int, own_type: Datatype, root: c_int, comm: CommHandle,
        request: RequestOut
    ) in comm {
        MpiCollective(Kind::Scatter, comm, root, 0, from, -1, datatype, to, own_count, own_type);
        let own = own_and_type(to, own_count, own_type)?;
        // SAFETY: the program lends what the blocking call needs, until it has waited.
        unsafe {
            let blocks = BlockArray::uneven(from, counts, offsets, datatype);
            rooted(Way::Scatter, comm, own, blocks, root, request)?
        }
    }

    fn MPI_Iallgather(
        from: Address, own_count: c_int, own_type: Datatype,
        to: Address, count: c_int, datatype: Datatype, comm: CommHandle, request: RequestOut
    ) in comm {
        MpiCollective(Kind::GatherToAll, comm, 0, 0, from, own_count, own_type, to, count, datatype);
        let own = own_and_type(from, own_count, own_type)?;
        // SAFETY: the program lends what the blocking call needs, until it has waited.
        unsafe { all_gather(comm, own, BlockArray::even(to, count, datatype), request)? }
    }

    fn MPI_Iallgatherv(
        from: Address, own_count: c_int, own_type: Datatype, to: Address, counts: *const c_int,
        offsets: *const c_int, datatype: Datatype, comm: CommHandle, request: RequestOut
    ) in comm {
        MpiCollective(Kind::GatherToAll, comm, 0, 0, from, own_count, own_type, to, -1, datatype);
        let own = own_and_type(from, own_count, own_type)?;
        // SAFETY: the program lends what the blocking call needs, until it has waited.
        unsafe {
            let blocks = BlockArray::uneven(to, counts, offsets, datatype);
            all_gather(comm, own, blocks, request)?
        }
    }

    fn MPI_Ialltoall(
        from: Address, send_count: c_int, send_type: Datatype,
        to: Address, count: c_int, datatype: Datatype, comm: CommHandle, request: RequestOut
    ) in comm {
        MpiCollective(Kind::AllToAll, comm, 0, 0, from, send_count, send_type, to, count, datatype);
        let from = BlockArray::even(from, send_count, send_type);
        // SAFETY: the program lends what the blocking call needs, until it has waited.
        unsafe { all_to_all(comm, from, BlockArray::even(to, count, datatype), request)? }
    }

    fn MPI_Ialltoallv(
        from: Address, send_counts: *const c_int, send_offsets: *const c_int, send_type: Datatype,
        to: Address, counts: *const c_int, offsets: *const c_int, datatype: Datatype,
        comm: CommHandle, request: RequestOut
    ) in comm {
        MpiCollective(Kind::AllToAll, comm, 0, 0, from, -1, send_type, to, -1, datatype);
        // SAFETY: the program lends what the blocking call needs, until it has waited.
        unsafe {
            let from = BlockArray::uneven(from, send_counts, send_offsets, send_type);
            all_to_all(comm, from, BlockArray::uneven(to, counts, offsets, datatype), request)?
        }
    }

    fn MPI_Ialltoallw(
        from: Address, send_counts: *const c_int, send_offsets: *const usize,
        send_types: *const Datatype, to: Address, counts: *const c_int, offsets: *const usize,
        types: *const Datatype, comm: CommHandle, request: RequestOut
    ) in comm {
        MpiCollective(Kind::AllToAll, comm, 0, 0, from, -1, 0, to, -1, 0);
        let (comm, size) = (comm.get()?, comm.members()?.size());
        // SAFETY: the program lends what the blocking call needs, until it has waited.
        unsafe {
            let outgoing = TypedBlocks::new(from, send_counts, send_offsets);
            let outgoing = (from != IN_PLACE).then(|| kept_with_types(outgoing, size, send_types));
            let incoming = kept_with_types(TypedBlocks::new(to, counts, offsets), size, types)?;
            let plan = AllToAll::new(outgoing.transpose()?, incoming);
            Operation::start_plan(comm, Datatype::NULL, plan, request)?
        }
    }
}

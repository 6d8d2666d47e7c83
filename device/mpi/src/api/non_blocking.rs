//! The non-blocking collectives that move a block for each rank.

use core::ffi::c_int;

use eshmem::__private::module_role;
use eshmem::message::raw::Buffer;
use eshmem_contract::probe::{Collective as Kind, MpiCollective};

use super::blocks::{BlockArray, own};
use crate::algorithm::collective::{AllToAll, Blocks, Rooted};
use crate::algorithm::operation::Operation;
use crate::base::argument::Out;
use crate::base::error::Result;
use crate::base::memory::{Scratch, settle};
use crate::base::{Address, IN_PLACE};
use crate::object::comm::CommHandle;
use crate::object::datatype::Datatype;

module_role!(Collective);

type RequestOut<'a> = Out<'a, Option<Operation>>;

/// The datatypes of some blocks, which the program may free while they are in use.
struct Kept {
    types: Scratch,
    count: usize,
}

impl Kept {
    #[inline(never)]
    fn new(count: usize, type_of: &dyn Fn(usize) -> Datatype) -> Result<Self> {
        let types = Scratch::new(count * size_of::<Datatype>())?;
        let first = types.address().pointer::<Datatype>();
        for index in 0..count {
            type_of(index).retain();
            // SAFETY: the block has room for `count` types.
            unsafe { first.add(index).write(type_of(index)) };
        }
        settle(first);
        Ok(Self { types, count })
    }

    fn types(&self) -> &[Datatype] {
        // SAFETY: `new` wrote `count` types there.
        unsafe { core::slice::from_raw_parts(self.types.address().pointer(), self.count) }
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        // SAFETY: `new` retained each.
        self.types().iter().for_each(|datatype| unsafe { datatype.release() });
    }
}

/// The first `count` blocks, checked now and given later.
fn kept(blocks: BlockArray, count: usize) -> Result<impl Blocks> {
    (0..count).try_for_each(|rank| blocks.of(rank).map(drop))?;
    let kept = Kept::new(count.min(1), &|_| blocks.datatype)?;
    Ok(move |rank| {
        let _ = &kept;
        blocks.untold(rank)
    })
}

/// The same for blocks of a type each, whose offsets are in bytes.
///
/// # Safety
/// Each array has `size` elements. All but `types` stay as long as the result.
unsafe fn kept_with_types(
    size: usize,
    address: Address,
    counts: *const c_int,
    offsets: *const usize,
    types: *const Datatype,
) -> Result<impl Blocks> {
    // SAFETY: `Kept::new` asks only for the first `size`.
    let kept = Kept::new(size, &|rank| unsafe { *types.add(rank) })?;
    let blocks = move |rank| match kept.types().get(rank) {
        // SAFETY: `rank` is below `size`.
        Some::<&Datatype>(datatype) => unsafe {
            datatype.buffer(address.wrapping_add(*offsets.add(rank)), *counts.add(rank))
        },
        None => Ok(Buffer::EMPTY),
    };
    (0..size).try_for_each(|rank| blocks(rank).map(drop)).and(Ok(blocks))
}

/// This rank's own block and its type, unless it is in place.
fn own_and_type(address: Address, count: c_int, datatype: Datatype) -> Result<Own> {
    let block = own(address, count, datatype)?;
    Ok((block, block.map_or(Datatype::NULL, |_| datatype)))
}

type Own = (Option<Buffer>, Datatype);

/// # Safety
/// Until the request is complete, the buffers that send are readable and the others writable.
#[inline(never)]
unsafe fn rooted<const GATHERS: bool>(
    comm: CommHandle,
    (own, own_type): Own,
    blocks: BlockArray,
    root: c_int,
    request: RequestOut,
) -> Result {
    let comm = comm.get()?;
    let count = if comm.members.rank() == root as usize { comm.members.size() } else { 0 };
    let plan = Rooted::<_, GATHERS> { own, blocks: kept(blocks, count)?, root };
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
    let blocks = kept(blocks, comm.members.size())?;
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
    let outgoing = (from.address != IN_PLACE).then(|| kept(from, size)).transpose()?;
    let plan = AllToAll::new(outgoing, kept(to, size)?);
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
        unsafe { rooted::<true>(comm, own, BlockArray::even(to, count, datatype), root, request)? }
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
            rooted::<true>(comm, own, blocks, root, request)?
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
            rooted::<false>(comm, own, BlockArray::even(from, count, datatype), root, request)?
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
            rooted::<false>(comm, own, blocks, root, request)?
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
            let outgoing = || kept_with_types(size, from, send_counts, send_offsets, send_types);
            let outgoing = (from != IN_PLACE).then(outgoing).transpose()?;
            let plan = AllToAll::new(outgoing, kept_with_types(size, to, counts, offsets, types)?);
            Operation::start_plan(comm, Datatype::NULL, plan, request)?
        }
    }
}

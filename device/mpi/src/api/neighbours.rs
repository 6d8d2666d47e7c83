//! The neighbourhood collectives, in both their forms.

use core::ffi::c_int;

use eshmem::__private::module_role;

use super::blocks::{BlockArray, TypedBlocks};
use super::kept::{kept, kept_with_types};
use crate::algorithm::collective::BlockOf;
use crate::algorithm::neighbours::{Neighbours, block_count};
use crate::algorithm::operation::Operation;
use crate::algorithm::plan::carry_out;
use crate::base::Address;
use crate::base::argument::Out;
use crate::base::error::Result;
use crate::object::comm::CommHandle;
use crate::object::datatype::Datatype;

module_role!(Collective);

/// # Safety
/// The `outgoing` blocks are readable, and the `incoming` ones writable.
#[inline(never)]
unsafe fn swap(comm: CommHandle, outgoing: BlockOf, incoming: BlockOf) -> Result {
    let comm = comm.get()?;
    // SAFETY: the plan's buffers are the blocks.
    unsafe { carry_out(comm, Neighbours::new(comm, outgoing, incoming)?) }
}

/// If it `gathers`, every neighbour gets the first block of `from`.
///
/// # Safety
/// Until the request is complete, the blocks of `from` are readable and those of `to` writable.
#[inline(never)]
unsafe fn start(
    comm: CommHandle,
    gathers: bool,
    from: BlockArray,
    to: BlockArray,
    request: Out<Option<Operation>>,
) -> Result {
    let comm = comm.get()?;
    let count = block_count(comm)?;
    let (outgoing, incoming) =
        (kept(from, count, BlockArray::untold)?, kept(to, count, BlockArray::untold)?);
    let outgoing = move |index| outgoing(if gathers { 0 } else { index });
    let plan = Neighbours::new(comm, outgoing, incoming)?;
    // SAFETY: the plan's buffers are the blocks.
    unsafe { Operation::start_plan(comm, Datatype::NULL, plan, request) }
}

/// Exports both forms of a collective, given its two arrays of blocks.
macro_rules! both_forms {
    ($(
        fn $blocking:ident $immediate:ident($($parameters:tt)*)
        gathers $gathers:literal from $from:expr, to $to:expr;
    )*) => {$(functions! {
        fn $blocking($($parameters)*, comm: CommHandle) in comm {
            // SAFETY: the program lends a block for each neighbour, with any count and offset.
            unsafe {
                let (from, to) = ($from, $to);
                let outgoing = |index| from.untold(if $gathers { 0 } else { index });
                swap(comm, &outgoing, &|index| to.untold(index))?
            }
        }

        fn $immediate($($parameters)*, comm: CommHandle, request: Out<Option<Operation>>) in comm {
            // SAFETY: the program lends what the blocking call needs, until it has waited.
            unsafe { start(comm, $gathers, $from, $to, request)? }
        }
    })*};
}

both_forms! {
    fn MPI_Neighbor_allgather MPI_Ineighbor_allgather(
        from: Address, own_count: c_int, own_type: Datatype,
        to: Address, count: c_int, datatype: Datatype
    )
    gathers true
    from BlockArray::even(from, own_count, own_type),
    to BlockArray::even(to, count, datatype);

    fn MPI_Neighbor_allgatherv MPI_Ineighbor_allgatherv(
        from: Address, own_count: c_int, own_type: Datatype,
        to: Address, counts: *const c_int, offsets: *const c_int, datatype: Datatype
    )
    gathers true
    from BlockArray::even(from, own_count, own_type),
    to BlockArray::uneven(to, counts, offsets, datatype);

    fn MPI_Neighbor_alltoall MPI_Ineighbor_alltoall(
        from: Address, send_count: c_int, send_type: Datatype,
        to: Address, count: c_int, datatype: Datatype
    )
    gathers false
    from BlockArray::even(from, send_count, send_type),
    to BlockArray::even(to, count, datatype);

    fn MPI_Neighbor_alltoallv MPI_Ineighbor_alltoallv(
        from: Address, send_counts: *const c_int, send_offsets: *const c_int, send_type: Datatype,
        to: Address, counts: *const c_int, offsets: *const c_int, datatype: Datatype
    )
    gathers false
    from BlockArray::uneven(from, send_counts, send_offsets, send_type),
    to BlockArray::uneven(to, counts, offsets, datatype);
}

functions! {
    fn MPI_Neighbor_alltoallw(
        from: Address, send_counts: *const c_int, send_offsets: *const usize,
        send_types: *const Datatype, to: Address, counts: *const c_int, offsets: *const usize,
        types: *const Datatype, comm: CommHandle
    ) in comm {
        // SAFETY: the program lends a count, offset, type and block for each neighbour, on each side.
        unsafe {
            let from = TypedBlocks::new(from, send_counts, send_offsets);
            let to = TypedBlocks::new(to, counts, offsets);
            let outgoing = |index| from.of(index, *send_types.add(index));
            swap(comm, &outgoing, &|index| to.of(index, *types.add(index)))?
        }
    }

    fn MPI_Ineighbor_alltoallw(
        from: Address, send_counts: *const c_int, send_offsets: *const usize,
        send_types: *const Datatype, to: Address, counts: *const c_int, offsets: *const usize,
        types: *const Datatype, comm: CommHandle, request: Out<Option<Operation>>
    ) in comm {
        let comm = comm.get()?;
        let count = block_count(comm)?;
        // SAFETY: the program lends what the blocking call needs, until it has waited.
        unsafe {
            let from = TypedBlocks::new(from, send_counts, send_offsets);
            let outgoing = kept_with_types(from, count, send_types)?;
            let incoming = kept_with_types(TypedBlocks::new(to, counts, offsets), count, types)?;
            let plan = Neighbours::new(comm, outgoing, incoming)?;
            Operation::start_plan(comm, Datatype::NULL, plan, request)?
        }
    }
}

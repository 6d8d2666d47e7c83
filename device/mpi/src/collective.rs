//! The collectives that only move data. Each block goes straight from its sender to its place.

use core::ffi::c_int;
use core::ptr::{null, null_mut};

use eshmem::__private::module_role;
use eshmem::message::Communicator;
use eshmem::message::raw::{Buffer, Collective, Mode, Round, Schedule};

use crate::IN_PLACE;
use crate::comm::Handle;
use crate::datatype::Datatype;
use crate::error::{Error, Result, ensure};
use crate::operation::Operation;
use crate::point_to_point::{exchange, packed, receive, send};

module_role!(Collective);

/// Gives each rank's block. Collectives with a root ask for each once, in rank order.
type Parts<'a> = &'a dyn Fn(usize) -> Result<Buffer>;

/// The blocks of all ranks in one array.
struct Blocks {
    address: usize,
    datatype: Datatype,
    /// The items in each block, if `counts` is null.
    count: c_int,
    counts: *const c_int,
    offsets: *const c_int,
}

impl Blocks {
    fn even(address: usize, count: c_int, datatype: Datatype) -> Self {
        Self { address, datatype, count, counts: null(), offsets: null() }
    }

    /// Null arrays give a bad count, on the ranks that use them.
    fn uneven(
        address: usize,
        counts: *const c_int,
        offsets: *const c_int,
        datatype: Datatype,
    ) -> Self {
        Self { address, datatype, count: -1, counts, offsets }
    }

    #[inline(never)]
    unsafe fn of(&self, rank: usize) -> Result<Buffer> {
        let (count, offset) = if self.counts.is_null() || self.offsets.is_null() {
            (self.count, (self.count as usize).wrapping_mul(rank))
        } else {
            (*self.counts.add(rank), *self.offsets.add(rank) as usize)
        };
        let first = self.datatype.buffer(self.address, count)?;
        Ok(Buffer {
            address: first.address.wrapping_add(offset.wrapping_mul(self.datatype.extent())),
            ..first
        })
    }
}

/// This rank's own block, unless it is in place.
#[inline(never)]
unsafe fn own(address: usize, count: c_int, datatype: Datatype) -> Result<Option<Buffer>> {
    if address == IN_PLACE { Ok(None) } else { datatype.buffer(address, count).map(Some) }
}

#[inline(always)]
pub fn check_root(members: &Communicator, root: c_int) -> Result<usize> {
    ensure((root as usize) < members.size(), Error::Root).and(Ok(root as usize))
}

/// Carries out all of a collective. A round that has both messages is a barrier's, whose send
/// needs no receive, so one can follow the other.
#[inline(never)]
pub unsafe fn run(schedule: &Schedule) -> Result {
    let (Schedule { members, tag, .. }, mut outcome) = (schedule, Ok(()));
    while let Some(Round { to, from, buffer }) = schedule.next_round() {
        if let Some(to) = to {
            send(members, buffer, to, *tag, Mode::Standard);
        }
        if let Some(from) = from {
            outcome = outcome.and(receive(members, buffer, from, *tag, null_mut()));
        }
    }
    outcome
}

unsafe fn copy(to: Buffer, from: Buffer) -> Result {
    to.fill_from(from);
    ensure(from.bytes <= to.bytes, Error::Truncate)
}

/// The members in their context for collectives, and the next one's tag.
#[inline(always)]
fn begin(members: &Communicator) -> (Communicator, u32) {
    (members.for_collectives(), members.next_collective())
}

#[inline(never)]
unsafe fn gather(members: &Communicator, own: Option<Buffer>, parts: Parts, root: c_int) -> Result {
    let (root, (members, tag)) = (check_root(members, root)?, begin(members));
    if members.rank() != root {
        send(&members, own.ok_or(Error::Buffer)?, root, tag, Mode::Standard);
        return Ok(());
    }
    let mut outcome = Ok(());
    for rank in 0..members.size() {
        let part = parts(rank)?;
        outcome = outcome.and(match own {
            _ if rank != root => receive(&members, part, rank, tag, null_mut()),
            Some(own) => copy(part, own),
            None => Ok(()),
        });
    }
    outcome
}

#[inline(never)]
pub unsafe fn scatter(
    members: &Communicator,
    parts: Parts,
    own: Option<Buffer>,
    root: c_int,
) -> Result {
    let (root, (members, tag)) = (check_root(members, root)?, begin(members));
    if members.rank() != root {
        return receive(&members, own.ok_or(Error::Buffer)?, root, tag, null_mut());
    }
    let mut outcome = Ok(());
    for rank in 0..members.size() {
        match (parts(rank)?, own) {
            (part, _) if rank != root => send(&members, part, rank, tag, Mode::Standard),
            (part, Some(own)) => outcome = copy(own, part),
            (_, None) => {}
        }
    }
    outcome
}

/// Has every pair of ranks swap blocks. In each round all ranks have different partners.
#[inline(never)]
unsafe fn swap(members: &Communicator, outgoing: Option<Parts>, incoming: Parts) -> Result {
    let ((members, tag), mut outcome) = (begin(members), Ok(()));
    let (rank, size) = (members.rank(), members.size());
    for round in 0..size {
        let partner = if round >= rank { round - rank } else { round + size - rank };
        let (buffer, peer) = (incoming(partner)?, Some((partner, tag)));
        outcome = outcome.and(match outgoing {
            Some(outgoing) if partner == rank => {
                let data = outgoing(rank)?;
                if data.address == buffer.address { Ok(()) } else { copy(buffer, data) }
            }
            Some(outgoing) => {
                exchange(&members, outgoing(partner)?, peer, buffer, peer, null_mut())
            }
            None if partner == rank => Ok(()),
            None => {
                let (data, _block) = packed(buffer)?;
                exchange(&members, data, peer, buffer, peer, null_mut())
            }
        });
    }
    outcome
}

pub unsafe fn gather_to_all(members: &Communicator, own: Option<Buffer>, parts: Parts) -> Result {
    let own = own.map_or_else(|| parts(members.rank()), Ok)?;
    swap(members, Some(&|_| Ok(own)), parts)
}

unsafe fn all_to_all(members: &Communicator, from: Blocks, to: Blocks) -> Result {
    let outgoing: Parts = &|rank| from.of(rank);
    swap(members, (from.address != IN_PLACE).then_some(outgoing), &|rank| to.of(rank))
}

unsafe fn start(
    schedule: Schedule,
    comm: Handle,
    datatype: Datatype,
    handle: *mut *mut Operation,
) -> Result {
    let place = &raw mut (*Operation::joint(comm, datatype, handle)?).collective;
    place.write(Collective::new(schedule));
    (*place).start();
    Ok(())
}

functions! {
    fn MPI_Barrier(comm: Handle) in comm {
        run(&Schedule::barrier(&comm.get()?.members))?
    }

    fn MPI_Ibarrier(comm: Handle, handle: *mut *mut Operation) in comm {
        start(Schedule::barrier(&comm.get()?.members), comm, Datatype::NULL, handle)?
    }

    fn MPI_Bcast(address: usize, count: c_int, datatype: Datatype, root: c_int, comm: Handle) in comm {
        let members = &comm.get()?.members;
        run(&Schedule::broadcast(members, datatype.buffer(address, count)?, check_root(members, root)?))?
    }

    fn MPI_Ibcast(address: usize, count: c_int, datatype: Datatype, root: c_int, comm: Handle, handle: *mut *mut Operation) in comm {
        let members = &comm.get()?.members;
        let schedule = Schedule::broadcast(members, datatype.buffer(address, count)?, check_root(members, root)?);
        start(schedule, comm, datatype, handle)?
    }

    fn MPI_Gather(
        from: usize, own_count: c_int, own_type: Datatype, to: usize, count: c_int, datatype: Datatype, root: c_int, comm: Handle
    ) in comm {
        let blocks = Blocks::even(to, count, datatype);
        gather(&comm.get()?.members, own(from, own_count, own_type)?, &|rank| blocks.of(rank), root)?
    }

    fn MPI_Gatherv(
        from: usize, own_count: c_int, own_type: Datatype, to: usize, counts: *const c_int, offsets: *const c_int,
        datatype: Datatype, root: c_int, comm: Handle
    ) in comm {
        let blocks = Blocks::uneven(to, counts, offsets, datatype);
        gather(&comm.get()?.members, own(from, own_count, own_type)?, &|rank| blocks.of(rank), root)?
    }

    fn MPI_Scatter(
        from: usize, count: c_int, datatype: Datatype, to: usize, own_count: c_int, own_type: Datatype, root: c_int, comm: Handle
    ) in comm {
        let blocks = Blocks::even(from, count, datatype);
        scatter(&comm.get()?.members, &|rank| blocks.of(rank), own(to, own_count, own_type)?, root)?
    }

    fn MPI_Scatterv(
        from: usize, counts: *const c_int, offsets: *const c_int, datatype: Datatype, to: usize, own_count: c_int,
        own_type: Datatype, root: c_int, comm: Handle
    ) in comm {
        let blocks = Blocks::uneven(from, counts, offsets, datatype);
        scatter(&comm.get()?.members, &|rank| blocks.of(rank), own(to, own_count, own_type)?, root)?
    }

    fn MPI_Allgather(
        from: usize, own_count: c_int, own_type: Datatype, to: usize, count: c_int, datatype: Datatype, comm: Handle
    ) in comm {
        let blocks = Blocks::even(to, count, datatype);
        gather_to_all(&comm.get()?.members, own(from, own_count, own_type)?, &|rank| blocks.of(rank))?
    }

    fn MPI_Allgatherv(
        from: usize, own_count: c_int, own_type: Datatype, to: usize, counts: *const c_int, offsets: *const c_int,
        datatype: Datatype, comm: Handle
    ) in comm {
        let blocks = Blocks::uneven(to, counts, offsets, datatype);
        gather_to_all(&comm.get()?.members, own(from, own_count, own_type)?, &|rank| blocks.of(rank))?
    }

    fn MPI_Alltoall(
        from: usize, send_count: c_int, send_type: Datatype, to: usize, count: c_int, datatype: Datatype, comm: Handle
    ) in comm {
        all_to_all(&comm.get()?.members, Blocks::even(from, send_count, send_type), Blocks::even(to, count, datatype))?
    }

    fn MPI_Alltoallv(
        from: usize, send_counts: *const c_int, send_offsets: *const c_int, send_type: Datatype,
        to: usize, counts: *const c_int, offsets: *const c_int, datatype: Datatype, comm: Handle
    ) in comm {
        let from = Blocks::uneven(from, send_counts, send_offsets, send_type);
        all_to_all(&comm.get()?.members, from, Blocks::uneven(to, counts, offsets, datatype))?
    }

    fn MPI_Alltoallw(
        from: usize, send_counts: *const c_int, send_offsets: *const isize, send_types: *const Datatype,
        to: usize, counts: *const c_int, offsets: *const isize, types: *const Datatype, comm: Handle
    ) in comm {
        let outgoing: Parts = &|rank| {
            (*send_types.add(rank)).buffer(from.wrapping_add_signed(*send_offsets.add(rank)), *send_counts.add(rank))
        };
        let incoming = |rank| (*types.add(rank)).buffer(to.wrapping_add_signed(*offsets.add(rank)), *counts.add(rank));
        swap(&comm.get()?.members, (from != IN_PLACE).then_some(outgoing), &incoming)?
    }
}

//! Scans, and reductions whose result is scattered.

use core::ffi::c_int;

use eshmem::__private::module_role;
use eshmem::message::raw::{Buffer, RawCommunicator, Reduction, Round, Schedule};

use super::plan::{Plan, Turn};
use super::reduce::{Call, Workspace};
use crate::base::argument::counted;
use crate::base::error::{Error, Result};
use crate::base::{Address, BOTTOM, IN_PLACE};
use crate::object::comm::Comm;

module_role!(Collective);

/// The combination so far passes from each rank to the next.
pub struct Scan {
    call: Call,
    /// Whether a rank's result takes in its own items.
    is_inclusive: bool,
    workspace: Workspace,
    /// How to combine; the combination of the ranks before this one; and that with this one's too.
    begun: Option<(Reduction, Buffer, Buffer)>,
}

impl Scan {
    #[inline(always)]
    pub fn new(call: Call, is_inclusive: bool) -> Self {
        Self { call, is_inclusive, workspace: Workspace::NONE, begun: None }
    }
}

// SAFETY: it names the ranks beside its own, if they exist. Its buffers are the call's, or lie in
// its workspace.
unsafe impl Plan for Scan {
    #[inline(always)]
    fn begin(&mut self, comm: &Comm) -> Result {
        let Self { call, is_inclusive, .. } = *self;
        let (own, how) = call.prepare(&mut self.workspace)?;
        let result = if is_inclusive || comm.members.rank() > 0 { call.result()? } else { own };
        let spare = Buffer { address: self.workspace.spares(&call, &own, 1)?[0], ..own };
        self.begun = Some(if is_inclusive { (how, spare, result) } else { (how, result, spare) });
        Ok(())
    }

    #[inline(always)]
    unsafe fn turn(&mut self, members: &RawCommunicator, index: usize) -> Result<Turn> {
        let (rank, Some((how, before, through))) = (members.rank(), self.begun) else {
            return Ok(Turn::End);
        };
        Ok(match index {
            0 => Turn::Copy { data: Buffer { address: how.own, ..through }, buffer: through },
            1 | 2 if rank == 0 => Turn::Skip,
            1 => Turn::Receive(rank - 1, before),
            2 => {
                // SAFETY: both buffers have the count and the type that `how` was made for.
                unsafe { (how.combine)(how.operator, before.address, &through) };
                Turn::Skip
            }
            3 if rank + 1 < members.size() => Turn::Send(rank + 1, through),
            _ => Turn::End,
        })
    }
}

/// Reduces to rank 0, which hands each rank its share of the items.
pub struct ReduceAndScatter<Share> {
    call: Call,
    /// It is given only members' ranks.
    share: Share,
    workspace: Workspace,
    /// Where rank 0 has the result.
    room: Workspace,
    reduction: Option<Schedule>,
    /// The next rank to be served, and the origin of its share.
    next: (usize, Address),
}

impl<Share: Fn(usize) -> c_int> ReduceAndScatter<Share> {
    #[inline(always)]
    pub fn new(call: Call, share: Share) -> Self {
        let (workspace, room) = (Workspace::NONE, Workspace::NONE);
        Self { call, share, workspace, room, reduction: None, next: (0, BOTTOM) }
    }
}

// SAFETY: a schedule names only members, and the other ranks are below the size. The shares make
// up the result in `room`.
unsafe impl<Share: Fn(usize) -> c_int> Plan for ReduceAndScatter<Share> {
    #[inline(always)]
    fn begin(&mut self, comm: &Comm) -> Result {
        let (members, share, mut whole) = (&comm.members, &self.share, self.call);
        whole.datatype.buffer(whole.to, share(members.rank()))?;
        let add = |total: c_int, rank| {
            counted(share(rank)).and(total.checked_add(share(rank)).ok_or(Error::Count))
        };
        whole.count = (0..members.size()).try_fold(0, add)?;
        if whole.from == IN_PLACE {
            whole.from = whole.to;
        }
        let own = whole.datatype.buffer(whole.from, whole.count)?;
        if members.rank() == 0 {
            let offset = own.address.distance_from(whole.from);
            whole.to = self.room.spares(&whole, &own, 1)?[0].wrapping_sub(offset);
        }
        self.reduction = Some(whole.plan(Some(0), comm.handle(), &mut self.workspace)?);
        self.next = (0, whole.to);
        Ok(())
    }

    #[inline(always)]
    unsafe fn turn(&mut self, members: &RawCommunicator, _: usize) -> Result<Turn> {
        // SAFETY: the last turn is complete, and the buffers may be used.
        match self.reduction.as_ref().and_then(|reduction| unsafe { reduction.next_round() }) {
            Some(Round { to: Some(to), buffer, .. }) => return Ok(Turn::Send(to, buffer)),
            Some(Round { from: Some(from), buffer, .. }) => return Ok(Turn::Receive(from, buffer)),
            Some(_) => return Ok(Turn::Skip),
            None => {}
        }
        let ((rank, origin), datatype) = (self.next, self.call.datatype);
        if rank == if members.rank() == 0 { members.size() } else { 1 } {
            return Ok(Turn::End);
        }
        let (count, own_count) = ((self.share)(rank), (self.share)(members.rank()));
        self.next = (rank + 1, origin.wrapping_add(datatype.extent().wrapping_mul(count as usize)));
        let buffer = datatype.buffer(self.call.to, own_count)?;
        if members.rank() != 0 {
            return Ok(Turn::Receive(0, buffer));
        }
        let data = datatype.buffer(origin, count)?;
        Ok(if rank == 0 { Turn::Copy { data, buffer } } else { Turn::Send(rank, data) })
    }
}

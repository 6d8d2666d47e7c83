//! Scans, and reductions whose result is scattered.

use core::borrow::Borrow;
use core::ffi::c_int;
use core::mem::MaybeUninit;

use eshmem::__private::module_role;
use eshmem::message::raw::{Buffer, RawCommunicator, Reduction, Schedule};

use super::plan::{Plan, Turn};
use super::reduce::{Call, Workspace};
use crate::base::IN_PLACE;
use crate::base::argument::counted;
use crate::base::error::{Error, Result};
use crate::base::memory::settle;
use crate::object::comm::Comm;

module_role!(Collective);

/// The combination so far passes from each rank to the next.
pub struct Scan<C> {
    call: C,
    /// Whether a rank's result takes in its own items.
    is_inclusive: bool,
    workspace: Workspace,
    /// This rank's items, and how to combine. The spare buffers take the combination of the ranks
    /// before this one, and that with this one's too.
    begun: MaybeUninit<(Buffer, Reduction)>,
}

impl<C: Borrow<Call>> Scan<C> {
    #[inline(always)]
    pub fn new(call: C, is_inclusive: bool) -> Self {
        Self { call, is_inclusive, workspace: Workspace::NONE, begun: MaybeUninit::uninit() }
    }
}

// SAFETY: it names the ranks beside its own, if they exist. Its buffers are the call's, or lie in
// its workspace.
unsafe impl<C: Borrow<Call>> Plan for Scan<C> {
    #[inline(always)]
    fn begin(&mut self, comm: &Comm) -> Result {
        let call = self.call.borrow();
        let (own, how) = call.prepare(&mut self.workspace)?;
        let has_result = self.is_inclusive || comm.members.rank() > 0;
        let result = if has_result { call.result()? } else { own }.address;
        let [spare, _] = self.workspace.spares(call, &own, 1)?;
        let spare = if self.is_inclusive { [spare, result] } else { [result, spare] };
        self.begun.write((own, Reduction { spare, ..how }));
        Ok(())
    }

    #[inline(always)]
    unsafe fn turn(&mut self, members: &RawCommunicator, index: usize) -> Result<Turn> {
        // SAFETY: the plan has begun.
        let (own, how) = unsafe { self.begun.assume_init_ref() };
        let [before, through] = how.spare.map(|address| Buffer { address, ..*own });
        let rank = members.rank();
        if index == 0 {
            if through.address != own.address {
                // SAFETY: both have the count and the type of the call.
                unsafe { through.fill_from(own) };
            }
            return Ok(if rank == 0 { Turn::Skip } else { Turn::Receive(rank - 1, before) });
        }
        if index > 1 {
            return Ok(Turn::End);
        }
        if rank != 0 {
            // SAFETY: both buffers have the count and the type that `how` was made for.
            unsafe { how.apply(before.address, &through) };
        }
        Ok(if rank + 1 < members.size() { Turn::Send(rank + 1, through) } else { Turn::End })
    }
}

/// Reduces to rank 0, which hands each rank its share of the items.
pub struct ReduceAndScatter<Share> {
    /// Once it has begun, this is the whole reduction, and `to` is the origin of the next share.
    call: Call,
    /// It is given only members' ranks.
    share: Share,
    workspace: Workspace,
    /// Where rank 0 has the result.
    room: Workspace,
    reduction: MaybeUninit<Schedule>,
    own_share: Buffer,
}

impl<Share: Fn(usize) -> c_int> ReduceAndScatter<Share> {
    #[inline(always)]
    pub fn new(call: Call, share: Share) -> Self {
        let (workspace, room) = (Workspace::NONE, Workspace::NONE);
        let reduction = MaybeUninit::uninit();
        Self { call, share, workspace, room, reduction, own_share: Buffer::EMPTY }
    }
}

// SAFETY: a schedule names only members, and the other ranks are below the size. The shares make
// up the result in `room`.
unsafe impl<Share: Fn(usize) -> c_int> Plan for ReduceAndScatter<Share> {
    #[inline(always)]
    fn begin(&mut self, comm: &Comm) -> Result {
        let (members, share, whole) = (&comm.members, &self.share, &mut self.call);
        self.own_share = whole.datatype.buffer(whole.to, share(members.rank()))?;
        let add = |total: c_int, rank| {
            counted(share(rank)).and(total.checked_add(share(rank)).ok_or(Error::Count))
        };
        whole.count = (0..members.size()).try_fold(0, add)?;
        if whole.from == IN_PLACE {
            whole.from = whole.to;
        }
        settle(whole);
        let own = whole.datatype.buffer(whole.from, whole.count)?;
        if members.rank() == 0 {
            let offset = own.address.distance_from(whole.from);
            whole.to = self.room.spares(whole, &own, 1)?[0].wrapping_sub(offset);
            settle(whole);
        }
        self.reduction.write(whole.plan(Some(0), comm.handle(), &mut self.workspace)?);
        Ok(())
    }

    #[inline(always)]
    unsafe fn opening(&self) -> Option<&Schedule> {
        // SAFETY: the plan has begun.
        Some(unsafe { self.reduction.assume_init_ref() })
    }

    #[inline(always)]
    unsafe fn turn(&mut self, members: &RawCommunicator, rank: usize) -> Result<Turn> {
        let is_first = members.rank() == 0;
        if rank == if is_first { members.size() } else { 1 } {
            return Ok(Turn::End);
        }
        if !is_first {
            return Ok(Turn::Receive(0, self.own_share));
        }
        let (origin, count, datatype) = (self.call.to, (self.share)(rank), self.call.datatype);
        self.call.to = origin.wrapping_add(datatype.extent().wrapping_mul(count as usize));
        let data = datatype.buffer(origin, count)?;
        Ok(if rank == 0 {
            Turn::Copy { data, buffer: self.own_share }
        } else {
            Turn::Send(rank, data)
        })
    }
}

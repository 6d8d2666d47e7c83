//! Reductions and scans. All combine in rank order.

use core::ffi::c_int;
use core::ptr::null_mut;

use eshmem::__private::module_role;
use eshmem::message::raw::{Buffer, Collective, Mode, Reduction, Schedule};

use crate::collective::{check_root, run, scatter};
use crate::comm::Handle;
use crate::datatype::Datatype;
use crate::error::{Error, Result, ensure};
use crate::operation::Operation;
use crate::operator::{Combination, Kernel, Operator, kernel};
use crate::point_to_point::{receive, send};
use crate::{IN_PLACE, Scratch, array, counted};

module_role!(Collective);

/// Items up to this size in all need no `malloc`.
const SMALL_BYTES: usize = 16;

/// What a reduction needs until it is complete. It must not move once it has been used.
pub struct Workspace {
    combination: Combination,
    block: Scratch,
    small: [u64; 2 * SMALL_BYTES / 8],
}

/// A reduction, as the program gave it.
#[derive(Clone, Copy)]
struct Call {
    /// It may be `MPI_IN_PLACE`.
    from: usize,
    to: usize,
    count: c_int,
    datatype: Datatype,
    operator: Operator,
    kernel: Option<Kernel>,
}

impl Workspace {
    pub const NONE: Self =
        Self { combination: Combination::NONE, block: Scratch::NONE, small: [0; _] };

    /// The addresses of `wanted` buffers like those of `call`, which is 1 or 2.
    #[inline(never)]
    unsafe fn spares(&mut self, call: &Call, own: &Buffer, wanted: usize) -> Result<[usize; 2]> {
        // From a buffer's address to its lowest byte, and from there to its end.
        let (lowest, span) = if own.shape.is_null() {
            (0, own.bytes)
        } else {
            let facts = call.datatype.facts()?;
            let ([lower, upper], reach) =
                (facts.true_bounds, (call.count as isize - 1).max(0).wrapping_mul(facts.extent()));
            // An operator may copy whole items, padding included.
            let length = upper.abs_diff(lower).max(facts.extent().unsigned_abs());
            (lower.wrapping_add(reach.min(0)) as usize, length.saturating_add(reach.unsigned_abs()))
        };
        // The items keep their alignment.
        let skew = own.address.wrapping_add(lowest) % 8;
        let each = span.saturating_add(skew + 7) & !7;
        let mut start = (&raw mut self.small).expose_provenance();
        if each > SMALL_BYTES {
            self.block = Scratch::new(each.saturating_mul(wanted))?;
            start = self.block.0;
        }
        let first = (start + skew).wrapping_sub(lowest);
        Ok([first, first.wrapping_add(each)])
    }
}

impl Call {
    #[inline(always)]
    unsafe fn new(
        from: usize,
        to: usize,
        count: c_int,
        datatype: Datatype,
        operator: Operator,
    ) -> Self {
        Self { from, to, count, datatype, operator, kernel: kernel(operator, datatype) }
    }

    /// This PE's contribution, and the reduction with no spare buffers yet.
    #[inline(never)]
    unsafe fn begin(&self, workspace: &mut Workspace) -> Result<(Buffer, Reduction)> {
        let origin = if self.from == IN_PLACE { self.to } else { self.from };
        let own = self.datatype.buffer(origin, self.count)?;
        let combine = self.kernel.ok_or(Error::Operator)?;
        workspace.combination = Combination::new(
            self.operator,
            self.count,
            self.datatype,
            own.address.wrapping_sub(origin),
        );
        let operator = (&raw const workspace.combination).expose_provenance();
        Ok((own, Reduction { own: own.address, spare: [0; 2], combine, operator }))
    }

    #[inline(never)]
    unsafe fn result(&self) -> Result<Buffer> {
        ensure(
            self.to != IN_PLACE && (self.to != self.from || self.count == 0 || self.to == 0),
            Error::Buffer,
        )?;
        self.datatype.buffer(self.to, self.count)
    }

    /// The reduction to `root`, or else to all.
    #[inline(never)]
    unsafe fn plan(
        &self,
        root: Option<c_int>,
        comm: Handle,
        workspace: &mut Workspace,
    ) -> Result<Schedule> {
        let members = &comm.get()?.members;
        let root = root.map(|root| check_root(members, root)).transpose()?;
        let has_result = root.is_none_or(|root| root == members.rank());
        ensure(has_result || self.from != IN_PLACE, Error::Buffer)?;
        let (own, mut how) = self.begin(workspace)?;
        let result = if has_result { self.result()? } else { own };
        if Schedule::combines(members) {
            how.spare = workspace.spares(self, &own, if has_result { 1 } else { 2 })?;
            if has_result {
                how.spare[1] = result.address;
            }
        }
        Ok(Schedule::reduce(members, result, root, how))
    }

    #[inline(never)]
    unsafe fn reduce(&self, root: Option<c_int>, comm: Handle) -> Result {
        let mut workspace = Workspace::NONE;
        run(self.plan(root, comm, &mut workspace).as_ref().map_err(|&error| error)?)
    }

    #[inline(never)]
    unsafe fn start(
        &self,
        root: Option<c_int>,
        comm: Handle,
        handle: *mut *mut Operation,
    ) -> Result {
        comm.get()?;
        let joint = Operation::joint(comm, self.datatype, handle)?;
        let planned = self.plan(root, comm, &mut (*joint).workspace);
        let schedule = planned.inspect_err(|_| Operation::free(handle.replace(null_mut())))?;
        (&raw mut (*joint).collective).write(Collective::new(schedule));
        (*joint).collective.start();
        Ok(())
    }

    /// The combination so far passes from each rank to the next.
    #[inline(never)]
    unsafe fn scan(&self, includes_own: bool, comm: Handle) -> Result {
        let members = &comm.get()?.members;
        let (tag, members, mut workspace) =
            (members.next_collective(), &members.for_collectives(), Workspace::NONE);
        let ((own, how), rank) = (self.begin(&mut workspace)?, members.rank());
        let result = if includes_own || rank > 0 { self.result()? } else { own };
        let spare = Buffer { address: workspace.spares(self, &own, 1)?[0], ..own };
        let (before, through) = if includes_own { (spare, result) } else { (result, spare) };
        if through.address != own.address {
            through.fill_from(own);
        }
        let mut outcome = Ok(());
        if rank > 0 {
            outcome = receive(members, before, rank - 1, tag, null_mut());
            (how.combine)(how.operator, before.address, &through);
        }
        if rank + 1 < members.size() {
            send(members, through, rank + 1, tag, Mode::Standard);
        }
        outcome
    }

    /// Reduces to rank 0, which hands each rank its `share` of the items.
    #[inline(never)]
    unsafe fn reduce_and_scatter(mut self, share: &dyn Fn(usize) -> c_int, comm: Handle) -> Result {
        let members = &comm.get()?.members;
        let own_share = self.datatype.buffer(self.to, share(members.rank()))?;
        let add = |total: c_int, rank| {
            counted(share(rank)).and(total.checked_add(share(rank)).ok_or(Error::Count))
        };
        self.count = (0..members.size()).try_fold(0, add)?;
        if self.from == IN_PLACE {
            self.from = self.to;
        }
        let (own, mut room) = (self.datatype.buffer(self.from, self.count)?, Workspace::NONE);
        if members.rank() == 0 {
            self.to =
                room.spares(&self, &own, 1)?[0].wrapping_sub(own.address.wrapping_sub(self.from));
        }
        self.reduce(Some(0), comm)?;
        let next = core::cell::Cell::new(self.to);
        let part = |rank| {
            let length = self.datatype.extent().wrapping_mul(share(rank) as usize);
            self.datatype.buffer(next.replace(next.get().wrapping_add(length)), share(rank))
        };
        scatter(members, &part, Some(own_share), 0)
    }
}

functions! {
    #[inline(always)]
    fn MPI_Reduce(from: usize, to: usize, count: c_int, datatype: Datatype, operator: Operator, root: c_int, comm: Handle) in comm {
        Call::new(from, to, count, datatype, operator).reduce(Some(root), comm)?
    }

    #[inline(always)]
    fn MPI_Allreduce(from: usize, to: usize, count: c_int, datatype: Datatype, operator: Operator, comm: Handle) in comm {
        Call::new(from, to, count, datatype, operator).reduce(None, comm)?
    }

    #[inline(always)]
    fn MPI_Ireduce(
        from: usize, to: usize, count: c_int, datatype: Datatype, operator: Operator, root: c_int, comm: Handle, handle: *mut *mut Operation
    ) in comm {
        Call::new(from, to, count, datatype, operator).start(Some(root), comm, handle)?
    }

    #[inline(always)]
    fn MPI_Iallreduce(
        from: usize, to: usize, count: c_int, datatype: Datatype, operator: Operator, comm: Handle, handle: *mut *mut Operation
    ) in comm {
        Call::new(from, to, count, datatype, operator).start(None, comm, handle)?
    }

    #[inline(always)]
    fn MPI_Scan(from: usize, to: usize, count: c_int, datatype: Datatype, operator: Operator, comm: Handle) in comm {
        Call::new(from, to, count, datatype, operator).scan(true, comm)?
    }

    #[inline(always)]
    fn MPI_Exscan(from: usize, to: usize, count: c_int, datatype: Datatype, operator: Operator, comm: Handle) in comm {
        Call::new(from, to, count, datatype, operator).scan(false, comm)?
    }

    #[inline(always)]
    fn MPI_Reduce_scatter(from: usize, to: usize, counts: *const c_int, datatype: Datatype, operator: Operator, comm: Handle) in comm {
        array(counts, 1)?;
        Call::new(from, to, 0, datatype, operator).reduce_and_scatter(&|rank| *counts.add(rank), comm)?
    }

    #[inline(always)]
    fn MPI_Reduce_scatter_block(from: usize, to: usize, count: c_int, datatype: Datatype, operator: Operator, comm: Handle) in comm {
        Call::new(from, to, 0, datatype, operator).reduce_and_scatter(&|_| count, comm)?
    }

    #[inline(always)]
    fn MPI_Reduce_local(from: usize, to: usize, count: c_int, datatype: Datatype, operator: Operator) {
        let (call, mut workspace) = (Call::new(from, to, count, datatype, operator), Workspace::NONE);
        let (own, how) = call.begin(&mut workspace)?;
        (how.combine)(how.operator, own.address, &call.result()?)
    }
}

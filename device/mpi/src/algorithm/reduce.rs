//! Reductions and scans. All combine in rank order.

use core::cell::Cell;
use core::ffi::c_int;

use eshmem::__private::{address_of, copy, module_role};
use eshmem::message::raw::{Buffer, Mode, Reduction, Schedule, lockstep};

use super::collective::{begin, check_root, run, scatter};
use super::point_to_point::{receive, send};
use crate::base::argument::counted;
use crate::base::error::{Error, Result, ensure};
use crate::base::memory::{Scratch, settle};
use crate::base::{Address, BOTTOM, IN_PLACE};
use crate::object::comm::CommHandle;
use crate::object::datatype::Datatype;
use crate::object::operator::{Combination, Combine, Operator};
use crate::object::status::StatusOut;

module_role!(Collective);

/// Items up to this size in all need no `malloc`.
const SMALL_BYTES: usize = 16;
const ALIGNMENT: usize = align_of::<u64>();

/// What a reduction needs until it is complete. It must not move once it has been used.
pub struct Workspace {
    combination: Combination,
    block: Scratch,
    small: [u64; 2 * SMALL_BYTES / size_of::<u64>()],
}

/// A reduction, as the program gave it.
#[derive(Clone, Copy)]
pub struct Call {
    /// It may be `MPI_IN_PLACE`.
    from: Address,
    to: Address,
    count: c_int,
    pub datatype: Datatype,
    operator: Operator,
    combine: Option<Combine>,
}

/// Whether a rank's result in a scan takes in its own items.
#[derive(Clone, Copy, PartialEq)]
pub enum Scan {
    Exclusive,
    Inclusive,
}

impl Workspace {
    pub const NONE: Self =
        Self { combination: Combination::NONE, block: Scratch::NONE, small: [0; _] };

    /// The addresses of `wanted` buffers like `own`, which is 1 or 2.
    #[inline(never)]
    fn spares(&mut self, call: &Call, own: &Buffer, wanted: usize) -> Result<[Address; 2]> {
        // From a buffer's address to its lowest byte, and from there to its end.
        let (lowest, span) = if own.shape.is_null() {
            (0, own.bytes)
        } else {
            let properties = call.datatype.properties()?;
            let [lower, upper] = properties.true_bounds;
            let to_last_item = (call.count as isize - 1).max(0).wrapping_mul(properties.extent());
            // An operator may copy whole items, padding included.
            let item = upper.abs_diff(lower).max(properties.extent().unsigned_abs());
            let lowest = lower.wrapping_add(to_last_item.min(0));
            (lowest as usize, item.saturating_add(to_last_item.unsigned_abs()))
        };
        // The items keep their alignment.
        let skew = own.address.wrapping_add(lowest).get() % ALIGNMENT;
        let each = span.saturating_add(skew + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
        let mut start = address_of(&raw mut self.small);
        if each > SMALL_BYTES {
            let block = Scratch::new(each.saturating_mul(wanted))?;
            start = block.address();
            self.block = block;
        }
        let first = (start + skew).wrapping_sub(lowest);
        Ok([first, first.wrapping_add(each)])
    }
}

impl Call {
    /// # Safety
    /// Until the reduction is complete, the items at `from` are readable; and on a member that
    /// gets a result, those at `to` are readable and writable.
    #[inline(always)]
    pub unsafe fn new(
        from: Address,
        to: Address,
        count: c_int,
        datatype: Datatype,
        operator: Operator,
    ) -> Self {
        Self { from, to, count, datatype, operator, combine: operator.combine_for(datatype) }
    }

    /// This PE's contribution, and the reduction with no spare buffers yet.
    #[inline(never)]
    fn prepare(&self, workspace: &mut Workspace) -> Result<(Buffer, Reduction)> {
        let origin = if self.from == IN_PLACE { self.to } else { self.from };
        let own = self.datatype.buffer(origin, self.count)?;
        let combine = self.combine.ok_or(Error::Operator)?;
        let offset = own.address.distance_from(origin);
        workspace.combination = Combination::new(self.operator, self.count, self.datatype, offset);
        let operator = (&raw const workspace.combination).expose_provenance();
        Ok((own, Reduction { own: own.address, spare: [BOTTOM; 2], combine, operator }))
    }

    #[inline(always)]
    fn result(&self) -> Result<Buffer> {
        let is_aliased = self.to == self.from && self.count != 0 && self.to != BOTTOM;
        ensure(self.to != IN_PLACE, Error::InPlace)?;
        ensure(!is_aliased, Error::Aliased)?;
        self.datatype.buffer(self.to, self.count)
    }

    /// The reduction to `root`, or else to all. It points into `workspace`.
    #[inline(never)]
    pub fn plan(
        &self,
        root: Option<c_int>,
        comm: CommHandle,
        workspace: &mut Workspace,
    ) -> Result<Schedule> {
        let members = comm.members()?;
        let root = root.map(|root| check_root(members, root)).transpose()?;
        let has_result = root.is_none_or(|root| root == members.rank());
        ensure(has_result || self.from != IN_PLACE, Error::InPlace)?;
        let (own, mut how) = self.prepare(workspace)?;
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
    pub fn reduce(&self, root: Option<c_int>, comm: CommHandle) -> Result {
        let mut workspace = Workspace::NONE;
        match &self.plan(root, comm, &mut workspace) {
            // SAFETY: its buffers are those that `new` was promised, or lie in `workspace`.
            Ok(schedule) => unsafe { run(schedule) },
            Err(error) => Err(*error),
        }
    }

    /// A reduction to all. A small one among all PEs needs no messages.
    #[inline(always)]
    pub fn reduce_to_all(&self, comm: CommHandle) -> Result {
        let Self { from, to, count, datatype, operator, combine } = *self;
        let is_simple = datatype.is_basic() && operator.is_predefined();
        let bytes = (count as usize).saturating_mul(datatype.basic_size());
        if !(is_simple && bytes <= lockstep::MOST_REDUCED && comm.get()?.is_everyone()) {
            return self.reduce(None, comm);
        }
        let own = datatype.buffer(if from == IN_PLACE { to } else { from }, count)?;
        let (combine, result) = (combine.ok_or(Error::Operator)?, self.result()?);
        let how = Combination::new(operator, count, datatype, 0);
        // SAFETY: `new` was promised both buffers, and `combine` was chosen for `how`.
        unsafe { reduce_in_lockstep(own.address, result.address, bytes, combine, &how) }
    }

    /// Combines the items at `from` into those at `to`, on this PE alone.
    #[inline(always)]
    pub fn reduce_locally(&self) -> Result {
        let mut workspace = Workspace::NONE;
        let (own, how) = self.prepare(&mut workspace)?;
        // SAFETY: `prepare` made `how` for this call, whose two buffers `new` was promised.
        unsafe { (how.combine)(how.operator, own.address, &self.result()?) };
        Ok(())
    }

    /// The combination so far passes from each rank to the next.
    #[inline(never)]
    pub fn scan(&self, scan: Scan, comm: CommHandle) -> Result {
        let (members, tag) = begin(comm.members()?);
        let (rank, is_inclusive) = (members.rank(), scan == Scan::Inclusive);
        let mut workspace = Workspace::NONE;
        let (own, how) = self.prepare(&mut workspace)?;
        let result = if is_inclusive || rank > 0 { self.result()? } else { own };
        let spare = Buffer { address: workspace.spares(self, &own, 1)?[0], ..own };
        // The combination of the ranks before this one, and that with this one's too.
        let (before, through) = if is_inclusive { (spare, result) } else { (result, spare) };
        let mut outcome = Ok(());
        // SAFETY: `new` was promised `own` and `result`, `spare` lies in `workspace`, and all
        // three have the count and the type that `how` was made for.
        unsafe {
            if through.address != own.address {
                through.fill_from(own);
            }
            if rank > 0 {
                outcome = receive(&members, before, rank - 1, tag, StatusOut::IGNORE);
                (how.combine)(how.operator, before.address, &through);
            }
            if rank + 1 < members.size() {
                send(&members, through, rank + 1, tag, Mode::Standard);
            }
        }
        outcome
    }

    /// Reduces to rank 0, which hands each rank its `share` of the items. `share` is given only
    /// members' ranks.
    #[inline(never)]
    pub fn reduce_and_scatter(
        mut self,
        share: &dyn Fn(usize) -> c_int,
        comm: CommHandle,
    ) -> Result {
        let members = comm.members()?;
        let own_share = self.datatype.buffer(self.to, share(members.rank()))?;
        let add = |total: c_int, rank| {
            counted(share(rank)).and(total.checked_add(share(rank)).ok_or(Error::Count))
        };
        self.count = (0..members.size()).try_fold(0, add)?;
        if self.from == IN_PLACE {
            self.from = self.to;
        }
        let own = self.datatype.buffer(self.from, self.count)?;
        let mut room = Workspace::NONE;
        if members.rank() == 0 {
            let offset = own.address.distance_from(self.from);
            self.to = room.spares(&self, &own, 1)?[0].wrapping_sub(offset);
        }
        self.reduce(Some(0), comm)?;
        let next = Cell::new(self.to);
        let block_of = |rank| {
            let length = self.datatype.extent().wrapping_mul(share(rank) as usize);
            let origin = next.replace(next.get().wrapping_add(length));
            self.datatype.buffer(origin, share(rank))
        };
        // SAFETY: on rank 0 the blocks make up the result in `room`. `new` was promised the share.
        unsafe { scatter(members, &block_of, Some(own_share), 0) }
    }
}

/// # Safety
/// `from` is readable and `to` writable for `bytes`, which are at most [`lockstep::MOST_REDUCED`].
/// `combine` is for `how`, whose items are that long.
#[inline(never)]
unsafe fn reduce_in_lockstep(
    from: Address,
    to: Address,
    bytes: usize,
    combine: Combine,
    how: &Combination,
) -> Result {
    let mut value = 0u64;
    let place = address_of(&raw mut value);
    settle(from.pointer::<u8>());
    // SAFETY: each copy and each combination is of `bytes`, which fit a `u64`.
    unsafe {
        copy_small(place, from, bytes);
        let outcome = lockstep::reduce(&mut value, bytes, |left, right| {
            let right = Buffer::dense(address_of(&raw mut *right), bytes);
            combine(address_of(how).get(), address_of(left), &right);
        });
        copy_small(to, address_of(&value), bytes);
        settle(to.pointer::<u8>());
        outcome.or(Err(Error::Mismatch))
    }
}

/// A copy that makes no call for one aligned word.
///
/// # Safety
/// `from` is readable and `to` writable for `bytes`.
#[inline(always)]
unsafe fn copy_small(to: Address, from: Address, bytes: usize) {
    // SAFETY: both ends have `bytes`, and a word moves only if both are aligned.
    unsafe {
        if bytes == 4 && (to.get() | from.get()).is_multiple_of(4) {
            to.pointer::<u32>().write(from.pointer::<u32>().read());
        } else {
            copy(to, from, bytes);
        }
    }
}

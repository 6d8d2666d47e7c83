//! Reductions. All combine in rank order.

use core::ffi::c_int;

use eshmem::__private::{address_of, copy, module_role};
use eshmem::message::raw::{Buffer, Reduction, Schedule, lockstep};

use super::collective::check_root;
use super::plan::run;
use crate::base::error::{Error, Result, ensure};
use crate::base::memory::{Scratch, settle};
use crate::base::{Address, BOTTOM, IN_PLACE};
use crate::object::comm::CommHandle;
use crate::object::datatype::Datatype;
use crate::object::operator::{Combination, Combine, CombineWords, Operator};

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
    pub from: Address,
    pub to: Address,
    pub count: c_int,
    pub datatype: Datatype,
    operator: Operator,
    combine: Option<Combine>,
}

impl Workspace {
    pub const NONE: Self =
        Self { combination: Combination::NONE, block: Scratch::NONE, small: [0; _] };

    /// The addresses of `wanted` buffers like `own`, which is 1 or 2.
    #[inline(never)]
    pub fn spares(&mut self, call: &Call, own: &Buffer, wanted: usize) -> Result<[Address; 2]> {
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
    pub fn prepare(&self, workspace: &mut Workspace) -> Result<(Buffer, Reduction)> {
        let origin = if self.from == IN_PLACE { self.to } else { self.from };
        let own = self.datatype.buffer(origin, self.count)?;
        let combine = self.combine.ok_or(Error::Operator)?;
        let offset = own.address.distance_from(origin);
        workspace.combination = Combination::new(self.operator, self.count, self.datatype, offset);
        let operator = (&raw const workspace.combination).expose_provenance();
        Ok((own, Reduction { own: own.address, spare: [BOTTOM; 2], combine, operator }))
    }

    #[inline(never)]
    pub fn result(&self) -> Result<Buffer> {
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
        let (combine, quickly) =
            (combine.ok_or(Error::Operator)?, operator.combine_words_for(datatype));
        // SAFETY: `new` was promised both buffers, and chose `combine`.
        unsafe { reduce_in_lockstep(from, to, bytes, operator, combine, quickly) }
    }

    /// Combines the items at `from` into those at `to`, on this PE alone.
    #[inline(always)]
    pub fn reduce_locally(&self) -> Result {
        let mut workspace = Workspace::NONE;
        let (own, how) = self.prepare(&mut workspace)?;
        // SAFETY: `prepare` made `how` for this call, whose two buffers `new` was promised.
        unsafe { how.apply(own.address, &self.result()?) };
        Ok(())
    }
}

/// # Safety
/// `from` is readable and `to` writable for `bytes`, which are at most [`lockstep::MOST_REDUCED`],
/// unless either is null or in place. Both functions are those of `operator` for their basic type.
#[inline(never)]
unsafe fn reduce_in_lockstep(
    from: Address,
    to: Address,
    bytes: usize,
    operator: Operator,
    combine: Combine,
    quickly: Option<CombineWords>,
) -> Result {
    ensure(to != IN_PLACE, Error::InPlace)?;
    ensure(bytes == 0 || (from != BOTTOM && to != BOTTOM), Error::Buffer)?;
    ensure(bytes == 0 || from != to, Error::Aliased)?;
    let from = if from == IN_PLACE { to } else { from };
    let slowly = |left: u64, mut right: u64| {
        let how = Combination::new(operator, 0, Datatype::NULL, 0);
        let result = Buffer::dense(address_of(&raw mut right), bytes);
        // SAFETY: both hold `bytes` of items. For a basic type, only `how`'s operator is read.
        unsafe { combine(address_of(&how).get(), address_of(&left), &result) };
        right
    };
    let combine = |left, right| quickly.map_or_else(|| slowly(left, right), |sum| sum(left, right));
    let is_one_word = bytes == 4 && (to.get() | from.get()).is_multiple_of(4);
    let mut stage = 0u64;
    settle(from.pointer::<u8>());
    // SAFETY: each copy is of `bytes`, which fit a `u64`. A word moves only if it is aligned.
    unsafe {
        let own = if is_one_word {
            from.pointer::<u32>().read().into()
        } else {
            copy(address_of(&raw mut stage), from, bytes);
            stage
        };
        let all = lockstep::reduce(own, bytes, combine);
        stage = all.or(Err(Error::Mismatch))?;
        if is_one_word {
            to.pointer::<u32>().write(stage as u32);
        } else {
            copy(to, address_of(&stage), bytes);
        }
    }
    settle(to.pointer::<u8>());
    Ok(())
}

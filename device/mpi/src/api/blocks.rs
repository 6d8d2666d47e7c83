//! The buffers of the collectives that have a block for each rank.

use core::ffi::c_int;
use core::ptr::null;

use eshmem::__private::module_role;
use eshmem::message::raw::Buffer;
use eshmem_contract::probe::MpiBlock;

use crate::base::error::Result;
use crate::base::{Address, IN_PLACE};
use crate::object::datatype::Datatype;

module_role!(Collective);

/// The blocks of all ranks in one array.
pub struct BlockArray {
    pub address: Address,
    pub datatype: Datatype,
    /// The items in each block, if `counts` is null.
    count: c_int,
    counts: *const c_int,
    offsets: *const c_int,
}

impl BlockArray {
    pub fn even(address: Address, count: c_int, datatype: Datatype) -> Self {
        Self { address, datatype, count, counts: null(), offsets: null() }
    }

    /// Null arrays give a bad count, on the ranks that use them.
    ///
    /// # Safety
    /// Each array is null, or has an element for every rank that [`of`](Self::of) is given.
    pub unsafe fn uneven(
        address: Address,
        counts: *const c_int,
        offsets: *const c_int,
        datatype: Datatype,
    ) -> Self {
        Self { address, datatype, count: -1, counts, offsets }
    }

    #[inline(never)]
    pub fn of(&self, rank: usize) -> Result<Buffer> {
        self.block(rank, true)
    }

    /// [`of`](Self::of), where the host would take the block for another call's.
    #[inline(never)]
    pub fn untold(&self, rank: usize) -> Result<Buffer> {
        self.block(rank, false)
    }

    #[inline(always)]
    fn block(&self, rank: usize, tells_host: bool) -> Result<Buffer> {
        let (count, offset) = if self.counts.is_null() || self.offsets.is_null() {
            (self.count, (self.count as usize).wrapping_mul(rank))
        } else {
            // SAFETY: `uneven` was promised an element for this rank in each.
            unsafe { (*self.counts.add(rank), *self.offsets.add(rank) as usize) }
        };
        if tells_host {
            MpiBlock(self.address, offset, count, self.datatype, rank);
        }
        let first = self.datatype.buffer(self.address, count)?;
        let address = first.address.wrapping_add(offset.wrapping_mul(self.datatype.extent()));
        Ok(Buffer { address, ..first })
    }
}

/// Blocks that have a type each, and whose offsets are in bytes.
pub struct TypedBlocks {
    address: Address,
    counts: *const c_int,
    offsets: *const usize,
}

impl TypedBlocks {
    /// # Safety
    /// Each array has an element for every index that [`of`](Self::of) is given.
    pub unsafe fn new(address: Address, counts: *const c_int, offsets: *const usize) -> Self {
        Self { address, counts, offsets }
    }

    #[inline(never)]
    pub fn of(&self, index: usize, datatype: Datatype) -> Result<Buffer> {
        // SAFETY: `new` was promised this element of each.
        let (count, offset) = unsafe { (*self.counts.add(index), *self.offsets.add(index)) };
        datatype.buffer(self.address.wrapping_add(offset), count)
    }
}

/// This rank's own block, unless it is in place.
#[inline(always)]
pub fn own(address: Address, count: c_int, datatype: Datatype) -> Result<Option<Buffer>> {
    if address == IN_PLACE { Ok(None) } else { datatype.buffer(address, count).map(Some) }
}

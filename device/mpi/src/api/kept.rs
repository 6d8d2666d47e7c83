//! The blocks of a non-blocking collective, which keep their datatypes.

use eshmem::__private::module_role;
use eshmem::message::raw::Buffer;

use super::blocks::{BlockArray, TypedBlocks};
use crate::algorithm::collective::Blocks;
use crate::base::error::Result;
use crate::base::memory::{Scratch, settle};
use crate::object::datatype::Datatype;

module_role!(Collective);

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

/// The first `count` blocks, which get a `check` now and are given later.
pub fn kept(
    blocks: BlockArray,
    count: usize,
    check: impl Fn(&BlockArray, usize) -> Result<Buffer>,
) -> Result<impl Blocks> {
    (0..count).try_for_each(|index| check(&blocks, index).map(drop))?;
    let kept = Kept::new(count.min(1), &|_| blocks.datatype)?;
    Ok(move |index| {
        let _ = &kept;
        blocks.untold(index)
    })
}

/// The same for blocks of a type each.
///
/// # Safety
/// There are `count` blocks and `types`. The arrays of the blocks stay as long as the result.
pub unsafe fn kept_with_types(
    blocks: TypedBlocks,
    count: usize,
    types: *const Datatype,
) -> Result<impl Blocks> {
    // SAFETY: `Kept::new` asks only for the first `count`.
    let kept = Kept::new(count, &|index| unsafe { *types.add(index) })?;
    let block_of = move |index| match kept.types().get(index) {
        Some(&datatype) => blocks.of(index, datatype),
        None => Ok(Buffer::EMPTY),
    };
    (0..count).try_for_each(|index| block_of(index).map(drop)).and(Ok(block_of))
}

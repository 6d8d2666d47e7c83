//! What `--symmetric-dram` adds to C's two allocators, which share this PE's part of DRAM.
//!
//! A symmetric block there knows its own size, so it needs no record in SRAM.

use eshmem::__private::{
    LocalAddress, LongFreeList, address_of, confirm_dram, dram_heap, expect_plain_stores,
    module_role,
};
use eshmem::{Placement, Shared, Sym};
use eshmem_contract::probe;

use crate::Address;

module_role!(Internal);

/// The holes among `malloc`'s blocks in DRAM.
pub static HOLES: LongFreeList = LongFreeList::new();

/// The symmetric block in DRAM that starts at `address`, if there is one.
pub fn block_at(address: Address) -> Option<Shared<Sym<u8>>> {
    let start = address_of(address);
    let bytes = dram_heap::size_of_block(start)?;
    // SAFETY: these are of a block that no handle owns.
    Some(unsafe { Shared::from_parts(start, bytes, Placement::ANYWHERE) })
}

/// Hands a symmetric block in DRAM to the program.
pub fn hand_out(start: LocalAddress, bytes: usize) -> Address {
    expect_plain_stores();
    probe::AllocateSymmetric(start, bytes);
    start.pointer()
}

/// Lets either allocator have what `malloc` has free below its lowest block.
pub fn trim() {
    dram_heap::give_private(|floor| HOLES.take_first_at(floor));
}

/// Takes `size` bytes for `malloc`. If there are too few, all that is free is left in [`HOLES`].
pub fn take_private(size: usize) -> Option<usize> {
    expect_plain_stores();
    HOLES.take(size).or_else(|| {
        trim();
        let taken = dram_heap::take_private(size);
        if taken.len() == size {
            return Some(taken.start);
        }
        // SAFETY: the range is this PE's alone, and unused.
        unsafe { HOLES.give(taken) };
        confirm_dram();
        None
    })
}

//! `shmem_malloc` and its kin.
//!
//! C frees a block by its address alone, and a header would keep blocks from filling whole banks.
//! So each block's size is in a record at the other end of free SRAM.

use core::cell::Cell;
use core::ptr::{null, with_exposed_provenance_mut};

use eshmem::__private::{
    LocalAddress, PerCore, address_of, allocate_symmetric_bytes, fail, free_symmetric_heap,
    module_role, role, take_private_bytes, tell_returns_null,
};
use eshmem::{Placement, Shared, Sym};
use eshmem_contract::probe;

use crate::Address;
use crate::errno::out_of_memory;
#[cfg(symmetric_dram)]
use crate::share;

module_role!(Internal);

struct Record {
    next: Option<&'static Record>,
    /// [`UNUSED`] once the block is freed. The record then waits for another.
    start: Cell<u16>,
    bytes: Cell<u16>,
}

const UNUSED: u16 = 0;

static RECORDS: PerCore<Option<&'static Record>> = PerCore::new(None);

#[inline(always)]
pub fn is_in_use() -> bool {
    RECORDS.get().is_some()
}

#[inline(never)]
#[optimize(size)]
fn record_at(start: usize) -> Option<&'static Record> {
    let mut next = RECORDS.get();
    while let Some(record) = next.filter(|record| usize::from(record.start.get()) != start) {
        next = record.next;
    }
    next
}

/// The record of a `block` that is not null.
#[inline(never)]
fn find(block: Address) -> &'static Record {
    let block = block.addr();
    let Some(record) = record_at(block) else {
        fail!("{block:#x} did not come from shmem_malloc, or has been freed already")
    };
    record
}

impl Record {
    #[inline(always)]
    fn block(&self) -> Shared<Sym<u8>> {
        let (start, bytes) = (LocalAddress::new(self.start.get().into()), self.bytes.get().into());
        // SAFETY: these are of a block that no handle owns.
        unsafe { Shared::from_parts(start, bytes, Placement::ANYWHERE) }
    }

    #[inline(always)]
    fn keep(&self, start: LocalAddress, bytes: usize) -> Address {
        self.start.set(start.get() as u16);
        self.bytes.set(bytes as u16);
        start.pointer()
    }
}

/// Few programs test for a null pointer, and the chip does not catch its use, so this says why.
#[inline(always)]
fn refuse() -> Address {
    tell_returns_null();
    out_of_memory();
    null()
}

#[inline(never)]
#[optimize(size)]
#[role(Allocates)]
fn allocate_symmetric(bytes: usize, alignment: usize) -> Address {
    if bytes == 0 || !alignment.is_power_of_two() {
        return null();
    }
    #[cfg(symmetric_dram)]
    share::trim();
    let placement = Placement::ANYWHERE.aligned(alignment);
    let spare = record_at(UNUSED.into());
    let needed = if spare.is_some() { 0 } else { size_of::<Record>() };
    let Ok(start) = allocate_symmetric_bytes(bytes, placement, 0, needed) else {
        return refuse();
    };
    #[cfg(symmetric_dram)]
    if !start.is_in_sram() {
        return share::hand_out(start, bytes);
    }
    probe::AllocateSymmetric(start, bytes);
    // SAFETY: the allocation has left room for a record, unless there is a spare one.
    unsafe { write_record(start, bytes, spare) }
}

/// # Safety
/// Unless there is a `spare` record, there is room for one between the heaps.
#[inline(never)]
#[optimize(size)]
unsafe fn write_record(start: LocalAddress, bytes: usize, spare: Option<&Record>) -> Address {
    // SAFETY: there is room for a record, whose bytes are its own for good.
    let record = spare.unwrap_or_else(|| unsafe {
        let record = with_exposed_provenance_mut::<Record>(take_private_bytes(size_of::<Record>()));
        record.write(Record { next: RECORDS.get(), start: Cell::new(UNUSED), bytes: Cell::new(0) });
        RECORDS.set(Some(&*record));
        &*record
    });
    record.keep(start, bytes)
}

fn free(block: Address) {
    if !block.is_null() {
        probe::Free(block);
        #[cfg(symmetric_dram)]
        if let Some(block) = share::block_at(block) {
            return block.free();
        }
        let record = find(block);
        record.block().free();
        record.start.set(UNUSED);
    }
}

/// Frees every block.
///
/// # Safety
/// Every PE calls it after one barrier, and none uses a block again.
#[inline(always)]
pub unsafe fn free_all() {
    #[cfg(symmetric_dram)]
    // SAFETY: the barrier has passed, and no block is used again.
    unsafe {
        free_symmetric_heap();
    }
    let mut next = RECORDS.get();
    while let Some(record) = next {
        probe::Free(record.start.replace(UNUSED));
        next = record.next;
        // Doing it here leaves nothing in a program that has no heap.
        // SAFETY: the barrier has passed, and no block is used again.
        unsafe { free_symmetric_heap() }
    }
}

entries! {
    fn allocate(alignment: usize, bytes: usize) -> Address {
        allocate_symmetric(bytes, alignment)
    }

    fn free(block: Address) {
        free(block);
    }

    fn resize(block: Address, bytes: usize) -> Address {
        if block.is_null() || bytes == 0 {
            free(block);
            return allocate_symmetric(bytes, 1);
        }
        #[cfg(symmetric_dram)]
        {
            share::trim();
            if let Some(mut in_dram) = share::block_at(block) {
                probe::Reallocate(block, bytes);
                let Ok(()) = in_dram.resize(bytes) else { return refuse() };
                probe::Allocated(in_dram.as_ptr());
                return in_dram.as_ptr().cast();
            }
        }
        let record = find(block);
        probe::Reallocate(block, bytes);
        let mut block = record.block();
        match block.resize(bytes) {
            Ok(()) => {
                probe::Allocated(block.as_ptr());
                #[cfg(symmetric_dram)]
                if !address_of(block.as_ptr()).is_in_sram() {
                    record.start.set(UNUSED);
                    return share::hand_out(address_of(block.as_ptr()), bytes);
                }
                record.keep(address_of(block.as_ptr()), bytes)
            }
            Err(_) => refuse(),
        }
    }
}

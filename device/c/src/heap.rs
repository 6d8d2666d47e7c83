//! `shmem_malloc` and its kin.
//!
//! C frees a block by its address alone, and a header would keep blocks from filling whole banks.
//! So each block's size is in a record at the other end of free SRAM.

use core::cell::Cell;
use core::ptr::{null, with_exposed_provenance, with_exposed_provenance_mut};

use eshmem::__private::{PerCore, SHMEM, fail, take_from_every_private_heap};
use eshmem::{Placement, Shared, Sym, eprintln};

use crate::Address;

struct Record {
    next: Option<&'static Record>,
    /// 0 in a spare record.
    start: Cell<u16>,
    bytes: Cell<u16>,
}

static RECORDS: PerCore<Option<&'static Record>> = PerCore::new(None);

#[inline(never)]
fn find(start: usize) -> Option<&'static Record> {
    let mut record = RECORDS.get()?;
    while usize::from(record.start.get()) != start {
        record = record.next?;
    }
    Some(record)
}

#[inline(always)]
fn spare_record() -> Option<&'static Record> {
    find(0).or_else(|| {
        let address = take_from_every_private_heap(size_of::<Record>())?;
        let record = with_exposed_provenance_mut::<Record>(address);
        // SAFETY: the bytes are this record's for good.
        RECORDS.set(Some(unsafe {
            record.write(Record { next: RECORDS.get(), start: Cell::new(0), bytes: Cell::new(0) });
            &*record
        }));
        RECORDS.get()
    })
}

impl Record {
    #[inline(always)]
    fn of(block: Address) -> &'static Self {
        let block = block.addr();
        find(block).unwrap_or_else(|| {
            fail!("{block:#x} did not come from shmem_malloc, or has been freed already")
        })
    }

    #[inline(always)]
    fn block(&self) -> Shared<Sym<u8>> {
        let (start, bytes) = (self.start.get().into(), self.bytes.get().into());
        // SAFETY: `keep` took these from a handle that it dropped.
        unsafe { Shared::from_parts(start, bytes, Placement::ANYWHERE) }
    }

    #[inline(always)]
    fn keep(&self, block: Shared<Sym<u8>>) -> Address {
        let start = block.as_ptr().expose_provenance();
        self.start.set(start as u16);
        self.bytes.set(block.len() as u16);
        with_exposed_provenance(start)
    }
}

/// Few programs test for a null pointer, and the chip does not catch its use, so this says why.
#[inline(always)]
fn refuse(bytes: usize) -> Address {
    if SHMEM.my_pe().number() == 0 {
        eprintln!(
            "eshmem: shmem_malloc returns NULL: {bytes} bytes of symmetric data do not fit in what \
             is left of each core's 32 KiB of SRAM; `eshmem size` shows what --layout could free"
        );
    }
    null()
}

// The linker driver looks for this function, to learn that the program needs room for a heap.
#[inline(never)]
fn allocate_symmetric(bytes: usize, alignment: usize) -> Address {
    if bytes == 0 || !alignment.is_power_of_two() {
        return null();
    }
    let placement = Placement::ANYWHERE.aligned(alignment);
    spare_record()
        .and_then(|record| Some(record.keep(SHMEM.alloc_placed(bytes, placement).ok()?)))
        .unwrap_or_else(|| refuse(bytes))
}

fn free(block: Address) {
    if !block.is_null() {
        let record = Record::of(block);
        record.block().free();
        record.start.set(0);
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
        let record = Record::of(block);
        let mut block = record.block();
        if block.resize(bytes).is_ok() { record.keep(block) } else { refuse(bytes) }
    }
}

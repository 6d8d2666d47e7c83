//! The symmetric heap. Every PE makes the same changes to it, so its blocks agree.
//!
//! Its window is opened by the first allocation, so a program that has none asks for no memory.

use core::hash::{Hash, Hasher};
use std::collections::BTreeMap;
use std::hash::DefaultHasher;

use eshmem_cluster::{self as library, Op, Type};

pub use super::out_of_memory::OutOfMemory;
use crate::chip::address::LocalAddress;
use crate::chip::copy::copy;
use crate::chip::per_core::PerCore;
use crate::transport::job::{abort, my_pe, pe_count, worlds};
use crate::transport::window::{self, HEAP_ALIGNMENT};
use crate::transport::{Backend, Transport};

const SIZE_VARIABLE: &str = "SHMEM_SYMMETRIC_SIZE";
const DEFAULT_SIZE: usize = 64 << 20;
/// Every block starts and ends on such a boundary.
const GRAIN: usize = 8;

static SIZE: PerCore<usize> = PerCore::new(0);
/// The length of each unused stretch, by its offset. No two touch.
static HOLES: PerCore<BTreeMap<usize, usize>> = PerCore::new(BTreeMap::new());

/// Where a block of the symmetric heap should lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    alignment: usize,
}

impl Placement {
    /// In the lowest place that has room, on an 8-byte boundary.
    pub const ANYWHERE: Self = Self { alignment: GRAIN };

    /// On a boundary of `bytes` (`shmem_align`). No block fits one of over 64 KiB.
    ///
    /// # Panics
    /// Unless that is a power of two.
    #[track_caller]
    #[must_use]
    pub fn aligned(self, bytes: usize) -> Self {
        assert!(bytes.is_power_of_two(), "an alignment must be a power of two, and {bytes} is not");
        Self { alignment: self.alignment.max(bytes) }
    }

    /// The same, since a cluster has no banks.
    ///
    /// # Panics
    /// Unless `bank` is 0 to 3.
    #[track_caller]
    #[must_use]
    pub fn in_bank(self, bank: usize) -> Self {
        assert!(bank < 4, "there is no bank {bank}: the banks are 0 to 3");
        self
    }
}

/// What the PEs do together.
#[derive(Clone, Copy)]
pub enum Change {
    Allocate,
    Resize,
    Free,
    MakeLocal,
    MakeShared,
    AllocateDram,
}

/// A number that tells `T` from other types.
pub fn type_tag<T: 'static>() -> usize {
    let mut hasher = DefaultHasher::new();
    core::any::TypeId::of::<T>().hash(&mut hasher);
    hasher.finish() as usize
}

/// Each value's greatest on any PE. It is also a barrier.
fn greatest<const N: usize>(mut values: [i64; N]) -> [i64; N] {
    Backend::quiet();
    let data = values.as_mut_ptr().cast();
    // SAFETY: `values` holds `N` such numbers.
    unsafe { library::reduce(worlds().heap, data, data, N as i32, Type::I64, Op::Max) };
    values
}

/// Settles the heap's size. A launcher may give the variable to some PEs only.
pub fn start() {
    let asked = std::env::var_os(SIZE_VARIABLE)
        .map(|text| text.to_str().and_then(eshmem_contract::size::parse).ok_or(text.clone()));
    if let Some(Err(text)) = &asked {
        crate::eprintln!("{SIZE_VARIABLE} is {text:?}: give a size such as 4096, 512M or 1.5G");
        abort(1)
    }
    let [asked] = greatest([asked.and_then(Result::ok).map_or(-1, |bytes| bytes as i64)]);
    SIZE.set(usize::try_from(asked).unwrap_or(DEFAULT_SIZE).next_multiple_of(GRAIN));
    give(0, SIZE.get());
}

/// Checks that all PEs pass the same change and details, and runs `work` between two barriers. The
/// first detail of a change of phase is a block's address.
#[track_caller]
pub fn agree(change: Change, mut details: [usize; 3], _is_able: bool, work: impl FnOnce()) {
    if matches!(change, Change::MakeLocal | Change::MakeShared) {
        details[0] = offset_of(LocalAddress::new(details[0]));
    }
    let [a, b, c] = details.map(|detail| detail as i64);
    // Only if all are equal is each PE's value the greatest, and its complement too.
    let own = [change as i64, a, b, c, !(change as i64), !a, !b, !c];
    assert!(
        greatest(own) == own,
        "mismatched collective allocation: another PE is not making the same call as PE {}; every \
         PE must allocate, resize and free in the same order, with the same sizes and types",
        my_pe()
    );
    work();
    greatest([0]);
}

/// The first call is collective. Whoever has a block has made it.
fn first() -> LocalAddress {
    // SAFETY: the communicator is of all PEs.
    unsafe { window::heap(SIZE.get(), worlds().heap, pe_count()) }
}

fn offset_of(block: LocalAddress) -> usize {
    block.distance_from(first())
}

/// What a block of `bytes` takes up. More than any heap holds stays more.
fn footprint(bytes: usize) -> usize {
    bytes.clamp(1, isize::MAX as usize).next_multiple_of(GRAIN)
}

pub fn free_bytes() -> usize {
    HOLES.with(|holes| holes.values().sum())
}

/// Takes `size` bytes from the lowest hole that has them at the offset that `place` gives for it.
fn take(size: usize, place: impl Fn(usize) -> Option<usize>) -> Option<usize> {
    let (hole, end, start) = HOLES.with(|holes| {
        let (hole, end, start) = holes.iter().find_map(|(&hole, &length)| {
            let start = place(hole).filter(|start| start + size <= hole + length)?;
            Some((hole, hole + length, start))
        })?;
        holes.remove(&hole);
        Some((hole, end, start))
    })?;
    give(hole, start - hole);
    give(start + size, end - start - size);
    Some(start)
}

fn take_placed(size: usize, Placement { alignment }: Placement) -> Option<usize> {
    take(size, |hole| (alignment <= HEAP_ALIGNMENT).then(|| hole.next_multiple_of(alignment)))
}

fn give(start: usize, size: usize) {
    if size == 0 {
        return;
    }
    HOLES.with(|holes| {
        let size = size + holes.remove(&(start + size)).unwrap_or(0);
        match holes.range_mut(..start).next_back() {
            Some((before, length)) if before + *length == start => *length += size,
            _ => _ = holes.insert(start, size),
        }
    });
}

/// Says how to get more room, which `OutOfMemory` cannot, if the whole heap is too small.
fn refuse(bytes: usize) -> OutOfMemory {
    static HAS_ADVISED: PerCore<bool> = PerCore::new(false);
    if SIZE.get() == DEFAULT_SIZE && my_pe().number() == 0 && !HAS_ADVISED.replace(true) {
        crate::eprintln!(
            "note: {bytes} bytes do not fit the symmetric heap of 64 MiB: raise it with \
             --symmetric-size or {SIZE_VARIABLE}"
        );
    }
    OutOfMemory
}

/// Allocates `bytes` of zeros on every PE. `tag` tells what they are for.
#[track_caller]
pub fn allocate(
    bytes: usize,
    placement: Placement,
    tag: usize,
    _spare: usize,
) -> Result<LocalAddress, OutOfMemory> {
    let mut block = None;
    agree(Change::Allocate, [bytes, placement.alignment, tag], true, || {
        block = take_placed(footprint(bytes), placement).map(|offset| first() + offset);
        // SAFETY: the block was unused, and no other PE uses it before the closing barrier.
        block.inspect(|block| unsafe { block.pointer::<u8>().write_bytes(0, bytes) });
    });
    block.ok_or_else(|| refuse(bytes))
}

/// Changes a block's size on every PE, and returns where it now starts. New bytes are zeros.
///
/// # Safety
/// The `block` of `bytes` came from here, and no reference to it lives.
#[track_caller]
pub unsafe fn resize(
    block: LocalAddress,
    bytes: usize,
    new_bytes: usize,
    placement: Placement,
) -> Result<LocalAddress, OutOfMemory> {
    let (start, size, new_size) = (offset_of(block), footprint(bytes), footprint(new_bytes));
    let mut resized = Some(block);
    agree(Change::Resize, [start, new_bytes, placement.alignment], true, || {
        if new_size <= size {
            give(start + new_size, size - new_size);
        } else if take(new_size - size, |hole| (hole == start + size).then_some(hole)).is_none() {
            resized = take_placed(new_size, placement).map(|offset| first() + offset);
            let Some(moved) = resized else { return };
            // SAFETY: both blocks hold `bytes`, and every PE is in this call.
            unsafe { copy(moved, block, bytes) };
            give(start, size);
        }
        if let Some((block, added)) = resized.zip(new_bytes.checked_sub(bytes)) {
            // SAFETY: the block holds `new_bytes`, and every PE is in this call.
            unsafe { (block + bytes).pointer::<u8>().write_bytes(0, added) }
        }
    });
    resized.ok_or_else(|| refuse(new_bytes))
}

/// Frees a block on every PE.
///
/// # Safety
/// The `block` of `bytes` came from here, and no reference to it lives.
#[track_caller]
pub unsafe fn free(block: LocalAddress, bytes: usize) {
    let start = offset_of(block);
    agree(Change::Free, [start, bytes, 0], true, || give(start, footprint(bytes)));
}

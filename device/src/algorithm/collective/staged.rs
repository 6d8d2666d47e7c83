//! The collectives of a build with `--symmetric-dram`, whose buffers may lie in DRAM.
//!
//! The members first agree on whether any of theirs does. If so, the data passes through SRAM a part
//! at a time, by the collectives that work there. So each member touches only its own DRAM, and each
//! byte crosses the link once in each direction. Every function here has the conditions of its
//! namesake, but that a buffer need not be in SRAM.

use bytemuck::Pod;

use super::bytes::Bytes;
use super::{barrier, exchange, reduce, rendezvous, scan};
use crate::algorithm::ranks::{Members, Ring};
use crate::chip::access;
use crate::chip::address::LocalAddress;
use crate::chip::rows::Rows;
use crate::chip::strided::Blocks;
use crate::transport::mesh::dram::{confirm_library_writes, confirm_writes};
use crate::transport::mesh::dram_copy::{Stage, copy_rows};

/// The bytes that pass through SRAM at a time.
const PART: usize = 512;

/// Elements may need more alignment than a [`Stage`] has.
#[repr(C, align(16))]
struct Elements(Stage<PART>);

/// A PE's stores to its own SRAM are there for all who hear from it, and so must those to DRAM be.
#[inline(always)]
pub fn sync_all() {
    confirm_writes();
    barrier::sync_all();
}

#[inline(always)]
#[track_caller]
pub fn sync(members: Members, ring: Ring) {
    confirm_writes();
    barrier::sync(members, ring);
}

#[inline(always)]
#[track_caller]
pub fn reduce_value<T: Pod>(
    members: Members,
    ring: Ring,
    value: T,
    operator: impl Fn(T, T) -> T,
) -> T {
    confirm_writes();
    reduce::reduce_value(members, ring, value, operator)
}

/// Whether any member's two buffers are not both in SRAM.
#[inline(never)]
#[track_caller]
fn is_staged(members: Members, ring: Ring, to: LocalAddress, from: LocalAddress) -> bool {
    let is_in_dram = to.in_dram().is_some() || from.in_dram().is_some();
    add_up(members, ring, is_in_dram.into()) != 0
}

#[inline(never)]
#[track_caller]
fn add_up(members: Members, ring: Ring, own: usize) -> usize {
    reduce_value(members, ring, own, usize::saturating_add)
}

/// # Safety
/// Both ends are valid.
#[inline(always)]
unsafe fn copy(to: LocalAddress, from: LocalAddress, length: usize) {
    // SAFETY: both ends are valid.
    unsafe { copy_rows(&Rows::one(to, from, length)) }
}

/// # Safety
/// `data` may be read and written, and `root` is below the size.
#[inline(always)]
#[track_caller]
pub unsafe fn broadcast(members: Members, ring: Ring, root: usize, data: Bytes) {
    // SAFETY: `data` may be read and written, and is in SRAM unless it is staged.
    unsafe {
        if is_staged(members, ring, data.address, data.address) {
            broadcast_parts(members, ring, root, data, data.address);
        } else {
            super::broadcast::broadcast(members, ring, root, data);
        }
    }
}

/// Fills every member's `to` from the root's `from`.
///
/// # Safety
/// `to` may be written, as many bytes lie at the root's `from`, and `root` is below the size.
#[inline(never)]
#[track_caller]
unsafe fn broadcast_parts(
    members: Members,
    ring: Ring,
    root: usize,
    to: Bytes,
    from: LocalAddress,
) {
    let mut stage = Stage::<PART>::EMPTY;
    let (stage, is_root) = (stage.address(), ring.rank == root);
    // SAFETY: each part lies within both ends, and fits the stage.
    Rows::one(to.address, from, to.length).for_parts(PART, |part| unsafe {
        if is_root {
            copy(stage, part.from, part.bytes);
        }
        let staged = Bytes { address: stage, length: part.bytes };
        super::broadcast::broadcast(members, ring, root, staged);
        if !is_root || part.to != part.from {
            copy(part.to, stage, part.bytes);
        }
    });
    confirm_library_writes();
}

/// # Safety
/// `from` holds `block` bytes, and `to` as many for each member.
#[inline(always)]
#[track_caller]
pub unsafe fn fcollect(
    members: Members,
    ring: Ring,
    to: LocalAddress,
    from: LocalAddress,
    block: usize,
) {
    // SAFETY: each block lies within `to`, which is in SRAM unless it is staged.
    unsafe {
        if !is_staged(members, ring, to, from) {
            return exchange::fcollect(members, ring, to, from, block);
        }
        for root in 0..ring.size {
            let to = Bytes { address: to + root * block, length: block };
            broadcast_parts(members, ring, root, to, from);
        }
    }
}

/// # Safety
/// `room` may be written.
#[inline(always)]
#[track_caller]
pub unsafe fn collect(members: Members, ring: Ring, mut room: Bytes, source: Bytes) -> usize {
    if !is_staged(members, ring, room.address, source.address) {
        // SAFETY: `room` is in SRAM, and may be written.
        return unsafe { exchange::collect(members, ring, room, source) };
    }
    let total = add_up(members, ring, source.length);
    for root in 0..if total <= room.length { ring.size } else { 0 } {
        let mut length = source.length;
        let told = Bytes::of_mut(&mut length);
        // SAFETY: `length` is on the stack, and stays the source's on the root. `take` gives no more
        // than is left of `room`.
        unsafe {
            super::broadcast::broadcast(members, ring, root, told);
            let to = room.take(access::load(told.address));
            broadcast_parts(members, ring, root, to, source.address);
        }
    }
    total
}

/// # Safety
/// Both addresses hold a block of `block` bytes for each member.
#[inline(always)]
#[track_caller]
pub unsafe fn alltoall(
    members: Members,
    ring: Ring,
    to: LocalAddress,
    from: LocalAddress,
    block: usize,
) {
    // SAFETY: both hold a block for each member, and `to` is in SRAM unless it is staged.
    unsafe {
        if is_staged(members, ring, to, from) {
            swap_shares(members, ring, &Rows::one(to, from, block), [block; 2]);
        } else {
            exchange::alltoall(members, ring, to, from, block);
        }
    }
}

/// # Safety
/// `to` may be written. It and `from` hold a share of `T`s for each member.
#[inline(always)]
#[track_caller]
pub unsafe fn alltoall_strided<T: Pod>(
    members: Members,
    ring: Ring,
    to: Bytes,
    from: LocalAddress,
    share: Blocks,
) {
    let spans = [share.to_stride, share.from_stride]
        .map(|stride| stride.wrapping_mul(share.count * size_of::<T>()));
    // SAFETY: both hold a share for each member, and `to` is in SRAM unless it is staged.
    unsafe {
        if is_staged(members, ring, to.address, from) {
            swap_shares(members, ring, &Rows::of_blocks::<T>(to.address, from, share), spans);
        } else {
            exchange::alltoall_strided::<T>(members, ring, to, from, share);
        }
    }
}

/// In each round, the members whose ranks add up to its number swap their shares.
///
/// # Safety
/// `first` is rank 0's share at both ends, and each further member's lies a span on.
#[inline(never)]
#[track_caller]
unsafe fn swap_shares(
    members: Members,
    ring: Ring,
    first: &Rows,
    [to_span, from_span]: [usize; 2],
) {
    let mut stage = Stage::<PART>::EMPTY;
    let (outgoing, incoming) = (stage.address(), stage.address() + PART / 2);
    for round in 0..ring.size {
        let rank = Ring { rank: round, ..ring }.before(ring.rank);
        let to = first.to.wrapping_add(rank.wrapping_mul(to_span));
        let from = first.from.wrapping_add(rank.wrapping_mul(from_span));
        // SAFETY: the rank is a member's. Each part lies within its share, and fits half the stage.
        Rows { to, from, ..*first }.for_parts(PART / 2, |part| unsafe {
            copy_rows(&part.packed_into(outgoing));
            let [sent, received] = [outgoing, incoming]
                .map(|address| Bytes { address, length: part.count * part.bytes });
            if rank != ring.rank {
                rendezvous::exchange(members.member(rank), sent, received);
            }
            copy_rows(&part.unpacked_from(if rank == ring.rank { outgoing } else { incoming }));
        });
    }
    confirm_library_writes();
}

/// # Safety
/// `data` is a run of `T` that may be read and written, and as many lie at `source`.
#[inline(always)]
#[track_caller]
pub unsafe fn reduce_run<T: Pod>(
    members: Members,
    ring: Ring,
    data: Bytes,
    source: LocalAddress,
    operator: impl Fn(T, T) -> T,
) {
    // SAFETY: `in_sram` gives equally long runs of `T`, of which the first is in SRAM.
    unsafe {
        in_sram::<T>(members, ring, data, source, |data, source| {
            reduce::reduce_run(members, ring, data, source, &operator);
        });
    }
}

/// # Safety
/// `data` is a run of `T` that may be read and written.
#[inline(always)]
#[track_caller]
pub unsafe fn scan_run<T: Pod>(
    members: Members,
    ring: Ring,
    data: Bytes,
    identity: Option<T>,
    operator: impl Fn(T, T) -> T,
) {
    // SAFETY: `in_sram` gives a run of `T` in SRAM, which is its own source.
    unsafe {
        in_sram::<T>(members, ring, data, data.address, |data, _| {
            scan::scan_run(members, ring, data, identity, &operator);
        });
    }
}

/// Has `work` fill `data` from `source`: at once, or in place on each part in the stage.
///
/// # Safety
/// `data` is a run of `T` that may be read and written, and as many lie at `source`.
#[inline(always)]
#[track_caller]
unsafe fn in_sram<T>(
    members: Members,
    ring: Ring,
    mut data: Bytes,
    mut source: LocalAddress,
    work: impl Fn(Bytes, LocalAddress),
) {
    let mut stage = Elements(Stage::EMPTY);
    let (stage, is_staged) = (stage.0.address(), is_staged(members, ring, data.address, source));
    let most = if is_staged { PART / size_of::<T>() * size_of::<T>() } else { data.length };
    loop {
        let part = data.take(most);
        let (to, from) = if is_staged { (stage, stage) } else { (part.address, source) };
        // SAFETY: the part lies within both runs, and fits the stage if it goes there.
        unsafe {
            if is_staged {
                copy(stage, source, part.length);
            }
            work(Bytes { address: to, ..part }, from);
            if is_staged {
                copy(part.address, stage, part.length);
            }
        }
        source += part.length;
        if data.length == 0 {
            return confirm_library_writes();
        }
    }
}

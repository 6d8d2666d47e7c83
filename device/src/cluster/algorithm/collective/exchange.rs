//! Broadcast, collect and all-to-all.

use core::ffi::c_int;
use std::vec;
use std::vec::Vec;

use bytemuck::Pod;
use eshmem_cluster as library;

use super::bytes::Bytes;
use super::team::communicator;
use crate::algorithm::ranks::{Members, Ring};
use crate::chip::address::{LocalAddress, address_of};
use crate::chip::copy::copy;
use crate::chip::strided::Blocks;
use crate::transport::job::counted;

/// # Safety
/// `root` is a rank, and `data` may be read and written.
#[inline]
pub unsafe fn broadcast(members: Members, ring: Ring, root: usize, mut data: Bytes) {
    let team = communicator(members, ring);
    while data.length > 0 {
        let Bytes { address, length } = data.take(1 << 30);
        // SAFETY: the part lies within `data`.
        unsafe { library::broadcast(team, address.pointer(), length as c_int, root as c_int) }
    }
}

/// Gives `send` the source, or a copy of it if it overlaps the destination, which MPI forbids.
///
/// # Safety
/// `source` may be read.
unsafe fn apart(destination: Bytes, source: Bytes, send: impl FnOnce(*const u8)) {
    let starts_in =
        |one: Bytes, other: Bytes| one.address.distance_from(other.address) < other.length;
    if starts_in(source, destination) || starts_in(destination, source) {
        let mut copied = vec![0u8; source.length];
        // SAFETY: both are equally long.
        unsafe { copy(address_of(copied.as_mut_ptr()), source.address, source.length) };
        send(copied.as_ptr());
    } else {
        send(source.address.pointer());
    }
}

/// # Safety
/// `from` holds `block` bytes, and `to` holds as many for each member.
#[track_caller]
pub unsafe fn fcollect(
    members: Members,
    ring: Ring,
    to: LocalAddress,
    from: LocalAddress,
    block: usize,
) {
    let (team, bytes) = (communicator(members, ring), counted(block));
    let all = Bytes { address: to, length: block * ring.size };
    // SAFETY: the source holds a block, and `to` one for each member.
    unsafe {
        apart(all, Bytes { address: from, length: block }, |from| {
            library::gather(team, to.pointer(), from, bytes);
        });
    }
}

/// Returns the bytes that all members give, and moves none unless they fit the `room`.
///
/// # Safety
/// `room` may be written, and `source` read.
#[track_caller]
pub unsafe fn collect(members: Members, ring: Ring, room: Bytes, source: Bytes) -> usize {
    let (team, own) = (communicator(members, ring), counted(source.length));
    let mut lengths: Vec<c_int> = vec![0; ring.size];
    // SAFETY: `lengths` has a word for each member.
    unsafe { library::gather(team, lengths.as_mut_ptr().cast(), (&raw const own).cast(), 4) };
    let (mut offsets, mut total) = (Vec::new(), 0);
    for &length in &lengths {
        offsets.push(counted(total));
        total += length as u32 as usize;
    }
    if total <= room.length {
        let (to, lengths, offsets) = (room.address.pointer(), lengths.as_ptr(), offsets.as_ptr());
        // SAFETY: the members' parts lie one after another, and all of them fit.
        unsafe {
            apart(room, source, |from| {
                library::gather_uneven(team, to, lengths, offsets, from, own)
            })
        }
    }
    total
}

/// # Safety
/// Both addresses hold a block of `block` bytes for each member.
#[track_caller]
pub unsafe fn alltoall(
    members: Members,
    ring: Ring,
    to: LocalAddress,
    from: LocalAddress,
    block: usize,
) {
    let (team, bytes) = (communicator(members, ring), counted(block));
    let all = |address| Bytes { address, length: block * ring.size };
    // SAFETY: both hold a block for each member.
    unsafe { apart(all(to), all(from), |from| library::alltoall(team, to.pointer(), from, bytes)) }
}

/// # Safety
/// `to` may be written. It and `from` hold a `share` of `T`s for each member.
#[track_caller]
pub unsafe fn alltoall_strided<T: Pod>(
    members: Members,
    ring: Ring,
    to: Bytes,
    from: LocalAddress,
    share: Blocks,
) {
    let all = Blocks { count: share.count.saturating_mul(ring.size), ..share };
    let mut sent = vec![T::zeroed(); all.count.saturating_mul(all.length)];
    let mut received = sent.clone();
    let block = size_of_val(&sent[..]) / ring.size;
    let (packed, unpacked) = (address_of(sent.as_mut_ptr()), address_of(received.as_mut_ptr()));
    // SAFETY: the two vectors hold every member's share with no gaps.
    unsafe {
        Blocks { to_stride: all.length, ..all }.copy::<T>(packed, from);
        alltoall(members, ring, unpacked, packed, block);
        Blocks { from_stride: all.length, ..all }.copy::<T>(to.address, unpacked);
    }
}

//! Scans: in each round a member passes its running result twice as far as before.

use bytemuck::Pod;

use super::bytes::Bytes;
use super::combine::{Combiner, Scratch, on_runs};
use super::rendezvous::{Peers, shift};
use crate::algorithm::ranks::{Members, Ring};
use crate::chip::access;
use crate::chip::copy::copy;

#[inline(always)]
#[track_caller]
pub fn inclusive_scan<T: Pod>(
    members: Members,
    ring: Ring,
    mut value: T,
    operator: impl Fn(T, T) -> T,
) -> T {
    let mut distance = 1;
    while distance < ring.size {
        if let Some(earlier) = shift_value(members, ring, value, distance) {
            value = operator(earlier, value);
        }
        distance *= 2;
    }
    value
}

/// Sends `value` on by `distance` ranks, and returns the one that comes from as far back, if any.
#[inline(always)]
#[track_caller]
pub fn shift_value<T: Pod>(members: Members, ring: Ring, value: T, distance: usize) -> Option<T> {
    let mut earlier = T::zeroed();
    let (data, incoming) = (Bytes::of(&value), Bytes::of_mut(&mut earlier));
    // SAFETY: both values are on the stack, and any bytes are a `Pod`.
    let received = unsafe { pass(&(members, ring), data, incoming, distance) };
    received.then_some(earlier)
}

/// Scans each element of `data` in place. With an `identity`, the scan is exclusive.
///
/// # Safety
/// `data` is a run of `T` in SRAM that may be read and written.
#[inline(always)]
#[track_caller]
pub unsafe fn scan_run<T: Pod>(
    members: Members,
    ring: Ring,
    data: Bytes,
    identity: Option<T>,
    operator: impl Fn(T, T) -> T,
) {
    // SAFETY: `data` holds the combiner's elements, and each offset is that of one of them.
    unsafe {
        let combine = on_runs(operator);
        scan_bytes(&(members, ring), data, Combiner::new::<T>(&combine), identity.is_some());
        if let Some(identity) = identity
            && ring.rank == 0
        {
            for index in 0..data.length / size_of::<T>() {
                access::store(data.address + index * size_of::<T>(), identity);
            }
        }
    }
}

/// # Safety
/// `data` is a run of the combiner's elements in SRAM that may be read and written.
#[track_caller]
unsafe fn scan_bytes(
    team @ (_, ring): &(Members, Ring),
    mut data: Bytes,
    combiner: Combiner,
    is_exclusive: bool,
) {
    let mut scratch = Scratch::new();
    let scratch = Bytes::of_mut(&mut scratch);
    while data.length > 0 {
        let chunk = data.take(combiner.chunk);
        let incoming = scratch.part(0, chunk.length);
        let mut distance = 1;
        // SAFETY: `chunk` is whole elements of `data`, and `incoming` as much of the scratch.
        unsafe {
            while distance < ring.size {
                if pass(team, chunk, incoming, distance) {
                    (combiner.combine)(chunk, incoming.address, chunk.address);
                }
                distance *= 2;
            }
            if is_exclusive && pass(team, chunk, incoming, 1) {
                copy(chunk.address, incoming.address, chunk.length);
            }
        }
    }
}

/// Sends `data` on by `distance` ranks, and returns whether a member filled `incoming`.
///
/// # Safety
/// `data` may be read, and `incoming` is in SRAM and may be written.
#[inline(never)]
#[track_caller]
unsafe fn pass(
    &(members, ring): &(Members, Ring),
    data: Bytes,
    incoming: Bytes,
    distance: usize,
) -> bool {
    let later = Some(ring.rank + distance).filter(|&rank| rank < ring.size);
    let earlier = ring.rank.checked_sub(distance);
    // SAFETY: both ranks are below the size, `data` may be read, and `incoming` may be offered.
    unsafe {
        let peer = |rank| Peers::of(members).at(rank);
        shift(later.map(|rank| (peer(rank), data)), earlier.map(|rank| (peer(rank), incoming)));
    }
    earlier.is_some()
}

//! Reductions of slices.

use core::mem::MaybeUninit;

use bytemuck::Pod;

use super::butterfly::Butterfly;
use super::combine::{Combiner, SCRATCH_SIZE, Scratch, on_runs};
use super::rendezvous::{Bytes, exchange};
use crate::Pe;
use crate::chip::copy::copy;
use crate::team::{Members, Ring};

/// From this size in bytes on, partners each combine half of a slice and swap the results later.
const LEAST_SPLIT: usize = 192;
/// Up to this size in bytes, the rounds' own bookkeeping would cost more than the data.
const SHORT: usize = SCRATCH_SIZE;
/// Halving a whole SRAM this often leaves less than [`LEAST_SPLIT`].
const MOST_SPLITS: usize = 9;

/// # Safety
/// `data` is a run of `T` in SRAM that may be read and written, and as many lie at `source`.
#[inline(never)]
#[track_caller]
pub unsafe fn reduce<T: Pod>(
    members: Members,
    ring: Ring,
    data: Bytes,
    source: usize,
    operator: impl Fn(T, T) -> T,
) {
    // SAFETY: the caller's promise.
    unsafe {
        let combine = on_runs(operator);
        let Combiner { mask, chunk, combine } = Combiner::new::<T>(&combine);
        if data.length <= SHORT && ring.is_hypercube() {
            reduce_short(members, ring, data, source, combine);
        } else {
            reduce_bytes(members, ring, data, source, (mask, chunk), combine);
        }
    }
}

/// The butterfly alone, for a team whose size is a power of two from 2 up.
///
/// # Safety
/// `data` is a run of the combiner's elements in SRAM, of [`SHORT`] bytes at most, that may be read
/// and written, and as many lie at `source`.
#[inline]
#[track_caller]
unsafe fn reduce_short(
    members: Members,
    ring: Ring,
    data: Bytes,
    mut source: usize,
    combine: &dyn Fn(Bytes, usize, usize),
) {
    let mut scratch = Scratch::new();
    let incoming = Bytes { address: Bytes::of_mut(&mut scratch).address, ..data };
    let (peers, mut bit) = (members.peers(), 1);
    // SAFETY: the caller's promise, and flipping a bit below the size gives a member's rank.
    unsafe {
        loop {
            let partner = peers.at(ring.rank ^ bit);
            partner.offer(incoming);
            let is_left = ring.rank & bit == 0;
            let (left, right) =
                if is_left { (source, incoming.address) } else { (incoming.address, source) };
            partner.send(Bytes { address: source, ..data });
            (bit, source) = (bit * 2, data.address);
            partner.await_delivery();
            combine(data, left, right);
            if bit == ring.size {
                return;
            }
        }
    }
}

/// # Safety
/// `data` is a run of the combiner's elements in SRAM that may be read and written, and as many
/// lie at `source`.
#[inline(never)]
#[track_caller]
unsafe fn reduce_bytes(
    members: Members,
    ring: Ring,
    data: Bytes,
    source: usize,
    (mask, chunk): (usize, usize),
    combine: &dyn Fn(Bytes, usize, usize),
) {
    if ring.size == 1 {
        // SAFETY: the caller's promise.
        return unsafe { copy(data.address, source, data.length) };
    }
    let butterfly = Butterfly::new(members, ring);
    let twin = butterfly.twin();
    let mut scratch = Scratch::new();
    // What is given away is free until the results come back, so it can take the scratch's place.
    let mut spare = Bytes { length: chunk, ..Bytes::of_mut(&mut scratch) };
    let mut splits = [const { MaybeUninit::<(Pe, Bytes, Bytes)>::uninit() }; MOST_SPLITS];
    let (mut own, mut split_count) = (data, 0);
    // From the result to this member's operand, which is the source in the first round.
    let mut to_operand = source.wrapping_sub(data.address);
    // Twins meet before the first round, as `bit` 0.
    let mut bit = usize::from(twin.is_none());
    // SAFETY: every buffer is a run of whole elements within `data`, the source or the scratch,
    // and only splits that were written are read.
    unsafe {
        while bit < butterfly.width {
            let (mut partner, is_left) = (butterfly.partner(bit), butterfly.place & bit == 0);
            let (mut kept, mut given) = (own, own);
            let middle = (own.length / 2) & mask;
            if let (0, Some((twin, sits_out))) = (bit, twin) {
                core::hint::cold_path();
                partner = twin;
                if sits_out {
                    (kept.length, bit) = (0, butterfly.width);
                } else {
                    given.length = 0;
                }
            } else if middle >= LEAST_SPLIT / 2
                && let Some(split) = splits.get_mut(split_count)
            {
                let (lower, upper) = (own.part(0, middle), own.part(middle, usize::MAX));
                (kept, given) = if is_left { (lower, upper) } else { (upper, lower) };
                split.write((partner, kept, given));
                (own, split_count) = (kept, split_count + 1);
            }
            let mut scratch = spare;
            if to_operand != 0 && butterfly.pairs == 0 {
                // Nothing is in the destination yet.
                scratch = Bytes { length: data.length, ..kept };
            }
            if given.address != kept.address && given.length > spare.length {
                spare = given;
            }
            let Bytes { address: scratch, length: chunk } = scratch;
            loop {
                let (outgoing, result) = (given.part(0, chunk), kept.part(0, chunk));
                let operand = |bytes: Bytes| bytes.address.wrapping_add(to_operand);
                let sent = Bytes { address: operand(outgoing), ..outgoing };
                exchange(partner, sent, Bytes { address: scratch, ..result });
                let (left, right) =
                    if is_left { (operand(result), scratch) } else { (scratch, operand(result)) };
                combine(result, left, right);
                given = given.part(outgoing.length, usize::MAX);
                kept = kept.part(result.length, usize::MAX);
                if given.length | kept.length == 0 {
                    break;
                }
            }
            (bit, to_operand) = ((bit * 2).max(1), 0);
        }
        while split_count > 0 {
            split_count -= 1;
            let (partner, kept, given) = splits.get_unchecked(split_count).assume_init();
            exchange(partner, kept, given);
        }
        if let Some((twin, sits_out)) = twin {
            let (sent, filled) = if sits_out { (Bytes::NONE, data) } else { (data, Bytes::NONE) };
            exchange(twin, sent, filled);
        }
    }
}

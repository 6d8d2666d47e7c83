//! Reductions of slices, over the [butterfly](super::butterfly).
//!
//! While the data is long, partners split it: each combines one half, and they swap the results
//! after the last round. A pair that folds splits it too, with everything in the even rank's half.

use core::mem::MaybeUninit;

use bytemuck::Pod;

use super::butterfly::Butterfly;
use super::bytes::Bytes;
use super::combine::{Combiner, Scratch, on_runs};
use super::rendezvous::exchange;
use crate::algorithm::ranks::{Members, Ring};
use crate::chip::address::LocalAddress;
use crate::chip::copy::copy;
use crate::transport::pe::Pe;

/// Halves of fewer bytes save less than swapping their results costs.
const LEAST_HALF: usize = 64;
/// The same in the last round, where no later one gains from the split.
const LEAST_LAST_HALF: usize = 192;
/// One for folding, and as many as halve a whole SRAM down to [`LEAST_HALF`].
const MOST_SPLITS: usize = 10;

/// It is a call so that the compiler cannot merge two operators' calls, which `--check` compares.
///
/// # Safety
/// `data` is a run of `T` in SRAM that may be read and written, and as many lie at `source`.
#[inline(never)]
#[track_caller]
pub unsafe fn reduce<T: Pod>(
    members: Members,
    ring: Ring,
    data: Bytes,
    source: LocalAddress,
    operator: impl Fn(T, T) -> T,
) {
    // SAFETY: the combiner is made for `T`, of which `data` and `source` are equally long runs.
    unsafe {
        let combine = on_runs(operator);
        let Combiner { mask, chunk, combine } = Combiner::new::<T>(&combine);
        reduce_bytes(members, ring, data, source, (mask, chunk), combine);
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
    source: LocalAddress,
    (mask, chunk): (usize, usize),
    combine: &dyn Fn(Bytes, LocalAddress, LocalAddress),
) {
    let butterfly = Butterfly::new(members, ring);
    let mut scratch = Scratch::new();
    // What is given away is free until the results come back, so it can take the scratch's place.
    let mut spare = Bytes { length: chunk, ..Bytes::of_mut(&mut scratch) };
    let mut splits = [const { MaybeUninit::<(Pe, Bytes)>::uninit() }; MOST_SPLITS];
    let first_split = splits.as_mut_ptr().cast::<(Pe, Bytes)>();
    let (mut own, mut split) = (data, first_split);
    // From the result to this member's operand, which is the source in the first round.
    let mut to_operand = source.distance_from(data.address);
    let mut bit = 1;
    // SAFETY: every buffer is a run of whole elements within `data`, the source or the scratch.
    // There are at most `MOST_SPLITS`, and only those that were written are read.
    unsafe {
        if let Some((partner, sits_out)) = butterfly.fold_partner() {
            core::hint::cold_path();
            let mut given = Bytes { address: data.address + data.length, length: 0 };
            if sits_out {
                (own, given, bit) = (given, data, butterfly.width);
            }
            split.write((partner, given));
            split = split.add(1);
            meet(partner, 0, given, own, spare, core::mem::take(&mut to_operand), combine);
        }
        while bit != butterfly.width {
            let (partner, side) = (butterfly.partner(bit), butterfly.place & bit);
            bit *= 2;
            let (mut given, mut incoming, middle) = (own, spare, (own.length / 2) & mask);
            if middle >= if bit == butterfly.width { LEAST_LAST_HALF } else { LEAST_HALF } {
                let lower = Bytes { length: middle, ..own };
                let upper = Bytes { address: own.address + middle, length: own.length - middle };
                (own, given) = if side == 0 { (lower, upper) } else { (upper, lower) };
                split.write((partner, given));
                split = split.add(1);
                if given.length > spare.length {
                    spare = given;
                }
            }
            if to_operand != 0 && butterfly.pairs == 0 {
                // Nothing is in the destination yet.
                incoming = Bytes { length: data.length, ..own };
            }
            let to_operand = core::mem::take(&mut to_operand);
            meet(partner, side, given, own, incoming, to_operand, combine);
        }
        if to_operand != 0 {
            // The member is alone.
            core::hint::cold_path();
            copy(data.address, source, data.length);
        }
        while split != first_split {
            split = split.sub(1);
            let (partner, given) = split.read();
            exchange(partner, own, given);
            own = Bytes {
                address: own.address.min(given.address),
                length: own.length + given.length,
            };
        }
    }
}

/// Sends `partner` what is `given`, and combines its elements into what is `kept`. They arrive a
/// part at a time in `incoming`, and the partner's is as long. This member's own elements lie
/// `to_operand` after the first two buffers, and are the left operands if `side` is 0.
///
/// # Safety
/// All three buffers are runs of the combiner's elements in SRAM that may be read and written.
#[inline(never)]
#[track_caller]
unsafe fn meet(
    partner: Pe,
    side: usize,
    mut given: Bytes,
    mut kept: Bytes,
    incoming: Bytes,
    to_operand: usize,
    combine: &dyn Fn(Bytes, LocalAddress, LocalAddress),
) {
    given.address = given.address.wrapping_add(to_operand);
    loop {
        let (sent, result) = (given.take(incoming.length), kept.take(incoming.length));
        // SAFETY: `sent` is a part of the operand, and the offer is no longer than `incoming`.
        unsafe { exchange(partner, sent, Bytes { address: incoming.address, ..result }) };
        let operand = result.address.wrapping_add(to_operand);
        let (left, right) =
            if side == 0 { (operand, incoming.address) } else { (incoming.address, operand) };
        combine(result, left, right);
        if given.length == 0 && kept.length == 0 {
            return;
        }
    }
}

//! Reductions. Their algorithm depends on the data's size and the team.

use bytemuck::Pod;

use super::butterfly::Butterfly;
use super::bytes::Bytes;
use super::rendezvous::Peer;
use super::{eager, slices};
use crate::algorithm::ranks::{Members, Ring};
use crate::chip::access;
use crate::chip::address::LocalAddress;
use crate::transport::pe::Pe;

#[inline(always)]
#[track_caller]
pub fn reduce_value<T: Pod>(
    members: Members,
    ring: Ring,
    value: T,
    operator: impl Fn(T, T) -> T,
) -> T {
    if size_of::<T>() != 0 && eager::suits::<T>(ring, size_of::<T>()) {
        // SAFETY: the team suits a `T`, which is not empty.
        return unsafe { eager::reduce_value(ring, value, operator) };
    }
    over_butterfly(members, ring, value, operator)
}

/// Combines the members' runs at `source`, element by element, into `data`.
///
/// # Safety
/// `data` is a run of `T` in SRAM that may be read and written, and as many lie at `source`.
#[inline(always)]
#[track_caller]
pub unsafe fn reduce_run<T: Pod>(
    members: Members,
    ring: Ring,
    data: Bytes,
    source: LocalAddress,
    operator: impl Fn(T, T) -> T,
) {
    // SAFETY: both take such runs, and the eager one gets only a short one that it suits.
    unsafe {
        if data.length != 0 && eager::suits::<T>(ring, data.length) {
            eager::reduce_run(ring, data, source, operator);
        } else {
            slices::reduce(members, ring, data, source, operator);
        }
    }
}

#[inline(never)]
#[track_caller]
fn over_butterfly<T: Pod>(
    members: Members,
    ring: Ring,
    mut value: T,
    operator: impl Fn(T, T) -> T,
) -> T {
    let butterfly = Butterfly::new(members, ring);
    let fold = butterfly.fold_partner();
    // A pair that folds swaps before the first round, as `bit` 0, and again after the last.
    let mut bit = if fold.is_some() { 0 } else { 1 };
    while bit < butterfly.width {
        let (partner, is_left) = match fold {
            Some((partner, _)) if bit == 0 => (partner, true),
            _ => (butterfly.partner(bit), butterfly.place & bit == 0),
        };
        let other = swap(partner, value);
        if fold.is_some_and(|(_, sits_out)| sits_out) {
            break;
        }
        let (left, right) = if is_left { (value, other) } else { (other, value) };
        value = operator(left, right);
        bit = (bit * 2).max(1);
    }
    if let Some((partner, sits_out)) = fold {
        let other = swap(partner, value);
        return if sits_out { other } else { value };
    }
    value
}

/// Gives `partner` a value, and returns the one that it gives.
#[inline(never)]
#[track_caller]
fn swap<T: Pod>(partner: Pe, value: T) -> T {
    let (partner, mut other) = (Peer::new(partner), T::zeroed());
    let buffer = Bytes::of_mut(&mut other);
    // SAFETY: `other` is on the stack, any bytes are a `Pod`, and the partner offers a `T`'s size.
    unsafe {
        partner.offer(buffer);
        access::store(partner.accept_for::<T>(size_of::<T>()), value);
        partner.deliver();
        partner.await_delivery();
        access::load(buffer.address)
    }
}

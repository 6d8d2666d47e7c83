//! Reductions. Their algorithm depends on the data's size and the team.

use bytemuck::Pod;

use super::butterfly::Butterfly;
use super::rendezvous::{Bytes, Peer};
use super::{eager, slices};
use crate::access::{self, address_of};
use crate::buffer::check_lengths;
use crate::team::{Members, Ring};
use crate::{Destination, Element, Number, Pe, Team, op};

impl Team {
    /// The sum of all members' values, on every member. Integers wrap.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn sum<T: Number>(self, value: T) -> T {
        self.reduce(value, op::sum)
    }

    /// Combines all members' values in rank order, and returns the result on every member.
    ///
    /// `operator` is one from [`op`] or your own. It must be associative, and need not commute.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn reduce<T: Pod>(self, value: T, operator: impl Fn(T, T) -> T) -> T {
        let (members, ring) = self.parts();
        if size_of::<T>() != 0 && eager::suits::<T>(ring, size_of::<T>()) {
            // SAFETY: just checked.
            return unsafe { eager::reduce_value(ring, value, operator) };
        }
        reduce_value(members, ring, value, operator)
    }

    /// [`reduce`](Self::reduce)s each element of `data` in place. An element has 256 bytes at most.
    #[inline]
    #[track_caller]
    pub fn reduce_slice<T: Pod>(self, data: impl Destination<T>, operator: impl Fn(T, T) -> T) {
        let data = Bytes::of_range::<T>(data.range());
        // SAFETY: a `Destination` may be read and written.
        unsafe { self.reduce_run(data, data.address, operator) }
    }

    /// [`reduce_slice`](Self::reduce_slice), but it leaves `source` alone and fills `destination`.
    /// The two must not overlap, unless they are the same on every member.
    ///
    /// # Panics
    /// If the lengths differ.
    #[inline]
    #[track_caller]
    pub fn reduce_into<T: Pod>(
        self,
        destination: impl Destination<T>,
        source: &[impl Element<T>],
        operator: impl Fn(T, T) -> T,
    ) {
        let range = destination.range();
        check_lengths(range.1, source.len());
        // SAFETY: a `Destination` may be read and written, and `source` is as long.
        unsafe { self.reduce_run(Bytes::of_range::<T>(range), address_of(source), operator) }
    }

    /// # Safety
    /// `data` is a run of `T` in SRAM that may be read and written, and as many lie at `source`.
    #[inline(always)]
    #[track_caller]
    unsafe fn reduce_run<T: Pod>(self, data: Bytes, source: usize, operator: impl Fn(T, T) -> T) {
        let (members, ring) = self.parts();
        // SAFETY: the caller's promise.
        unsafe {
            if data.length != 0 && eager::suits::<T>(ring, data.length) {
                eager::reduce_run(ring, data, source, operator);
            } else {
                slices::reduce(members, ring, data, source, operator);
            }
        }
    }
}

#[inline(never)]
#[track_caller]
fn reduce_value<T: Pod>(
    members: Members,
    ring: Ring,
    mut value: T,
    operator: impl Fn(T, T) -> T,
) -> T {
    let butterfly = Butterfly::new(members, ring);
    let twin = butterfly.twin();
    // Twins swap before the first round, as `bit` 0, and again after the last.
    let mut bit = usize::from(twin.is_none());
    while bit < butterfly.width {
        let (partner, is_left) = match twin {
            Some((twin, _)) if bit == 0 => (twin, true),
            _ => (butterfly.partner(bit), butterfly.place & bit == 0),
        };
        let other = swap(partner, value);
        if let Some((_, true)) = twin {
            break;
        }
        let (left, right) = if is_left { (value, other) } else { (other, value) };
        value = operator(left, right);
        bit = (bit * 2).max(1);
    }
    if let Some((twin, sits_out)) = twin {
        let other = swap(twin, value);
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

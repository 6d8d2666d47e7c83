//! Waiting for, and testing, many of this PE's values at once.

use bytemuck::Pod;

use super::atomic::Atomic;
use super::buffer::too_short;
use super::symmetric::Sym;
use crate::chip::access::ordering_point;
use crate::chip::address::address_of;
use crate::chip::per_core::PerCore;
use crate::transport::number::Number;

module_role!(Synchronising);

/// A hash of the slice that the last successful search for any element saw, and of which
/// elements met its condition.
static LAST_SEEN: PerCore<usize> = PerCore::new(0);
/// The index after the one that it found.
static NEXT_IN_TURN: PerCore<usize> = PerCore::new(0);
/// The state of a xorshift generator. Any fixed order starves some pattern of searches.
static LOT: PerCore<usize> = PerCore::new(0x9E37_79B9);

/// Wait and test on a slice of [`Atomic`] or [`Sym`] values, as this PE holds them.
///
/// A condition gets each element's index and value. That covers OpenSHMEM's `_vector` forms, and
/// its `status` masks: to leave an element out, return `true` in the `all` forms and `false` in
/// the others.
pub trait WaitSet<T> {
    /// How many elements there are.
    #[doc(hidden)]
    fn element_count(&self) -> usize;

    /// Whether there is such an element and it meets the condition.
    #[doc(hidden)]
    fn meets(&self, index: usize, condition: &mut impl FnMut(usize, T) -> bool) -> bool;

    /// Whether every element meets `condition`.
    fn test_all(&self, mut condition: impl FnMut(usize, T) -> bool) -> bool {
        (0..self.element_count()).all(|index| self.meets(index, &mut condition))
    }

    /// The index of an element that meets `condition`.
    ///
    /// While the same elements of one slice meet it, repeated calls find each in turn. Otherwise
    /// one is drawn by lot, so none is passed over for good, whatever is searched in between.
    fn test_any(&self, mut condition: impl FnMut(usize, T) -> bool) -> Option<usize> {
        // With its top bit clear, the lot is less than `NONE` away from any index.
        let (next, lot, mut seen) = (NEXT_IN_TURN.get(), LOT.get() >> 1, address_of(self).get());
        // How far the nearest such element is from `next`, round the ring, and from `lot`, by XOR.
        let (mut after_next, mut from_lot, mut rest) = (NONE, NONE, 0..self.element_count());
        // The optimiser would unroll a single loop.
        while let Some(index) = rest.find(|&index| self.meets(index, &mut condition)) {
            seen = (seen ^ (seen << 5)).wrapping_add(index);
            after_next = after_next.min(index.wrapping_sub(next));
            from_lot = from_lot.min(index ^ lot);
        }
        (from_lot != NONE).then(|| choose(seen, next.wrapping_add(after_next), from_lot ^ lot))
    }

    /// The indices of all elements that meet `condition`, written into `indices`.
    ///
    /// # Panics
    /// If `indices` is shorter than this slice.
    #[track_caller]
    fn test_some<'a>(
        &self,
        indices: &'a mut [usize],
        mut condition: impl FnMut(usize, T) -> bool,
    ) -> &'a [usize] {
        let count = self.element_count();
        if indices.len() < count {
            too_short(count, indices.len())
        }
        let found = (0..count).filter(|&index| self.meets(index, &mut condition));
        let length = indices.iter_mut().zip(found).map(|(slot, index)| *slot = index).count();
        indices.get(..length).unwrap_or_default()
    }

    /// Waits until each element has met `condition`.
    #[role(Wait)]
    fn wait_until_all(&self, mut condition: impl FnMut(usize, T) -> bool) {
        for index in 0..self.element_count() {
            while !self.meets(index, &mut condition) {}
        }
    }

    /// Waits until [`test_any`](Self::test_any) finds an element. An empty slice gives `None`.
    #[role(Wait)]
    fn wait_until_any(&self, mut condition: impl FnMut(usize, T) -> bool) -> Option<usize> {
        loop {
            let found = self.test_any(&mut condition);
            if found.is_some() || self.element_count() == 0 {
                return found;
            }
        }
    }

    /// Waits until [`test_some`](Self::test_some) finds an element, unless the slice is empty.
    #[track_caller]
    #[role(Wait)]
    fn wait_until_some<'a>(
        &self,
        indices: &'a mut [usize],
        mut condition: impl FnMut(usize, T) -> bool,
    ) -> &'a [usize] {
        loop {
            let length = self.test_some(indices, &mut condition).len();
            if length > 0 || self.element_count() == 0 {
                return indices.get(..length).unwrap_or_default();
            }
        }
    }
}

/// The distance to the nearest element that meets a condition, where none does.
const NONE: usize = usize::MAX;

/// Ends a search that has `seen` some elements, with one of two of them.
#[inline(never)]
fn choose(seen: usize, in_turn: usize, by_lot: usize) -> usize {
    let found = if LAST_SEEN.replace(seen) == seen { in_turn } else { by_lot };
    NEXT_IN_TURN.set(found + 1);
    LOT.set(xorshift(LOT.get()));
    found
}

#[inline(always)]
fn xorshift(mut state: usize) -> usize {
    state ^= state << 13;
    state ^= state >> 17;
    state ^ (state << 5)
}

macro_rules! wait_set {
    ($cell:ident, $bound:ident) => {
        impl<T: $bound> WaitSet<T> for [$cell<T>] {
            #[inline(always)]
            fn element_count(&self) -> usize {
                self.len()
            }

            #[inline(always)]
            fn meets(&self, index: usize, condition: &mut impl FnMut(usize, T) -> bool) -> bool {
                let meets = self.get(index).is_some_and(|cell| condition(index, cell.load()));
                ordering_point();
                meets
            }
        }
    };
}

wait_set!(Atomic, Number);
wait_set!(Sym, Pod);

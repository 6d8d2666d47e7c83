//! Waiting for, and testing, many of this PE's values at once.

use bytemuck::Pod;

use crate::access::ordering_point;
use crate::buffer::too_short;
use crate::per_core::PerCore;
use crate::{Atomic, Number, Sym};

module_role!(Synchronising);

/// Where the next search for any element starts, so that none is passed over for good.
static NEXT_START: PerCore<usize> = PerCore::new(0);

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

    /// The index of an element that meets `condition`. Repeated calls find each in turn.
    fn test_any(&self, mut condition: impl FnMut(usize, T) -> bool) -> Option<usize> {
        let count = self.element_count();
        let start = NEXT_START.get().min(count);
        let found = (start..count).chain(0..start).find(|&i| self.meets(i, &mut condition))?;
        NEXT_START.set(found + 1);
        Some(found)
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

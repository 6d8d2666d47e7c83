//! State that only this core's main line of execution touches.

use core::cell::Cell;
use core::ops::Deref;

use crate::access::{address_of, load_fixed};

/// A `Cell` that can be a static. The optimiser sees every access, so state that nothing sets
/// folds away together with the code that tests it.
pub struct PerCore<T>(Cell<T>);

// SAFETY: a core runs one thread, and neither interrupt handlers nor other cores use these.
unsafe impl<T> Sync for PerCore<T> {}

impl<T> PerCore<T> {
    /// A cell that starts with `value`.
    pub const fn new(value: T) -> Self {
        Self(Cell::new(value))
    }
}

/// A word that start-up sets, so that the optimiser may take its loads out of loops.
pub struct Fixed(PerCore<usize>);

impl Fixed {
    pub const fn new() -> Self {
        Self(PerCore::new(0))
    }

    /// Only `start::prepare` calls it, and that never calls [`get`](Self::get).
    #[inline(always)]
    pub fn set(&self, word: usize) {
        self.0.set(word);
    }

    #[inline(always)]
    pub fn get(&self) -> usize {
        // SAFETY: start-up is over.
        unsafe { load_fixed(address_of(self)) }
    }
}

impl<T> Deref for PerCore<T> {
    type Target = Cell<T>;

    #[inline(always)]
    fn deref(&self) -> &Cell<T> {
        &self.0
    }
}

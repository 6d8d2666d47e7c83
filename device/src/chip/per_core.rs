//! State that only this core's main line of execution touches.

use core::cell::Cell;
use core::ops::Deref;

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

impl<T> Deref for PerCore<T> {
    type Target = Cell<T>;

    #[inline(always)]
    fn deref(&self) -> &Cell<T> {
        &self.0
    }
}

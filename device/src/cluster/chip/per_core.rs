//! The one thread of a process that is its PE.

use core::cell::Cell;
use core::ops::Deref;

std::thread_local! {
    static IS_PE: Cell<bool> = const { Cell::new(false) };
}

/// Makes this thread the PE.
///
/// # Safety
/// No other thread is. The library is started before this one uses it.
pub unsafe fn become_pe() {
    IS_PE.set(true);
}

/// Keeps what runs at the process's exit out of the library.
pub fn cease_to_be_pe() {
    IS_PE.set(false);
}

#[inline(always)]
pub fn is_pe() -> bool {
    IS_PE.get()
}

/// Panics on any other thread, which may use neither the library nor a [`PerCore`].
#[inline(always)]
pub fn check_thread() {
    #[cold]
    fn other_thread() -> ! {
        panic!("only the thread that runs the `#[eshmem::main]` function may communicate")
    }

    if !is_pe() {
        other_thread()
    }
}

/// A `Cell` that can be a static, since only the PE's thread gets at it.
pub struct PerCore<T>(Cell<T>);

// SAFETY: `deref` is the only way in, and it lets one thread through.
unsafe impl<T> Sync for PerCore<T> {}

impl<T> PerCore<T> {
    pub const fn new(value: T) -> Self {
        Self(Cell::new(value))
    }
}

impl<T: Default> PerCore<T> {
    /// Lends the value to `work`. A use from inside that finds the default.
    #[inline]
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let mut value = self.take();
        let result = work(&mut value);
        self.set(value);
        result
    }
}

impl<T> Deref for PerCore<T> {
    type Target = Cell<T>;

    #[inline(always)]
    fn deref(&self) -> &Cell<T> {
        check_thread();
        &self.0
    }
}

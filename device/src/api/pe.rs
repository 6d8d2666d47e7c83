//! Finding PEs by their numbers.

use crate::chip::panic::fail;
use crate::transport::pe::Pe;
use crate::transport::{Backend, Transport};

module_role!(Accessor);

impl Pe {
    #[inline(always)]
    #[track_caller]
    pub(crate) fn new(number: usize) -> Self {
        let Some(pe) = Self::try_new(number) else { no_such_pe(number) };
        pe
    }

    #[inline(always)]
    pub(crate) fn try_new(number: usize) -> Option<Self> {
        // SAFETY: the number is below the count.
        (number < Backend::pe_count()).then(|| unsafe { Self::new_unchecked(number) })
    }

    /// The PE with the next number; after the last comes PE 0.
    #[inline]
    pub fn next(self) -> Self {
        let number = self.number() + 1;
        // SAFETY: the number is at most the count, and PE 0 stands in for that.
        unsafe { Self::new_unchecked(if number == Backend::pe_count() { 0 } else { number }) }
    }

    /// The PE with the number before; before PE 0 comes the last.
    #[inline]
    pub fn previous(self) -> Self {
        let after = if self == Self::FIRST { Backend::pe_count() } else { self.number() };
        // SAFETY: `after` is from 1 up to the count.
        unsafe { Self::new_unchecked(after - 1) }
    }
}

#[cold]
#[inline(never)]
#[track_caller]
fn no_such_pe(number: usize) -> ! {
    fail!("there is no PE {}: the PEs are 0 to {}", number as isize, Backend::pe_count() - 1)
}

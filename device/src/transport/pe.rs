//! PE numbers.

use core::fmt;
use core::hash::Hash;

use crate::chip::print::piece::Piece;
use crate::chip::print::printf;
use crate::chip::print::value::HostValue;

module_role!(Accessor);

/// A processing element: one core running this program. It is always one that exists.
///
/// PEs are numbered from 0 and fill the mesh row by row. A `Pe` prints as its number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pe(usize);

impl Pe {
    pub(crate) const FIRST: Self = Self(0);

    /// # Safety
    /// `number` is below the PE count.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn new_unchecked(number: usize) -> Self {
        Self(number)
    }

    /// This PE's number, from 0 up.
    #[inline(always)]
    pub fn number(self) -> usize {
        self.0
    }
}

impl fmt::Display for Pe {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(&self.0, formatter)
    }
}

impl fmt::Debug for Pe {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(&self.0, formatter)
    }
}

impl HostValue for Pe {
    #[inline(always)]
    fn send(&self, piece: Piece) {
        self.0.send(piece);
    }
}

impl printf::Integer for Pe {}

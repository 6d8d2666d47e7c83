//! PE numbers, and where each PE lies on the mesh.

use core::fmt;

use eshmem_contract::memory::CORE_ID_SHIFT;

use crate::delivery;
use crate::fixed::fixed;
use crate::panic::fail;
use crate::print::Piece;
use crate::print::value::HostValue;
use crate::start::LAUNCH;

module_role!(Accessor);

/// A processing element: one core running this program. It is always one that exists.
///
/// PEs are numbered from 0 and fill the mesh row by row. A `Pe` prints as its number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pe(usize);

/// How many PEs run the program.
#[inline(always)]
pub fn count() -> usize {
    let count = fixed().pe_count;
    // SAFETY: the host starts at least one PE. Saying so spares `% n_pes` its panic.
    unsafe { core::hint::assert_unchecked(count != 0) };
    count
}

/// How many columns the mesh has.
#[inline(always)]
pub fn columns() -> usize {
    let columns = LAUNCH.columns as usize;
    // SAFETY: a mesh has at least one column.
    unsafe { core::hint::assert_unchecked(columns != 0) };
    columns
}

impl Pe {
    pub(crate) const FIRST: Self = Self(0);

    #[inline(always)]
    pub(crate) fn me() -> Self {
        let number = fixed().pe;
        // SAFETY: this PE exists. Saying so spares C's routines their check of it.
        unsafe { core::hint::assert_unchecked(number < count()) };
        Self(number)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn new(number: usize) -> Self {
        if number >= count() {
            no_such_pe(number)
        }
        Self(number)
    }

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

    /// The PE with the next number; after the last comes PE 0.
    #[inline]
    pub fn next(self) -> Self {
        Self(if self.0 + 1 == count() { 0 } else { self.0 + 1 })
    }

    /// The PE with the number before; before PE 0 comes the last.
    #[inline]
    pub fn previous(self) -> Self {
        Self(if self.0 == 0 { count() } else { self.0 } - 1)
    }

    /// The core's id: its row on the chip × 64 + its column. The Parallella's first is `0x808`.
    #[inline]
    pub fn core_id(self) -> u32 {
        (delivery::global_base(self) >> CORE_ID_SHIFT) as u32
    }

    /// This PE's row of the mesh, from 0 in the north.
    #[inline]
    pub fn row(self) -> usize {
        (self.core_id() - Self::FIRST.core_id()) as usize / 64
    }

    /// This PE's column of the mesh, from 0 in the west.
    #[inline]
    pub fn column(self) -> usize {
        (self.core_id() - Self::FIRST.core_id()) as usize % 64
    }

    /// The neighbour in the row before, if there is one.
    #[inline]
    pub fn north(self) -> Option<Self> {
        self.0.checked_sub(columns()).map(Self)
    }

    /// The neighbour in the next row, if one runs there.
    #[inline]
    pub fn south(self) -> Option<Self> {
        Some(Self(self.0 + columns())).filter(|pe| pe.0 < count())
    }

    /// The neighbour in the column before, if there is one.
    #[inline]
    pub fn west(self) -> Option<Self> {
        (self.column() > 0).then(|| Self(self.0 - 1))
    }

    /// The neighbour in the next column, if one runs there.
    #[inline]
    pub fn east(self) -> Option<Self> {
        (self.column() + 1 < columns() && self.0 + 1 < count()).then_some(Self(self.0 + 1))
    }
}

#[cold]
#[inline(never)]
#[track_caller]
fn no_such_pe(number: usize) -> ! {
    fail!("there is no PE {}: the PEs are 0 to {}", number as isize, count() - 1)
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

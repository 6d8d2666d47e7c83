//! Alignments and banks.

use eshmem_contract::memory::{BANK_SIZE, SRAM_SIZE};

use crate::chip::panic::fail;

/// Where a block of the symmetric heap should lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    alignment_mask: u16,
    /// The hinted bank's start.
    lowest: u16,
}

impl Placement {
    /// In the lowest place that has room, on an 8-byte boundary.
    pub const ANYWHERE: Self = Self { alignment_mask: 0, lowest: 0 };

    /// On a boundary of `bytes` (`shmem_align`).
    ///
    /// # Panics
    /// Unless that is a power of two.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn aligned(self, bytes: usize) -> Self {
        if !bytes.is_power_of_two() {
            fail!("an alignment must be a power of two, and {bytes} is not")
        }
        let mask = (bytes.min(SRAM_SIZE as usize) - 1) as u16;
        Self { alignment_mask: self.alignment_mask | mask, ..self }
    }

    /// From the start of this 8 KiB bank of SRAM on, if there is room (`shmem_malloc_with_hints`).
    ///
    /// A bank serves one access a cycle, so code (in bank 0), the data that it works on and
    /// incoming transfers are fastest in different banks.
    ///
    /// # Panics
    /// Unless `bank` is 0 to 3.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn in_bank(self, bank: usize) -> Self {
        if bank >= (SRAM_SIZE / BANK_SIZE) as usize {
            fail!("there is no bank {bank}: the banks are 0 to 3")
        }
        Self { lowest: bank as u16 * BANK_SIZE as u16, ..self }
    }

    /// All of it in one word, for PEs to compare.
    pub(super) fn word(self) -> usize {
        (usize::from(self.lowest) << 16) | usize::from(self.alignment_mask)
    }

    /// Forgets the bank, and tells whether there was one.
    #[inline(always)]
    pub(super) fn drop_hint(&mut self) -> bool {
        core::mem::take(&mut self.lowest) != 0
    }

    /// The first address from `address` on that suits.
    #[inline(always)]
    pub(super) fn first_from(self, address: usize) -> usize {
        let mask = usize::from(self.alignment_mask);
        (address.max(self.lowest.into()) + mask) & !mask
    }
}

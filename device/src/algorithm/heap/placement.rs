//! Alignments and banks.

use eshmem_contract::memory::{BANK_SIZE, DRAM_SIZE, SRAM_SIZE};

use crate::chip::panic::fail;

/// It holds every alignment that some place has, and one that none has.
#[cfg(not(symmetric_dram))]
type Mask = u16;
#[cfg(symmetric_dram)]
type Mask = u32;
const MOST_ALIGNMENT: u32 = if cfg!(symmetric_dram) { DRAM_SIZE } else { 2 * SRAM_SIZE };

/// Where a block of the symmetric heap should lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    alignment_mask: Mask,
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
        let mask = (bytes.min(MOST_ALIGNMENT as usize) - 1) as Mask;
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
        (usize::from(self.lowest) << 16) | self.alignment_mask as usize
    }

    #[cfg(symmetric_dram)]
    pub(super) fn alignment(self) -> usize {
        self.alignment_mask as usize + 1
    }

    /// Bank 0 is no different from none.
    #[cfg(symmetric_dram)]
    pub(super) fn has_bank(self) -> bool {
        self.lowest != 0
    }

    /// Forgets the bank, and tells whether there was one.
    #[inline(always)]
    pub(super) fn drop_hint(&mut self) -> bool {
        core::mem::take(&mut self.lowest) != 0
    }

    /// The first address from `address` on that suits.
    #[inline(always)]
    pub(super) fn first_from(self, address: usize) -> usize {
        let mask = self.alignment_mask as usize;
        (address.max(self.lowest.into()) + mask) & !mask
    }
}

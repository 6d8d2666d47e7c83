//! The statics of which each PE has a copy in DRAM. See [`eshmem_contract::share`].

use std::ops::Range;

use eshmem_contract::memory::{DRAM_BASE, DRAM_SIZE, SRAM_SIZE};
use eshmem_contract::share::{self, Block};

use super::Program;
use crate::ProgramError;

/// What a program that was built with `--symmetric-dram` tells its loader.
pub(crate) struct Shares {
    pub block_address: u32,
    /// PE 0's.
    pub block: Block,
    /// The words of data that point into PE 0's copy.
    pub pointers: Vec<u32>,
}

impl Shares {
    pub(super) fn read(section: &[u8]) -> Result<Self, ProgramError> {
        let words: Vec<_> =
            section.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)).collect();
        let damaged = || ProgramError::Damaged("its table of statics in DRAM is wrong".to_owned());
        let (version, rest) = words.split_first().ok_or_else(damaged)?;
        if *version > share::VERSION {
            return Err(ProgramError::TooNew);
        }
        let (&[block_address, first, stride, least_block, has_plain_stores], pointers) =
            rest.split_first_chunk().ok_or_else(damaged)?;
        let is_in_sram = |address: u32, bytes: usize| address <= SRAM_SIZE - bytes as u32;
        let is_placed = |&word: &u32| is_in_sram(word, 4) || word.wrapping_sub(first) < stride;
        let is_sound = is_in_sram(block_address, size_of::<Block>())
            && first.wrapping_sub(DRAM_BASE) <= DRAM_SIZE
            && stride <= DRAM_SIZE
            && pointers.iter().all(is_placed);
        let block = Block { shift: 0, first, stride, least_block, has_plain_stores };
        is_sound
            .then(|| Self { block_address, block, pointers: pointers.into() })
            .ok_or_else(damaged)
    }
}

impl Program {
    /// Where PE 0 has the statics of which each PE has a copy in DRAM. The others' follow it, each
    /// as long. There is such a range, perhaps empty, if it was built with `--symmetric-dram`.
    pub fn symmetric_dram(&self) -> Option<Range<u32>> {
        let Block { first, stride, .. } = self.image.shares.as_ref()?.block;
        Some(first..first + stride)
    }

    /// Where PE `pe` has what the program's symbols put at `address`.
    #[doc(hidden)]
    pub fn address_on(&self, pe: usize, address: u32) -> u32 {
        let copy = self.symmetric_dram().filter(|copy| copy.contains(&address));
        address.wrapping_add(copy.map_or(0, |copy| (copy.len() * pe) as u32))
    }

    /// Which of `pes` PEs has its copy of a static in DRAM at `address`, and where PE 0 has that.
    #[doc(hidden)]
    pub fn copy_at(&self, pes: usize, address: u32) -> Option<(usize, u32)> {
        let copy = self.symmetric_dram()?;
        let (offset, stride) = (address.checked_sub(copy.start)?, copy.end - copy.start);
        let pe = offset.checked_div(stride)? as usize;
        (pe < pes).then(|| (pe, copy.start + offset % stride))
    }
}

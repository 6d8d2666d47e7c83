//! The latest accesses to every word, or to every byte of a word that has been used in parts.

use eshmem_contract::memory::{DRAM_BASE, DRAM_SIZE, SRAM_SIZE};

use super::clock::Stamp;

const PAGE_WORDS: usize = 128;

/// A byte of one PE's SRAM, or of DRAM.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub owner: Option<usize>,
    /// Local, or in DRAM.
    pub address: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Cell {
    pub write: Stamp,
    /// The owner's latest read since, and the latest of the others.
    pub reads: [Stamp; 2],
    /// 0, or 1 + the index of the cells of this word's bytes.
    parts: u32,
}

pub struct Shadow {
    /// DRAM's, and then each PE's.
    pages: Vec<Option<Box<[Cell; PAGE_WORDS]>>>,
    parts: Vec<[Cell; 4]>,
}

impl Shadow {
    pub fn new(pes: usize) -> Self {
        let words = (DRAM_SIZE as usize + pes * SRAM_SIZE as usize) / 4;
        Self { pages: vec![None; words / PAGE_WORDS], parts: Vec::new() }
    }

    /// The cell of a word in a PE's SRAM, if it has one and that stands for all four bytes.
    #[inline(always)]
    pub fn whole_word(&mut self, pe: usize, address: u32) -> Option<&mut Cell> {
        let word = sram_offset(pe, address) / 4;
        let cell = &mut self.pages[word / PAGE_WORDS].as_mut()?[word % PAGE_WORDS];
        (cell.parts == 0).then_some(cell)
    }

    /// The cells of an aligned access of up to a word.
    #[inline(always)]
    pub fn cells(&mut self, place: Place, bytes: u8) -> &mut [Cell] {
        let offset = offset_of(place);
        let page = self.pages[offset / 4 / PAGE_WORDS].get_or_insert_with(new_page);
        let cell = &mut page[offset / 4 % PAGE_WORDS];
        if cell.parts == 0 {
            if bytes == 4 {
                return std::slice::from_mut(cell);
            }
            self.parts.push([*cell; 4]);
            cell.parts = self.parts.len() as u32;
        }
        &mut self.parts[cell.parts as usize - 1][offset % 4..][..bytes.into()]
    }

    /// The latest write to one byte.
    pub fn last_write(&self, place: Place) -> Stamp {
        let offset = offset_of(place);
        let Some(page) = &self.pages[offset / 4 / PAGE_WORDS] else { return Stamp::default() };
        match page[offset / 4 % PAGE_WORDS] {
            Cell { write, parts: 0, .. } => write,
            Cell { parts, .. } => self.parts[parts as usize - 1][offset % 4].write,
        }
    }

    /// Leaves nothing but `write` in the words of a block. Untouched pages of DRAM stay so.
    pub fn reset(&mut self, start: Place, bytes: u32, write: Stamp) {
        let room =
            if start.owner.is_some() { SRAM_SIZE } else { DRAM_BASE + DRAM_SIZE } - start.address;
        let mut word = offset_of(start) / 4;
        let end = word + bytes.min(room).div_ceil(4) as usize;
        while word < end {
            let next = end.min((word / PAGE_WORDS + 1) * PAGE_WORDS);
            let page = &mut self.pages[word / PAGE_WORDS];
            if start.owner.is_some() {
                page.get_or_insert_with(new_page);
            }
            for cell in
                page.iter_mut().flat_map(|page| &mut page[word % PAGE_WORDS..][..next - word])
            {
                let fresh = Cell { write, ..Cell::default() };
                match cell.parts {
                    0 => *cell = fresh,
                    parts => self.parts[parts as usize - 1] = [fresh; 4],
                }
            }
            word = next;
        }
    }
}

#[inline(always)]
fn offset_of(place: Place) -> usize {
    match place.owner {
        Some(pe) => sram_offset(pe, place.address),
        None => (place.address - DRAM_BASE) as usize,
    }
}

#[inline(always)]
fn sram_offset(pe: usize, address: u32) -> usize {
    DRAM_SIZE as usize + pe * SRAM_SIZE as usize + address as usize
}

#[cold]
fn new_page() -> Box<[Cell; PAGE_WORDS]> {
    Box::new([Cell::default(); _])
}

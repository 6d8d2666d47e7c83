//! The blocks that C's allocators have handed out on one PE, as their probes tell.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::sites::SiteId;

/// Blocks start on such boundaries, so the bytes up to the next belong to no other.
const GRAIN: u32 = 8;

#[derive(Clone, Copy)]
pub struct Block {
    pub start: u32,
    pub size: u32,
    pub is_symmetric: bool,
    pub freed_at: Option<SiteId>,
}

impl Block {
    pub fn range(&self) -> Range<u32> {
        self.start..self.start.saturating_add(self.size)
    }
}

#[derive(Clone, Default)]
pub struct Blocks {
    /// By their starts. A freed one stays until another takes any of its bytes.
    all: BTreeMap<u32, Block>,
    /// The size that an allocator is finding room for, and the block that it replaces.
    pub wanted: Option<(u32, Option<u32>)>,
}

impl Blocks {
    /// The block that `address` lies in, or just after.
    pub fn at(&self, address: u32) -> Option<Block> {
        let (_, &block) = self.all.range(..=address).next_back()?;
        ((address - block.start) / GRAIN < block.size.max(1).div_ceil(GRAIN)).then_some(block)
    }

    pub fn add(&mut self, start: u32, size: u32, is_symmetric: bool) -> Block {
        let block = Block { start, size, is_symmetric, freed_at: None };
        while let Some((&other, _)) = (self.all.range(..block.range().end).next_back())
            .filter(|(_, other)| other.range().end > start)
        {
            self.all.remove(&other);
        }
        self.all.insert(start, block);
        block
    }

    pub fn free(&mut self, start: u32, site: SiteId) -> Option<Block> {
        let block = self.all.get_mut(&start).filter(|block| block.freed_at.is_none())?;
        block.freed_at = Some(site);
        Some(*block)
    }
}

//! Makes the jumps between the memories take few bytes of SRAM.
//!
//! A whole leap is MOV, MOVT and JR. A short one sets the lower half of its target, and branches to
//! the second instruction of another leap: the last in its chunk, and from there the last in SRAM.

use std::collections::BTreeMap;

use eshmem_isa::Condition;

use super::{
    emit::Code,
    item::Item,
    layout::{Chunk, Placed, Slot},
};
use crate::image::Memory;

/// Leaves one leap for each block, at the end, where several lead to it.
pub fn merge(code: &mut Code) {
    let mut leaps = BTreeMap::<_, Vec<usize>>::new();
    for (at, &(item, _)) in code.iter().enumerate() {
        if let Item::Leap(block) = item {
            leaps.entry(block).or_default().push(at);
        }
    }
    for (block, mut places) in leaps.into_iter().filter(|(_, places)| places.len() > 1) {
        // Only a leap that stands in for the block has its label.
        let last = places[places.len() - 1];
        if code[last - 1].0 == Item::Label(block) {
            places.pop();
        } else {
            let origin = code[last].1;
            code.extend([(Item::Label(block), origin), (Item::Leap(block), origin)]);
        }
        places.into_iter().for_each(|at| code[at].0 = Item::Branch(Condition::Always, block));
    }
}

impl Placed<'_> {
    /// The leap by way of which a short form of `leap` goes.
    pub(super) fn onward<'a>(
        &'a self,
        chunk: &'a Chunk,
        leap: &Slot,
    ) -> Option<(&'a Chunk, &'a Slot)> {
        let last = |chunk: &'a Chunk| Some((chunk, &chunk.slots[chunk.last_leap?]));
        let is_in_sram = |chunk: &&Chunk| chunk.area.memory() == Memory::Sram;
        let last_in_sram = || {
            Some(chunk).filter(is_in_sram)?;
            self.chunks.iter().rev().filter(is_in_sram).find_map(last)
        };
        let is_other = |&(_, other): &(&Chunk, &Slot)| other.address != leap.address;
        last(chunk).filter(is_other).or_else(|| last_in_sram().filter(is_other))
    }

    /// The address of the JR in which a leap ends.
    pub(super) fn end_of_leap(&self, chunk: &Chunk, leap: &Slot) -> u32 {
        let is_whole = leap.length == 12 || self.target(chunk, leap) >> 16 == 0;
        match self.onward(chunk, leap).filter(|_| !is_whole) {
            Some((chunk, leap)) => self.end_of_leap(chunk, leap),
            None => leap.address + leap.length - 4,
        }
    }
}

//! A scratch copy of all memory, which knows who has read and who has changed each word.

use std::collections::{BTreeMap, BTreeSet};

use crate::chip::Chip;
use crate::chip::packet::{Kind, Packet};
use crate::mesh::Target;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cores {
    Nobody,
    Only(usize),
    Several,
}

impl Cores {
    fn add(&mut self, node: usize) {
        let is_alone = *self == Self::Nobody || *self == Self::Only(node);
        *self = if is_alone { Self::Only(node) } else { Self::Several };
    }
}

struct Word {
    value: u32,
    readers: Cores,
    changers: Cores,
}

pub(super) struct Scratch<'a> {
    pub chip: &'a mut Chip,
    words: BTreeMap<u32, Word>,
    /// The words that a loop takes with TESTSET on every turn.
    pub locks: BTreeSet<u32>,
    is_in_step: Vec<bool>,
}

/// The words that an aligned access touches.
pub(super) fn words(address: u32, bytes: u8) -> impl Iterator<Item = u32> {
    (0..u32::from(bytes).div_ceil(4)).map(move |index| (address & !3) + 4 * index)
}

impl<'a> Scratch<'a> {
    pub fn new(chip: &'a mut Chip) -> Self {
        let is_in_step = vec![false; chip.nodes.len()];
        Self { chip, words: BTreeMap::new(), locks: BTreeSet::new(), is_in_step }
    }

    pub fn reach(&mut self, node: usize) {
        if !std::mem::replace(&mut self.is_in_step[node], true) {
            self.chip.reach(node, self.chip.now);
        }
    }

    /// What the chip itself holds at a global address, unless that is no memory.
    pub fn original(&mut self, address: u32, bytes: u32) -> Option<u32> {
        match self.chip.check_access(address, bytes).ok()? {
            Target::Sram(node) => {
                self.reach(node);
                Some(self.chip.nodes[node].core.sram.read(address, bytes) as u32)
            }
            Target::Dram => Some(self.chip.dram.read(address, bytes) as u32),
            Target::Register(_) => None,
        }
    }

    fn word(&mut self, address: u32) -> Option<&mut Word> {
        let value = self.original(address, 4)?;
        let unused = Word { value, readers: Cores::Nobody, changers: Cores::Nobody };
        Some(self.words.entry(address).or_insert(unused))
    }

    pub fn peek(&mut self, address: u32) -> Option<u32> {
        self.word(address).map(|word| word.value)
    }

    pub fn read(&mut self, node: usize, address: u32, bytes: u8) -> Option<u64> {
        let mut value = 0;
        for (index, at) in words(address, bytes).enumerate() {
            let word = self.word(at)?;
            word.readers.add(node);
            value |= u64::from(word.value) << (32 * index);
        }
        Some(value >> (address % 4 * 8) & mask(bytes))
    }

    pub fn write(&mut self, node: usize, address: u32, bytes: u8, value: u64) -> Option<()> {
        let (mask, value) = (mask(bytes) << (address % 4 * 8), value << (address % 4 * 8));
        for (index, at) in words(address, bytes).enumerate() {
            let word = self.word(at)?;
            let change =
                (word.value ^ (value >> (32 * index)) as u32) & (mask >> (32 * index)) as u32;
            if change != 0 {
                word.value ^= change;
                word.changers.add(node);
            }
        }
        Some(())
    }

    /// Carries out writes that are on their way, and gives whether all were plain ones to memory.
    pub fn land(&mut self, writes: &[Packet]) -> bool {
        writes.iter().all(|&Packet { kind, origin, address, bytes, data, .. }| {
            kind == Kind::Write && self.write(origin.into(), address, bytes, data).is_some()
        })
    }

    /// Whether one core has changed a word that another has read.
    pub fn has_communication(&self) -> bool {
        self.words.iter().any(|(address, word)| match (word.readers, word.changers) {
            (Cores::Nobody, _) | (_, Cores::Nobody) => false,
            (Cores::Only(reader), Cores::Only(changer)) if reader == changer => false,
            _ => !self.locks.contains(address),
        })
    }
}

fn mask(bytes: u8) -> u64 {
    u64::MAX >> (64 - 8 * u32::from(bytes))
}

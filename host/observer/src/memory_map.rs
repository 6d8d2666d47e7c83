//! What each byte of a core's SRAM is for.

use std::ops::Range;

use eshmem_contract::memory::{BANK_SIZE, SRAM_SIZE};
use eshmem_host::{Contents, Program};

/// A stretch of SRAM within one bank.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Region {
    /// Its local addresses.
    pub addresses: Range<u32>,
    /// What it is for.
    pub purpose: Use,
    /// The symbol that it belongs to.
    pub symbol: Option<String>,
}

impl Region {
    /// The bank that it lies in, from 0 to 3.
    pub fn bank(&self) -> u32 {
        self.addresses.start / BANK_SIZE
    }
}

/// What SRAM is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Use {
    /// Instructions.
    Code,
    /// Constants and variables, with the runtime's state for each PE.
    Data,
    /// Room for the heaps.
    Free,
    /// The stack's reserve.
    Stack,
}

/// All of SRAM in order, for a run on `pes` PEs.
pub fn memory_map(program: &Program, pes: usize) -> Vec<Region> {
    let layout = program.layout(pes);
    let sections: Vec<_> = program.sections().iter().filter(|it| it.address < SRAM_SIZE).collect();
    let mut regions: Vec<Region> = Vec::new();
    for address in 0..SRAM_SIZE {
        let section = sections.iter().find(|section| section.contains(address));
        let purpose = match (section.map(|section| section.contents), &layout) {
            (Some(Contents::Code), _) => Use::Code,
            (Some(_), _) => Use::Data,
            (None, Some(layout)) if address < layout.pe_state.end => Use::Data,
            (None, Some(layout)) if layout.stack.contains(&address) => Use::Stack,
            (None, _) => Use::Free,
        };
        let symbol = program.symbol_at(address).map(|symbol| &symbol.name);
        match regions.last_mut().filter(|_| !address.is_multiple_of(BANK_SIZE)) {
            Some(last) if (last.purpose, last.symbol.as_ref()) == (purpose, symbol) => {
                last.addresses.end += 1
            }
            _ => regions.push(Region {
                addresses: address..address + 1,
                purpose,
                symbol: symbol.cloned(),
            }),
        }
    }
    regions
}

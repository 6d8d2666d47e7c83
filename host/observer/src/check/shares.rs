//! Whose symmetric data lies where in DRAM, in a program built with `--symmetric-dram`.

use std::ops::Range;

use eshmem_host::Program;

/// Each PE has one stretch of DRAM for its statics, and one for its heaps.
pub struct Shares {
    statics: Vec<Range<u32>>,
    /// A probe tells each, once its PE needs it.
    pub heaps: Vec<Range<u32>>,
}

impl Shares {
    pub fn new(program: &Program, pes: usize) -> Self {
        let first = program.symmetric_dram().unwrap_or_default();
        let copy = |pe| {
            let start = program.address_on(pe, first.start);
            start..start.saturating_add(first.len() as u32)
        };
        let pes = if program.symmetric_dram().is_some() { pes } else { 0 };
        Self { statics: (0..pes).map(copy).collect(), heaps: vec![0..0; pes] }
    }

    /// The PE in whose stretch `address` lies, and all the stretches of that kind.
    fn find(&self, address: u32) -> Option<(usize, &[Range<u32>])> {
        let holder = |all: &[Range<u32>]| all.iter().position(|it| it.contains(&address));
        [&self.statics[..], &self.heaps].into_iter().find_map(|all| Some((holder(all)?, all)))
    }

    /// The PE whose copy lies at `address`.
    pub fn holder(&self, address: u32) -> Option<usize> {
        self.find(address).map(|(holder, _)| holder)
    }

    /// Where the program's symbols put what lies at `address`.
    pub fn in_program(&self, address: u32) -> u32 {
        let copy = self.statics.iter().find(|copy| copy.contains(&address));
        copy.map_or(address, |copy| address - copy.start + self.statics[0].start)
    }

    /// Where `pe` has what its holder has at `address`. Any other address is the same for all.
    pub fn copy_of(&self, address: u32, pe: usize) -> u32 {
        match self.find(address) {
            Some((holder, all)) if !all[pe].is_empty() => {
                address - all[holder].start + all[pe].start
            }
            _ => address,
        }
    }
}

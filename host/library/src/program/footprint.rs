//! How a program spends its memory.

use eshmem_contract::memory::SRAM_SIZE;
use eshmem_contract::panic;

use super::{Contents, Program};

/// A program's memory, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Footprint {
    /// What it loads into each core.
    pub sram: Usage,
    /// What it loads into shared DRAM.
    pub dram: Usage,
    /// The SRAM between statics and stack, of which each PE of the job takes 12 bytes for the PE
    /// table. Only programs built by eshmem declare it.
    pub heap: Option<u32>,
    /// The SRAM reserved for the stack. Only programs built by eshmem declare it.
    pub stack: Option<u32>,
}

/// The bytes that a program loads into one kind of memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// Instructions.
    pub code: u64,
    /// Constants, and variables with initial values.
    pub data: u64,
    /// Variables that start as zero.
    pub zeroed: u64,
}

impl Usage {
    /// All three together.
    pub fn total(self) -> u64 {
        self.code + self.data + self.zeroed
    }
}

impl Footprint {
    /// All code and data, wherever they lie. The stack and the heap are apart.
    pub fn total(self) -> u64 {
        self.sram.total() + self.dram.total()
    }
}

impl Program {
    /// How it spends its memory.
    pub fn footprint(&self) -> Footprint {
        let runtime = self.image.runtime.as_ref();
        let mut footprint = Footprint {
            heap: runtime.map(|runtime| runtime.stack_limit.saturating_sub(runtime.pe_table)),
            stack: runtime.map(|runtime| SRAM_SIZE - runtime.stack_limit),
            ..Footprint::default()
        };
        for section in self.sections().iter().filter(|it| it.name != panic::STACK_SECTION) {
            let usage =
                if section.is_in_dram() { &mut footprint.dram } else { &mut footprint.sram };
            *match section.contents {
                Contents::Code => &mut usage.code,
                Contents::Data => &mut usage.data,
                Contents::Zeroed => &mut usage.zeroed,
            } += u64::from(section.size);
        }
        footprint
    }
}

//! Where a running program keeps what, within a core's SRAM.

use std::ops::Range;

use eshmem_chip::StackBounds;
use eshmem_contract::launch::{self, Launch};
use eshmem_contract::memory::SRAM_SIZE;
use eshmem_contract::role::Role;

use super::{Program, Symbol, Tables};

/// What lies above the statics of a program built by eshmem, for some count of PEs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SramMap {
    /// The runtime's state for each PE. The symmetric heap grows up from its end.
    pub pe_state: Range<u32>,
    /// The stack's reserve. The private heap grows down from its start.
    pub stack: Range<u32>,
    /// The address of the word that holds the symmetric heap's end, if there is such a heap.
    pub symmetric_heap_word: Option<u32>,
    /// Likewise for the private heap's size.
    pub private_heap_word: Option<u32>,
    pes: usize,
}

impl SramMap {
    pub(crate) fn stack_bounds(&self) -> StackBounds {
        StackBounds {
            reserve: self.stack.start,
            neighbour_word: self.private_heap_word,
            floor: self.symmetric_heap_word.map_or(self.pe_state.end, |_| 0),
            floor_word: self.symmetric_heap_word,
        }
    }
}

impl Program {
    /// Its layout on `pes` PEs, if eshmem built it.
    pub fn layout(&self, pes: usize) -> Option<SramMap> {
        let runtime = self.image.runtime.as_ref()?;
        let word = |role| {
            let symbol = self.symbols().iter().find(|symbol| symbol.roles.has(role))?;
            (symbol.size == 4).then_some(symbol.address)
        };
        let top = self.symbol_named(launch::HEAP_TOP_SYMBOL);
        Some(SramMap {
            pe_state: runtime.pe_table..Tables::of(self, runtime, pes).end,
            stack: runtime.stack_limit..SRAM_SIZE,
            symmetric_heap_word: top.map(|it| it.address).or_else(|| word(Role::SymmetricHeapEnd)),
            private_heap_word: word(Role::PrivateHeapSize),
            pes,
        })
    }

    /// The symbol with exactly this name.
    pub(crate) fn symbol_named(&self, name: &str) -> Option<&Symbol> {
        self.symbols().iter().find(|symbol| symbol.name == name)
    }

    /// The function or variable that holds `address`.
    pub fn symbol_at(&self, address: u32) -> Option<&Symbol> {
        let before = &self.symbols()[..self.symbols().partition_point(|it| it.address <= address)];
        before.iter().rfind(|it| it.size > 0).filter(|it| address - it.address < it.size)
    }

    /// Whether the runtime keeps its own state at a local `address`.
    pub fn is_runtime_state(&self, layout: &SramMap, address: u32) -> bool {
        layout.pe_state.contains(&address)
            || address.wrapping_sub(launch::ADDRESS) < size_of::<Launch>() as u32
            || self.symbol_at(address).is_some_and(|it| !it.is_code && it.is_runtimes())
    }

    /// Names a local or DRAM address, as in ``byte 8 of `HALO` ``.
    pub fn describe_address(&self, layout: Option<&SramMap>, address: u32) -> String {
        let copy = layout.and_then(|layout| self.copy_at(layout.pes, address));
        let address = copy.map_or(address, |(_, first)| first);
        let region = match (self.symbol_at(address), layout) {
            (Some(symbol), _) if symbol.address == address => return format!("`{}`", symbol.name),
            (Some(symbol), _) => {
                return format!("byte {} of `{}`", address - symbol.address, symbol.name);
            }
            _ if address >= SRAM_SIZE => "shared DRAM",
            (_, Some(layout)) if layout.stack.contains(&address) => "the stack",
            (_, Some(layout)) if address >= layout.pe_state.end => "the heap",
            (_, Some(layout)) if address >= layout.pe_state.start => "the runtime's state",
            _ => "SRAM",
        };
        format!("{address:#06x} in {region}")
    }
}

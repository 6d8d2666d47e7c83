//! Lays the translated program out in memory, and writes the ELF file.

mod contents;
pub mod elf;
mod emit;
mod item;
mod layout;
mod locals;
mod probes;
mod roles;
mod source_map;
mod stack;
mod startup;

use std::collections::BTreeMap;

use eshmem_contract::memory::{DRAM_BASE, DRAM_SIZE, SRAM_SIZE};
use eshmem_source_map::SourceMap;
pub use layout::{Chunk, Owner, Placed, Slot};
pub use source_map::read_dwarf;
pub use startup::SYMBOL as STARTUP_SYMBOL;

use crate::{
    Layout, LinkError, Options, Overflow, debug, flow,
    image::{Image, Memory, demangle},
    machine::Context,
    place::{Placement, panics},
    program::Program,
    share,
};

/// How many symbols an overflow's message names.
const BIGGEST_SHOWN: usize = 10;

pub struct Output {
    pub bytes: Vec<u8>,
    pub sram_bytes: u32,
    pub dram_bytes: u32,
    pub stack_bytes: u32,
    /// The SRAM of code, data and all the stack that is wanted.
    pub taken: u32,
    pub map: SourceMap,
    /// Where some instruction from each RV32 address lies.
    pub addresses: BTreeMap<u32, u32>,
}

/// The SRAM that must stay free, for the heaps and the runtime's tables on 16 PEs.
pub fn reserved(options: &Options) -> u32 {
    options.heap.map_or(0, |heap| heap.min(SRAM_SIZE) + 256)
}

pub fn write(
    image: &Image,
    program: &mut Program,
    context: &Context,
    options: &Options,
) -> Result<Output, LinkError> {
    let (layout, heap) = (options.layout, reserved(options));
    if layout == Layout::ColdInDram {
        move_what_only_cold_code_uses(program);
    }
    let mut placement = Placement::as_linked(image, program);
    if options.moves_parts() {
        panics::set_apart(image, program, &mut placement);
    }
    let stack = stack::analyse(program, &placement);
    let placed = layout::place(image, program, context, &placement, &stack);

    let dram_bytes = placed.dram_end - u64::from(DRAM_BASE);
    if dram_bytes > DRAM_SIZE.into() {
        return Err(LinkError::DramOverflow(dram_bytes));
    }
    let symbols = contents::symbols(image, program, &placed);
    if placed.sram_end + stack.least() > SRAM_SIZE || placed.sram_end + heap > placed.stack_limit {
        let in_sram = symbols.iter().filter(|symbol| symbol.address < DRAM_BASE && symbol.size > 0);
        let mut biggest: Vec<_> =
            in_sram.map(|symbol| (demangle(symbol.name), symbol.size)).collect();
        biggest.sort_by_key(|&(_, size)| std::cmp::Reverse(size));
        biggest.truncate(BIGGEST_SHOWN);
        let overflow = Overflow {
            used: placed.sram_end,
            stack: if heap > 0 { SRAM_SIZE - placed.stack_limit } else { stack.least() },
            heap,
            layout,
            biggest,
        };
        return Err(LinkError::SramOverflow(overflow));
    }
    let mut sections = contents::sections(image, program, &placed)?;
    let mut map = source_map::build(image, program, &placed, &stack);
    roles::assign(&mut map, image, &symbols);
    sections.push(elf::Section::unloaded(eshmem_source_map::SECTION, map.encode()));
    if let Some(wish) = options.symmetric_dram {
        let table = share::describe(image, &placed, wish)?;
        sections.push(elf::Section::unloaded(eshmem_contract::share::SECTION, table));
    }
    let slots = placed.chunks.iter().flat_map(|chunk| &chunk.slots);
    if options.for_debugging {
        let view = debug::view(image, program, &placed, &symbols)?;
        sections.push(elf::Section::unloaded(eshmem_source_map::debug::SECTION, view));
    }
    Ok(Output {
        bytes: elf::write(elf::EPIPHANY, &sections, symbols),
        sram_bytes: placed.sram_end,
        dram_bytes: dram_bytes as u32,
        stack_bytes: SRAM_SIZE - placed.stack_limit,
        taken: placed.sram_end - placed.gap + stack.wanted(),
        map,
        addresses: slots.filter(|slot| slot.length > 0).map(|it| (it.origin, it.address)).collect(),
    })
}

fn move_what_only_cold_code_uses(program: &mut Program) {
    let is_hot = |id: &usize| program.functions[*id].memory == Memory::Sram;
    let onward = |id| if is_hot(&id) { program.references(id) } else { Vec::new() };
    let mut is_reached = vec![false; program.functions.len()];
    flow::postorder(is_reached.len(), program.roots(), onward)
        .into_iter()
        .for_each(|id| is_reached[id] = true);
    for (function, is_reached) in program.functions.iter_mut().zip(is_reached) {
        if !is_reached && function.body().is_some() {
            function.memory = Memory::Dram;
        }
    }
}

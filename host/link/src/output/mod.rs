//! Lays the translated program out in memory, and writes the ELF file.

mod contents;
mod crowded;
pub mod elf;
mod emit;
mod item;
mod layout;
mod leaps;
mod locals;
mod movable;
mod overflow;
mod probes;
mod roles;
mod source_map;
mod stack;
mod startup;
mod zones;

use std::collections::BTreeMap;

pub use crowded::is_crowded;
use eshmem_contract::memory::{DRAM_BASE, DRAM_SIZE, SRAM_SIZE};
use eshmem_source_map::SourceMap;
pub use layout::{Chunk, Owner, Placed, Slot};
pub use startup::SYMBOL as STARTUP_SYMBOL;

use crate::{
    Layout, LinkError, Options, debug, flow,
    heat::Heat,
    image::{Image, Memory},
    machine::Context,
    place::{Moved, Placement, fit, panics, ranking},
    program::Program,
    share,
};

pub struct Output {
    pub bytes: Vec<u8>,
    pub sram_bytes: u32,
    pub dram_bytes: u32,
    pub stack_bytes: u32,
    /// The SRAM of code, data and all the stack that is wanted.
    pub taken: u32,
    pub moved: Option<Moved>,
    pub map: SourceMap,
    /// Where some instruction from each RV32 address lies.
    pub addresses: BTreeMap<u32, u32>,
}

/// With `heat`, the coldest parts go to DRAM until the rest fits.
pub fn write(
    image: &Image,
    program: &mut Program,
    context: &Context,
    options: &Options,
    heat: Option<&Heat>,
) -> Result<Output, LinkError> {
    if options.layout == Layout::ColdInDram {
        move_what_only_cold_code_uses(program);
    }
    if heat.is_some() {
        ranking::cut_long_blocks(program);
    }
    let mut placement = Placement::as_linked(image, program);
    if options.moves_parts() {
        panics::set_apart(image, program, &mut placement);
    }
    let stack = stack::analyse(program, &placement);
    let fit = heat.map(|heat| {
        crowded::fit((image, program, context), &mut placement, (&stack, heat), options)
    });
    let placed = layout::place(image, program, context, &placement, &stack);

    let dram_bytes = placed.dram_end - u64::from(DRAM_BASE);
    if dram_bytes > DRAM_SIZE.into() {
        return Err(LinkError::DramOverflow(dram_bytes));
    }
    let symbols = contents::symbols(image, program, &placed);
    let heap = fit::reserved(options);
    if placed.sram_end + stack.least() > SRAM_SIZE || placed.sram_end + heap > placed.stack_limit {
        let overflow = overflow::describe((image, program), (&placed, &symbols), &stack, options);
        return Err(LinkError::SramOverflow(overflow));
    }
    if let Some(collision) = placed.collision(&stack) {
        return Err(LinkError::Collision(collision));
    }
    let mut sections = contents::sections(image, program, &placed)?;
    let mut map = source_map::build(image, program, &placed, &stack);
    roles::assign(&mut map, image, &symbols);
    sections.push(elf::Section::unloaded(eshmem_source_map::SECTION, map.encode()));
    if let Some(wish) = options.symmetric_dram {
        let table = share::describe(image, &placed, wish)?;
        sections.push(elf::Section::unloaded(eshmem_contract::share::SECTION, table));
    }
    let is_alone = options.together.is_none() && options.symmetric_dram.is_none();
    if is_alone && options.moves_parts() {
        let table = movable::describe(image, program, &placed);
        sections
            .extend(table.map(|it| elf::Section::unloaded(eshmem_contract::movable::SECTION, it)));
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
        moved: fit.and_then(|fit| crowded::describe(image, &placed, &map, fit)),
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

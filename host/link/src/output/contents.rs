//! The bytes and the symbols of the placed program.

use std::borrow::Cow;

use eshmem_contract::{
    launch::{self, Launch},
    mailbox,
};
use eshmem_isa::{Condition, Encoded, Instruction, Width};

use super::{
    elf::{Section, Symbol},
    layout::{CODE_START, Chunk, Owner, Placed},
    startup,
};
use crate::{
    LinkError,
    image::{Image, Memory},
    ir::{Base, Operand},
    program::Program,
};

/// Unloaded sections with this prefix are copied through.
const COPIED_PREFIX: &str = ".eshmem.";

pub fn sections<'a>(
    image: &Image<'a>,
    program: &Program,
    placed: &Placed,
) -> Result<Vec<Section<'a>>, LinkError> {
    let mut sections = vec![Section::code(".vectors", 0, vectors(program, placed))];
    for (memory, name, start) in [
        (Memory::Sram, ".text", CODE_START),
        (Memory::Dram, ".dram.text", image.agreed.dram_start()),
    ] {
        let mut bytes = Vec::new();
        for chunk in placed.chunks.iter().filter(|chunk| chunk.memory == memory) {
            let padding = (chunk.address - start) as usize - bytes.len();
            bytes.extend(encode(Instruction::NOP, Width::Short).repeat(padding / 2));
            bytes.extend(code(program, placed, chunk)?);
            bytes.resize(bytes.len().next_multiple_of(2), 0);
        }
        sections.push(Section::code(name, start, bytes));
    }

    for (index, section) in
        image.sections.iter().enumerate().filter(|(_, section)| !section.is_code)
    {
        let is_loaded = section.memory.is_some();
        if !is_loaded && !section.name.starts_with(COPIED_PREFIX) {
            continue;
        }
        let mut bytes = Cow::Borrowed(section.bytes);
        let span =
            section.address..section.address + if is_loaded { bytes.len() as u32 } else { 0 };
        let mut patch = |address: u32, value: u32| {
            let at = (address - section.address) as usize;
            bytes.to_mut()[at..at + 4].copy_from_slice(&value.to_le_bytes());
        };
        for (&address, relocation) in image.relocations.range(span.clone()) {
            let value = match (program.table_entries.get(&address), relocation.target) {
                (Some(&id), Operand::Address(Base::Code(label), _)) => placed.label(id, label),
                (_, target) => placed.address(target),
            };
            patch(address, value);
        }
        for (&address, &(label, base)) in program.label_differences.range(span) {
            let place = |label| placed.address(Operand::Address(Base::Code(label), 0));
            patch(address, place(label).wrapping_sub(place(base)));
        }
        sections.push(Section {
            name: section.name,
            address: placed.sections[index],
            size: section.size,
            alignment: section.alignment,
            bytes,
            is_loaded,
            is_code: false,
            is_writable: section.is_writable,
        });
    }
    sections.retain(|section| section.size > 0);
    sections.sort_by_key(|section| (!section.is_loaded, section.address));
    Ok(sections)
}

fn encode(instruction: Instruction, width: Width) -> Vec<u8> {
    instruction.encode_as(width).expect("its operands are in range").bytes().collect()
}

fn vectors(program: &Program, placed: &Placed) -> Vec<u8> {
    let vector = |(number, handler): (u32, Option<usize>)| {
        let Some(handler) = handler else {
            let trap = Instruction::Trap { number: mailbox::UNHANDLED_INTERRUPT_TRAP };
            return [trap, Instruction::NOP].map(|half| encode(half, Width::Short)).concat();
        };
        let target = if number == 0 { CODE_START } else { placed.function(handler) };
        let offset = (target - 4 * number) as i32;
        encode(Instruction::Branch { condition: Condition::Always, offset }, Width::Long)
    };
    (0..).zip(program.vectors).flat_map(vector).collect()
}

fn code(program: &Program, placed: &Placed, chunk: &Chunk) -> Result<Vec<u8>, LinkError> {
    let id = match chunk.owner {
        Owner::Function(id) | Owner::Veneer(id) => id,
        Owner::Startup => program.vectors[0].expect("lifting found the entry"),
    };
    let function = &program.functions[id];
    if let Some(routine) = function.routine().filter(|_| chunk.owner == Owner::Function(id)) {
        let address = |symbol| {
            let veneer = program.function_at(symbol).and_then(|id| placed.chunk(Owner::Veneer(id)));
            veneer.map_or_else(|| placed.address(symbol), |veneer| veneer.address)
        };
        let builtin = routine.builtin.map_or(0, |builtin| placed.function(builtin.id()));
        return routine
            .assemble(chunk.address, address, builtin)
            .map_err(|reason| function.error(reason));
    }
    let mut bytes = Vec::new();
    for slot in &chunk.slots {
        let encoded = slot.item.encode(slot.length, &placed.surroundings(chunk, slot));
        let encoded =
            encoded.ok_or_else(|| function.error(format!("{:?} has no encoding", slot.item)))?;
        bytes.extend(encoded.into_iter().flat_map(Encoded::bytes));
    }
    Ok(bytes)
}

pub fn symbols<'a>(image: &Image<'a>, program: &'a Program, placed: &Placed) -> Vec<Symbol<'a>> {
    let mark =
        |name, address, size| Symbol { name, address, size, is_function: false, is_global: true };
    let mut symbols = vec![
        mark("__eshmem_launch", launch::ADDRESS, size_of::<Launch>() as u32),
        mark(launch::PE_TABLE_SYMBOL, placed.sram_end, 0),
        mark(launch::STACK_LIMIT_SYMBOL, placed.stack_limit, 0),
        mark(launch::DRAM_FREE_SYMBOL, placed.dram_end as u32, 0),
    ];
    for chunk in placed.chunks.iter().filter(|chunk| chunk.size > 0) {
        let (name, is_global) = match chunk.owner {
            Owner::Startup => (startup::SYMBOL, false),
            Owner::Veneer(_) => ("__eshmem_veneer", false),
            Owner::Function(id) => (&*program.functions[id].name, program.functions[id].is_global),
        };
        symbols.push(Symbol {
            name,
            address: chunk.address,
            size: chunk.size,
            is_function: true,
            is_global,
        });
    }
    for symbol in &image.symbols {
        let section = &image.sections[symbol.section];
        if section.memory.is_some() && !section.is_code {
            let address = placed.sections[symbol.section]
                .wrapping_add(symbol.address.wrapping_sub(section.address));
            symbols.push(Symbol {
                is_global: symbol.is_global,
                ..mark(symbol.name, address, symbol.size)
            });
        }
    }
    symbols
}

//! The bytes and the symbols of the placed program.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use eshmem_contract::{
    launch::{self, Launch},
    mailbox, panic,
};
use eshmem_isa::{Condition, Encoded, Instruction, Width};

use super::{
    elf::{Section, Symbol},
    item::Item,
    layout::{Chunk, Owner, Placed, Pool},
    startup,
};
use crate::{
    LinkError,
    esdk::{self, ZONES},
    image::{Image, Memory},
    ir::{Base, Operand},
    place::Area,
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
    for chunks in placed.chunks.chunk_by(|a, b| code_section(a.area) == code_section(b.area)) {
        let (name, start) = (code_section(chunks[0].area), chunks[0].address);
        let mut bytes = Vec::new();
        for chunk in chunks {
            let padding = (chunk.address - start) as usize - bytes.len();
            bytes.extend(encode(Instruction::NOP, Width::Short).repeat(padding / 2));
            bytes.extend(code(program, placed, chunk)?);
            bytes.resize(bytes.len().next_multiple_of(2), 0);
        }
        sections.push(Section::code(name, start, bytes));
    }

    let mut taken_apart = BTreeMap::new();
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
        if image.is_taken_apart(index) {
            taken_apart.insert(index, bytes);
            continue;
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
    sections.extend(placed.pools.iter().map(|pool| constants(image, placed, pool, &taken_apart)));
    sections.push(Section {
        address: placed.panic_stack.start,
        size: placed.panic_stack.len() as u32,
        is_loaded: true,
        is_writable: true,
        ..Section::unloaded(panic::STACK_SECTION, Vec::new())
    });
    sections.retain(|section| section.size > 0);
    sections.sort_by_key(|section| (!section.is_loaded, section.address));
    Ok(sections)
}

fn code_section(area: Area) -> &'static str {
    match area {
        Area::Panic => panic::CODE_SECTION,
        Area::Zone(number) => ZONES[number].code,
        _ if area.memory() == Memory::Dram => ".dram.text",
        _ => ".text",
    }
}

/// `patched` has the bytes of each section that the constants come from.
fn constants<'a>(
    image: &Image<'a>,
    placed: &Placed,
    pool: &Pool,
    patched: &BTreeMap<usize, Cow<[u8]>>,
) -> Section<'a> {
    let mut bytes = Vec::new();
    for &index in &pool.members {
        let constant = image.constants[index];
        let offset = (constant.address - image.sections[constant.section].address) as usize;
        bytes.resize((placed.constants[index] - pool.span.start) as usize, 0);
        bytes.extend(&patched[&constant.section][offset..][..constant.size as usize]);
    }
    let name = match pool.home {
        Ok(section) => image.sections[section].name,
        Err(Area::Panic) => panic::CONSTANTS_SECTION,
        Err(_) => ".dram.rodata",
    };
    Section { address: pool.span.start, is_loaded: true, ..Section::unloaded(name, bytes) }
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
        let target = if number == 0 { placed.chunks[0].address } else { placed.function(handler) };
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
        if let Item::Assembly(piece) = slot.item {
            let piece = program.pieces[&piece].assemble(slot.address, |it| placed.address(it), 0);
            bytes.extend(piece.map_err(|reason| function.error(reason))?);
            bytes.resize(bytes.len().next_multiple_of(2), 0);
            continue;
        }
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
    let least_free = if esdk::has_linked(image) { esdk::HEAP_START } else { 0 };
    let mut symbols = vec![
        mark("__eshmem_launch", launch::ADDRESS, size_of::<Launch>() as u32),
        mark(launch::PE_TABLE_SYMBOL, placed.sram_end, 0),
        mark(launch::STACK_LIMIT_SYMBOL, placed.stack_limit, 0),
        mark(launch::DRAM_FREE_SYMBOL, least_free.max(placed.dram_end as u32), 0),
    ];
    if !placed.panic_stack.is_empty() {
        let Range { start, end } = placed.panic_stack;
        symbols.push(mark(panic::STACK_SYMBOL, start, end - start));
    }
    for chunk in placed.chunks.iter().filter(|chunk| chunk.size > 0) {
        let (name, is_global) = match chunk.owner {
            Owner::Startup => (startup::SYMBOL, false),
            Owner::Veneer(_) => ("__eshmem_veneer", false),
            Owner::Function(id) => {
                let (function, is_entry) =
                    (&program.functions[id], placed.function(id) == chunk.address);
                (&*function.name, function.is_global && is_entry)
            }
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
            let (old, new) = match image.constant_of(symbol.section, symbol.address) {
                Some(index) => (image.constants[index].address, placed.constants[index]),
                None => (section.address, placed.sections[symbol.section]),
            };
            let address = new.wrapping_add(symbol.address.wrapping_sub(old));
            symbols.push(Symbol {
                is_global: symbol.is_global,
                ..mark(symbol.name, address, symbol.size)
            });
        }
    }
    symbols
}

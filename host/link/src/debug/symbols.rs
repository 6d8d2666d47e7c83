//! Writes the RV32 ELF file that GDB reads.

use std::collections::BTreeMap;
use std::mem::offset_of;
use std::ops::Range;

use eshmem_contract::role::MAIN_SYMBOL;
use eshmem_source_map::debug::{CODE_START, UnwindRecord};
use gimli::{
    RiscV,
    write::{
        Address, CallFrameInstruction, CommonInformationEntry, DebugFrame, EndianVec, Expression,
        FrameDescriptionEntry, FrameTable,
    },
};
use object::{Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget};

use super::Shown;
use crate::{
    LinkError,
    image::{Image, demangle},
    output::{
        Placed, STARTUP_SYMBOL,
        elf::{self, Machine, Section, Symbol},
    },
};

const RV32: Machine =
    Machine { number: object::elf::EM_RISCV, flags: object::elf::EF_RISCV_FLOAT_ABI_SINGLE };
const UNWINDING: &str = ".debug_frame";

/// `functions` gives each function's place in the view by its address on the chip, up to `end`.
pub fn write(
    image: &Image,
    placed: &Placed,
    shown: &Shown,
    end: u32,
    symbols: &[Symbol],
    functions: &BTreeMap<u32, Range<u32>>,
) -> Result<Vec<u8>, LinkError> {
    let (mut code, mut sections, mut moves) = (Vec::new(), Vec::new(), Vec::new());
    for (section, &address) in image.sections.iter().zip(&placed.sections) {
        let address = if section.is_code { shown.address(section.address) } else { Some(address) };
        let address = address.filter(|_| section.memory.is_some());
        moves.push(address.map_or(0, |address| address.wrapping_sub(section.address)));
        match address {
            Some(address) if section.is_code => {
                code.resize(code.len().max((address - CODE_START) as usize), 0);
                code.extend(section.bytes);
            }
            // GDB asks the emulator for the contents.
            Some(address) if section.size > 0 => sections.push(Section {
                address,
                size: section.size,
                is_loaded: true,
                is_writable: true,
                ..Section::unloaded(section.name, Vec::new())
            }),
            _ => {}
        }
    }
    code.resize((end - CODE_START) as usize, 0);
    sections.push(Section::code(".text", CODE_START, code));
    let is_outermost = |symbol: &&Symbol| [STARTUP_SYMBOL, MAIN_SYMBOL].contains(&symbol.name);
    let outermost: Vec<u32> = symbols.iter().filter(is_outermost).map(|it| it.address).collect();
    let places = functions.iter().map(|(address, place)| (place, outermost.contains(address)));
    sections.push(Section::unloaded(UNWINDING, unwinding(places)));
    for section in image.file.sections() {
        let name = section.name()?;
        if name.starts_with(".debug_") && name != UNWINDING {
            sections.push(Section::unloaded(name, relocated(image, &section, &moves)?));
        }
    }

    let in_view = |symbol: &Symbol<'_>| match functions.get(&symbol.address) {
        Some(place) if symbol.is_function => (place.start, place.len() as u32),
        _ => (symbol.address, symbol.size),
    };
    // GDB's own demangling shows each crate's hash, but it lets `break` leave out a function's path.
    let is_compiled = |symbol: &Symbol| {
        placed.chunks.iter().any(|chunk| chunk.address == symbol.address && !chunk.slots.is_empty())
    };
    let name = |it: &Symbol| if is_compiled(it) { it.name.into() } else { demangle(it.name) };
    let names: Vec<String> = symbols.iter().map(name).collect();
    let symbols = symbols.iter().zip(&names).map(|(symbol, name)| {
        let (address, size) = in_view(symbol);
        Symbol { name, address, size, ..*symbol }
    });
    Ok(elf::write(RV32, &sections, symbols.collect()))
}

/// A section of DWARF in which each address has moved as far as the section that it lies in.
fn relocated(
    image: &Image,
    section: &object::Section,
    moves: &[u32],
) -> Result<Vec<u8>, LinkError> {
    const WORD: RelocationFlags = RelocationFlags::Elf { r_type: object::elf::R_RISCV_32 };
    let mut bytes = section.data()?.to_vec();
    for (offset, relocation) in section.relocations().filter(|(_, it)| it.flags() == WORD) {
        if let RelocationTarget::Symbol(symbol) = relocation.target()
            && let Some(target) = image.file.symbol_by_index(symbol)?.section_index()
            && let Some(word) = bytes.get_mut(offset as usize..).and_then(<[u8]>::first_chunk_mut)
        {
            *word = u32::from_le_bytes(*word).wrapping_add(moves[target.0 - 1]).to_le_bytes();
        }
    }
    Ok(bytes)
}

/// One rule for all functions: the caller's registers are in the [`UnwindRecord`] at `gp`. Each comes
/// with whether a backtrace ends there.
fn unwinding<'a>(functions: impl Iterator<Item = (&'a Range<u32>, bool)>) -> Vec<u8> {
    use CallFrameInstruction as Rule;
    let field = |offset: usize| {
        let mut address = Expression::new();
        address.op_breg(RiscV::GP, offset as i64);
        address
    };
    let mut frame_address = field(offset_of!(UnwindRecord, frame_address));
    frame_address.op_deref();
    let results = [RiscV::A0, RiscV::A1, RiscV::FA0, RiscV::FA1];
    let rules = [
        Rule::CfaExpression(frame_address),
        Rule::Expression(RiscV::RA, field(offset_of!(UnwindRecord, return_address))),
        Rule::Expression(RiscV::SP, field(offset_of!(UnwindRecord, stack_pointer))),
        Rule::Expression(RiscV::S0, field(offset_of!(UnwindRecord, frame_pointer))),
        Rule::ValExpression(RiscV::GP, field(size_of::<UnwindRecord>())),
    ];

    let encoding = gimli::Encoding { format: gimli::Format::Dwarf32, version: 1, address_size: 4 };
    let mut common = CommonInformationEntry::new(encoding, 1, -4, RiscV::RA);
    rules.into_iter().chain(results.map(Rule::Undefined)).for_each(|it| common.add_instruction(it));
    let mut table = FrameTable::default();
    let common = table.add_cie(common);
    for (code, is_outermost) in functions {
        let mut entry =
            FrameDescriptionEntry::new(Address::Constant(code.start.into()), code.len() as u32);
        if is_outermost {
            entry.add_instruction(0, Rule::Undefined(RiscV::RA));
        }
        table.add_fde(common, entry);
    }
    let mut section = DebugFrame(EndianVec::new(gimli::LittleEndian));
    table.write_debug_frame(&mut section).expect("these rules have an encoding");
    section.0.into_vec()
}

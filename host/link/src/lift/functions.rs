//! Finds where functions and their jump tables begin and end.

use std::collections::{BTreeMap, BTreeSet};

use eshmem_contract::opcode;
use object::elf;

use crate::{
    LinkError,
    builtins::Builtin,
    image::{Image, Memory, Symbol},
    ir::{Base, FunctionId, Operand},
    program::{Code, Function, Program},
};

pub fn find(image: &Image) -> Result<Program, LinkError> {
    let builtin = |builtin: &Builtin| Function {
        name: builtin.name().into(),
        span: 0..0,
        is_global: false,
        memory: Memory::Sram,
        code: Code::Unread,
    };
    let mut functions: Vec<_> = Builtin::ALL.iter().map(builtin).collect();

    // Assembly may leave out a function's type and size, and then a global symbol starts one.
    let mut symbols: BTreeMap<u32, &Symbol> = BTreeMap::new();
    let mut covered = 0;
    for symbol in image.symbols.iter().filter(|symbol| image.sections[symbol.section].is_code) {
        if symbol.is_function || (symbol.is_global && symbol.address >= covered) {
            let known = symbols.entry(symbol.address).or_insert(symbol);
            if (symbol.size, symbol.is_global) > (known.size, known.is_global) {
                *known = symbol;
            }
            covered = covered.max(symbol.address + symbol.size);
        }
    }

    let mut starts = BTreeMap::new();
    for (&start, symbol) in &symbols {
        let section = &image.sections[symbol.section];
        let next = symbols.range(start + 1..).next().map_or(u32::MAX, |(&next, _)| next);
        let unsized_end = next.min(section.address + section.size);
        let end = if symbol.size == 0 { unsized_end } else { start + symbol.size };
        let replacement = Builtin::replacing(symbol.name).filter(|_| symbol.is_replaceable);
        starts.insert(start, replacement.map_or(functions.len(), Builtin::id));
        functions.push(Function {
            name: symbol.name.into(),
            span: start..end,
            is_global: symbol.is_global,
            memory: section.memory.unwrap_or(Memory::Sram),
            code: Code::Unread,
        });
    }

    let named = |name: &str| {
        let symbol = image.symbols.iter().find(|symbol| symbol.name == name)?;
        starts.get(&symbol.address).copied()
    };
    let vectors = std::array::from_fn(|number| match number {
        0 => named(opcode::ENTRY_SYMBOL),
        _ => named(&format!("{}{number}", opcode::VECTOR_SYMBOL_PREFIX)),
    });
    if vectors[0].is_none() {
        return Err(LinkError::Input(format!("`{}` is not a function", opcode::ENTRY_SYMBOL)));
    }
    let (in_data, table_entries) = Default::default();
    Ok(Program { functions, starts, vectors, in_data, table_entries })
}

/// Words of data that hold addresses inside one function.
#[derive(Clone)]
pub struct JumpTable {
    pub function: FunctionId,
    pub address: u32,
    pub labels: Vec<u32>,
}

/// A table starts where a function's code points, and may run on into the function's next table.
/// An entry that equals the function's first address, or the next function's, means a label too,
/// unless something else points at it.
pub fn jump_tables(image: &Image, program: &mut Program) -> Vec<JumpTable> {
    let pointed_to: BTreeSet<u32> = (image.relocations.values())
        .filter_map(|relocation| image.data_address(relocation.target))
        .collect();
    let mut tables = Vec::new();
    for (id, function) in program.functions.iter().enumerate() {
        let span = &function.span;
        let is_inside = |label: u32| span.start < label && label < span.end;
        let candidates: BTreeSet<u32> = (image.relocations.range(span.clone()))
            .filter_map(|(_, relocation)| image.data_address(relocation.target))
            .collect();
        for address in candidates {
            let entry = |index: u32| {
                let at = address.wrapping_add(4 * index);
                let relocation = image.relocations.get(&at)?;
                let Operand::Address(Base::Code(label), _) = relocation.target else { return None };
                let belongs = relocation.kind == elf::R_RISCV_32
                    && (span.start..=span.end).contains(&label)
                    && (index == 0 || is_inside(label) || !pointed_to.contains(&at));
                belongs.then_some(label)
            };
            let labels: Vec<u32> = (0..).map_while(entry).collect();
            if labels.iter().copied().any(is_inside) {
                let words = (address..).step_by(4).take(labels.len());
                program.table_entries.extend(words.map(|word| (word, id)));
                tables.push(JumpTable { function: id, address, labels });
            }
        }
    }
    tables
}

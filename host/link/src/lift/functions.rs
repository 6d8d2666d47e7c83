//! Finds where functions begin and end.

use std::collections::BTreeMap;

use eshmem_contract::opcode;

use crate::{
    LinkError,
    builtins::Builtin,
    image::{Image, Memory, Symbol},
    program::{Code, Function, Program},
};

pub fn find(image: &Image) -> Result<Program, LinkError> {
    let builtin = |builtin: &Builtin| Function {
        name: builtin.name().into(),
        span: 0..0,
        alignment: 2,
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
            alignment: alignment(image, symbol),
            is_global: symbol.is_global,
            memory: section.memory.unwrap_or(Memory::Sram),
            code: Code::Unread,
        });
    }

    let named = |name: &str| {
        let symbol = image.symbols.iter().find(|symbol| symbol.name == name)?;
        starts.get(&symbol.address).copied()
    };
    // A program in assembly may have a start of its own.
    let vectors = std::array::from_fn(|number| {
        let own = named(&format!("{}{number}", opcode::VECTOR_SYMBOL_PREFIX));
        own.or_else(|| named(opcode::ENTRY_SYMBOL).filter(|_| number == 0))
    });
    if vectors[0].is_none() {
        return Err(LinkError::Input(format!("`{}` is not a function", opcode::ENTRY_SYMBOL)));
    }
    let (in_data, table_entries, label_differences, pieces) = Default::default();
    Ok(Program { functions, starts, vectors, in_data, table_entries, label_differences, pieces })
}

/// C can ask for RV32's own 4 bytes, or tag a pointer's low bits. Rust promises neither.
fn alignment(image: &Image, symbol: &Symbol) -> u32 {
    match image.alignment_at(symbol.address) {
        4 if rustc_demangle::try_demangle(symbol.name).is_ok() => 2,
        bytes => bytes,
    }
}

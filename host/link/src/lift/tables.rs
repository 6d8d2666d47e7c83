//! The code addresses in data: the compiler's jump tables, labels, and pointers to functions.

use std::collections::{BTreeMap, BTreeSet};

use object::elf;

use crate::{
    LinkError,
    image::{Image, Referent},
    ir::{Base, FunctionId, Operand},
    program::Program,
};

/// What the compiler made of a `switch` or a `match`.
pub struct JumpTable {
    pub address: u32,
    pub labels: Vec<u32>,
}

#[derive(Default)]
pub struct Tables {
    pub of_function: BTreeMap<FunctionId, Vec<JumpTable>>,
    /// The labels that other data points to, as `&&label` does in C.
    pub taken_labels: BTreeSet<u32>,
}

/// Also tells `program` which words are entries of jump tables, and which functions data names.
pub fn find(image: &Image, program: &mut Program) -> Result<Tables, LinkError> {
    let mut tables = Tables::default();
    for extent in &image.jump_tables {
        let label_at = |word: u32| {
            let relocation = image.relocations.get(&word)?;
            let Operand::Address(Base::Code(label), 0) = relocation.target else { return None };
            (relocation.referent != Referent::Function).then_some(label)
        };
        let words = extent.clone().step_by(4);
        let labels: Vec<u32> = words.clone().map_while(label_at).collect();
        // An empty last block lies where the next function starts, so the lowest label decides.
        let owner = labels.iter().min().and_then(|&low| program.starts.range(..=low).next_back());
        if let Some((_, &id)) = owner {
            program.table_entries.extend(words.take(labels.len()).map(|word| (word, id)));
            let table = JumpTable { address: extent.start, labels };
            tables.of_function.entry(id).or_default().push(table);
        }
    }

    program.label_differences = image.differences.clone();
    for label in image.differences.values().flat_map(|&(label, base)| [label, base]) {
        match program.starts.get(&label) {
            Some(&id) => program.in_data.insert(id),
            None => tables.taken_labels.insert(label),
        };
    }
    for (address, relocation) in image.data_relocations() {
        if relocation.kind != elf::R_RISCV_32 {
            let reason = format!("its data has a relocation of type {}", relocation.kind);
            return Err(LinkError::Untranslatable { function: image.name_at(address), reason });
        }
        match (program.function_at(relocation.target), relocation.target) {
            _ if program.table_entries.contains_key(&address) => {}
            (Some(id), _) => drop(program.in_data.insert(id)),
            (None, Operand::Address(Base::Code(label), _)) => {
                tables.taken_labels.insert(label);
            }
            _ => {}
        }
    }
    Ok(tables)
}

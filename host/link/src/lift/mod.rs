//! Lifts RV32 machine code to symbolic instructions on virtual registers.

mod blocks;
mod decode;
mod frame;
mod functions;
mod returns;
mod signatures;
mod trace;

use std::collections::BTreeSet;

use eshmem_contract::opcode;
use object::elf;

use crate::{
    LinkError,
    builtins::Builtin,
    flow,
    image::{Image, Memory},
    ir::{Base, FunctionId, Operand},
    program::{Code, Program},
    routine::Routine,
};

pub fn lift(image: &Image) -> Result<Program, LinkError> {
    let mut program = functions::find(image)?;
    let tables = functions::jump_tables(image, &mut program);
    let mut labels = BTreeSet::new();
    for (address, relocation) in image.data_relocations() {
        if relocation.kind != elf::R_RISCV_32 {
            let reason = format!("its data has a relocation of type {}", relocation.kind);
            return Err(LinkError::Untranslatable { function: image.name_at(address), reason });
        }
        match (program.function_at(relocation.target), relocation.target) {
            (Some(id), _) if !program.table_entries.contains_key(&address) => {
                program.in_data.insert(id);
            }
            (_, Operand::Address(Base::Code(label), _)) => drop(labels.insert(label)),
            _ => {}
        }
    }

    let mut pending = program.roots();
    while let Some(id) = pending.pop() {
        if matches!(program.functions[id].code, Code::Unread) {
            let code = read(image, &program, id, &labels);
            let function = &mut program.functions[id];
            function.code = code.map_err(|reason| function.error(reason))?;
            if function.routine().is_some() {
                function.memory = Memory::Sram;
            }
            pending.extend(program.references(id));
        }
    }

    returns::cut_after_calls_that_never_return(&mut program);
    for (id, function) in program.functions.iter_mut().enumerate() {
        let Some(body) = function.body_mut() else { continue };
        let tables: Vec<_> = tables.iter().filter(|table| table.function == id).cloned().collect();
        let states = trace::trace(body, image, tables);
        flow::remove_unreachable(body);
        frame::take_over(body, &states);
    }
    signatures::infer(&mut program);

    Ok(program)
}

fn read(
    image: &Image,
    program: &Program,
    id: FunctionId,
    labels: &BTreeSet<u32>,
) -> Result<Code, String> {
    let function = &program.functions[id];
    if let Some(builtin) = Builtin::ALL.get(id) {
        builtin.routine(false).map(Code::Routine)
    } else if image.word_at(function.span.start) == Some(opcode::ROUTINE) {
        Routine::read(image, function.span.start).map(Code::Routine)
    } else {
        blocks::read(image, program, id, labels).map(Code::Compiled)
    }
}

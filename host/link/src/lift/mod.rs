//! Lifts RV32 machine code to symbolic instructions on virtual registers.
//!
//! Machine code no longer says what the compiler knew. Each fact that translation needs is told by
//! the compiler, or proved, or taken at its worst. Failing that, the function is refused by name.
//!
//! | Fact | How it is known |
//! |---|---|
//! | A function's extent | Told by its symbol; aliases are one function. A branch out of it, or a call into its middle, is refused. Running off its end traps |
//! | A function's alignment | Told by lld's map. One in C or C++ whose address is taken keeps RV32's 4 bytes at least |
//! | That a function is an interrupt handler | Told by its section |
//! | Which words are addresses | Told by relocations. Any kind that is not absolute, and reading the PC, are refused |
//! | A jump table's extent | Told: it runs from its `.LJTI` symbol to the next symbol. Without that symbol its entries are labels like any other |
//! | Where a jump through a register goes | Proved if its value comes from jump tables on every path, or from labels. Else the worst: any table that can flow there, any label whose address is taken and, with the frame closed, any function. A test at run time then tells a `goto` from a tail call |
//! | Differences of labels | Worked out again where an element of a constant array is added to a label. Any other sum with a label, and a jump to a sum, are refused |
//! | What a call through a pointer reaches | The worst: any function whose address is in data or in reachable code |
//! | That a call never returns | Proved from the callee's code. Else the call may return, unless the next instruction has another stack depth, and then a return traps |
//! | The stack's depth | Proved, and checked on every edge and way out; else refused. Under a frame pointer it may vary |
//! | Saves of registers | Proved: the highest store of a value from before the function began, if the register is callee-saved and changes |
//! | Which stack words escape | The worst: all, once any address in the frame is computed. A word that is never loaded is a callee's argument |
//! | Variadic and stack arguments | The worst: the frame is pinned to the caller's, once a pointer may reach its top or a7 is stored there |
//! | Arguments and results | Proved by liveness over the whole program, with one signature for all calls through pointers |
//!
//! Two things are taken on trust. Code keeps RV32's calling convention, or LLVM's fast one. And no
//! offset is added to a code address where neither the address nor the jump to the sum can be seen,
//! because both pass through memory.

mod blocks;
mod decode;
mod frame;
mod functions;
mod handlers;
mod jumps;
mod provenance;
mod returns;
mod signatures;
mod tables;
mod trace;

use std::collections::BTreeMap;

use eshmem_contract::opcode;

use self::jumps::{Jumps, Labels};
use crate::{
    LinkError, assembly,
    builtins::Builtin,
    flow,
    image::{Image, Memory},
    ir::{Base, Body, FunctionId, Inst, Operand::Address},
    program::{Code, Program},
    registers::rv32,
    routine::Routine,
};

/// For debugging, variables stay in their frames, and results that no caller reads are kept.
pub fn lift(image: &Image, for_debugging: bool) -> Result<Program, LinkError> {
    let mut program = functions::find(image)?;
    handlers::fill_vectors(image, &mut program)?;
    let tables = tables::find(image, &mut program)?;
    let mut labels = BTreeMap::new();
    let mut pending = program.roots();
    while let Some(id) = pending.pop() {
        if matches!(program.functions[id].code, Code::Unread) {
            let span = &program.functions[id].span;
            let labels = labels.entry(id).or_insert(Labels {
                tables: tables.of_function.get(&id).map_or(&[], Vec::as_slice),
                taken: tables.taken_labels.range(span.start..=span.end).copied().collect(),
            });
            let code = read(image, &program, id, labels);
            let function = &mut program.functions[id];
            function.code = code.map_err(|reason| function.error(reason))?;
            if function.routine().is_some() {
                function.memory = Memory::Sram;
            }
            let first_bridge = program.functions.len();
            let adopted = assembly::adopt(image, &mut program, id);
            adopted.map_err(|reason| program.functions[id].error(reason))?;
            let new = (first_bridge..program.functions.len()).chain([id]);
            pending.extend(new.flat_map(|id| program.references(id)));
        }
    }

    returns::cut_after_calls_that_never_return(&mut program);
    for (id, function) in program.functions.iter_mut().enumerate() {
        let Code::Compiled(body) = &mut function.code else { continue };
        let differences = complete(body, image, id, &function.span, &labels[&id]);
        if differences.is_ok() && !for_debugging {
            frame::promote_slots(body);
        }
        program.label_differences.extend(differences.map_err(|reason| function.error(reason))?);
    }
    handlers::add_entries(image, &mut program);
    signatures::infer(&mut program, if for_debugging { rv32::RESULTS } else { 0 });

    Ok(program)
}

fn read(
    image: &Image,
    program: &Program,
    id: FunctionId,
    labels: &mut Labels,
) -> Result<Code, String> {
    let function = &program.functions[id];
    if let Some(builtin) = Builtin::ALL.get(id) {
        builtin.routine(false).map(Code::Routine)
    } else if let Some(routine) = assembly::read(image, function.span.start)? {
        Ok(Code::Routine(routine))
    } else if image.word_at(function.span.start) == Some(opcode::ROUTINE) {
        Routine::read(image, function.span.start).map(Code::Routine)
    } else {
        read_body(image, program, id, labels).map(Code::Compiled)
    }
}

/// A label that only a difference names has no relocation, and starts a block once it is found.
fn read_body(
    image: &Image,
    program: &Program,
    id: FunctionId,
    labels: &mut Labels,
) -> Result<Body, String> {
    let span = &program.functions[id].span;
    loop {
        let body = blocks::read(image, program, id, labels)?;
        let known = labels.taken.len();
        let takes_start = |inst: &Inst| inst.args.contains(&Address(Base::Code(span.start), 0));
        if known > 0 || body.insts().any(takes_start) {
            let found = jumps::resolve(&mut body.clone(), image, span, labels).unwrap_or_default();
            let named = found.differences.values().map(|&(label, _)| label);
            labels.taken.extend(named.filter(|&label| label != span.start));
        }
        if labels.taken.len() == known {
            return Ok(body);
        }
    }
}

/// Completes a body's control flow and takes its frame over. Returns its differences of labels.
fn complete(
    body: &mut Body,
    image: &Image,
    id: FunctionId,
    span: &std::ops::Range<u32>,
    labels: &Labels,
) -> Result<BTreeMap<u32, (u32, u32)>, String> {
    let Jumps { unproved, differences } = jumps::resolve(body, image, span, labels)?;
    let is_known = |&(label, _): &(u32, u32)| label == span.start || labels.taken.contains(&label);
    if !differences.values().all(is_known) {
        return Err(jumps::LABEL_ARITHMETIC.into());
    }
    let states = trace::trace(body, id, &unproved)?;
    flow::remove_unreachable(body);
    frame::take_over(body, &states);
    Ok(differences)
}

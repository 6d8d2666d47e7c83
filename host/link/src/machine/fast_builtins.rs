//! Gives builtins their fast forms: those for floats always, and the others if a loop calls them.

use std::collections::BTreeSet;

use crate::{
    builtins::Builtin,
    flow::Loops,
    ir::Op,
    program::{self, Code, Program},
};

const FOR_FLOATS: [Builtin; 2] = [Builtin::FloatDivide, Builtin::FloatSquareRoot];
const UNROLLED: [Builtin; 3] = [Builtin::DivideUnsigned, Builtin::Memcpy, Builtin::Memset];

pub fn choose(program: &mut Program) {
    let mut hot = BTreeSet::from(FOR_FLOATS.map(Builtin::id));
    for body in program.functions.iter().filter_map(|function| function.body()) {
        for found in Loops::of(body).loops {
            let ops =
                || found.blocks.iter().flat_map(|&id| &body.blocks[id].insts).map(|inst| inst.op);
            // Division grows most, so it must be a large part of its loop's time.
            let is_tight = ops().all(|op| op.call().is_none() && !matches!(op, Op::Trap(_)));
            for op in ops() {
                match op {
                    Op::Builtin(builtin) if builtin.divides() => {
                        hot.extend(is_tight.then_some(Builtin::DivideUnsigned.id()));
                    }
                    _ => hot.extend(program::callee(op)),
                }
            }
        }
    }
    for builtin in FOR_FLOATS.into_iter().chain(UNROLLED) {
        if hot.contains(&builtin.id()) && program.functions[builtin.id()].routine().is_some() {
            let routine = builtin.routine(true).expect("a builtin's text is sound");
            program.functions[builtin.id()].code = Code::Routine(routine);
        }
    }
}

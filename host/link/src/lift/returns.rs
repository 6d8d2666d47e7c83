//! Finds the functions that never return, and ends their callers' blocks at the call.
//!
//! What follows such a call in memory is unrelated code, often with another stack depth.

use crate::{
    flow,
    ir::{Body, Callee, Inst, Op},
    program::{Code, Program},
};

pub fn cut_after_calls_that_never_return(program: &mut Program) {
    let order = program.reachable();
    let mut returns = vec![false; program.functions.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &id in &order {
            let now = returns[id]
                || match &program.functions[id].code {
                    Code::Compiled(body) => can_return(body, &returns),
                    Code::Routine(routine) => routine.may_return,
                    Code::Unread => false,
                };
            changed |= now != std::mem::replace(&mut returns[id], now);
        }
    }

    let bodies = program.functions.iter_mut().filter_map(|function| function.body_mut());
    for block in bodies.flat_map(|body| &mut body.blocks) {
        let is_final = |inst: &Inst| matches!(inst.op, Op::Call(_)) && stops(inst, &returns);
        if let Some(index) = block.insts.iter().position(is_final) {
            block.insts.truncate(index + 1);
            block.insts.push(Inst::new(Op::Unreachable, &[], &[], block.insts[index].origin));
            block.successors.clear();
        }
    }
}

fn stops(inst: &Inst, returns: &[bool]) -> bool {
    matches!(inst.op.call().map(|call| call.callee), Some(Callee::Direct(id)) if !returns[id])
}

fn can_return(body: &Body, returns: &[bool]) -> bool {
    let mut found = false;
    flow::postorder(body.blocks.len(), [0], |id| {
        let block = &body.blocks[id];
        if block.insts.iter().any(|inst| stops(inst, returns)) {
            return Vec::new();
        }
        // A jump through a register may yet prove to be a tail call.
        found |= matches!(block.terminator().op, Op::Return(_) | Op::TailCall(_) | Op::JumpTable);
        block.successors.clone()
    });
    found
}

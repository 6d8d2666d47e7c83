//! Puts a routine's variant for 0 in its place, where every call passes it 0.

use crate::{
    ir::{Body, Callee, FunctionId, Op, Operand::Int},
    program::{Code, Program, callee},
};

pub fn choose(program: &mut Program) {
    for id in program.reachable() {
        let Code::Routine(routine) = &mut program.functions[id].code else { continue };
        let Some(symbol) = routine.when_zero.take() else { continue };
        // From here on, only calls keep the variant in the program.
        let variant = std::mem::replace(&mut routine.symbols[symbol], Int(0));
        if let Some(variant) = program.function_at(variant).filter(|_| is_given_zero(program, id)) {
            redirect(program, id, variant);
        }
    }
}

fn is_given_zero(program: &Program, routine: FunctionId) -> bool {
    let bodies = program.reachable().into_iter().filter_map(|id| program.functions[id].body());
    let mut calls = bodies.flat_map(Body::insts).filter(|inst| callee(inst.op) == Some(routine));
    calls.all(|call| call.args.first() == Some(&Int(0)))
}

fn redirect(program: &mut Program, from: FunctionId, to: FunctionId) {
    let bodies = program.functions.iter_mut().filter_map(|function| function.body_mut());
    for inst in bodies.flat_map(Body::insts_mut) {
        if let Op::Call(call) | Op::TailCall(call) = &mut inst.op
            && call.callee == Callee::Direct(from)
        {
            (call.callee, call.inputs) = (Callee::Direct(to), 0);
            inst.args.clear();
        }
    }
}

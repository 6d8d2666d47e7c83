//! Calls one of a routine's variants in its place: that for 0, or else that for size.

use crate::{
    ir::{Body, Call, Callee, FunctionId, Inst, Op, Operand::Int},
    program::{Code, Program, callee},
};

pub fn choose(program: &mut Program, for_size: bool) {
    for id in program.reachable() {
        let Code::Routine(routine) = &mut program.functions[id].code else { continue };
        // From here on, only calls keep a variant in the program.
        let variants = [routine.when_zero.take(), routine.when_small.take()]
            .map(|symbol| Some(std::mem::replace(&mut routine.symbols[symbol?], Int(0))));
        match variants.map(|variant| program.function_at(variant?)) {
            [Some(for_zero), _] if calls(program, id).all(|call| call.args == [Int(0)]) => {
                for call in calls(program, id) {
                    call.args.clear();
                    redirect(call, for_zero);
                }
            }
            [_, Some(small)] if for_size => {
                calls(program, id).for_each(|call| redirect(call, small));
            }
            _ => {}
        }
    }
}

fn calls(program: &mut Program, routine: FunctionId) -> impl Iterator<Item = &mut Inst> {
    let bodies = program.functions.iter_mut().filter_map(|function| function.body_mut());
    bodies.flat_map(Body::insts_mut).filter(move |inst| callee(inst.op) == Some(routine))
}

fn redirect(inst: &mut Inst, to: FunctionId) {
    if let Op::Call(call) | Op::TailCall(call) = &mut inst.op {
        let inputs = if inst.args.is_empty() { 0 } else { call.inputs };
        *call = Call { callee: Callee::Direct(to), inputs, ..*call };
    }
}

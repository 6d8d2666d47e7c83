//! Works out which registers each function takes and gives back, from the whole program.
//!
//! A function takes what it reads before writing, and gives back what some caller reads after the
//! call. All functions that are called through pointers count as one.

use crate::{
    flow,
    ir::{Block, Body, Callee, FunctionId, Inst, Op, Operand, Reg},
    program::Program,
    registers::{Mask, members, rv32},
};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Signature {
    inputs: Mask,
    outputs: Mask,
}

#[derive(Clone, PartialEq, Eq)]
struct Signatures {
    direct: Vec<Signature>,
    indirect: Signature,
}

const TRAP_OPERANDS: Mask = rv32::first_arguments(4);
const TRAP_ANSWER: Mask = rv32::first_arguments(1);

/// Every function gives back the registers in `outputs`, and whichever others are read.
pub fn infer(program: &mut Program, outputs: Mask) {
    let (order, address_taken) = (program.reachable(), program.address_taken());
    let direct = vec![Signature { inputs: 0, outputs }; program.functions.len()];
    let mut signatures = Signatures { direct, indirect: Signature::default() };
    for &id in &order {
        if let Some(routine) = program.functions[id].routine() {
            signatures.direct[id].inputs = routine.inputs;
            let results =
                if routine.bridge.is_some() { rv32::RESULTS } else { rv32::first_arguments(2) };
            for callee in program.callees(id) {
                signatures.direct[callee].outputs |= results;
            }
            signatures.indirect.outputs |= if routine.calls_through_pointer { results } else { 0 };
        }
    }

    let mut live_in: Vec<Vec<Mask>> = (program.functions.iter())
        .map(|function| vec![0; function.body().map_or(0, |body| body.blocks.len())])
        .collect();
    loop {
        let before = signatures.clone();
        for &id in &order {
            if let Some(body) = program.functions[id].body() {
                signatures.solve(id, body, &mut live_in[id]);
            }
        }
        for &id in &address_taken {
            signatures.indirect.inputs |= signatures.direct[id].inputs;
            signatures.direct[id].outputs |= signatures.indirect.outputs;
        }
        if signatures == before {
            break;
        }
    }

    for id in order {
        if let Some(body) = program.functions[id].body_mut() {
            signatures.apply(id, body, &live_in[id]);
        }
    }
}

fn live_out(block: &Block, live_in: &[Mask]) -> Mask {
    block.successors.iter().fold(0, |live, &next| live | live_in[next])
}

fn registers(mask: Mask) -> Vec<Reg> {
    members(mask).map(Reg::rv32).collect()
}

impl Signatures {
    fn of(&mut self, callee: Callee) -> &mut Signature {
        match callee {
            Callee::Direct(id) => &mut self.direct[id],
            Callee::Indirect => &mut self.indirect,
        }
    }

    /// What is live before `inst` of function `id`, given what is live after it.
    fn step_back(&mut self, id: FunctionId, inst: &Inst, mut live: Mask) -> Mask {
        let outputs = self.direct[id].outputs;
        match inst.op {
            Op::Call(call) => {
                let callee = self.of(call.callee);
                callee.outputs |= live & rv32::RESULTS;
                live = live & rv32::CALLEE_SAVED | callee.inputs;
            }
            Op::TailCall(call) => {
                let callee = self.of(call.callee);
                callee.outputs |= outputs;
                live = callee.inputs;
            }
            Op::Return(_) => live = outputs,
            Op::Trap(_) => live |= TRAP_OPERANDS,
            _ => inst.defs.iter().for_each(|register| live &= !register.rv32_bit()),
        }
        inst.uses().fold(live, |live, register| live | register.rv32_bit())
    }

    fn solve(&mut self, id: FunctionId, body: &Body, live_in: &mut [Mask]) {
        let order = flow::reverse_postorder(body);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block_id in order.iter().rev() {
                let block = &body.blocks[block_id];
                let after = live_out(block, live_in);
                let live =
                    block.insts.iter().rfold(after, |live, inst| self.step_back(id, inst, live));
                changed |= live != std::mem::replace(&mut live_in[block_id], live);
            }
        }
        self.direct[id].inputs = live_in[0] & rv32::FAST_ARGUMENTS;
    }

    /// Writes the signatures into the body, and defines each register that is read but never set.
    fn apply(&mut self, id: FunctionId, body: &mut Body, live_in: &[Mask]) {
        let undefined = |mask: Mask, origin: u32| {
            registers(mask).into_iter().map(move |r| Inst::new(Op::Undefined, &[r], &[], origin))
        };
        let Signature { inputs, outputs } = self.direct[id];
        for block in &mut body.blocks {
            let mut live = live_out(block, live_in);
            let mut reversed = Vec::new();
            for mut inst in std::mem::take(&mut block.insts).into_iter().rev() {
                let before = self.step_back(id, &inst, live);
                let (taken, given) = match &mut inst.op {
                    Op::Call(call) | Op::TailCall(call) => {
                        (call.inputs, call.outputs) =
                            (self.of(call.callee).inputs, live & rv32::RESULTS);
                        reversed.extend(undefined(
                            live & !rv32::CALLEE_SAVED & !rv32::RESULTS,
                            inst.origin,
                        ));
                        (call.inputs, call.outputs)
                    }
                    Op::Return(mask) => (std::mem::replace(mask, outputs) | outputs, 0),
                    Op::Trap(mask) => {
                        (std::mem::replace(mask, TRAP_OPERANDS) | TRAP_OPERANDS, TRAP_ANSWER)
                    }
                    _ => (0, 0),
                };
                inst.args.splice(0..0, registers(taken).into_iter().map(Operand::Reg));
                inst.defs.extend(registers(given));
                reversed.push(inst);
                live = before;
            }
            block.insts = reversed.into_iter().rev().collect();
        }

        let origin = body.blocks[0].terminator().origin;
        let mut entry = vec![Inst::new(Op::Enter(inputs), &registers(inputs), &[], origin)];
        entry.extend(undefined(live_in[0] & !inputs, origin));
        if live_in[0] & rv32::RA.rv32_bit() != 0 {
            entry.push(Inst::new(Op::Move, &[rv32::RA], &[Reg::LR.into()], origin));
        }
        body.blocks[0].insts.splice(0..0, entry);
    }
}

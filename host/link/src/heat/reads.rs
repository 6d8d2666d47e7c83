//! Finds the hottest load that may read each constant.
//!
//! An address is mostly taken well before the loop that uses it. So each load's heat flows backwards
//! from its address: through copies and sums, and from a function's parameters to its callers.

use super::{ByBlock, REPEATED, raise};
use crate::{
    image::Image,
    ir::{Base, Body, Op, Operand},
    program::{self, Program},
};

/// The reads that are taken to follow when an address goes where it cannot be followed.
const UNSEEN_READS: f32 = 64.0;

pub fn of_constants(image: &Image, program: &Program, runs: &ByBlock<f32>) -> Vec<f32> {
    let mut reads = Reads {
        constants: vec![0.0; image.constants.len()],
        parameters: vec![None; program.functions.len()],
    };
    for id in program.reachable() {
        if let Some(body) = program.functions[id].body() {
            reads.parameters[id] = Some(reads.follow(body, &runs[id]));
        }
    }

    // What a pointer in data leads to is read as often as the pointer.
    let mut constants = reads.constants;
    let pointers: Vec<_> = (image.data_relocations())
        .filter_map(|(address, relocation)| match relocation.target {
            Operand::Address(Base::Constant(to), _) => Some((image.constant_at(address), to)),
            _ => None,
        })
        .collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &(from, to) in &pointers {
            let heat = from.map_or(UNSEEN_READS, |from| constants[from]);
            changed |= raise(&mut constants[to], heat);
        }
    }
    constants
}

struct Reads {
    constants: Vec<f32>,
    /// For each function that has been followed, the reads through each parameter in one call.
    parameters: Vec<Option<Vec<f32>>>,
}

impl Reads {
    fn follow(&mut self, body: &Body, runs: &[f32]) -> Vec<f32> {
        let mut registers = vec![0.0; body.register_count as usize];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (block, &runs) in body.blocks.iter().zip(runs).rev() {
                for inst in block.insts.iter().rev() {
                    let of_result = inst.defs.first().map_or(0.0, |it| registers[it.index()]);
                    for (index, argument) in inst.args.iter().enumerate() {
                        let heat = self.through(inst.op, index, runs, of_result);
                        match *argument {
                            Operand::Reg(it) => changed |= raise(&mut registers[it.index()], heat),
                            Operand::Address(Base::Constant(at), _) => {
                                raise(&mut self.constants[at], heat);
                            }
                            _ => {}
                        }
                    }
                }
            }
        }
        let enter = body.blocks[0].insts.iter().find(|inst| matches!(inst.op, Op::Enter(_)));
        let parameters = enter.into_iter().flat_map(|inst| &inst.defs);
        parameters.map(|it| registers[it.index()] / runs[0].max(1.0 / REPEATED)).collect()
    }

    /// The reads through an operation's argument, given those through its result.
    fn through(&self, op: Op, argument: usize, runs: f32, of_result: f32) -> f32 {
        let callee = program::callee(op).and_then(|id| self.parameters[id].as_ref());
        match op {
            Op::Load(..) => runs,
            Op::Move | Op::Alu(_) | Op::Select(_) => of_result,
            Op::Store(..) if argument >= 2 => runs * UNSEEN_READS,
            Op::Return(_) => runs * UNSEEN_READS,
            Op::Call(_) | Op::TailCall(_) => {
                runs * callee.and_then(|reads| reads.get(argument).copied()).unwrap_or(UNSEEN_READS)
            }
            // The host reads what a TRAP names.
            _ => 0.0,
        }
    }
}

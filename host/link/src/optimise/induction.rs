//! Turns a product of a loop's counter into a running sum, where the loop has floats too. Such
//! products are mostly the addresses of rows, and each would take two mode switches.

use eshmem_isa::FpuOp;

use super::multiples::times;
use crate::{
    flow::{Loop, Loops},
    ir::{BlockId, Body, Builder, Inst, Mode, Op, Operand, Operand::Int, Reg},
};

pub fn reduce_products(body: &mut Body) {
    // An inner loop leaves a product before it, which the loop around it may reduce in turn.
    for found in Loops::of(body).loops.iter().rev() {
        let mut insts = found.blocks.iter().flat_map(|&id| &body.blocks[id].insts);
        if insts.any(|inst| inst.op.mode().is_some_and(|mode| mode != Mode::Integer)) {
            while reduce_one(body, found).is_some() {}
        }
    }
}

fn reduce_one(body: &mut Body, found: &Loop) -> Option<()> {
    let preheader = found.preheader?;
    let places = || {
        let blocks = found.blocks.iter().map(|&id| (id, &body.blocks[id].insts));
        blocks.flat_map(|(id, insts)| insts.iter().enumerate().map(move |(at, i)| (id, at, i)))
    };
    let setters = |register: Reg| places().filter(move |(.., inst)| inst.defs.contains(&register));
    let stays = |operand: Operand| {
        operand.reg().is_none_or(|r| !r.is_physical() && setters(r).next().is_none())
    };
    // The one place that changes a register, and what that adds to it.
    let step_of = |counter: Reg| -> Option<(BlockId, usize, i32)> {
        let [(id, at, setter)] = setters(counter).collect::<Vec<_>>()[..] else { return None };
        let sum: &Inst = match setter.as_copy() {
            Some((_, next)) => {
                body.blocks[id].insts[..at].iter().rfind(|i| i.defs.contains(&next))?
            }
            None => setter,
        };
        match (sum.op, &sum.args[..]) {
            (Op::ADD, &[old, Int(step)]) if old == counter.into() => Some((id, at, step)),
            _ => None,
        }
    };
    let (id, at, factors, (stepper, step_at, step)) = places().find_map(|(id, at, inst)| {
        let (Op::Fpu(_, Mode::Integer), &[.., a, b]) = (inst.op, &inst.args[..]) else {
            return None;
        };
        let [counter, factor] = if stays(b) { [a, b] } else { [b, a] };
        Some((id, at, [counter, factor], step_of(counter.reg().filter(|_| stays(factor))?)?))
    })?;

    let product = body.temporary();
    let inst = &mut body.blocks[id].insts[at];
    (inst.op, inst.args) = match inst.op {
        Op::Fpu(FpuOp::MulAdd, _) => (Op::ADD, vec![inst.args[0], product.into()]),
        Op::Fpu(FpuOp::MulSub, _) => (Op::SUB, vec![inst.args[0], product.into()]),
        _ => (Op::Move, vec![product.into()]),
    };
    let mut builder = Builder::new(&mut body.register_count);
    builder.origin = inst.origin;
    builder.emit(Op::MUL, &[product], &factors);
    let increase = times(&mut builder, factors[1], step);
    let update = Inst::new(Op::ADD, &[product], &[product.into(), increase], builder.origin);
    body.blocks[preheader].append(builder.insts);
    body.blocks[stepper].insts.insert(step_at + 1, update);
    Some(())
}

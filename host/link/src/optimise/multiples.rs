//! Multiplies by a constant with shifts and additions, where the FPU would have to change its mode.

use eshmem_isa::FpuOp;

use crate::{
    flow::Loops,
    ir::{Block, Body, Builder, Mode, Op, Operand, Operand::Int},
};

/// The most shifts and additions that stand in for a multiply, its constant and its switches.
const MOST_IN_LOOP: usize = 10;
const MOST_ELSEWHERE: usize = 5;

pub fn expand(body: &mut Body, for_size: bool) {
    let has_floats = |block: &Block| {
        block.insts.iter().any(|inst| inst.op.mode().is_some_and(|mode| mode != Mode::Integer))
    };
    if !body.blocks.iter().any(has_floats) {
        return;
    }
    let mut most = vec![MOST_ELSEWHERE; body.blocks.len()];
    for found in Loops::of(body).loops.iter().filter(|_| !for_size) {
        let is_mixed = found.blocks.iter().any(|&id| has_floats(&body.blocks[id]));
        found.blocks.iter().for_each(|&id| most[id] = if is_mixed { MOST_IN_LOOP } else { 0 });
    }
    body.rewrite(|builder, id, inst| match (inst.op, &inst.args[..]) {
        (Op::Fpu(op, Mode::Integer), &[.., x, Int(factor)] | &[.., Int(factor), x])
            if length(factor) <= most[id] =>
        {
            let product = times(builder, x, factor);
            match op {
                FpuOp::MulAdd => builder.emit(Op::ADD, &inst.defs, &[inst.args[0], product]),
                FpuOp::MulSub => builder.emit(Op::SUB, &inst.defs, &[inst.args[0], product]),
                _ => builder.emit(Op::Move, &inst.defs, &[product]),
            }
        }
        _ => builder.insts.push(inst),
    });
}

/// The fewest powers of two that add up to `factor`: each one's exponent, and whether it is taken
/// away. The highest comes first.
fn digits(factor: i32) -> Vec<(i32, bool)> {
    let (mut rest, mut digits) = (i64::from(factor), Vec::new());
    while rest != 0 {
        let place = rest.trailing_zeros();
        let is_negative = rest >> place & 2 != 0;
        rest += if is_negative { 1 << place } else { -1 << place };
        digits.insert(0, (place as i32, is_negative));
    }
    digits
}

/// How many instructions [`times`] takes.
pub fn length(factor: i32) -> usize {
    let mut count = 0;
    let mut builder = Builder::new(&mut count);
    times(&mut builder, Int(1), factor);
    builder.insts.len()
}

/// `x` times `factor`, modulo 2³².
pub fn times(builder: &mut Builder, x: Operand, factor: i32) -> Operand {
    let digits = digits(factor);
    let Some(&(mut place, is_negative)) = digits.first() else { return Int(0) };
    let mut sum = if is_negative { builder.value(Op::SUB, &[Int(0), x]) } else { x };
    for &(next, is_negative) in &digits[1..] {
        let shifted = builder.value(Op::LSL, &[sum, Int(place - next)]);
        sum = builder.value(if is_negative { Op::SUB } else { Op::ADD }, &[shifted, x]);
        place = next;
    }
    if place > 0 { builder.value(Op::LSL, &[sum, Int(place)]) } else { sum }
}

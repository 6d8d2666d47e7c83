//! Writes out the high word of a product where an innermost loop needs it, to save the call.

use crate::{
    builtins::Builtin,
    flow::Loops,
    ir::{Body, Builder, Op, Operand, Operand::Int},
};

pub fn expand_high_products(body: &mut Body) {
    let loops = Loops::of(body);
    let mut is_innermost = vec![false; body.blocks.len()];
    for found in loops.loops.iter().filter(|found| loops.is_innermost(found)) {
        found.blocks.iter().for_each(|&id| is_innermost[id] = true);
    }
    body.rewrite(|builder, id, inst| {
        if inst.op != Op::Builtin(Builtin::MultiplyHigh) || !is_innermost[id] {
            return builder.insts.push(inst);
        }
        let [a_low, a_high] = halves(builder, inst.args[0]);
        let [b_low, b_high] = halves(builder, inst.args[1]);
        // Four plain multiplies overlap, where multiply-adds would wait for one another.
        let [low, first, second, high] =
            [[a_low, b_low], [a_high, b_low], [a_low, b_high], [a_high, b_high]]
                .map(|factors| builder.value(Op::MUL, &factors));
        let carry = builder.value(Op::LSR, &[low, Int(16)]);
        let first = builder.value(Op::ADD, &[first, carry]);
        let [middle, first_carry] = halves(builder, first);
        let second = builder.value(Op::ADD, &[second, middle]);
        let second_carry = builder.value(Op::LSR, &[second, Int(16)]);
        let high = builder.value(Op::ADD, &[high, first_carry]);
        builder.emit(Op::ADD, &inst.defs, &[high, second_carry]);
    });
}

fn halves(builder: &mut Builder, word: Operand) -> [Operand; 2] {
    match word {
        Int(value) => [Int(value & 0xffff), Int(value >> 16 & 0xffff)],
        _ => [(Op::AND, 0xffff), (Op::LSR, 16)].map(|(op, by)| builder.value(op, &[word, Int(by)])),
    }
}

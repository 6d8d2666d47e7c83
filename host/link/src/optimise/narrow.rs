//! Drops sign extensions whose high bits nothing looks at.
//!
//! RV32 extends for free when it loads, so LLVM often asks for it. Here it costs two shifts.

use crate::ir::{Body, Inst, Op, Operand::Int};

pub fn drop_unseen_sign_extensions(body: &mut Body) {
    if !body.insts().any(|inst| matches!(inst.op, Op::SignExtend(_))) {
        return;
    }
    // How many low bits of each register matter.
    let mut seen = vec![0; body.register_count as usize];
    seen[..64].fill(32);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for inst in body.blocks.iter().rev().flat_map(|block| block.insts.iter().rev()) {
            let of_result = inst.defs.first().map_or(32, |register| seen[register.index()]);
            for (index, argument) in inst.args.iter().enumerate() {
                let bits = bits_seen(inst, index, of_result).clamp(0, 32);
                if let Some(register) = argument.reg().filter(|r| seen[r.index()] < bits) {
                    (seen[register.index()], changed) = (bits, true);
                }
            }
        }
    }
    for inst in body.insts_mut() {
        if matches!(inst.op, Op::SignExtend(bits) if seen[inst.defs[0].index()] <= bits.into()) {
            inst.op = Op::Move;
        }
    }
}

fn bits_seen(inst: &Inst, index: usize, of_result: i32) -> i32 {
    match (inst.op, index, inst.args.get(1)) {
        (Op::AND, 0, Some(Int(mask))) => of_result.min(32 - mask.leading_zeros() as i32),
        (Op::LSL, 0, Some(Int(count))) => of_result - (count & 31),
        (Op::LSR | Op::ASR, 0, Some(Int(count))) => of_result + (count & 31),
        (Op::Move | Op::ADD | Op::SUB | Op::AND | Op::OR | Op::XOR, ..) => of_result,
        (Op::Fpu(_, crate::ir::Mode::Integer), ..) | (Op::Select(_), 2.., _) | (Op::LSL, 0, _) => {
            of_result
        }
        (Op::SignExtend(bits), ..) => of_result.min(bits.into()),
        (Op::Store(size, _), 2.., _) => 8 * size.bytes() as i32,
        _ => 32,
    }
}

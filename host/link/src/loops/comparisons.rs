//! Writes out comparisons of floats, which are calls everywhere but in an unrolled loop.
//!
//! The FPU cannot compare: a difference may be flushed to zero, and that of two infinities is NaN.
//! These give the same bits as the routines.

use eshmem_isa::Condition::{self, Gt, Gtu, Lt, Ltu};

use crate::{
    builtins::Builtin::{self, FloatLess, FloatLessOrEqual, FloatMaximum, FloatMinimum},
    ir::{Op, Operand, Operand::Int},
};

const INFINITY: i32 = 0x7f80_0000;
/// About what one costs as a call.
pub const CYCLES_OF_CALL: usize = 26;

pub fn can_write_out(builtin: Builtin) -> bool {
    matches!(builtin, FloatLess | FloatLessOrEqual | FloatMinimum | FloatMaximum)
}

/// `compute` writes one operation, and returns its result.
pub fn write_out(
    builtin: Builtin,
    [a, b]: [Operand; 2],
    mut compute: impl FnMut(Op, &[Operand]) -> Operand,
) -> Operand {
    let select = |condition: Condition| Op::Select(condition);
    if matches!(builtin, FloatMinimum | FloatMaximum) {
        // Two negative floats order backwards as integers.
        let signs = compute(Op::AND, &[a, b]);
        let flip = compute(Op::ASR, &[signs, Int(31)]);
        let [x, y] = [a, b].map(|float| compute(Op::XOR, &[float, flip]));
        let mut result =
            compute(select(if builtin == FloatMinimum { Gt } else { Lt }), &[x, y, b, a]);
        // NaN loses to a number.
        for (float, other) in [(a, b), (b, a)] {
            let magnitude = compute(Op::LSL, &[float, Int(1)]);
            result = compute(select(Gtu), &[magnitude, Int(INFINITY << 1), other, result]);
        }
        return result;
    }
    // The numbers rank from 0 to twice infinity, with one rank for both zeros. Any NaN is beyond.
    let [low, high] = [a, b].map(|float| {
        let positive = compute(Op::ADD, &[float, Int(INFINITY)]);
        let negative = compute(Op::SUB, &[Int(INFINITY | i32::MIN), float]);
        compute(select(Lt), &[float, Int(0), negative, positive])
    });
    let limit = compute(Op::ADD, &[high, Int((builtin == FloatLessOrEqual).into())]);
    let limit = compute(select(Gtu), &[high, Int(INFINITY << 1), Int(0), limit]);
    compute(select(Ltu), &[low, limit, Int(1), Int(0)])
}

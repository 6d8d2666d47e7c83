//! Gives the sign of a negated product to FMSUB, since flipping the bit stalls the FPU.

use eshmem_isa::FpuOp::{Mul, MulAdd, MulSub};

use super::facts::Facts;
use crate::ir::{Mode::Float, Op, Operand, Operand::Int};

/// The sign's bit, and so also minus zero. Taking a product from that keeps even a zero's sign right.
const SIGN: Operand = Int(i32::MIN);

/// An operation that gives the same bits without a negation before or after it.
pub fn absorb(facts: &Facts, op: Op, args: &[Operand]) -> Option<(Op, Vec<Operand>)> {
    let without_sign = |a: Operand, b: Operand| {
        [(a, b), (b, a)].into_iter().find_map(|(factor, other)| match facts.only(factor)? {
            (Op::XOR, [positive, SIGN, ..]) => Some([positive, other]),
            _ => None,
        })
    };
    let (op, addend, [a, b]) = match (op, args) {
        (Op::XOR, &[product, SIGN]) => match facts.only(product)? {
            (Op::Fpu(Mul, Float), [a, b, ..]) => (MulSub, SIGN, [a, b]),
            _ => return None,
        },
        (Op::Fpu(Mul, Float), &[a, b]) => (MulSub, SIGN, without_sign(a, b)?),
        (Op::Fpu(MulAdd, Float), &[addend, a, b]) => (MulSub, addend, without_sign(a, b)?),
        (Op::Fpu(MulSub, Float), &[addend, a, b]) => (MulAdd, addend, without_sign(a, b)?),
        _ => return None,
    };
    Some((Op::Fpu(op, Float), vec![addend, a, b]))
}

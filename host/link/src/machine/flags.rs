//! Drops a comparison where an instruction that is needed anyway can set the same flags.

use eshmem_isa::{Condition, Condition::*};

use crate::{
    flow::{Liveness, flags_live_after},
    ir::{Body, Inst, Op, Operand, Operand::Int, Reg, inverse, mirrored},
};

/// How far to look for such an instruction.
const WINDOW: usize = 24;

pub fn reuse(body: &mut Body) {
    let liveness = Liveness::of(body);
    for block in &mut body.blocks {
        let live_out = liveness.live_out(block);
        let insts = &mut block.insts;
        let mut index = 0;
        while index + 1 < insts.len() {
            let is_comparison =
                insts[index].op == Op::SUB && !readers(insts, index).is_empty() && {
                    let result = insts[index].defs[0];
                    !live_out.contains(result.index())
                        && !insts[index + 1..].iter().any(|i| i.reads(result))
                };
            if !(is_comparison && replace(insts, index)) {
                index += 1;
            }
        }
    }
}

/// The instructions that test the flags that are set at `at`.
fn readers(insts: &[Inst], at: usize) -> Vec<usize> {
    let until_next = (at + 1..insts.len()).take_while(|&index| !insts[index].op.sets_flags());
    until_next.filter(|&index| insts[index].op.reads_flags()).collect()
}

fn condition_of(inst: &mut Inst) -> &mut Condition {
    match &mut inst.op {
        Op::MoveIf(condition) | Op::Branch(condition) => condition,
        _ => unreachable!("only these read the flags"),
    }
}

/// The condition on the flags of `other` that means `condition` on those of `comparison`.
fn translate(
    comparison: &Inst,
    other: &Inst,
    is_earlier: bool,
    condition: Condition,
) -> Option<Condition> {
    let (Op::Alu(_), &[a, b]) = (other.op, &comparison.args[..]) else { return None };
    let result = Operand::Reg(other.defs[0]);
    let keeps_inputs = !is_earlier || (result != a && result != b);
    match (other.op, condition) {
        (Op::SUB, _) if keeps_inputs && other.args == [a, b] => Some(condition),
        (Op::SUB, _) if keeps_inputs && other.args == [b, a] => Some(mirrored(condition)),
        (Op::ADD, Eq | Ne) if keeps_inputs && matches!(b, Int(b) if other.args == [a, Int(-b)]) => {
            Some(condition)
        }
        _ if !is_earlier => None,
        (_, Eq | Ne) if result == a && b == Int(0) => Some(condition),
        // An addition may overflow, and then its sign is not what these test.
        (Op::ADD | Op::SUB, Lt | Gte | Gt | Lte) => None,
        (_, Lt | Gte | Gt | Lte) if result == a && b == Int(0) => Some(condition),
        // A sum is below either addend exactly when it carried.
        (Op::ADD, Ltu | Gteu)
            if result == a && b != a && b != Int(0) && other.args.contains(&b) =>
        {
            Some(inverse(condition))
        }
        _ => None,
    }
}

fn is_independent(a: &Inst, b: &Inst) -> bool {
    let feeds =
        |from: &Inst, to: &Inst| to.registers().any(|register| from.defs.contains(&register));
    !feeds(a, b) && !feeds(b, a)
}

/// Tries to do without the comparison at `at`.
fn replace(insts: &mut Vec<Inst>, at: usize) -> bool {
    let tests = readers(insts, at);
    let is_passable = |&index: &usize| insts[index].op.call().is_none();
    let earlier = (at.saturating_sub(WINDOW)..at).rev().take_while(is_passable);
    let later = (at + 1..insts.len().min(at + WINDOW)).take_while(is_passable);
    for index in earlier.chain(later).collect::<Vec<_>>() {
        let conditions: Option<Vec<Condition>> = (tests.iter())
            .map(|&test| {
                let condition = *condition_of(&mut insts[test].clone());
                translate(&insts[at], &insts[index], index < at, condition)
            })
            .collect();
        let Some(conditions) = conditions else { continue };
        let (other, between) = (&insts[index], &insts[index.min(at) + 1..index.max(at)]);
        let inputs_stay =
            !between.iter().any(|inst| insts[at].uses().any(|r| inst.defs.contains(&r)));
        let is_in_place = index < at && !between.iter().any(|inst| inst.op.sets_flags());
        // The stack must grow before it is used, and shrink only afterwards.
        let can_move = other.defs != [Reg::SP]
            && !flags_live_after(&insts[index..])[0]
            && between.iter().all(|inst| is_independent(inst, other));
        if !inputs_stay || !(is_in_place || can_move) {
            continue;
        }
        tests.iter().zip(conditions).for_each(|(&test, new)| *condition_of(&mut insts[test]) = new);
        if is_in_place {
            insts.remove(at);
        } else {
            insts.swap(at, index);
            insts.remove(index);
        }
        return true;
    }
    false
}

//! Folds the step of a pointer into an access through it.

use crate::ir::{Body, Indexing, Inst, Op, Operand, Operand::Int, Reg};

/// How many instructions apart the step and the access may be.
const WINDOW: usize = 256;

pub fn use_post_modify(body: &mut Body) {
    for block in &mut body.blocks {
        let mut index = 0;
        while index < block.insts.len() {
            if !fold(&mut block.insts, index) {
                index += 1;
            }
        }
    }
}

/// The offset of an access that uses `pointer` as its base and in no other way.
fn offset_from(inst: &Inst, pointer: Reg) -> Option<i32> {
    match (inst.op.access()?, &inst.args[..2]) {
        ((_, Indexing::Offset), &[base, Int(offset)]) if base == pointer.into() => {
            (inst.registers().filter(|&register| register == pointer).count() == 1)
                .then_some(offset)
        }
        _ => None,
    }
}

fn reaches(access: &Inst, offset: i32) -> bool {
    let bytes = access.op.access().map_or(1, |(size, _)| size.bytes() as i32);
    offset % bytes == 0 && (offset / bytes).unsigned_abs() < 2048
}

/// Removes the instruction at `at` if it steps a pointer and an access can do that instead.
fn fold(insts: &mut Vec<Inst>, at: usize) -> bool {
    let Inst { op: Op::ADD, defs, args, .. } = &insts[at] else { return false };
    let pointer = defs[0];
    let step = match args[..] {
        [a, b] | [b, a] if a == pointer.into() && b != a && !pointer.is_physical() => b,
        _ => return false,
    };
    let backwards: Vec<usize> = (at.saturating_sub(WINDOW)..at).rev().collect();
    let forwards: Vec<usize> = (at + 1..insts.len().min(at + WINDOW)).collect();
    for (path, is_backwards) in [(backwards, true), (forwards, false)] {
        // The accesses that the step passes then see the pointer on its other side.
        let shift = match (step, is_backwards) {
            (Int(step), true) => Some(-step),
            (Int(step), false) => Some(step),
            _ => None,
        };
        let mut passed = Vec::new();
        for index in path {
            let inst = &insts[index];
            if inst.op.call().is_some() || step.reg().is_some_and(|step| inst.defs.contains(&step))
            {
                break;
            }
            if !inst.registers().any(|register| register == pointer) {
                continue;
            }
            let Some(offset) = offset_from(inst, pointer) else { break };
            let uses_old_pointer = if is_backwards { offset == 0 } else { shift == Some(-offset) };
            if uses_old_pointer && shift.is_none_or(|shift| reaches(inst, shift)) {
                passed
                    .into_iter()
                    .for_each(|(index, offset): (usize, _)| insts[index].args[1] = Int(offset));
                post_modify(&mut insts[index], pointer, step);
                insts.remove(at);
                return true;
            }
            match shift.map(|shift| offset + shift).filter(|&moved| reaches(inst, moved)) {
                Some(moved) => passed.push((index, moved)),
                None => break,
            }
        }
    }
    false
}

fn post_modify(access: &mut Inst, pointer: Reg, step: Operand) {
    if let Op::Load(_, indexing) | Op::Store(_, indexing) = &mut access.op {
        *indexing = Indexing::PostModify;
    }
    access.args[1] = step;
    access.defs.push(pointer);
}

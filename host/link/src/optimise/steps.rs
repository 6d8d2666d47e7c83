//! Moves the step of a loop's variable below the last use of its old value.
//!
//! LLVM often steps into a second register and copies that back. Once the two values no longer
//! overlap, the copy goes, and an access may take over the step.

use crate::ir::{Body, Inst, Op, Operand, Operand::Int};

/// How many instructions apart the step and the copy may be.
const WINDOW: usize = 64;

pub fn sink(body: &mut Body) {
    for block in &mut body.blocks {
        for at in (0..block.insts.len()).rev() {
            if let Some(distance) = distance_to_sink(&block.insts[at..]) {
                block.insts[at..=at + distance].rotate_left(1);
            }
        }
    }
}

/// How many instructions the first should pass, if it is such a step.
fn distance_to_sink(insts: &[Inst]) -> Option<usize> {
    let (step, rest) = insts.split_first()?;
    let (Op::ADD, &[new], &[Operand::Reg(old), Int(_)]) = (step.op, &step.defs[..], &step.args[..])
    else {
        return None;
    };
    let copy = rest.iter().take(WINDOW).position(|inst| inst.as_copy() == Some((old, new)))?;
    let last_use = rest[..copy].iter().rposition(|inst| inst.reads(old))?;
    let is_passable = |inst: &Inst| !inst.defs.contains(&old) && inst.registers().all(|r| r != new);
    (!new.is_physical() && rest[..=last_use].iter().all(is_passable)).then_some(last_use + 1)
}

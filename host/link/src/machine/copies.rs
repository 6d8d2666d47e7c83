//! After allocation: drops moves that change nothing, and reads a value from the register that
//! had it first, or from a low one, which may leave a move unread or shorten the instruction.

use std::collections::BTreeMap;

use super::{Context, allocate::can_be_short};
use crate::{
    flow::{self, Liveness, step_back},
    ir::{Body, Form, Inst, Op, Operand, Reg},
    registers::{CALLER_SAVED, LOW, RESERVED, members},
};

/// Registers with equal numbers hold equal values.
#[derive(Clone)]
struct Values([u32; 64]);

pub fn tidy(body: &mut Body, context: &Context) {
    let predecessors = flow::predecessors(body);
    let mut at_end: Vec<Option<Values>> = vec![None; body.blocks.len()];
    let mut constants: BTreeMap<Operand, u32> = BTreeMap::new();
    let mut count = 0;
    let mut fresh = || {
        count += 1;
        count
    };
    for id in flow::reverse_postorder(body) {
        // A value survives a join if every predecessor is done and has it in the same register.
        let incoming: Option<Vec<&Values>> =
            predecessors[id].iter().map(|&from| at_end[from].as_ref()).collect();
        let mut values = Values(std::array::from_fn(|index| match incoming.as_deref() {
            Some([first, rest @ ..])
                if rest.iter().all(|other| other.0[index] == first.0[index]) =>
            {
                first.0[index]
            }
            _ => fresh(),
        }));
        let mut copied_from = [None; 64];
        body.blocks[id].insts.retain_mut(|inst| {
            let moved = (inst.op == Op::Move).then(|| match inst.args[0] {
                Operand::Reg(source) => values.0[source.index()],
                constant => *constants.entry(constant).or_insert_with(&mut fresh),
            });
            if inst.op == Op::Undefined
                || moved.is_some_and(|value| values.0[inst.defs[0].index()] == value)
            {
                return false;
            }
            values.bypass_copies(inst, &copied_from);
            values.shorten(inst, moved);
            if let Some((to, from)) = inst.as_copy() {
                copied_from[to.index()] = Some(from);
            }
            let changed =
                inst.defs.iter().fold(context.clobbers(inst.op), |mask, r| mask | r.bit());
            let reserved = if inst.op.call().is_some() { RESERVED } else { 0 };
            members(changed | reserved)
                .for_each(|number| values.0[number as usize] = moved.unwrap_or_else(&mut fresh));
            true
        });
        at_end[id] = Some(values);
    }
    remove_unread_moves(body);
    body.form = Form::Final;
}

fn remove_unread_moves(body: &mut Body) {
    let liveness = Liveness::of(body);
    for block in &mut body.blocks {
        let mut live = liveness.live_out(block);
        block.insts.reverse();
        block.insts.retain(|inst| {
            let is_unread = |r: Reg| r.bit() & CALLER_SAVED != 0 && !live.contains(r.index());
            let is_needed = inst.op != Op::Move || !is_unread(inst.defs[0]);
            if is_needed {
                step_back(&mut live, inst);
            }
            is_needed
        });
        block.insts.reverse();
    }
}

fn has_free_operands(inst: &Inst) -> bool {
    (inst.op.is_pure() || inst.op.access().is_some())
        && inst.tied().is_none()
        && inst.pair().is_none()
}

impl Values {
    fn low_holder(&self, value: u32) -> Option<Reg> {
        members(LOW).map(Reg).find(|low| self.0[low.index()] == value)
    }

    fn bypass_copies(&self, inst: &mut Inst, copied_from: &[Option<Reg>; 64]) {
        let is_as_good = |source: Reg, copy: Reg| {
            self.0[source.index()] == self.0[copy.index()]
                && ![source, copy].contains(&Reg::SP)
                && source.bit() & if copy.bit() & LOW == 0 { CALLER_SAVED } else { LOW } != 0
        };
        if has_free_operands(inst) {
            inst.rename_uses(|r| copied_from[r.index()].filter(|&s| is_as_good(s, r)).unwrap_or(r));
        }
    }

    fn shorten(&self, inst: &mut Inst, moved: Option<u32>) {
        if !has_free_operands(inst) || can_be_short(inst) {
            return;
        }
        let mut shorter = inst.clone();
        match moved.and_then(|value| self.low_holder(value)) {
            Some(holder) => shorter.args[0] = holder.into(),
            None => shorter.rename_uses(|register| match register {
                Reg::SP => register,
                _ => self.low_holder(self.0[register.index()]).unwrap_or(register),
            }),
        }
        if can_be_short(&shorter) {
            *inst = shorter;
        }
    }
}

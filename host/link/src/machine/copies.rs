//! After allocation: drops moves that change nothing, and reads a value from a low register
//! wherever one holds it too, which may shorten the instruction.

use std::collections::BTreeMap;

use super::{Context, allocate::can_be_short};
use crate::{
    flow,
    ir::{Body, Form, Inst, Op, Operand, Reg},
    registers::{LOW, RESERVED, members},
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
            values.shorten(inst, moved);
            let changed =
                inst.defs.iter().fold(context.clobbers(inst.op), |mask, r| mask | r.bit());
            let reserved = if inst.op.call().is_some() { RESERVED } else { 0 };
            members(changed | reserved)
                .for_each(|number| values.0[number as usize] = moved.unwrap_or_else(&mut fresh));
            true
        });
        at_end[id] = Some(values);
    }
    body.form = Form::Final;
}

impl Values {
    fn low_holder(&self, value: u32) -> Option<Reg> {
        members(LOW).map(Reg).find(|low| self.0[low.index()] == value)
    }

    fn shorten(&self, inst: &mut Inst, moved: Option<u32>) {
        let has_free_operands = inst.op.is_pure() || inst.op.access().is_some();
        if !has_free_operands
            || inst.tied().is_some()
            || inst.pair().is_some()
            || can_be_short(inst)
        {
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

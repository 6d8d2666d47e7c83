//! Finds the loops whose course is known when they start: one straight path, left only by tests of
//! registers that step by a constant. Bounds checks are such tests.

use std::collections::BTreeMap;

use eshmem_isa::{Condition, Condition::*, Size};

use super::{
    comparisons,
    linear::{Linear, Term, Values},
};
use crate::{
    flow::{self, Loop},
    ir::{BlockId, Body, Inst, Op, Operand, Reg, inverse, mirrored},
    machine::Context,
};

/// The most instructions in a loop that is worth a look.
const LONGEST: usize = 160;
/// The longest step of a counter or an address. A pointer that leaves SRAM by no more than this
/// faults before it reaches other memory.
pub const LONGEST_STEP: u32 = 4096;

/// How far a loop surely gets before one of its tests can end it.
pub struct Limit {
    /// At least `distance / step` iterations run to their end.
    pub distance: Linear,
    pub step: u32,
    /// That holds only if these compare so at the start.
    pub premise: Option<(Condition, Linear, Linear)>,
}

impl Limit {
    /// Whether its test surely fails when that many have run.
    pub fn is_exact(&self, counted: &Counted) -> bool {
        let distance = counted.known(&self.distance).map(|distance| distance as u32);
        self.premise.is_none()
            && distance.is_some_and(|far| far > 0 && far.is_multiple_of(self.step))
    }
}

pub struct Counted {
    pub preheader: BlockId,
    pub header: BlockId,
    pub latch: BlockId,
    /// The blocks from the one to the other.
    pub path: Vec<BlockId>,
    /// The work of one iteration, without its jumps and branches.
    pub insts: Vec<Inst>,
    /// The arguments of each instruction, in terms of the iteration's start.
    pub args: Vec<Vec<Linear>>,
    /// The result of each that has one.
    pub results: Vec<Option<Linear>>,
    /// The registers that an iteration sets, at its end.
    pub at_end: Values,
    /// The registers that it steps by a constant.
    pub steps: BTreeMap<Reg, i32>,
    pub limits: Vec<Limit>,
    /// The registers when the loop starts, in terms of what came before.
    pub at_start: Values,
}

impl Counted {
    pub fn find(body: &Body, found: &Loop, context: &Context) -> Option<Self> {
        let path = path(body, found)?;
        let (preheader, header, latch) = (found.preheader?, found.header, *path.last()?);
        let (mut insts, mut args, mut results) = (Vec::new(), Vec::new(), Vec::new());
        let (mut values, mut tests) = (Values::default(), Vec::new());
        for &id in &path {
            let (last, work) = body.blocks[id].insts.split_last()?;
            for inst in work {
                if !can_be_copied(inst, context) || insts.len() == LONGEST {
                    return None;
                }
                args.push(inst.args.iter().map(|&argument| values.of(argument)).collect());
                values.step(insts.len(), inst);
                results.push(inst.defs.first().map(|&result| values.of(result.into())));
                insts.push(inst.clone());
            }
            if let Op::Branch(condition) = last.op {
                let stays = found.blocks.contains(&body.blocks[id].successors[0]);
                let condition = if stays { condition } else { inverse(condition) };
                tests.push((id, condition, values.of(last.args[0]), values.of(last.args[1])));
            }
        }
        let step = |(&register, value): (&Reg, &Linear)| {
            Some((register, (value.clone() - register).as_number()?))
        };
        let steps = values.0.iter().filter_map(step).collect();
        let (at_start, at_end, limits) = (values_at_end_of(body, preheader), values, Vec::new());
        let mut counted = Self {
            preheader,
            header,
            latch,
            path,
            insts,
            args,
            results,
            at_end,
            steps,
            limits,
            at_start,
        };
        for (id, condition, a, b) in tests {
            let mut limit = counted.limit(condition, a, b)?;
            // The iteration that fails the last test has done all its work.
            if id == latch {
                limit.distance = limit.distance + limit.step as i32;
            }
            counted.limits.push(limit);
        }
        (!counted.limits.is_empty()).then_some(counted)
    }

    /// What each iteration adds to a sum, if that is a constant.
    pub fn stride(&self, sum: &Linear) -> Option<i32> {
        sum.terms.iter().try_fold(0i32, |total, (&term, &factor)| {
            let step = match term {
                Term::Reg(register) if self.at_end.0.contains_key(&register) => {
                    *self.steps.get(&register)?
                }
                Term::Result(_) => return None,
                _ => 0,
            };
            Some(total.wrapping_add(step.wrapping_mul(factor)))
        })
    }

    /// The limit that a test sets, where the loop goes on while `a` compares so with `b`.
    fn limit(&self, condition: Condition, a: Linear, b: Linear) -> Option<Limit> {
        let (stride, other) = (self.stride(&a)?, self.stride(&b)?);
        if stride == 0 && other != 0 {
            return self.limit(mirrored(condition), b, a);
        }
        let step = stride.unsigned_abs();
        if other != 0 || !(1..=LONGEST_STEP).contains(&step) {
            return None;
        }
        let gap = (b.clone() - a.clone()) * stride.signum();
        let distance = match (condition, stride > 0) {
            (Ne, _) => return Some(Limit { distance: gap, step, premise: None }),
            (Lt | Ltu, true) | (Gt | Gtu, false) => gap + (step as i32 - 1),
            (Lte | Lteu, true) | (Gte | Gteu, false) => gap + step as i32,
            _ => return None,
        };
        Some(Limit { distance, step, premise: Some((condition, a, b)) })
    }

    /// A sum's value when the loop starts, if the code before the loop shows it.
    pub fn known(&self, sum: &Linear) -> Option<i32> {
        self.at_start.substitute(sum).as_number()
    }

    /// How many iterations the limits allow, if that is known.
    pub fn iterations(&self) -> Option<u32> {
        let allowed = |limit: &Limit| Some(self.known(&limit.distance)? as u32 / limit.step);
        self.limits.iter().map(allowed).collect::<Option<Vec<_>>>()?.into_iter().min()
    }

    /// The greatest value of a term, if its instruction shows it to be small.
    pub fn bound(&self, term: Term) -> Option<i32> {
        let Term::Result(index) = term else { return None };
        match (self.insts[index].op, &self.insts[index].args[..]) {
            (Op::Load(Size::Byte, _), _) => Some(0xff),
            (Op::AND, &[_, Operand::Int(mask @ 0..0x1000)]) => Some(mask),
            (Op::LSR, &[_, Operand::Int(count @ 20..32)]) => Some((u32::MAX >> count) as i32),
            _ => None,
        }
    }
}

/// The loop's blocks from its header on, if each leads to just one of the others.
fn path(body: &Body, found: &Loop) -> Option<Vec<BlockId>> {
    let mut path = vec![found.header];
    loop {
        let block = &body.blocks[*path.last()?];
        let mut inside = block.successors.iter().filter(|next| found.blocks.contains(next));
        let (Some(&next), None) = (inside.next(), inside.next()) else { return None };
        if block.label.is_some() || !matches!(block.terminator().op, Op::Jump | Op::Branch(_)) {
            return None;
        }
        if next == found.header {
            return Some(path);
        }
        path.push(next);
    }
}

fn can_be_copied(inst: &Inst, context: &Context) -> bool {
    let is_plain = match inst.op.access() {
        Some((size, _)) => size != Size::Double && context.source.plain.contains(&inst.origin),
        None if let Op::Builtin(builtin) = inst.op => comparisons::can_write_out(builtin),
        None => inst.op.is_pure() && inst.op != Op::Undefined,
    };
    is_plain
        && inst.defs.iter().all(|register| !register.is_physical())
        && inst.uses().all(|register| !register.is_physical() || register == Reg::SP)
}

/// Follows the straight code that ends with a block.
fn values_at_end_of(body: &Body, last: BlockId) -> Values {
    let predecessors = flow::predecessors(body);
    let before = |&id: &BlockId| if let [only] = predecessors[id][..] { Some(only) } else { None };
    let path: Vec<BlockId> = std::iter::successors(Some(last), before).take(8).collect();
    let mut values = Values::default();
    for (index, inst) in path.iter().rev().flat_map(|&id| &body.blocks[id].insts).enumerate() {
        values.step(index, inst);
    }
    values
}

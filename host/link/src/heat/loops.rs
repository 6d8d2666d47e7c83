//! Guesses how often each block runs for one call of its function.

use eshmem_isa::AluOp;

use super::{HOTTEST, part_of};
use crate::{
    flow::{self, Loop, Loops},
    ir::{BlockId, Body, Inst, Op, Operand, Reg},
};

/// A loop whose count is not plain to see is taken to make this many passes...
const FEWEST_PASSES: f32 = 128.0;
/// ...and as many more as run about this many instructions. So of two such loops, the shorter stays.
const USUAL_WORK: f32 = 8192.0;
/// What each pass is taken to cost beside its instructions, which bounds the count for a tiny loop.
const OVERHEAD: f32 = 8.0;
/// However many tests stand before a block, it is taken to run this often at least.
const LEAST_CHANCE: f32 = 0.25;
/// The most copies and additions through which a value is followed.
const LONGEST_CHAIN: usize = 6;

pub fn runs(body: &Body) -> Vec<f32> {
    let (loops, order) = (Loops::of(body), flow::reverse_postorder(body));
    let definitions = Definitions::of(body);
    let mut passes = vec![1.0_f32; body.blocks.len()];
    for found in &loops.loops {
        let count = definitions.passes(body, found).unwrap_or_else(|| guess(body, &found.blocks));
        found.blocks.iter().for_each(|&id| passes[id] = (passes[id] * count).min(HOTTEST));
    }
    // A cycle with several ways in is none of those loops.
    let backwards: Vec<BlockId> = order.iter().rev().copied().collect();
    let successors = |id: BlockId| body.blocks[id].successors.clone();
    for cycle in flow::components(body.blocks.len(), &backwards, successors) {
        if cycle.len() > 1 && cycle.iter().any(|&id| loops.depth[id] == 0) {
            let count = guess(body, &cycle);
            cycle.iter().for_each(|&id| passes[id] *= count);
        }
    }
    let chances = chances(body, &loops, &order);
    passes
        .into_iter()
        .zip(chances)
        .map(|(passes, chance)| part_of(passes, passes * chance))
        .collect()
}

fn guess(body: &Body, blocks: &[BlockId]) -> f32 {
    let length: usize = blocks.iter().map(|&id| body.blocks[id].insts.len()).sum();
    FEWEST_PASSES + USUAL_WORK / (length as f32 + OVERHEAD)
}

/// The chance of each block in one pass of its loop, if the ways on from a branch are equally likely.
fn chances(body: &Body, loops: &Loops, order: &[BlockId]) -> Vec<f32> {
    let mut chances = vec![0.0_f32; body.blocks.len()];
    let mut is_done = vec![false; body.blocks.len()];
    chances[0] = 1.0;
    let mut begins_loop = vec![false; body.blocks.len()];
    let beginnings =
        loops.loops.iter().flat_map(|found| found.preheader.into_iter().chain([found.header]));
    beginnings.for_each(|id| begins_loop[id] = true);
    for &id in order {
        (is_done[id], chances[id]) = (true, chances[id].min(1.0));
        // Loops are mostly entered and always left, and a failed check takes nothing from the rest.
        let is_rival = |next: BlockId| {
            !begins_loop[next]
                && loops.depth[next] >= loops.depth[id]
                && body.blocks[next].terminator().op != Op::Unreachable
        };
        let onward = || body.blocks[id].successors.iter().copied().filter(|&next| !is_done[next]);
        let rivals = onward().filter(|&next| is_rival(next)).count().max(1);
        for next in onward() {
            chances[next] += chances[id] / if is_rival(next) { rivals as f32 } else { 1.0 };
        }
    }
    chances.into_iter().map(|chance| chance.max(LEAST_CHANCE)).collect()
}

/// For each register, the instructions that define it, with their blocks.
struct Definitions<'a>(Vec<Vec<(BlockId, &'a Inst)>>);

impl<'a> Definitions<'a> {
    fn of(body: &'a Body) -> Self {
        let mut definitions = vec![Vec::new(); body.register_count as usize];
        for (id, block) in body.blocks.iter().enumerate() {
            for inst in &block.insts {
                inst.defs
                    .iter()
                    .for_each(|register| definitions[register.index()].push((id, inst)));
            }
        }
        Self(definitions)
    }

    /// A loop's passes, if it counts between two values that are a constant apart.
    fn passes(&self, body: &Body, found: &Loop) -> Option<f32> {
        let mut is_inside = vec![false; body.blocks.len()];
        found.blocks.iter().for_each(|&id| is_inside[id] = true);
        let exits = found.blocks.iter().map(|&id| &body.blocks[id]);
        let exits = exits.filter(|block| block.successors.iter().any(|&next| !is_inside[next]));
        let tests =
            exits.filter_map(|block| match (block.terminator().op, &block.terminator().args[..]) {
                (Op::Branch(_), &[left, right]) => Some([(left, right), (right, left)]),
                _ => None,
            });
        let passes = tests.flatten().filter_map(|(counter, bound)| {
            let (start, step) = self.counter(counter.reg()?, &is_inside)?;
            let is_fixed =
                bound.reg().is_none_or(|it| self.defining(it, |id| is_inside[id]).count() == 0);
            let [(from, first), (to, last)] = [start, bound].map(|it| self.value(it, &is_inside));
            (is_fixed && from == to).then(|| last.wrapping_sub(first) as f32 / step as f32)
        });
        passes.filter(|&passes| passes >= 0.0).map(|passes| passes.max(1.0)).min_by(f32::total_cmp)
    }

    fn defining(
        &self,
        register: Reg,
        is_in: impl Fn(BlockId) -> bool,
    ) -> impl Iterator<Item = &'a Inst> {
        self.0[register.index()].iter().filter(move |(id, _)| is_in(*id)).map(|&(_, inst)| inst)
    }

    /// What a register copies, and what it adds to that, if one such instruction defines it there.
    fn sum(&self, register: Reg, is_in: impl Fn(BlockId) -> bool) -> Option<(Operand, i32)> {
        let mut insts = self.defining(register, is_in);
        let inst = insts.next().filter(|_| insts.next().is_none())?;
        match (inst.op, &inst.args[..]) {
            (Op::Move, &[from]) => Some((from, 0)),
            (Op::Alu(AluOp::Add), &[from, Operand::Int(addend)]) => Some((from, addend)),
            (Op::Alu(AluOp::Sub), &[from, Operand::Int(less)]) => Some((from, less.wrapping_neg())),
            _ => None,
        }
    }

    /// The register that brings a counter into the loop, and the counter's step.
    fn counter(&self, tested: Reg, is_inside: &[bool]) -> Option<(Operand, i32)> {
        let (mut register, mut step, mut start) = (tested, 0_i32, None);
        for _ in 0..LONGEST_CHAIN {
            if self.defining(register, |id| !is_inside[id]).count() > 0 {
                start = Some(register.into());
            }
            let (from, addend) = self.sum(register, |id| is_inside[id])?;
            (register, step) = (from.reg()?, step.wrapping_add(addend));
            if register == tested {
                return start.zip((step != 0).then_some(step));
            }
        }
        None
    }

    /// An operand's value before the loop, as something and a number to add to it.
    fn value(&self, mut operand: Operand, is_inside: &[bool]) -> (Operand, i32) {
        let mut offset = 0_i32;
        for _ in 0..LONGEST_CHAIN {
            let Some((from, addend)) =
                operand.reg().and_then(|it| self.sum(it, |id| !is_inside[id]))
            else {
                break;
            };
            (operand, offset) = (from, offset.wrapping_add(addend));
        }
        match operand {
            Operand::Reg(_) => (operand, offset),
            Operand::Int(value) => (Operand::Int(0), offset.wrapping_add(value)),
            Operand::Address(base, value) => {
                (Operand::Address(base, 0), offset.wrapping_add(value))
            }
        }
    }
}

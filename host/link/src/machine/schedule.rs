//! Orders each block's instructions to fill stalls and to pair the FPU with the integer unit.
//!
//! RV32 does not show which accesses are volatile, so they all keep their order, except those
//! that are plainly to the function's own frame.

use std::collections::HashMap;

use crate::{
    flow::{Loops, flags_live_after},
    ir::{Body, Form, Indexing, Inst, Mode, Op, Reg},
};

/// Longer runs are ordered in pieces, since the cost is quadratic.
const LONGEST_RUN: usize = 400;
/// How far the cautious order looks ahead. Looking further needs more registers.
const WINDOW: usize = 12;

pub fn schedule(body: &mut Body) {
    let loops = Loops::of(body);
    let is_allocated = body.form >= Form::Allocated;
    // Before allocation, the moves around a call stay next to it.
    let is_barrier = |inst: &Inst| {
        !(inst.op.is_pure() || inst.op.access().is_some())
            || inst.defs.contains(&Reg::SP)
            || (!is_allocated && inst.registers().any(|r| r.is_physical() && r != Reg::SP))
    };
    for (id, block) in body.blocks.iter_mut().enumerate() {
        let flags_live = flags_live_after(&block.insts);
        let mut start = 0;
        for end in 0..block.insts.len() {
            if is_barrier(&block.insts[end]) || end - start == LONGEST_RUN {
                let run = Run::new(&block.insts[start..end], &flags_live[start..end]);
                let cautious = run.order(false);
                let bold = (loops.depth[id] > 0 || is_allocated).then(|| run.order(true));
                let (_, order) = bold.filter(|bold| bold.0 < cautious.0).unwrap_or(cautious);
                let ordered: Vec<Inst> =
                    order.into_iter().map(|index| run.insts[index].clone()).collect();
                block.insts.splice(start..end, ordered);
                start = end + 1;
            }
        }
    }
}

fn uses_fpu(inst: &Inst) -> bool {
    inst.op.mode().is_some()
}

/// The cycles from the issue of `producer` to that of a `consumer` of its `register`.
fn latency(producer: &Inst, register: Reg, consumer: &Inst) -> u32 {
    let is_loaded = match producer.op {
        Op::Load(_, Indexing::PostModify) => producer.defs.last() != Some(&register),
        op => matches!(op, Op::Load(..)),
    };
    match producer.op.mode() {
        Some(mode) => {
            4 + u32::from(mode == Mode::Float) - u32::from(matches!(consumer.op, Op::Store(..)))
        }
        None => 1 + u32::from(is_loaded) + u32::from(uses_fpu(consumer)),
    }
}

fn may_swap_accesses(a: &Inst, b: &Inst) -> bool {
    let are_loads = matches!((a.op, b.op), (Op::Load(..), Op::Load(..)));
    let span = |inst: &Inst| Some((inst.frame_offset()?, inst.op.access()?.0.bytes() as i32));
    match (span(a), span(b)) {
        (Some((a, a_size)), Some((b, b_size))) => are_loads || a + a_size <= b || b + b_size <= a,
        (None, None) => false,
        _ => are_loads,
    }
}

/// Instructions that may be reordered, and what each must wait for.
struct Run<'a> {
    insts: &'a [Inst],
    /// The instructions that must come later, each with the least distance in cycles.
    followers: Vec<Vec<(usize, u32)>>,
    /// The cycles from each instruction to the end of the longest chain after it.
    height: Vec<u32>,
}

impl<'a> Run<'a> {
    fn new(insts: &'a [Inst], flags_live: &[bool]) -> Self {
        let mut followers = vec![Vec::new(); insts.len()];
        let mut writer: HashMap<Reg, usize> = HashMap::new();
        let mut readers: HashMap<Reg, Vec<usize>> = HashMap::new();
        // Since the last flags that are tested: those that set flags in vain, and those that test.
        let (mut flag_source, mut idle_setters, mut flag_readers) = (None, Vec::new(), Vec::new());
        for (index, inst) in insts.iter().enumerate() {
            let mut after = |earlier: usize, cycles: u32| followers[earlier].push((index, cycles));
            for register in inst.registers() {
                if let Some(&earlier) = writer.get(&register) {
                    after(earlier, latency(&insts[earlier], register, inst));
                }
            }
            for register in &inst.defs {
                readers
                    .remove(register)
                    .into_iter()
                    .flatten()
                    .for_each(|earlier| after(earlier, 0));
                writer.insert(*register, index);
            }
            inst.uses()
                .filter(|r| !inst.defs.contains(r))
                .for_each(|r| readers.entry(r).or_default().push(index));

            if inst.op.reads_flags() {
                flag_source.into_iter().for_each(|earlier| after(earlier, 1));
                flag_readers.push(index);
            } else if inst.op.sets_flags() {
                flag_readers.iter().for_each(|&earlier| after(earlier, 0));
                if flags_live[index] {
                    idle_setters.drain(..).for_each(|earlier| after(earlier, 0));
                    flag_readers.clear();
                    flag_source = Some(index);
                } else {
                    idle_setters.push(index);
                }
            }
            if inst.op.access().is_some() {
                for (earlier, other) in insts[..index].iter().enumerate() {
                    if other.op.access().is_some() && !may_swap_accesses(other, inst) {
                        after(earlier, 1);
                    }
                }
            }
        }
        let mut height = vec![0; insts.len()];
        for index in (0..insts.len()).rev() {
            let own = insts[index]
                .defs
                .first()
                .map_or(1, |&r| latency(&insts[index], r, &insts[index]).min(4));
            height[index] = followers[index]
                .iter()
                .map(|&(next, cycles)| cycles + height[next])
                .fold(own, u32::max);
        }
        Self { insts, followers, height }
    }

    /// An order and its length in cycles. Among the instructions that can issue soonest, a bold
    /// order takes the one with the longest chain after it, and a cautious one the first.
    fn order(&self, is_bold: bool) -> (u32, Vec<usize>) {
        let mut waiting_for = vec![0; self.insts.len()];
        self.followers.iter().flatten().for_each(|&(next, _)| waiting_for[next] += 1);
        let mut ready_at = vec![0; self.insts.len()];
        let mut remaining: Vec<usize> = (0..self.insts.len()).collect();
        // The first free cycle of the integer unit and of the FPU.
        let (mut free_at, mut now, mut end, mut order) = ([0, 0], 0, 0, Vec::new());
        while !remaining.is_empty() {
            let issue = |index: usize| {
                ready_at[index].max(now).max(free_at[usize::from(uses_fpu(&self.insts[index]))])
            };
            let window = if is_bold { remaining.len() } else { WINDOW };
            let (position, &index) = (remaining.iter().enumerate().take(window))
                .filter(|&(_, &index)| waiting_for[index] == 0)
                .min_by_key(|&(_, &index)| {
                    (issue(index), std::cmp::Reverse(self.height[index] * u32::from(is_bold)))
                })
                .expect("the first instruction left waits for nothing");
            now = issue(index);
            free_at[usize::from(uses_fpu(&self.insts[index]))] = now + 1;
            end = end
                .max(now + if self.followers[index].is_empty() { self.height[index] } else { 1 });
            for &(next, cycles) in &self.followers[index] {
                waiting_for[next] -= 1;
                ready_at[next] = ready_at[next].max(now + cycles);
            }
            order.push(remaining.remove(position));
        }
        (end, order)
    }
}

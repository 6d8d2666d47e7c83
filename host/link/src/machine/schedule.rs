//! Orders each block's instructions to fill stalls, to pair the FPU with the integer unit, and to
//! put work in the room around mode switches.

use std::{cmp::Reverse, ops::Range};

use super::{
    Context,
    dependences::{Graph, can_move},
    spacing,
    timing::Clock,
};
use crate::{
    flow::{Loops, flags_live_after},
    ir::{Body, Form, Inst, Op, Reg},
};

/// Longer runs are ordered in pieces, since the cost is quadratic.
const LONGEST_RUN: usize = 400;
/// How far the cautious order looks ahead. Looking further needs more registers.
const WINDOW: usize = 12;

/// A bold order may do all the free loads first, and more than these would crowd the registers.
const MOST_FREED: usize = 20;

/// Which to take, of the instructions that can issue soonest. A free load counts as standing with
/// its first reader.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    /// The first, if it is not far ahead.
    Cautious,
    /// The first.
    Eager,
    /// The one with the longest chain after it.
    Bold,
    /// One that a switch waits for, even if it stalls, so that the rest are left to fill the room.
    Thrifty,
}

pub fn schedule(body: &mut Body, context: &Context) {
    let (loops, rooms) = (Loops::of(body), spacing::at_starts(body, context));
    let is_allocated = body.form >= Form::Allocated;
    // Before allocation, the moves around a call stay next to it.
    let is_pinned =
        |inst: &Inst| !is_allocated && inst.registers().any(|r| r.is_physical() && r != Reg::SP);
    for (id, block) in body.blocks.iter_mut().enumerate().filter(|(_, b)| !b.is_scheduled) {
        let (flags_live, old) = (flags_live_after(&block.insts), std::mem::take(&mut block.insts));
        let mut clock = Clock::new(context, rooms[id]);
        for run in runs(&old, |inst| can_move(inst) && !is_pinned(inst)) {
            let mut strategies = vec![Strategy::Cautious];
            let free_loads = old[run.clone()].iter().filter(|inst| inst.is_free).count();
            if run.len() > 2 && (is_allocated || (loops.depth[id] > 0 && free_loads <= MOST_FREED))
            {
                strategies.push(Strategy::Bold);
            }
            if old[run.clone()].iter().any(|inst| matches!(inst.op, Op::SetMode(_))) {
                strategies.push(Strategy::Thrifty);
            }
            let ordered = best(&old[run.clone()], &flags_live[run.clone()], &clock, &strategies);
            for inst in ordered.into_iter().chain([&old[run.end]]) {
                clock.issue(inst);
                block.insts.push(inst.clone());
            }
        }
    }
}

/// The stretches of a block that can be reordered. One other instruction follows each.
pub fn runs(insts: &[Inst], is_movable: impl Fn(&Inst) -> bool) -> Vec<Range<usize>> {
    let (mut runs, mut start) = (Vec::new(), 0);
    for (end, inst) in insts.iter().enumerate() {
        if !is_movable(inst) || end - start == LONGEST_RUN {
            runs.push(start..end);
            start = end + 1;
        }
    }
    runs
}

/// The quickest order that the strategies find for a run that starts at `clock`.
pub fn best<'a>(
    insts: &'a [Inst],
    flags_live: &[bool],
    clock: &Clock<'a>,
    strategies: &[Strategy],
) -> Vec<&'a Inst> {
    if insts.len() < 2 {
        return insts.iter().collect();
    }
    let graph = Graph::new(insts, flags_live);
    let tries = strategies.iter().map(|&strategy| order(insts, &graph, clock.clone(), strategy));
    let (_, order) = tries.min_by_key(|&(cost, _)| cost).expect("there is a strategy");
    order.into_iter().map(|index| &insts[index]).collect()
}

/// An order, and its cost: its cycles, and as many again for each NOP's bytes.
fn order<'a>(
    insts: &'a [Inst],
    graph: &Graph,
    mut clock: Clock<'a>,
    strategy: Strategy,
) -> (u32, Vec<usize>) {
    // The first switch that is, or waits for, each instruction.
    let mut switch = vec![usize::MAX; insts.len()];
    for (index, inst) in insts.iter().enumerate().rev().filter(|_| strategy == Strategy::Thrifty) {
        let later = graph.followers[index].iter().map(|&(next, _)| switch[next]);
        let own = matches!(inst.op, Op::SetMode(_)).then_some(index);
        switch[index] = later.chain(own).min().unwrap_or(usize::MAX);
    }
    let place = |index: usize| {
        let mut followers = graph.followers[index].iter().map(|&(next, _)| next);
        let reads = |&next: &usize| insts[index].is_free && insts[next].reads(insts[index].defs[0]);
        followers.find(reads).filter(|_| strategy != Strategy::Bold).unwrap_or(index)
    };
    let places: Vec<usize> = (0..insts.len()).map(place).collect();
    let order = graph.order(|ready| {
        let first = ready.iter().map(|&index| places[index]).min().unwrap_or(0);
        let is_near =
            |&index: &usize| strategy != Strategy::Cautious || places[index] < first + WINDOW;
        let key = |&index: &usize| {
            let issue = clock.plan(&insts[index]);
            let thrift = (strategy == Strategy::Thrifty).then_some((issue.nops, switch[index]));
            let height = if strategy == Strategy::Bold { graph.height[index] } else { 0 };
            (thrift, issue.cycle, issue.holds_back, Reverse(height), places[index])
        };
        let chosen = ready.iter().copied().filter(is_near).min_by_key(key).unwrap_or(ready[0]);
        clock.issue(&insts[chosen]);
        chosen
    });
    (clock.drained() + clock.nops, order)
}

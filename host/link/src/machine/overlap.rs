//! Software pipelining: starts each pass of an unrolled loop while the one before it finishes.
//!
//! A pass begins with loads, for which the FPU waits, and ends with stores, which wait for the FPU.
//! So its order is cut into a head, a middle and a tail, and the loop is turned until a tail and
//! the next head lie together and can be scheduled as one:
//!
//! ```text
//!         head; jump middle
//! seam:   tail and head
//! middle: middle; branch seam
//!         tail
//! ```
//!
//! Only the head and the tail are written twice, and no load runs for a pass that never comes.

use super::{
    Context,
    dependences::can_move,
    schedule::{Strategy, best},
    spacing::Room,
    timing::Clock,
};
use crate::{
    flow::flags_live_after,
    ir::{Block, Body, Inst, Op},
};

/// The lengths of head and tail that are tried, and those that do for an estimate.
const LENGTHS: &[usize] = &[0, 1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 18];
const SOME_LENGTHS: &[usize] = &[0, 4, 10];
/// A pass that is one part in this many quicker is worth one more instruction.
const WORTH: usize = 240;

struct Cut {
    head: Vec<Inst>,
    /// With the step of the counter and the branch.
    middle: Vec<Inst>,
    tail: Vec<Inst>,
    seam: Vec<Inst>,
    cycles: u32,
}

pub fn overlap(body: &mut Body, context: &Context) {
    for id in body.order.clone() {
        let block = &body.blocks[id];
        if !block.is_unrolled
            || block.successors.first() != Some(&id)
            || !ends_in_count(&block.insts)
        {
            continue;
        }
        let (exit, origin) = (block.successors[1], block.terminator().origin);
        let Cut { head, middle, tail, seam, .. } = best_cut(&block.insts, LENGTHS, context);
        let scheduled =
            |insts, successors| Block { insts, successors, is_scheduled: true, ..Block::default() };
        if seam.is_empty() {
            body.blocks[id] = scheduled(middle, vec![id, exit]);
            continue;
        }
        let with_jump =
            |insts: Vec<Inst>| [insts, vec![Inst::new(Op::Jump, &[], &[], origin)]].concat();
        let [seam_id, middle_id, tail_id] = [0, 1, 2].map(|nth| body.blocks.len() + nth);
        body.blocks[id] =
            Block { insts: with_jump(head), successors: vec![middle_id], ..Block::default() };
        body.blocks.extend([
            scheduled(with_jump(seam), vec![middle_id]),
            scheduled(middle, vec![seam_id, tail_id]),
            Block { insts: with_jump(tail), successors: vec![exit], ..Block::default() },
        ]);
        let after = body.order.iter().position(|&other| other == id).expect("it is there") + 1;
        body.order.splice(after..after, [seam_id, middle_id, tail_id]);
    }
}

/// Whether the branch tests a count that the rest has no part in, and all of the rest can move.
fn ends_in_count(insts: &[Inst]) -> bool {
    let [work @ .., count, _] = insts else { return false };
    let is_apart =
        |inst: &Inst| inst.registers().all(|r| count.registers().all(|other| other != r));
    matches!(count.op, Op::Alu(_)) && work.iter().all(|inst| can_move(inst) && is_apart(inst))
}

/// The cycles that a pass would take, and how many of its instructions would be written twice.
pub fn estimate(insts: &[Inst], context: &Context) -> (u32, usize) {
    let cut = best_cut(insts, SOME_LENGTHS, context);
    (cut.cycles, cut.seam.len())
}

/// The cycles of a pass that ends in a branch, if it is only scheduled.
pub fn cycles_as_it_is(insts: &[Inst], context: &Context) -> u32 {
    let (work, branch) = insts.split_at(insts.len() - 1);
    let order = ordered(work, &Clock::new(context, Room::AMPLE), &[Strategy::Bold]);
    Clock::pass(context, order.iter().chain(branch))
}

fn ordered<'a>(insts: &'a [Inst], clock: &Clock<'a>, strategies: &[Strategy]) -> Vec<Inst> {
    best(insts, &flags_live_after(insts), clock, strategies).into_iter().cloned().collect()
}

fn best_cut(insts: &[Inst], lengths: &[usize], context: &Context) -> Cut {
    let (work, end) = insts.split_at(insts.len() - 2);
    let mut cuts = Vec::new();
    for strategy in [Strategy::Eager, Strategy::Bold] {
        let order = ordered(work, &Clock::new(context, Room::AMPLE), &[strategy]);
        let flags_live = flags_live_after(&order);
        let is_clean = |at: &usize| *at == 0 || !flags_live[at - 1];
        for start in lengths.iter().copied().filter(|&head| head <= order.len()).filter(is_clean) {
            let stops = lengths.iter().filter_map(|&tail| order.len().checked_sub(tail));
            for stop in stops.filter(|&stop| stop >= start).filter(is_clean) {
                cuts.push(cut(&order[..start], &order[start..stop], &order[stop..], end, context));
            }
        }
    }
    let cost = |cut: &Cut| cut.cycles as usize * (WORTH + cut.seam.len());
    cuts.into_iter().min_by_key(cost).expect("no cut at all is one way")
}

fn cut(head: &[Inst], middle: &[Inst], tail: &[Inst], end: &[Inst], context: &Context) -> Cut {
    // The count goes where it finds a free slot, after all else that has to do with the flags.
    let is_flagless = |inst: &&Inst| !inst.op.sets_flags() && !inst.op.reads_flags();
    let slack = middle.iter().rev().take(4).take_while(is_flagless).count();
    let with_end = |back: usize| {
        let (before, after) = middle.split_at(middle.len() - back);
        before.iter().chain(&end[..1]).chain(after).chain(&end[1..])
    };
    let at_seam = |back: usize| {
        let mut clock = Clock::new(context, Room::AMPLE);
        head.iter().chain(with_end(back)).for_each(|inst| clock.issue(inst));
        clock
    };
    let back = (0..=slack).min_by_key(|&back| at_seam(back).next_free).unwrap_or(0);
    let seam = ordered(&[tail, head].concat(), &at_seam(back), &[Strategy::Eager, Strategy::Bold]);
    let cycles = Clock::pass(context, with_end(back).chain(&seam));
    Cut {
        head: head.to_vec(),
        middle: with_end(back).cloned().collect(),
        tail: tail.to_vec(),
        seam,
        cycles,
    }
}

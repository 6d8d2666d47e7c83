//! Reshapes control flow. A taken branch costs four cycles, and a conditional move one.

use std::collections::BTreeMap;

use crate::{
    flow::{self, Liveness, Loops},
    ir::{Block, BlockId, Body, Inst, Op, Operand, Reg},
};

/// Skips blocks that only jump, and joins blocks that always run together.
pub fn tidy(body: &mut Body) {
    for id in body.order.clone() {
        if body.blocks[id].terminator().op == Op::JumpTable {
            continue;
        }
        let targets = body.blocks[id].successors.iter().map(|&next| destination(body, next));
        let targets: Vec<_> = targets.collect();
        let block = &mut body.blocks[id];
        block.successors = targets;
        if matches!(block.successors[..], [a, b] if a == b) && !block.terminator().args.is_empty() {
            *block.terminator_mut() = Inst::new(Op::Jump, &[], &[], block.terminator().origin);
            block.successors.pop();
        }
    }
    flow::remove_unreachable(body);

    let predecessors = flow::predecessors(body);
    for id in body.order.clone() {
        while let &[next] = &body.blocks[id].successors[..]
            && body.blocks[id].terminator().op == Op::Jump
            && predecessors[next].len() == 1
            && body.blocks[next].label.is_none()
            && next != id
        {
            let Block { insts, successors, .. } = std::mem::take(&mut body.blocks[next]);
            let block = &mut body.blocks[id];
            block.insts.pop();
            block.insts.extend(insts);
            block.successors = successors;
        }
    }
    flow::remove_unreachable(body);
}

/// The first block from `id` on that does more than jump.
fn destination(body: &Body, mut id: BlockId) -> BlockId {
    // The bound ends an empty endless loop.
    for _ in 0..8 {
        match &body.blocks[id].insts[..] {
            [only] if only.op == Op::Jump => id = body.blocks[id].successors[0],
            _ => break,
        }
    }
    id
}

/// Runs both sides of a short branch, and selects the results.
pub fn convert_to_selects(body: &mut Body, for_size: bool) {
    let (liveness, predecessors) = (Liveness::of(body), flow::predecessors(body));
    for id in body.order.clone() {
        let Some(&Inst { op: Op::Branch(condition), origin, .. }) = body.blocks[id].insts.last()
        else {
            continue;
        };
        // Each side is a block of harmless work before the join, or else the join itself.
        let side = |next: BlockId| match body.blocks[next].insts.split_last() {
            Some((last, work))
                if last.op == Op::Jump
                    && predecessors[next].len() == 1
                    && body.blocks[next].label.is_none()
                    && work.iter().all(is_cheap) =>
            {
                (work.to_vec(), body.blocks[next].successors[0])
            }
            _ => (Vec::new(), next),
        };
        let (yes, join) = side(body.blocks[id].successors[0]);
        let (no, other_join) = side(body.blocks[id].successors[1]);
        let mut results: Vec<Reg> = yes.iter().chain(&no).map(|inst| inst.defs[0]).collect();
        results.retain(|register| liveness.live_in[join].contains(register.index()));
        results.sort();
        results.dedup();
        let work = yes.iter().chain(&no).filter(|inst| inst.as_copy().is_none()).count();
        let is_diamond = !yes.is_empty() && !no.is_empty();
        let budget =
            if for_size { 1 + 2 * usize::from(is_diamond) } else { 5 + usize::from(is_diamond) };
        if join != other_join || work + results.len() > budget {
            continue;
        }

        let compared = body.blocks[id].insts.pop().expect("it is a branch").args;
        let mut insts = Vec::new();
        let [yes, no] = [yes, no].map(|side| {
            let mut renamed = BTreeMap::new();
            for mut inst in side {
                inst.rename_uses(|register| renamed.get(&register).copied().unwrap_or(register));
                let temporary = body.temporary();
                renamed.insert(std::mem::replace(&mut inst.defs[0], temporary), temporary);
                insts.push(inst);
            }
            renamed
        });
        // No result may be set while a later selection still compares it.
        let mut copies = Vec::new();
        for &result in &results {
            let arm =
                |side: &BTreeMap<Reg, Reg>| Operand::Reg(*side.get(&result).unwrap_or(&result));
            let mut selected = result;
            if compared.contains(&result.into()) && Some(&result) != results.last() {
                selected = body.temporary();
                copies.push(Inst::new(Op::Move, &[result], &[selected.into()], origin));
            }
            let args = [compared[0], compared[1], arm(&yes), arm(&no)];
            insts.push(Inst::new(Op::Select(condition), &[selected], &args, origin));
        }
        let block = &mut body.blocks[id];
        block.insts.extend(insts.into_iter().chain(copies));
        block.insts.push(Inst::new(Op::Jump, &[], &[], origin));
        block.successors = vec![join];
    }
    flow::remove_unreachable(body);
}

fn is_cheap(inst: &Inst) -> bool {
    matches!(inst.op, Op::Move | Op::Alu(_)) && !inst.defs[0].is_physical()
}

/// Gives each loop a block that runs once on the way in, for what is hoisted out of it.
pub fn add_preheaders(body: &mut Body) {
    let predecessors = flow::predecessors(body);
    for found in Loops::of(body).loops.into_iter().filter(|found| found.preheader.is_none()) {
        let header = found.header;
        let outside = predecessors[header].iter().filter(|from| !found.blocks.contains(from));
        let entries: Vec<BlockId> = outside.copied().collect();
        if entries.iter().any(|&from| body.blocks[from].terminator().op == Op::JumpTable) {
            continue;
        }
        let preheader = body.blocks.len();
        for &from in &entries {
            let edges = body.blocks[from].successors.iter_mut().filter(|next| **next == header);
            edges.for_each(|next| *next = preheader);
        }
        let insts = vec![Inst::new(Op::Jump, &[], &[], body.blocks[header].insts[0].origin)];
        body.blocks.push(Block { insts, successors: vec![header], ..Block::default() });
        // Just before the loop's first block, which need not be its header.
        let first = body.order.iter().position(|id| found.blocks.contains(id));
        body.order.insert(first.expect("a loop has blocks"), preheader);
    }
}

//! Takes back the copies of a block that LLVM has put behind calls.
//!
//! Where a branch leads to a call and then joins the other way again, LLVM often repeats the block
//! after the join, to save a jump. Beside a call that gains little, and most such calls are rare.

use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;

use crate::{
    flow::{self, Liveness},
    ir::{Block, Body, Inst, Op, Reg, inverse},
};

/// It compares RV32's own registers, so it runs before they are renamed.
pub fn merge(body: &mut Body) {
    let (predecessors, locals) = (flow::predecessors(body), locals(body));
    for id in body.order.clone() {
        let block = &body.blocks[id];
        let Some(call) = block.insts.iter().rposition(|inst| matches!(inst.op, Op::Call(_))) else {
            continue;
        };
        let is_copied = |original: &Block| {
            original.insts.len() < block.insts.len() - call && ends_with(block, original, &locals)
        };
        let mut siblings = predecessors[id].iter().flat_map(|&from| &body.blocks[from].successors);
        if let Some(&original) = siblings.find(|&&other| is_copied(&body.blocks[other])) {
            let start = block.insts.len() - body.blocks[original].insts.len();
            let block = &mut body.blocks[id];
            let jump = Inst::new(Op::Jump, &[], &[], block.insts[start].origin);
            block.insts.splice(start.., [jump]);
            block.successors = vec![original];
        }
    }
}

/// The registers that are set once, and read only in that block. Lifting gives each copy its own.
fn locals(body: &Body) -> BTreeSet<Reg> {
    let mut definitions = BTreeMap::<Reg, usize>::new();
    body.insts()
        .flat_map(|inst| &inst.defs)
        .for_each(|&it| *definitions.entry(it).or_default() += 1);
    let mut live_in = FixedBitSet::new();
    Liveness::of(body).live_in.iter().for_each(|live| live_in.union_with(live));
    let is_local =
        |it: Reg, count| count == 1 && !it.is_physical() && !live_in.contains(it.index());
    definitions.into_iter().filter(|&(it, count)| is_local(it, count)).map(|(it, _)| it).collect()
}

/// Whether the last instructions of `block` do just what `original` does.
fn ends_with(block: &Block, original: &Block, locals: &BTreeSet<Reg>) -> bool {
    let (Op::Branch(ours), Op::Branch(theirs)) = (block.terminator().op, original.terminator().op)
    else {
        return false;
    };
    let leads_alike = ours == theirs && block.successors == original.successors
        || ours == inverse(theirs) && block.successors.iter().eq(original.successors.iter().rev());
    if !leads_alike {
        return false;
    }
    let mut twins = BTreeMap::new();
    let tail = &block.insts[block.insts.len() - original.insts.len()..];
    tail.iter().zip(&original.insts).all(|(copy, inst)| {
        for (&ours, &theirs) in copy.defs.iter().zip(&inst.defs) {
            if locals.contains(&ours) && locals.contains(&theirs) {
                twins.insert(ours, theirs);
            }
        }
        let mut copy = copy.clone();
        copy.rename(|register| twins.get(&register).copied().unwrap_or(register));
        let is_same_op = copy.op == inst.op || matches!(copy.op, Op::Branch(_));
        is_same_op && copy.defs == inst.defs && copy.args == inst.args
    })
}

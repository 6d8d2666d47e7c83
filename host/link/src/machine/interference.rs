//! Which registers are needed at the same time, and so must differ.

use super::Context;
use crate::{
    flow::{Liveness, step_back},
    ir::{Body, Op, Reg},
    registers::{CALLEE_SAVED, Mask},
};

#[derive(Clone, Default)]
pub struct Node {
    /// The virtual registers that it must differ from, sorted.
    pub neighbours: Vec<u32>,
    /// The real registers that it must not be.
    pub forbidden: Mask,
    /// The other word of its doubleword, and whether it is itself the low one.
    pub partner: Option<(u32, bool)>,
    /// For how many instructions it is needed.
    pub length: u32,
}

/// A node for each register, by its number.
pub fn build(body: &Body, context: &Context) -> Vec<Node> {
    let liveness = Liveness::of(body);
    let mut nodes = vec![Node::default(); body.register_count as usize];
    for block in &body.blocks {
        let mut live = liveness.live_out(block);
        for inst in block.insts.iter().rev() {
            if let Some((low, high)) = inst.pair() {
                nodes[low.index()].partner = Some((high.0, true));
                nodes[high.index()].partner = Some((low.0, false));
            }
            if let (Op::TailCall(_), Some(target)) = (inst.op, inst.uses().last()) {
                // The epilogue comes between.
                nodes[target.index()].forbidden |= CALLEE_SAVED;
            }
            let clobbers = context.clobbers(inst.op);
            let source = inst.as_copy().map(|(_, source)| source);
            live.extend(inst.defs.iter().map(|register| register.index()));
            for other in live.ones().map(|index| Reg(index as u32)) {
                nodes[other.index()].length += 1;
                nodes[other.index()].forbidden |= clobbers;
                for &defined in inst.defs.iter().filter(|&&d| d != other && Some(other) != source) {
                    for (a, b) in [(defined, other), (other, defined)] {
                        let node = &mut nodes[a.index()];
                        node.forbidden |= b.bit();
                        if !a.is_physical() && !b.is_physical() {
                            node.neighbours.push(b.0);
                        }
                    }
                }
            }
            step_back(&mut live, inst);
        }
    }
    for node in &mut nodes {
        node.forbidden |= if body.frame.is_dynamic { Reg::SPILL_BASE.bit() } else { 0 };
        node.neighbours.sort_unstable();
        node.neighbours.dedup();
    }
    nodes
}

//! Which registers are needed at the same time, and so must differ.

use eshmem_isa::Size;

use super::Context;
use crate::{
    flow::{Liveness, step_back},
    ir::{Body, Inst, Op, Reg},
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

/// The low and high registers of a doubleword access.
pub fn pair(inst: &Inst) -> Option<(Reg, Reg)> {
    match inst.op {
        Op::Load(Size::Double, _) => Some((inst.defs[0], inst.defs[1])),
        Op::Store(Size::Double, _) => Some((inst.args[2].reg()?, inst.args[3].reg()?)),
        _ => None,
    }
}

/// A node for each register, by its number.
pub fn build(body: &Body, context: &Context) -> Vec<Node> {
    let liveness = Liveness::of(body);
    let mut nodes = vec![Node::default(); body.register_count as usize];
    for block in &body.blocks {
        let mut live = liveness.live_out(block);
        for inst in block.insts.iter().rev() {
            if let Some((low, high)) = pair(inst) {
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
        node.neighbours.sort_unstable();
        node.neighbours.dedup();
    }
    nodes
}

//! Removes instructions whose results nothing needs.

use crate::{
    flow::{Liveness, step_back},
    ir::{Body, Inst, Op},
};

pub fn remove(body: &mut Body) {
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let liveness = Liveness::of(body);
        for block in &mut body.blocks {
            let mut live = liveness.live_out(block);
            let mut flags_are_live = false;
            let mut kept = Vec::new();
            for inst in std::mem::take(&mut block.insts).into_iter().rev() {
                let is_needed =
                    inst.defs.iter().any(|r| r.is_physical() || live.contains(r.index()))
                        || (flags_are_live && inst.op.sets_flags())
                        || !is_removable(&inst);
                if !is_needed || inst.as_copy().is_some_and(|(to, from)| to == from) {
                    changed = true;
                    continue;
                }
                // Before selection a branch carries its own comparison.
                let reads_flags =
                    inst.op.reads_flags() && (inst.args.is_empty() || !inst.defs.is_empty());
                flags_are_live = reads_flags || (flags_are_live && !inst.op.sets_flags());
                step_back(&mut live, &inst);
                kept.push(inst);
            }
            kept.reverse();
            block.insts = kept;
        }
    }
}

/// RV32 does not show which loads are volatile, so only those from the frame can go.
fn is_removable(inst: &Inst) -> bool {
    inst.op.is_pure() || (matches!(inst.op, Op::Load(..)) && inst.frame_offset().is_some())
}

//! Which instructions of a straight run must stay in their order.
//!
//! Machine code does not show which accesses are volatile or overlap. So they all keep their order,
//! except those that are plainly to the function's own frame, and loads that are marked free.

use std::collections::HashMap;

use super::{Context, timing::latency};
use crate::ir::{Body, Inst, Op, Reg};

/// Frees the loads of each block that stores nothing, if none of them is volatile.
pub fn free_loads(body: &mut Body, context: &Context) {
    let is_load = |inst: &Inst| matches!(inst.op, Op::Load(..));
    let is_plain_load = |inst: &Inst| is_load(inst) && context.source.plain.contains(&inst.origin);
    for block in &mut body.blocks {
        if block.insts.iter().filter(|inst| inst.op.access().is_some()).all(is_plain_load) {
            block.insts.iter_mut().for_each(|inst| inst.is_free = is_load(inst));
        }
    }
}

/// Whether the graph has all that the instruction depends on.
pub fn can_move(inst: &Inst) -> bool {
    (inst.op.is_pure() || inst.op.access().is_some() || matches!(inst.op, Op::SetMode(_)))
        && !inst.defs.contains(&Reg::SP)
}

fn may_swap_accesses(earlier: &Inst, later: &Inst) -> bool {
    let are_loads = matches!((earlier.op, later.op), (Op::Load(..), Op::Load(..)));
    let span = |inst: &Inst| Some((inst.frame_offset()?, inst.op.access()?.0.bytes() as i32));
    match (span(earlier), span(later)) {
        _ if later.is_free || (earlier.is_free && are_loads) => true,
        (Some((a, a_size)), Some((b, b_size))) => are_loads || a + a_size <= b || b + b_size <= a,
        (None, None) => false,
        _ => are_loads,
    }
}

/// Whether the two must keep their order for the sake of the FPU's mode.
fn share_mode(a: &Inst, b: &Inst) -> bool {
    let concerns = |switch: &Inst, other: &Inst| match switch.op {
        Op::SetMode(mode) => {
            other.op.mode().is_some()
                || matches!(other.op, Op::SetMode(_))
                || other.defs.contains(&mode.register())
        }
        _ => false,
    };
    concerns(a, b) || concerns(b, a)
}

pub struct Graph {
    /// For each instruction, those that must come later, each with the least distance in cycles.
    pub followers: Vec<Vec<(usize, u32)>>,
    /// The cycles from each instruction to the end of the longest chain after it.
    pub height: Vec<u32>,
}

impl Graph {
    /// `flags_live` says for each instruction whether the flags are needed after it.
    pub fn new(insts: &[Inst], flags_live: &[bool]) -> Self {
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
                let earlier_readers = readers.remove(register).into_iter().flatten();
                earlier_readers.for_each(|earlier| after(earlier, 0));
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
            for (earlier, other) in insts[..index].iter().enumerate() {
                let are_accesses = inst.op.access().is_some() && other.op.access().is_some();
                if (are_accesses && !may_swap_accesses(other, inst)) || share_mode(other, inst) {
                    after(earlier, 1);
                }
            }
        }
        let mut height = vec![0; insts.len()];
        for (index, inst) in insts.iter().enumerate().rev() {
            let own = inst.defs.first().map_or(1, |&result| latency(inst, result, inst).min(4));
            let chains = followers[index].iter().map(|&(next, cycles)| cycles + height[next]);
            height[index] = chains.fold(own, u32::max);
        }
        Self { followers, height }
    }

    /// An order of all the instructions. Given those that may come next, in their old order,
    /// `choose` returns one of them.
    pub fn order(&self, mut choose: impl FnMut(&[usize]) -> usize) -> Vec<usize> {
        let mut waiting_for = vec![0; self.followers.len()];
        self.followers.iter().flatten().for_each(|&(next, _)| waiting_for[next] += 1);
        let mut ready: Vec<usize> =
            (0..waiting_for.len()).filter(|&i| waiting_for[i] == 0).collect();
        let mut order = Vec::new();
        while !ready.is_empty() {
            let chosen = choose(&ready);
            ready.retain(|&index| index != chosen);
            for &(next, _) in &self.followers[chosen] {
                waiting_for[next] -= 1;
                if waiting_for[next] == 0 {
                    ready.insert(ready.partition_point(|&index| index < next), next);
                }
            }
            order.push(chosen);
        }
        order
    }
}

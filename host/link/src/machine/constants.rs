//! Makes each constant once: before a loop, or earlier on every path to its use.
//!
//! RV32 has immediates for AND, OR and XOR and a register of zeros. The Epiphany has neither, but
//! it has registers to spare.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;

use super::{Context, select::is_one_instruction};
use crate::{
    flow::{self, Loops},
    ir::{Body, Inst, Op, Operand, Reg},
    registers::CALLER_SAVED,
};

/// How many constants one loop may keep in registers.
const MOST_HOISTED: usize = 20;
/// In instructions.
const LONG_LOOP: usize = 64;
/// A call that leaves fewer registers than this is not worth keeping a constant across.
const FEWEST_SPARE: u32 = 10;

pub fn share(body: &mut Body, context: &Context) {
    let registers = give_each_one_register(body);
    let first = registers.values().min().map_or(0, |register| register.0);
    let number = |inst: &Inst| match (inst.op, inst.args.first()) {
        (Op::Move, Some(constant)) if registers.get(constant) == Some(&inst.defs[0]) => {
            Some((inst.defs[0].0 - first) as usize)
        }
        _ => None,
    };
    let is_heavy =
        |inst: &Inst| (CALLER_SAVED & !context.clobbers(inst.op)).count_ones() < FEWEST_SPARE;

    let loops = Loops::of(body);
    let mut is_hoisted_from = vec![false; body.blocks.len()];
    for found in loops.loops.iter().filter(|_| !context.for_size) {
        let insts = || {
            found.blocks.iter().flat_map(|&id| body.blocks[id].insts.iter().map(move |i| (id, i)))
        };
        let Some(preheader) = found.preheader.filter(|_| !insts().any(|(_, inst)| is_heavy(inst)))
        else {
            continue;
        };
        let mut weights: BTreeMap<usize, (u64, Inst)> = BTreeMap::new();
        for (id, inst, number) in insts().filter_map(|(id, inst)| Some((id, inst, number(inst)?))) {
            weights.entry(number).or_insert((0, inst.clone())).0 += loops.frequency(id);
        }
        let mut chosen: Vec<_> = weights.into_values().collect();
        // In a long loop, making a byte again costs little, and lets it have a low register.
        if insts().count() > LONG_LOOP {
            chosen.retain(|(_, inst)| !matches!(inst.args[0], Operand::Int(0..=0xff)));
        }
        chosen.sort_by_key(|&(weight, _)| std::cmp::Reverse(weight));
        body.blocks[preheader].append(chosen.into_iter().take(MOST_HOISTED).map(|(_, inst)| inst));
        found.blocks.iter().for_each(|&id| is_hoisted_from[id] = true);
    }

    // Which constants are in their registers on every path. A cheap one is not kept across a call.
    let mut costly = FixedBitSet::with_capacity(registers.len());
    for (&constant, register) in &registers {
        costly.set((register.0 - first) as usize, !is_one_instruction(constant));
    }
    let step = |ready: &mut FixedBitSet, id: usize, inst: &Inst| match number(inst) {
        Some(number) => ready.put(number),
        None => {
            if is_heavy(inst) {
                ready.clear();
            } else if matches!(inst.op, Op::Call(_)) && !is_hoisted_from[id] {
                ready.intersect_with(&costly);
            }
            false
        }
    };
    let mut at_start = vec![None; body.blocks.len()];
    at_start[0] = Some(FixedBitSet::with_capacity(registers.len()));
    let (order, mut changed) = (flow::reverse_postorder(body), true);
    while std::mem::take(&mut changed) {
        for &id in &order {
            let mut ready = at_start[id].clone().expect("a predecessor comes first");
            body.blocks[id].insts.iter().for_each(|inst| _ = step(&mut ready, id, inst));
            for &next in &body.blocks[id].successors {
                let known = at_start[next].get_or_insert_with(|| ready.clone());
                changed |= !known.is_subset(&ready);
                known.intersect_with(&ready);
            }
        }
    }
    for id in order {
        let mut ready = at_start[id].take().expect("it is reachable");
        body.blocks[id].insts.retain(|inst| !step(&mut ready, id, inst));
    }
}

/// Renames the registers that only ever hold one constant, so that equal constants share one.
fn give_each_one_register(body: &mut Body) -> BTreeMap<Operand, Reg> {
    let mut definitions = vec![0; body.register_count as usize];
    body.insts()
        .flat_map(|inst| &inst.defs)
        .for_each(|register| definitions[register.index()] += 1);
    let is_candidate = |inst: &&Inst| {
        inst.op == Op::Move
            && inst.args[0].is_constant()
            && !inst.defs[0].is_physical()
            && definitions[inst.defs[0].index()] == 1
    };
    let found: Vec<_> =
        body.insts().filter(is_candidate).map(|inst| (inst.defs[0], inst.args[0])).collect();
    let mut registers = BTreeMap::new();
    let mut renamed = BTreeMap::new();
    for (register, constant) in found {
        renamed.insert(register, *registers.entry(constant).or_insert_with(|| body.temporary()));
    }
    body.insts_mut().for_each(|inst| inst.rename(|r| renamed.get(&r).copied().unwrap_or(r)));
    registers
}

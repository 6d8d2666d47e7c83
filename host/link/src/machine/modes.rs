//! Places the switches between the FPU's modes.
//!
//! A program that needs one mode sets it at start-up. One that needs more keeps a whole value of
//! CONFIG for each in a register, so that a switch is one MOVTS: it leaves interrupts and flags
//! alone, and nothing can come between reading CONFIG and writing it.

use std::collections::BTreeSet;

use eshmem_isa::Special;

use super::Context;
use crate::{
    flow::{self, Loops},
    ir::{Body, Builder, Inst, Mode, ModeEffect, Op, Operand, Operand::Int, Reg},
};

/// The bits of CONFIG that a mode decides.
const MODE_BITS: i32 = 0x000e_0001;

impl Mode {
    /// Integer mode truncates too, since that makes the FPU's pipeline a stage shorter.
    pub fn config_bits(self) -> i32 {
        match self {
            Self::Float => 0,
            Self::Integer => 0x0008_0001,
            Self::Truncate => 1,
        }
    }

    /// Where a program with several modes keeps CONFIG's value for this one.
    pub fn register(self) -> Reg {
        Reg(29 + self as u32)
    }
}

/// The modes that a program uses.
#[derive(Default)]
pub struct Modes(pub Vec<Mode>);

impl Modes {
    pub fn needed_by<'a>(bodies: impl Iterator<Item = &'a Body>) -> Self {
        let needed: BTreeSet<Mode> = bodies.flat_map(Body::insts).filter_map(needed_mode).collect();
        Self(needed.into_iter().collect())
    }

    /// Writes `value` to CONFIG, with the first mode's bits in place of its own.
    pub fn write_config(&self, builder: &mut Builder, value: Operand) {
        let write = Op::WriteSpecial(Special::CONFIG);
        if self.0.is_empty() || (self.0.len() == 1 && keeps_mode(&builder.insts, value)) {
            return builder.emit(write, &[], &[value]);
        }
        let with_mode = |builder: &mut Builder, mode: Mode| match value {
            Int(value) => Int(value & !MODE_BITS | mode.config_bits()),
            _ => {
                let rest = builder.value(Op::AND, &[value, Int(!MODE_BITS)]);
                builder.value(Op::OR, &[rest, Int(mode.config_bits())])
            }
        };
        if let [only] = self.0[..] {
            let value = with_mode(builder, only);
            return builder.emit(write, &[], &[value]);
        }
        for &mode in &self.0 {
            let value = with_mode(builder, mode);
            builder.emit(Op::Move, &[mode.register()], &[value]);
        }
        builder.emit(Op::SetMode(self.0[0]), &[], &[]);
    }
}

/// Whether `earlier` made `value` from CONFIG itself, and left the mode's bits alone.
fn keeps_mode(earlier: &[Inst], mut value: Operand) -> bool {
    // An addition cannot carry if the bits that it adds have been cleared.
    let mut added = 0;
    for inst in earlier.iter().rev() {
        if !value.reg().is_some_and(|register| inst.defs.contains(&register)) {
            continue;
        }
        match (inst.op, &inst.args[..]) {
            (Op::ReadSpecial(Special::CONFIG), _) => return added == 0,
            (Op::AND, &[_, Int(mask)]) if mask & MODE_BITS == MODE_BITS => added &= mask,
            (Op::ADD | Op::OR, &[_, Int(bits)]) if bits & MODE_BITS == 0 && added == 0 => {
                added = if inst.op == Op::ADD { bits } else { 0 };
            }
            _ => return false,
        }
        value = inst.args[0];
    }
    false
}

impl ModeEffect {
    fn then(self, later: Self) -> Self {
        if later == Self::Keeps { self } else { later }
    }

    fn or(self, other: Self) -> Self {
        if self == other { self } else { Self::Unknown }
    }
}

fn needed_mode(inst: &Inst) -> Option<Mode> {
    if let Op::Builtin(builtin) = inst.op { builtin.mode() } else { inst.op.mode() }
}

fn effect(inst: &Inst, context: &Context) -> ModeEffect {
    match (inst.op, needed_mode(inst)) {
        (Op::SetMode(mode), _) | (_, Some(mode)) => ModeEffect::Sets(mode),
        _ => context.summary(inst.op).map_or(ModeEffect::Keeps, |summary| summary.mode),
    }
}

/// Also notes in the summary what the function does to the mode.
pub fn place_switches(body: &mut Body, context: &Context) {
    body.rewrite(|builder, _, inst| match inst.op {
        Op::WriteSpecial(Special::CONFIG) => context.modes.write_config(builder, inst.args[0]),
        _ => builder.insts.push(inst),
    });
    if context.modes.0.len() < 2 {
        body.summary.mode = ModeEffect::Keeps;
        return;
    }

    // A loop that stays in one mode switches on the way in.
    let mut hoisted = BTreeSet::new();
    for found in Loops::of(body).loops {
        let insts = || found.blocks.iter().flat_map(|&id| &body.blocks[id].insts);
        if let (Some(preheader), Some(mode)) = (found.preheader, insts().find_map(needed_mode))
            && insts().all(|inst| {
                ModeEffect::Sets(mode).then(effect(inst, context)) == ModeEffect::Sets(mode)
            })
        {
            let block = &mut body.blocks[preheader];
            block.append([Inst::new(Op::SetMode(mode), &[], &[], block.terminator().origin)]);
            hoisted.insert((preheader, block.insts.len() - 2));
        }
    }

    let mut at_start = vec![None; body.blocks.len()];
    at_start[0] = Some(ModeEffect::Keeps);
    let (order, mut at_exit, mut changed) = (flow::reverse_postorder(body), None, true);
    while std::mem::take(&mut changed) {
        for &id in &order {
            let block = &body.blocks[id];
            let start = at_start[id].expect("a predecessor comes first");
            let end =
                block.insts.iter().fold(start, |so_far, inst| so_far.then(effect(inst, context)));
            let join = |known: Option<ModeEffect>| Some(known.map_or(end, |known| known.or(end)));
            for &next in &block.successors {
                changed |= at_start[next] != join(at_start[next]);
                at_start[next] = join(at_start[next]);
            }
            if matches!(block.terminator().op, Op::Return(_) | Op::TailCall(_)) {
                at_exit = join(at_exit);
            }
        }
    }

    for id in order {
        let mut current = at_start[id].expect("it is reachable");
        let block = &mut body.blocks[id];
        for (index, inst) in std::mem::take(&mut block.insts).into_iter().enumerate() {
            let after = current.then(effect(&inst, context));
            if let Some(mode) = needed_mode(&inst).filter(|_| after != current) {
                block.insts.push(Inst::new(Op::SetMode(mode), &[], &[], inst.origin));
            }
            if after != current || !hoisted.contains(&(id, index)) {
                block.insts.push(inst);
            }
            current = after;
        }
    }
    body.summary.mode = at_exit.unwrap_or(ModeEffect::Keeps);
}

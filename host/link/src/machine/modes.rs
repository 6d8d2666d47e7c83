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
    ir::{Block, Body, Builder, Inst, Mode, ModeEffect, Op, Operand, Operand::Int, Reg},
};

/// The bits of CONFIG that a mode decides.
pub const MODE_BITS: i32 = 0x000e_0001;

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
        let rest = match value {
            Int(value) => Int(value & !MODE_BITS),
            _ => builder.value(Op::AND, &[value, Int(!MODE_BITS)]),
        };
        let with_mode = |builder: &mut Builder, mode: Mode| match (rest, mode.config_bits()) {
            (Int(rest), bits) => Int(rest | bits),
            (_, 0) => rest,
            (_, bits) => builder.value(Op::OR, &[rest, Int(bits)]),
        };
        if let [only] = self.0[..] {
            let value = with_mode(builder, only);
            return builder.emit(write, &[], &[value]);
        }
        for &mode in &self.0 {
            let value = with_mode(builder, mode);
            builder.emit(Op::Move, &[mode.register()], &[value]);
        }
        // Unlike a switch, this may start or stop a timer, so nothing moves across it.
        builder.emit(write, &[], &[self.0[0].register().into()]);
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
        match later {
            Self::Keeps => self,
            Self::KeepsOrSets(mode) => self.or(Self::Sets(mode)),
            _ => later,
        }
    }

    fn or(self, other: Self) -> Self {
        use ModeEffect::*;
        match (self, other) {
            _ if self == other => self,
            (Keeps, Sets(mode) | KeepsOrSets(mode)) | (Sets(mode) | KeepsOrSets(mode), Keeps) => {
                KeepsOrSets(mode)
            }
            (Sets(a), KeepsOrSets(b)) | (KeepsOrSets(a), Sets(b)) if a == b => KeepsOrSets(a),
            _ => Unknown,
        }
    }
}

pub fn needed_mode(inst: &Inst) -> Option<Mode> {
    if let Op::Builtin(builtin) = inst.op { builtin.mode() } else { inst.op.mode() }
}

fn effect(inst: &Inst, context: &Context) -> ModeEffect {
    match (inst.op, needed_mode(inst)) {
        (Op::SetMode(mode), _) | (_, Some(mode)) => ModeEffect::Sets(mode),
        (Op::WriteSpecial(Special::CONFIG), _) => ModeEffect::Sets(context.modes.0[0]),
        (Op::Assembly(piece), _) if piece.writes_config => ModeEffect::Sets(context.modes.0[0]),
        _ => context.summary(inst.op).map_or(ModeEffect::Keeps, |summary| summary.mode),
    }
}

/// Also notes in the summary what the function does to the mode. A switch that the body has
/// already is a hint, and stays only if it may change the mode.
pub fn place_switches(body: &mut Body, context: &Context) {
    let has_several = context.modes.0.len() > 1;
    body.rewrite(|builder, _, inst| match inst.op {
        Op::WriteSpecial(Special::CONFIG) => context.modes.write_config(builder, inst.args[0]),
        Op::SetMode(_) if !has_several => {}
        _ => builder.insts.push(inst),
    });
    if !has_several {
        body.summary.mode = ModeEffect::Keeps;
        return;
    }

    // A loop that stays in one mode switches on the way in.
    for found in Loops::of(body).loops {
        let insts = found.blocks.iter().flat_map(|&id| &body.blocks[id].insts);
        if let (Some(preheader), Some(mode)) = (found.preheader, only_mode(insts, context)) {
            hint(&mut body.blocks[preheader], mode);
        }
    }
    // One switch in the first block may do for several in its branches.
    let first_mode = body.insts().find_map(needed_mode).filter(|_| body.order.len() > 1);
    let early = first_mode.map(|mode| {
        let mut early = body.clone();
        hint(&mut early.blocks[0], mode);
        (switch_where_needed(&mut early, context), early)
    });
    let count = switch_where_needed(body, context);
    if let Some((_, early)) = early.filter(|(fewer, _)| *fewer < count) {
        *body = early;
    }
}

/// The mode that the instructions need, if they need one and never leave it.
fn only_mode<'a>(insts: impl Iterator<Item = &'a Inst> + Clone, context: &Context) -> Option<Mode> {
    let mode = insts.clone().find_map(needed_mode)?;
    let stays = |inst| ModeEffect::Sets(mode).then(effect(inst, context)) == ModeEffect::Sets(mode);
    insts.clone().all(stays).then_some(mode)
}

fn hint(block: &mut Block, mode: Mode) {
    block.append([Inst::new(Op::SetMode(mode), &[], &[], block.terminator().origin)]);
}

/// Returns how many switches there are then.
fn switch_where_needed(body: &mut Body, context: &Context) -> usize {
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
    body.summary.mode = at_exit.unwrap_or(ModeEffect::Keeps);

    body.rewrite(|builder, id, inst| {
        let current = at_start[id].as_mut().expect("it is reachable");
        let after = current.then(effect(&inst, context));
        let changes = std::mem::replace(current, after) != after;
        if let Some(mode) = needed_mode(&inst).filter(|_| changes) {
            builder.emit(Op::SetMode(mode), &[], &[]);
        }
        if changes || !matches!(inst.op, Op::SetMode(_)) {
            builder.insts.push(inst);
        }
    });
    body.insts().filter(|inst| matches!(inst.op, Op::SetMode(_))).count()
}

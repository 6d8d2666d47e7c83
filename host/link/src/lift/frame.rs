//! Takes the stack frame over from the compiler.
//!
//! The body loses the instructions that open and close the frame and those that save registers,
//! since the allocator decides anew what needs saving. The loads that restored them are then dead.

use std::collections::BTreeMap;

use eshmem_isa::Size;

use super::trace::{Known, State};
use crate::{
    ir::{Body, Frame, Inst, Op, Operand, Operand::Int, Reg},
    registers::rv32,
};

pub fn take_over(body: &mut Body, states: &[Option<State>]) {
    let survey = Survey::of(body, states);
    let known = survey.depths.iter().flatten().copied();
    let deepest = known.clone().max().unwrap_or(0);
    let is_dynamic = survey.depths.contains(&None)
        || survey.call_depths.iter().any(|&depth| depth != Some(deepest));
    let size =
        if is_dynamic { known.filter(|&depth| depth > 0).min().unwrap_or(0) } else { deepest };
    // How deep the stack really is where the compiler had it at `depth`.
    let real = |depth: i32| if is_dynamic { depth.max(size) } else { size };

    let mut current = None;
    let mut state = states[0].clone().expect("the entry is reached");
    body.rewrite(|builder, id, mut inst| {
        if current.replace(id) != Some(id) {
            state = states[id].clone().expect("unreached blocks are empty");
        }
        let (before, save) = (state.depth(), save_in(&inst, &state));
        state.step(&inst);
        if save.is_some_and(|(register, offset)| survey.saves.get(&register) == Some(&offset)) {
            return;
        }
        let moves_stack = inst.defs.contains(&Reg::SP);
        let adjust = |from: i32, to: i32| [Reg::SP.into(), Int(from - to)];
        if let (true, Some(before), Some(after)) = (moves_stack, before, state.depth()) {
            if real(before) != real(after) {
                builder.emit(Op::ADD, &[Reg::SP], &adjust(real(before), real(after)));
            }
            return;
        }
        if let Some(depth) = before.filter(|&depth| real(depth) != depth && inst.reads(Reg::SP)) {
            if let Some(offset) =
                inst.frame_offset().filter(|_| !inst.args[2..].contains(&Reg::SP.into()))
            {
                inst.args[1] = Int(offset + real(depth) - depth);
            } else {
                let theirs = builder.temporary();
                builder.emit(Op::ADD, &[theirs], &adjust(real(depth), depth));
                inst.rename_uses(|register| if register == Reg::SP { theirs } else { register });
            }
        }
        builder.insts.push(inst);
        if let Some(after) = state.depth().filter(|&after| moves_stack && real(after) != after) {
            builder.emit(Op::ADD, &[Reg::SP], &adjust(after, real(after)));
        }
    });

    let freed: Vec<i32> = survey.saves.values().map(|offset| size + offset).collect();
    let top = freed.iter().max().map_or(size, |highest| highest + 4);
    let run = (1..).take_while(|count| freed.contains(&(top - 4 * count)) && top >= 4 * count);
    body.frame = Frame {
        size,
        save_area: top - 4 * run.count() as i32..top,
        is_dynamic,
        pointer: size + survey.frame_pointer.unwrap_or(0),
        is_pinned: survey.points_above
            || top != size
            || if is_dynamic { survey.accesses_above } else { survey.has_frame_pointer },
    };
}

#[derive(Default)]
struct Survey {
    /// Every depth that the stack has; `None` where it is unknown.
    depths: Vec<Option<i32>>,
    call_depths: Vec<Option<i32>>,
    /// Where each register is saved, from the stack pointer at entry.
    saves: BTreeMap<Reg, i32>,
    /// Whether a pointer may reach the caller's arguments, or a local's end overshoots to them.
    points_above: bool,
    /// Whether an access from the stack pointer reaches them.
    accesses_above: bool,
    has_frame_pointer: bool,
    /// The first address in the stack that s0 gets, from the stack pointer at entry.
    frame_pointer: Option<i32>,
}

impl Survey {
    fn of(body: &Body, states: &[Option<State>]) -> Self {
        let mut survey = Self::default();
        let mut written = 0;
        for (block, state) in body.blocks.iter().zip(states) {
            let Some(mut state) = state.clone() else { continue };
            for inst in &block.insts {
                if let Some((register, offset)) = save_in(inst, &state) {
                    // A variadic function stores a7 next to the arguments that follow it.
                    survey.points_above |= (register, offset) == (Reg::rv32(17), -4);
                    let highest = survey.saves.entry(register).or_insert(offset);
                    *highest = offset.max(*highest);
                }
                if matches!(inst.op, Op::Call(_)) {
                    survey.call_depths.push(state.depth());
                    written |= rv32::RA.rv32_bit();
                }
                survey.step(inst, &mut state);
                if survey.depths.last() != Some(&state.depth()) {
                    survey.depths.push(state.depth());
                }
                inst.defs.iter().for_each(|register| written |= register.rv32_bit());
            }
        }
        let needs_saving = written & (rv32::CALLEE_SAVED | rv32::RA.rv32_bit());
        survey.saves.retain(|register, _| register.rv32_bit() & needs_saving != 0);
        survey
    }

    /// Follows `inst`, noting how it refers to what lies above the frame.
    fn step(&mut self, inst: &Inst, state: &mut State) {
        let is_above = |state: &State, operand, more: i32| matches!(state.get(operand), Known::Stack(offset) if offset.wrapping_add(more) >= 0);
        if let (Some(_), &[base, Int(offset), ref values @ ..]) = (inst.op.access(), &inst.args[..])
        {
            let is_direct = base == Reg::SP.into();
            self.accesses_above |= is_above(state, base, offset);
            self.points_above |= (is_above(state, base, offset) && !is_direct)
                || values.iter().any(|&value| is_above(state, value, 0));
        } else if !inst.defs.contains(&Reg::SP) {
            self.points_above |= inst.reads(Reg::SP) && state.depth() == Some(0);
        }
        state.step(inst);
        for &register in inst.defs.iter().filter(|&&register| register != Reg::SP) {
            if let (rv32::FRAME_POINTER, Known::Stack(offset)) =
                (register, state.get(register.into()))
            {
                self.frame_pointer.get_or_insert(offset);
            }
            if register == rv32::FRAME_POINTER && state.get(register.into()) == Known::Stack(0) {
                self.has_frame_pointer = true;
            } else {
                self.points_above |= is_above(state, register.into(), 0);
            }
        }
    }
}

/// The register and the place, if `inst` stores a register's value from before the function began.
fn save_in(inst: &Inst, state: &State) -> Option<(Reg, i32)> {
    let (Op::Store(Size::Word, _), &[base, Int(offset), value @ Operand::Reg(register)]) =
        (inst.op, &inst.args[..])
    else {
        return None;
    };
    match (state.get(base), state.get(value)) {
        (Known::Stack(base), Known::Untouched) if base + offset < 0 => {
            Some((register, base + offset))
        }
        _ => None,
    }
}

/// Keeps the words of a frame in registers, if nothing takes an address in it.
pub fn promote_slots(body: &mut Body) {
    let is_plain = |inst: &Inst| {
        let stack_uses = inst.uses().filter(|&register| register == Reg::SP).count();
        stack_uses == usize::from(inst.frame_offset().is_some())
    };
    if body.frame.is_dynamic || body.frame.is_pinned || !body.insts().all(is_plain) {
        return;
    }
    // A word that is never loaded is an argument for a callee, and must stay.
    let (mut loaded, mut split) = (Vec::new(), Vec::new());
    for inst in body.insts() {
        match (inst.op, inst.frame_offset()) {
            (Op::Load(Size::Word, _), Some(offset)) => loaded.push(offset),
            (Op::Store(Size::Word, _), _) | (_, None) => {}
            (_, Some(offset)) => split.extend([offset & !3, (offset & !7) + 4]),
        }
    }
    loaded.retain(|offset| (0..body.frame.size).contains(offset) && !split.contains(offset));
    let mut slots = BTreeMap::new();
    for offset in loaded {
        slots.entry(offset).or_insert_with(|| body.temporary());
    }
    body.rewrite(|builder, _, inst| {
        match (inst.op, inst.frame_offset().and_then(|o| slots.get(&o))) {
            (Op::Load(..), Some(&slot)) => builder.emit(Op::Move, &inst.defs, &[slot.into()]),
            (Op::Store(..), Some(&slot)) => builder.emit(Op::Move, &[slot], &inst.args[2..]),
            _ => builder.insts.push(inst),
        }
    });
    let origin = body.blocks[0].terminator().origin;
    body.blocks[0]
        .append(slots.values().map(|&slot| Inst::new(Op::Undefined, &[slot], &[], origin)));
}

//! Turns optimised functions into Epiphany instructions on real registers.
//!
//! Callees come before their callers, so a caller knows which registers a call really changes and
//! keeps its values in the others. Few functions then have anything to save.

mod addressing;
mod allocate;
mod coalesce;
mod constants;
mod copies;
mod fast_builtins;
mod flags;
mod frame;
mod interference;
pub mod modes;
mod recolour;
mod schedule;
mod select;

use std::collections::BTreeMap;

use eshmem_isa::Size;

use crate::{
    LinkError,
    image::{Image, Memory},
    ir::{Base, Body, Call, Callee, FunctionId, Op, Operand, Reg},
    optimise::{self, dead_code},
    program::{self, Code, Program},
    registers::{CALLEE_SAVED, CALLER_SAVED, Mask, members, rv32},
    webs,
};
use modes::{ModeEffect, Modes};

/// What a call does to its caller, if it returns.
#[derive(Clone, Copy)]
pub struct Summary {
    pub clobbers: Mask,
    pub mode: ModeEffect,
}

impl Summary {
    const UNKNOWN: Self = Self { clobbers: CALLER_SAVED, mode: ModeEffect::Unknown };
}

/// What the passes know of the whole program.
pub struct Context<'a> {
    image: &'a Image<'a>,
    pub modes: Modes,
    /// The data section at whose start [`Reg::STATICS`] points.
    pub anchor: Option<usize>,
    pub for_size: bool,
    summaries: Vec<Summary>,
}

impl Context<'_> {
    fn summary(&self, op: Op) -> Option<Summary> {
        match (program::callee(op), op.call()) {
            (Some(id), _) => Some(self.summaries[id]),
            (None, Some(Call { callee: Callee::Indirect, .. })) => Some(Summary::UNKNOWN),
            _ => None,
        }
    }

    fn clobbers(&self, op: Op) -> Mask {
        self.summary(op).map_or(0, |summary| summary.clobbers)
    }

    /// Whether one instruction is likely to reach this address from the statics' register.
    fn is_near_anchor(&self, address: Operand, size: Size) -> bool {
        let (Operand::Address(Base::Section(section), offset), Some(anchor)) =
            (address, self.anchor)
        else {
            return false;
        };
        let [section, anchor] = [section, anchor].map(|index| &self.image.sections[index]);
        let distance = section.address.wrapping_add_signed(offset).abs_diff(anchor.address);
        section.memory == Some(Memory::Sram) && distance < 2000 * size.bytes()
    }
}

/// Compiles every function that can run.
pub fn compile<'a>(
    program: &mut Program,
    image: &'a Image<'a>,
    for_size: bool,
) -> Result<Context<'a>, LinkError> {
    let lifted: Vec<Option<Body>> = program.functions.iter().map(|f| f.body().cloned()).collect();
    for body in program.functions.iter_mut().filter_map(|function| function.body_mut()) {
        optimise::optimise(body, for_size);
    }

    if !for_size {
        fast_builtins::choose(program);
    }
    let order = program.reachable();
    let statics = || image.sections.iter().enumerate().filter(|(_, s)| s.is_data_in(Memory::Sram));
    let first_bss = statics().find(|(_, section)| section.size > 0 && section.bytes.is_empty());
    let mut context = Context {
        image,
        modes: Modes::needed_by(order.iter().filter_map(|&id| program.functions[id].body())),
        anchor: first_bss.or_else(|| statics().rfind(|(_, s)| s.size > 0)).map(|(index, _)| index),
        for_size,
        summaries: vec![Summary::UNKNOWN; program.functions.len()],
    };
    for id in order {
        context.summaries[id] = compile_function(program, id, lifted[id].clone(), &context)?;
    }
    Ok(context)
}

fn compile_function(
    program: &mut Program,
    id: FunctionId,
    lifted: Option<Body>,
    context: &Context,
) -> Result<Summary, LinkError> {
    let function = &mut program.functions[id];
    match &mut function.code {
        Code::Routine(routine) if !routine.calls_out => {
            let inner =
                routine.builtin.map_or(0, |builtin| context.summaries[builtin.id()].clobbers);
            Ok(Summary { clobbers: routine.clobbers | inner, mode: ModeEffect::Keeps })
        }
        Code::Routine(_) | Code::Unread => Ok(Summary::UNKNOWN),
        Code::Compiled(body) => {
            if let Some(summary) = lower(body, context, true) {
                return Ok(summary);
            }
            // A frame that cannot grow holds what the compiler's own use of registers needs.
            *body = lifted.expect("the function was lifted");
            keep_saved_registers(body);
            let reason = "its frame has no room for the registers that it must save; split it up";
            lower(body, context, false).ok_or_else(|| function.error(reason.into()))
        }
    }
}

/// Gives each of RV32's callee-saved registers one of ours, so that no more need saving.
fn keep_saved_registers(body: &mut Body) {
    let theirs = members(rv32::CALLEE_SAVED).map(Reg::rv32);
    let ours: BTreeMap<Reg, Reg> = theirs.zip(members(CALLEE_SAVED).map(Reg)).collect();
    dead_code::remove(body);
    body.insts_mut().for_each(|inst| inst.rename(|r| ours.get(&r).copied().unwrap_or(r)));
}

fn lower(body: &mut Body, context: &Context, may_add_pressure: bool) -> Option<Summary> {
    optimise::add_preheaders(body);
    let mode = modes::place_switches(body, context);
    select::select(body, context);
    if may_add_pressure {
        constants::share(body, context);
    }
    webs::rename(body);
    dead_code::remove(body);
    coalesce::coalesce(body, context);
    addressing::use_post_modify(body);
    flags::reuse(body);
    if may_add_pressure && !context.for_size {
        schedule::schedule(body);
    }
    let spill_slots = allocate::allocate(body, context)?;
    copies::tidy(body, context);
    let clobbers = frame::build(body, context, spill_slots)?;
    schedule::schedule(body);
    Some(Summary { clobbers, mode })
}

//! Follows stack addresses through the registers, to find the stack's depth at each instruction.
//!
//! A compiler gives each instruction one depth, unless it keeps a frame pointer. So an edge that
//! would give it a second is no edge: the call before it never returns, or the jump is a tail call.

use std::collections::BTreeSet;

use super::{blocks::trap, jumps};
use crate::{
    ir::{Block, BlockId, Body, FunctionId, Inst, Op, Operand, Reg},
    registers::{members, rv32},
};

/// What is known of a register's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Known {
    Nothing,
    /// It has not changed since the function began.
    Untouched,
    Number(i32),
    /// The stack pointer at entry, plus this.
    Stack(i32),
}

/// What is known of the RV32 registers, and of the last temporary that was set.
#[derive(Clone, PartialEq, Eq)]
pub struct State {
    registers: [Known; 64],
    temporary: Option<(Reg, Known)>,
}

impl State {
    fn slot(register: Reg) -> Option<usize> {
        let bit = if register == Reg::SP { 1 << 2 } else { register.rv32_bit() };
        members(bit).next().map(|number| number as usize)
    }

    pub fn get(&self, operand: Operand) -> Known {
        match (operand, self.temporary) {
            (Operand::Int(value), _) => Known::Number(value),
            (Operand::Reg(register), Some((temporary, known))) if register == temporary => known,
            (Operand::Reg(register), _) => {
                Self::slot(register).map_or(Known::Nothing, |slot| self.registers[slot])
            }
            _ => Known::Nothing,
        }
    }

    /// How far the stack pointer is below its value at entry.
    pub fn depth(&self) -> Option<i32> {
        if let Known::Stack(offset) = self.get(Reg::SP.into()) {
            Some(offset.wrapping_neg())
        } else {
            None
        }
    }

    pub fn step(&mut self, inst: &Inst) {
        use Known::*;
        let argument = |index: usize| inst.args.get(index).map_or(Nothing, |&a| self.get(a));
        let result = match (inst.op, argument(0), argument(1)) {
            (Op::Move, Untouched, _) => Nothing,
            (Op::Move, known, _) => known,
            (Op::ADD, Number(a), Number(b)) => Number(a.wrapping_add(b)),
            (Op::LSL, Number(a), Number(b)) => Number(a.wrapping_shl(b as u32)),
            (Op::ADD, Stack(a), Number(b)) | (Op::ADD, Number(b), Stack(a)) => {
                Stack(a.wrapping_add(b))
            }
            (Op::SUB, Stack(a), Number(b)) => Stack(a.wrapping_sub(b)),
            _ => Nothing,
        };
        let lost = match inst.op {
            Op::Call(_) => !rv32::CALLEE_SAVED & !(1 << 2),
            Op::Trap(_) => rv32::first_arguments(1),
            _ => 0,
        };
        members(lost).for_each(|number| self.registers[number as usize] = Nothing);
        for &register in &inst.defs {
            match Self::slot(register) {
                Some(slot) => self.registers[slot] = result,
                None => self.temporary = Some((register, result)),
            }
        }
    }

    /// Whether one instruction can run with both stacks.
    fn agrees_with(&self, other: &Self) -> bool {
        let frame_pointer = |state: &Self| match state.get(rv32::FRAME_POINTER.into()) {
            Known::Stack(offset) if state.depth() != Some(0) => Some(offset),
            _ => None,
        };
        self.depth() == other.depth()
            || frame_pointer(self).is_some_and(|ours| frame_pointer(other) == Some(ours))
    }

    /// Keeps what both states know, and says whether anything changed. Of two that disagree it
    /// keeps the shallower, since calls run with the whole frame open and may not return.
    fn meet(&mut self, other: &Self) -> bool {
        let before = self.registers;
        if self.agrees_with(other) {
            let pairs = self.registers.iter_mut().zip(other.registers);
            pairs.filter(|(ours, theirs)| *ours != theirs).for_each(|(r, _)| *r = Known::Nothing);
        } else if other.depth().unwrap_or(i32::MAX) < self.depth().unwrap_or(i32::MAX) {
            self.registers = other.registers;
        }
        self.registers != before
    }

    fn after(mut self, block: &Block) -> Self {
        block.insts.iter().for_each(|inst| self.step(inst));
        Self { temporary: None, ..self }
    }
}

/// The state at the start of each block that control reaches.
type States = Vec<Option<State>>;

/// Settles the edges that were in doubt. The `unproved` jumps may leave the function.
pub fn trace(
    body: &mut Body,
    function: FunctionId,
    unproved: &[BlockId],
) -> Result<States, String> {
    // The worst case comes first: with the frame closed, a jump may still stay in the function.
    if unproved.iter().any(|&id| !body.blocks[id].successors.is_empty()) {
        let mut tried = body.clone();
        if let Ok(states) = settle(&mut tried, function, unproved, &[]) {
            *body = tried;
            return Ok(states);
        }
    }
    settle(body, function, unproved, unproved)
}

/// With the frame closed, the jumps in `leaving` are tail calls and nothing else.
fn settle(
    body: &mut Body,
    function: FunctionId,
    unproved: &[BlockId],
    leaving: &[BlockId],
) -> Result<States, String> {
    let mut states = follow(body, leaving);
    let mut is_changed = false;
    for (id, state) in states.iter().enumerate() {
        let block = &mut body.blocks[id];
        let ends_in_call = matches!(&block.insts[..], [.., call, jump]
            if matches!(call.op, Op::Call(_)) && jump.op == Op::Jump);
        let is_in_doubt = ends_in_call || unproved.contains(&id);
        let Some(state) = state.as_ref().filter(|_| is_in_doubt) else { continue };
        let state = state.clone().after(block);
        if ends_in_call {
            if states[block.successors[0]].as_ref().is_some_and(|next| next.agrees_with(&state)) {
                continue;
            }
            block.insts.pop();
            block.insts.extend(trap(block.terminator().origin));
            block.successors.clear();
        } else if state.depth() != Some(0) {
            continue;
        } else if leaving.contains(&id) || block.successors.is_empty() {
            jumps::make_tail_call(block);
        } else {
            jumps::decide_at_run_time(body, function, id);
        }
        is_changed = true;
    }
    if is_changed {
        states = follow(body, &[]);
    }
    check(body, &states).map(|()| states)
}

fn follow(body: &Body, leaving: &[BlockId]) -> States {
    let mut entry = State { registers: [Known::Untouched; 64], temporary: None };
    entry.registers[2] = Known::Stack(0);
    let mut states = vec![None; body.blocks.len()];
    states[0] = Some(entry);
    let mut pending = BTreeSet::from([0]);
    while let Some(id) = pending.pop_first() {
        let block = &body.blocks[id];
        let state: State = states[id].clone().expect("only reached blocks are pending");
        let state = state.after(block);
        if state.depth().is_some_and(|depth| depth < 0 || (depth == 0 && leaving.contains(&id))) {
            continue;
        }
        for &next in &block.successors {
            let changed = match &mut states[next] {
                Some(known) => known.meet(&state),
                unreached => unreached.replace(state.clone()).is_none(),
            };
            if changed {
                pending.insert(next);
            }
        }
    }
    states
}

/// Every edge must keep the stack as it is, and every way out must leave it as it was found.
fn check(body: &Body, states: &States) -> Result<(), String> {
    for (block, state) in body.blocks.iter().zip(states) {
        let Some(state) = state.clone().map(|state| state.after(block)) else { continue };
        let agrees = |&next: &BlockId| states[next].as_ref().is_some_and(|s| s.agrees_with(&state));
        let is_sound = match block.terminator().op {
            Op::Return(_) | Op::TailCall(_) => state.depth() == Some(0),
            Op::JumpTable if block.successors.is_empty() => false,
            _ => {
                state.depth().is_none_or(|depth| depth >= 0) && block.successors.iter().all(agrees)
            }
        };
        if !is_sound {
            let offset = block.terminator().origin.wrapping_sub(body.blocks[0].terminator().origin);
            return Err(format!(
                "its stack pointer cannot be followed past offset {offset:#x}; only compiled code \
                 may move it, and no jump may leave a function whose frame is open"
            ));
        }
    }
    Ok(())
}

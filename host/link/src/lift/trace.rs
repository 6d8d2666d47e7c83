//! Follows stack addresses and jump tables through the registers, to find the stack's depth at
//! each instruction and the targets of each jump through a register.

use std::collections::BTreeSet;

use super::functions::JumpTable;
use crate::{
    image::Image,
    ir::{Base, BlockId, Body, Call, Callee, Inst, Op, Operand, Reg},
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
    /// It comes from the address of this jump table, by adding and loading.
    Table(usize),
    /// It is the address of some label.
    Label,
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
        self.step_with(inst, |_| Known::Nothing);
    }

    fn step_with(&mut self, inst: &Inst, address: impl Fn(Operand) -> Known) {
        use Known::*;
        let argument = |index: usize| match inst.args.get(index) {
            Some(&operand @ Operand::Address(..)) => address(operand),
            Some(&operand) => self.get(operand),
            None => Nothing,
        };
        let result = match (inst.op, argument(0), argument(1)) {
            (Op::Move, Untouched, _) => Nothing,
            (Op::Move, known, _) => known,
            (Op::ADD, Number(a), Number(b)) => Number(a.wrapping_add(b)),
            (Op::LSL, Number(a), Number(b)) => Number(a.wrapping_shl(b as u32)),
            (Op::ADD, Stack(a), Number(b)) | (Op::ADD, Number(b), Stack(a)) => {
                Stack(a.wrapping_add(b))
            }
            (Op::SUB, Stack(a), Number(b)) => Stack(a.wrapping_sub(b)),
            (Op::ADD | Op::Load(..), Table(table), _) | (Op::ADD, _, Table(table)) => Table(table),
            (Op::ADD, Label, _) | (Op::ADD, _, Label) => Label,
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

    /// Keeps what both states know, and says whether anything was lost.
    fn meet(&mut self, other: &Self) -> bool {
        let mut changed = false;
        for (ours, theirs) in self.registers.iter_mut().zip(other.registers) {
            if *ours != theirs && *ours != Known::Nothing {
                (*ours, changed) = (Known::Nothing, true);
            }
        }
        changed
    }
}

/// Completes the control flow, and returns the state at the start of each block that it reaches.
pub fn trace(body: &mut Body, image: &Image, mut tables: Vec<JumpTable>) -> Vec<Option<State>> {
    // A table ends where the next begins. But a pointer into one may be just another array's
    // address less an offset, so only those count that a jump goes through.
    if tables.len() > 1 {
        let (_, starts) = follow(&mut body.clone(), image, &tables);
        for table in &mut tables {
            if let Some(next) = starts.range(table.address + 1..).next() {
                table.labels.truncate((next - table.address) as usize / 4);
            }
        }
    }
    follow(body, image, &tables).0
}

/// Also returns the addresses of the tables that jumps go through.
fn follow(
    body: &mut Body,
    image: &Image,
    tables: &[JumpTable],
) -> (Vec<Option<State>>, BTreeSet<u32>) {
    let mut used = BTreeSet::new();
    let labelled: Vec<(u32, BlockId)> =
        body.blocks.iter().enumerate().filter_map(|(id, block)| Some((block.label?, id))).collect();
    let address = |operand: Operand| {
        let table = tables.iter().position(|t| image.data_address(operand) == Some(t.address));
        let is_label = |&(label, _): &(u32, _)| operand == Operand::Address(Base::Code(label), 0);
        table.map_or(
            if labelled.iter().any(is_label) { Known::Label } else { Known::Nothing },
            Known::Table,
        )
    };

    let mut entry = State { registers: [Known::Untouched; 64], temporary: None };
    entry.registers[2] = Known::Stack(0);
    let mut states = vec![None; body.blocks.len()];
    states[0] = Some(entry);
    // An edge that leaves a call is taken last: if the callee never returns, it is no edge at all.
    let mut pending = BTreeSet::from([(false, 0)]);
    let mut unexplained = Vec::new();
    while let Some((is_deferred, id)) = pending.pop_first() {
        let block = &mut body.blocks[id];
        let ends_in_call = matches!(&block.insts[..], [.., call, jump]
            if matches!(call.op, Op::Call(_)) && jump.op == Op::Jump);
        if ends_in_call && !is_deferred {
            pending.insert((true, id));
            continue;
        }
        let mut state: State = states[id].clone().expect("only reached blocks are pending");
        block.insts.iter().for_each(|inst| state.step_with(inst, address));
        state.temporary = None;

        if block.terminator().op == Op::JumpTable {
            let all = labelled.iter().map(|&(_, id)| id);
            block.successors = match state.get(block.terminator().args[0]) {
                Known::Table(table) => {
                    used.insert(tables[table].address);
                    let listed = labelled.iter().filter(|(l, _)| tables[table].labels.contains(l));
                    listed.map(|&(_, id)| id).collect()
                }
                Known::Label => all.collect(),
                // A tail call has closed the frame first.
                _ if state.depth() != Some(0) => all.collect(),
                _ => {
                    unexplained.push(id);
                    std::mem::take(&mut block.successors)
                }
            };
        }
        if ends_in_call
            && let Some(there) = states[block.successors[0]].as_ref().and_then(State::depth)
            && state.depth().is_some_and(|here| here != there)
        {
            block.terminator_mut().op = Op::Unreachable;
            block.successors.clear();
        }
        for &next in &block.successors {
            let changed = match &mut states[next] {
                Some(known) => known.meet(&state),
                unreached => unreached.replace(state.clone()).is_none(),
            };
            if changed {
                pending.insert((false, next));
            }
        }

        // Labels that nothing else leads to must be the targets of the jumps left unexplained.
        let is_missed = |&(_, id): &(u32, BlockId)| states[id].is_none() && id + 1 < states.len();
        if pending.is_empty() && labelled.iter().any(is_missed) {
            for id in unexplained.drain(..) {
                if body.blocks[id].successors.len() < labelled.len() {
                    body.blocks[id].successors = labelled.iter().map(|&(_, id)| id).collect();
                    pending.insert((false, id));
                }
            }
        }
    }

    for block in body.blocks.iter_mut().filter(|block| block.successors.is_empty()) {
        if block.terminator().op == Op::JumpTable {
            block.terminator_mut().op = Op::TailCall(Call::to(Callee::Indirect));
        }
    }
    (states, used)
}

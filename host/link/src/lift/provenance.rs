//! Follows the addresses of labels and of tables through a function's registers.

use std::collections::{BTreeMap, BTreeSet};

use eshmem_isa::Size;

use super::tables::JumpTable;
use crate::{
    image::{Image, Object, Referent},
    ir::{Base, Body, Inst, Op, Operand, Reg},
    registers::rv32,
};

/// What a value is on every path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Unknown,
    /// The number 0, which the upper part of an address is too.
    Zero,
    /// A pointer into a jump table, or one of its entries.
    Switch,
    /// A pointer into a constant, and whether a fixed offset went into it.
    Inside(Object, bool),
    /// A word of a constant that holds no addresses.
    Element(Object),
    Label(u32),
    /// One of the function's labels, past its first instruction.
    AnyLabel,
    /// One label less another, worked out at run time.
    Distance,
    /// The result of any other addition.
    Sum,
}

impl Kind {
    pub fn is_label(self) -> bool {
        matches!(self, Self::Label(_) | Self::AnyLabel)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Value {
    pub kind: Kind,
    /// The jump tables that it may come from on some path, each as its [`table_bit`].
    pub tables: u64,
}

/// Tables past the 63rd share a bit, which only adds edges.
pub fn table_bit(index: usize) -> u64 {
    1 << index.min(63)
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct State {
    registers: BTreeMap<Reg, Value>,
    /// Words of the frame, by base and offset, since the last write that may have been to any.
    slots: BTreeMap<(Operand, Operand), Kind>,
}

pub struct Provenance<'a> {
    pub image: &'a Image<'a>,
    pub span: std::ops::Range<u32>,
    pub tables: &'a [JumpTable],
    /// The jump tables that were spilled, and so may come from any load.
    pub spilled: u64,
}

impl Provenance<'_> {
    /// The state at the start of each block, or `None` where control cannot get. Each jump through
    /// a register gets the `successors` of its operand.
    pub fn solve(
        &mut self,
        body: &mut Body,
        successors: impl Fn(Value) -> Vec<usize>,
    ) -> Vec<Option<State>> {
        let mut states = vec![None; body.blocks.len()];
        states[0] = Some(State::default());
        let mut pending = BTreeSet::from([0]);
        while let Some(id) = pending.pop_first() {
            let (block, spilled) = (&mut body.blocks[id], self.spilled);
            let mut state = states[id].clone().expect("only reached blocks are pending");
            block.insts.iter().for_each(|inst| self.step(&mut state, inst));
            if block.terminator().op == Op::JumpTable {
                block.successors = successors(self.argument(&state, block.terminator(), 0));
            }
            state.registers.retain(|register, _| register.rv32_bit() != 0);
            for &next in &block.successors {
                let met = states[next].as_ref().map_or(state.clone(), |old| self.meet(old, &state));
                if states[next].replace(met) != states[next] {
                    pending.insert(next);
                }
            }
            if self.spilled != spilled {
                pending.extend((0..states.len()).filter(|&id| states[id].is_some()));
            }
        }
        states
    }

    fn meet(&self, a: &State, b: &State) -> State {
        let met = |&register: &Reg| {
            let [a, b] = [a, b].map(|s| s.registers.get(&register).copied().unwrap_or_default());
            let kind = match (a.kind, b.kind) {
                (a, b) if a == b => a,
                (a, b) if self.is_inner_label(a) && self.is_inner_label(b) => Kind::AnyLabel,
                _ => Kind::Unknown,
            };
            (register, Value { kind, tables: a.tables | b.tables })
        };
        let registers = a.registers.keys().chain(b.registers.keys()).map(met);
        State {
            registers: registers.filter(|(_, value)| *value != Value::default()).collect(),
            slots: (a.slots.iter().map(|(&place, &kind)| (place, kind)))
                .filter(|(place, kind)| b.slots.get(place) == Some(kind))
                .collect(),
        }
    }

    /// A label on the first instruction is the function's own address, and a jump there is a tail
    /// call.
    pub fn is_inner_label(&self, kind: Kind) -> bool {
        kind.is_label() && kind != Kind::Label(self.span.start)
    }

    pub fn argument(&self, state: &State, inst: &Inst, index: usize) -> Value {
        let kind = match inst.args.get(index) {
            Some(Operand::Reg(register)) => {
                return state.registers.get(register).copied().unwrap_or_default();
            }
            Some(&address @ Operand::Address(..)) => return self.address(address, inst.origin),
            Some(Operand::Int(0)) => Kind::Zero,
            _ => Kind::Unknown,
        };
        Value { kind, tables: 0 }
    }

    /// Only the symbol shows what an address points into, since an offset may take it anywhere.
    fn address(&self, operand: Operand, origin: u32) -> Value {
        let relocation = self.image.relocations.get(&origin).filter(|r| r.target == operand);
        let address = self.image.data_address(operand);
        let table = self.tables.iter().position(|table| Some(table.address) == address);
        let (kind, table) = match (relocation.map(|relocation| relocation.referent), operand) {
            (Some(Referent::Function), _) => (Kind::Unknown, None),
            (Some(Referent::JumpTable), _) if table.is_some() => (Kind::Switch, table),
            (Some(Referent::Constant(object)), _) => {
                (Kind::Inside(object, address != Some(object.address)), None)
            }
            (_, Operand::Address(Base::Code(label), 0)) if self.span.contains(&label) => {
                (Kind::Label(label), None)
            }
            _ => (Kind::Unknown, table),
        };
        Value { kind, tables: table.map_or(0, table_bit) }
    }

    pub fn step(&mut self, state: &mut State, inst: &Inst) {
        use Kind::*;
        let [a, b, c] = [0, 1, 2].map(|index| self.argument(state, inst, index));
        let any = (0..inst.args.len()).fold(0, |any, i| any | self.argument(state, inst, i).tables);
        let is_frame = |base: Operand| [Reg::SP.into(), rv32::FRAME_POINTER.into()].contains(&base);
        let place = inst.op.access().map(|_| (inst.args[0], inst.args[1]));
        let result = match (inst.op, a.kind, b.kind) {
            (Op::Move, ..) | (Op::ADD, _, Zero) | (Op::ADD | Op::Load(..), Switch, _) => a,
            (Op::ADD, Zero, _) | (Op::ADD, _, Switch) => b,
            (Op::ADD, a, b) => {
                let is_fixed = matches!(inst.args[1], Operand::Int(_));
                let kind = self.add(a, b, is_fixed).or(self.add(b, a, is_fixed));
                Value { kind: kind.unwrap_or(Sum), tables: any }
            }
            (Op::SUB, a, b) if a.is_label() && b.is_label() => Value { kind: Distance, tables: 0 },
            (Op::Load(Size::Word, _), Inside(object, _), _) => {
                Value { kind: self.element(object), tables: any }
            }
            (Op::Load(size, _), ..) => {
                let slot = place.filter(|_| size == Size::Word).and_then(|at| state.slots.get(&at));
                Value { kind: slot.copied().unwrap_or_default(), tables: any | self.spilled }
            }
            _ => Value { kind: Unknown, tables: any },
        };

        match (inst.op, place) {
            (Op::Store(Size::Word, _), Some(place)) if is_frame(place.0) => {
                state.slots.retain(|&other, _| other.0 == place.0 && other != place);
                let is_followed = matches!(c.kind, Inside(..) | Element(_) | Label(_) | Sum);
                state.slots.extend(is_followed.then_some((place, c.kind)));
            }
            (Op::Load(..), _) => {}
            (op, _) if op.is_pure() || op.ends_block() => {}
            _ => state.slots.clear(),
        }
        self.spilled |= if matches!(inst.op, Op::Store(..)) { c.tables } else { 0 };
        let kept = match inst.op {
            Op::Call(_) => rv32::CALLEE_SAVED,
            Op::Trap(_) => !rv32::first_arguments(1),
            _ => !0,
        };
        state.registers.retain(|register, _| register.rv32_bit() & !kept == 0);
        for &register in &inst.defs {
            if is_frame(register.into()) {
                state.slots.retain(|&(base, _), _| base != register.into());
            }
            state.registers.remove(&register);
            state.registers.extend((result != Value::default()).then_some((register, result)));
        }
    }

    fn add(&self, a: Kind, b: Kind, is_fixed: bool) -> Option<Kind> {
        use Kind::*;
        match (a, b) {
            (Inside(..), Inside(..)) => None,
            (Inside(object, is_displaced), _) => Some(Inside(object, is_displaced || is_fixed)),
            (Label(base), Element(object)) => {
                let stays = self.image.words(object).all(|word| self.is_inner(base, word));
                Some(if stays { AnyLabel } else { Unknown })
            }
            (Label(_) | AnyLabel, Distance) => Some(Unknown),
            _ => None,
        }
    }

    fn is_inner(&self, label: u32, offset: u32) -> bool {
        (self.span.start + 1..=self.span.end).contains(&label.wrapping_add(offset))
    }

    /// What any word of a constant is. The gaps in a table of labels are no place to jump to.
    fn element(&self, object: Object) -> Kind {
        let mut addresses = self.image.relocations.range(object.span()).peekable();
        if addresses.peek().is_none() {
            return Kind::Element(object);
        }
        let are_labels = addresses.all(|(_, relocation)| match relocation.target {
            Operand::Address(Base::Code(label), 0) => {
                relocation.referent != Referent::Function && self.is_inner(label, 0)
            }
            _ => false,
        });
        if are_labels { Kind::AnyLabel } else { Kind::Unknown }
    }
}

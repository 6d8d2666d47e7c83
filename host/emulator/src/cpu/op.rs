//! Instructions in the flat form that executes quickly.

use eshmem_isa::{Address, AluOp, Condition, Control, FpuOp, FpuUnaryOp, Instruction, IssueClass};
use eshmem_isa::{Register, Shift, Size, Width};

use super::pipeline::Demand;
use super::results::tag;
use crate::timing::{GID, MOVFS, MOVFS_SAMPLE};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Add,
    Sub,
    And,
    Orr,
    Eor,
    Lsl,
    Lsr,
    Asr,
    AddImmediate,
    SubImmediate,
    LslImmediate,
    LsrImmediate,
    AsrImmediate,
    BitReverse,
    MoveImmediate,
    MoveTop,
    Move,
    MoveIf,
    FpuAdd,
    FpuSub,
    FpuMul,
    FpuMulAdd,
    FpuMulSub,
    Float,
    Fix,
    Abs,
    Nop,
    Load1,
    Load2,
    Load4,
    Load8,
    Store1,
    Store2,
    Store4,
    Store8,
    Branch,
    BranchAndLink,
    Jump,
    JumpAndLink,
    /// Anything rare. [`Decoded::instruction`] tells what.
    Other,
}

#[derive(Clone, Copy)]
pub(crate) struct Op {
    pub kind: Kind,
    pub rd: u8,
    pub rn: u8,
    pub rm: u8,
    pub immediate: u32,
    pub condition: Condition,
    /// What an address takes of `rm`: 1, −1 or none of it.
    pub index_sign: i8,
    pub post_modify: bool,
    /// The instruction's length.
    pub bytes: u8,
    /// Its distance from the start of its block.
    pub place: u8,
    /// The bytes that it loads or stores; 0 if it does neither.
    pub access_bytes: u8,
}

#[derive(Clone, Copy)]
pub(crate) struct Decoded {
    pub bits: u32,
    pub op: Op,
    pub demand: Demand,
    /// `None` if the chip's behaviour is undefined.
    pub instruction: Option<Instruction>,
}

impl Decoded {
    fn new(bits: u32) -> Self {
        let instruction = Instruction::decode(bits).filter(|instruction| match *instruction {
            Instruction::Load { size, rd, .. } | Instruction::Store { size, rd, .. } => {
                size != Size::Double || rd.number().is_multiple_of(2)
            }
            Instruction::TestSet { size, .. } => size == Size::Word,
            _ => true,
        });
        let mut op = Op {
            kind: Kind::Other,
            rd: 0,
            rn: 0,
            rm: 0,
            immediate: 0,
            condition: Condition::Always,
            index_sign: 0,
            post_modify: false,
            bytes: Width::of(bits as u16).bytes() as u8,
            place: 0,
            access_bytes: 0,
        };
        if let Some(instruction) = instruction {
            op.fill(instruction);
        }
        Self { bits, op, demand: demand(instruction.unwrap_or(Instruction::NOP)), instruction }
    }

    pub fn is_store(&self) -> bool {
        self.demand.class == IssueClass::Store
    }
}

impl Op {
    fn fill(&mut self, instruction: Instruction) {
        use Kind::*;
        let none = Register::new(0);
        let (kind, rd, rn, immediate) = match instruction {
            Instruction::Branch { condition, offset } => {
                self.condition = condition;
                (Branch, none, none, offset)
            }
            Instruction::BranchAndLink { offset } => (BranchAndLink, Register::LR, none, offset),
            Instruction::Jump { rn } => (Jump, none, rn, 0),
            Instruction::JumpAndLink { rn } => (JumpAndLink, Register::LR, rn, 0),
            Instruction::Load { size, rd, address } => {
                let kind = [Load1, Load2, Load4, Load8][size as usize];
                (kind, rd, address.base(), self.fill_address(size, address))
            }
            Instruction::Store { size, rd, address } => {
                let kind = [Store1, Store2, Store4, Store8][size as usize];
                (kind, rd, address.base(), self.fill_address(size, address))
            }
            Instruction::TestSet { size, rd, base, index, subtract } => {
                (Other, rd, base, self.fill_address(size, Address::Index { base, index, subtract }))
            }
            Instruction::MoveImmediate { rd, value } => (MoveImmediate, rd, none, value.into()),
            Instruction::MoveTop { rd, value } => (MoveTop, rd, none, i32::from(value) << 16),
            Instruction::Move { condition: Condition::Always, rd, rn } => (Move, rd, rn, 0),
            Instruction::Move { condition, rd, rn } => {
                self.condition = condition;
                (MoveIf, rd, rn, 0)
            }
            Instruction::AddImmediate { rd, rn, value } => (AddImmediate, rd, rn, value),
            Instruction::SubImmediate { rd, rn, value } => (SubImmediate, rd, rn, value),
            Instruction::ShiftImmediate { op, rd, rn, count } => {
                let kind = match op {
                    Shift::Lsl => LslImmediate,
                    Shift::Lsr => LsrImmediate,
                    Shift::Asr => AsrImmediate,
                };
                (kind, rd, rn, count.into())
            }
            Instruction::BitReverse { rd, rn } => (BitReverse, rd, rn, 0),
            Instruction::Alu { op, rd, rn, rm } => {
                self.rm = rm.number();
                let kind = match op {
                    AluOp::Add => Add,
                    AluOp::Sub => Sub,
                    AluOp::And => And,
                    AluOp::Orr => Orr,
                    AluOp::Eor => Eor,
                    AluOp::Lsl => Lsl,
                    AluOp::Lsr => Lsr,
                    AluOp::Asr => Asr,
                };
                (kind, rd, rn, 0)
            }
            Instruction::Fpu { op, rd, rn, rm } => {
                self.rm = rm.number();
                let kind = match op {
                    FpuOp::Add => FpuAdd,
                    FpuOp::Sub => FpuSub,
                    FpuOp::Mul => FpuMul,
                    FpuOp::MulAdd => FpuMulAdd,
                    FpuOp::MulSub => FpuMulSub,
                };
                (kind, rd, rn, 0)
            }
            Instruction::FpuUnary { op, rd, rn } => {
                let kind = match op {
                    FpuUnaryOp::Float => Float,
                    FpuUnaryOp::Fix => Fix,
                    FpuUnaryOp::Abs => Abs,
                };
                (kind, rd, rn, 0)
            }
            Instruction::Control(Control::Nop) => (Nop, none, none, 0),
            _ => (Other, none, none, 0),
        };
        (self.kind, self.rd, self.rn) = (kind, rd.number(), rn.number());
        self.immediate = immediate as u32;
    }

    /// Gives the address's constant part.
    fn fill_address(&mut self, size: Size, address: Address) -> i32 {
        self.access_bytes = size.bytes() as u8;
        self.post_modify = address.modifies_base();
        match address {
            Address::Offset { offset, .. } | Address::PostOffset { offset, .. } => offset,
            Address::Index { index, subtract, .. } | Address::PostIndex { index, subtract, .. } => {
                self.rm = index.number();
                self.index_sign = if subtract { -1 } else { 1 };
                0
            }
        }
    }
}

fn demand(instruction: Instruction) -> Demand {
    let (lead, trail) = match instruction {
        Instruction::MoveFromSpecial { .. } => (MOVFS_SAMPLE as u8, (MOVFS - MOVFS_SAMPLE) as u8),
        Instruction::Control(Control::Gid) => (0, GID as u8),
        _ => (0, 0),
    };
    let mut demand = Demand {
        registers: (instruction.reads() | instruction.writes()).0,
        stored: 0,
        class: instruction.issue_class(),
        reads_float_flags: instruction.flags_read().float,
        is_narrow_load: false,
        lead,
        trail,
        slow_result: 0,
        integer_result: 0,
    };
    let base_result = |address: Address| match address.modifies_base() {
        true => tag(address.base(), false),
        false => 0,
    };
    match instruction {
        Instruction::Load { size, rd, address } => {
            demand.is_narrow_load = size.bytes() < 4;
            demand.slow_result = tag(rd, size == Size::Double);
            demand.integer_result = base_result(address);
        }
        Instruction::Store { address, .. } => {
            demand.stored = demand.registers & !address.reads().0;
            demand.registers = address.reads().0;
            demand.integer_result = base_result(address);
        }
        Instruction::Fpu { rd, .. } | Instruction::FpuUnary { rd, .. } => {
            demand.slow_result = tag(rd, false);
        }
        _ => {
            demand.integer_result =
                instruction.writes().iter().next().map_or(0, |rd| tag(rd, false))
        }
    }
    demand
}

/// Decodes, remembering recent answers by their bits, so that it never needs invalidating.
pub(crate) struct Decoder(Box<[Decoded]>);

const DECODER_BITS: u32 = 11;

impl Decoder {
    pub fn new() -> Self {
        Self(vec![Decoded::new(0); 1 << DECODER_BITS].into())
    }

    /// The instruction in the low 16 or all 32 of `bits`.
    #[inline(always)]
    pub fn decode(&mut self, bits: u32) -> &Decoded {
        let bits = if Width::of(bits as u16) == Width::Short { bits & 0xFFFF } else { bits };
        let entry = &mut self.0[(bits.wrapping_mul(0x9E37_79B1) >> (32 - DECODER_BITS)) as usize];
        if entry.bits != bits {
            *entry = Decoded::new(bits);
        }
        entry
    }
}

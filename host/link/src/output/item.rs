//! Code whose length depends on the layout. Each item has forms of rising length and reach.

use eshmem_isa::{Address, Condition, Encoded, Instruction, Register, Size, Width};

use crate::ir::{BlockId, FunctionId, Operand, Reg};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    Plain(Instruction),
    /// Where a block begins.
    Label(BlockId),
    /// Where a probe stands. Its values follow it.
    Probe(u8),
    /// A register or a constant, and a number to add to it.
    Value(Operand, i32),
    Branch(Condition, BlockId),
    /// A jump to a block in the other memory. Its short forms go by way of [`Surroundings::onward`].
    Leap(BlockId),
    /// A call, or else a jump, to a function.
    Transfer {
        function: FunctionId,
        is_call: bool,
    },
    /// The inline assembly from this RV32 address. Its slot has its length.
    Assembly(u32),
    /// Puts an address in a register.
    Address(Register, Operand),
    /// An access to a static.
    Static {
        is_load: bool,
        size: Size,
        rd: Register,
        address: Operand,
    },
}

/// What an item needs to know of the layout.
pub struct Surroundings {
    pub pc: u32,
    /// The address of the block, function or data that it names.
    pub target: u32,
    /// The value of [`Reg::STATICS`].
    pub anchor: u32,
    /// The address and the target of another [`Item::Leap`], all but whose first instruction can
    /// serve this one too.
    pub onward: Option<(u32, u32)>,
}

impl Item {
    pub fn is_call(self) -> bool {
        matches!(
            self,
            Self::Transfer { is_call: true, .. } | Self::Plain(Instruction::JumpAndLink { .. })
        )
    }

    /// The length of each form, in bytes.
    pub fn lengths(self) -> &'static [u32] {
        match self {
            Self::Plain(instruction) => match instruction.encode().map(|encoded| encoded.width) {
                Ok(Width::Short) if instruction.encode_as(Width::Long).is_err() => &[2],
                Ok(Width::Short) => &[2, 4],
                _ => &[4],
            },
            Self::Label(_) | Self::Probe(_) | Self::Value(..) | Self::Assembly(_) => &[0],
            Self::Branch(..) => &[2, 4],
            Self::Leap(_) => &[6, 8, 12],
            Self::Transfer { .. } => &[2, 4, 8, 12],
            Self::Address(..) => &[4, 8],
            Self::Static { .. } => &[4, 8, 12],
        }
    }

    /// The form of this length, if it reaches.
    pub fn encode(self, length: u32, at: &Surroundings) -> Option<Vec<Encoded>> {
        let (offset, scratch) = (at.target.wrapping_sub(at.pc) as i32, Reg::SCRATCH.into());
        let load_address = |rd, bytes: u32| {
            let low = Instruction::MoveImmediate { rd, value: at.target as u16 };
            let high = Instruction::MoveTop { rd, value: (at.target >> 16) as u16 };
            if bytes == 8 {
                Some(vec![low, high])
            } else {
                (at.target >> 16 == 0).then(|| vec![low])
            }
        };
        let instructions = match (self, length) {
            (Self::Plain(instruction), _) => vec![instruction],
            (Self::Label(_) | Self::Probe(_) | Self::Value(..) | Self::Assembly(_), _) => {
                Vec::new()
            }
            (Self::Branch(condition, _), _) => vec![Instruction::Branch { condition, offset }],
            (Self::Leap(_), 6 | 8) if at.target >> 16 != 0 => {
                return at.short_leap(length);
            }
            (Self::Leap(_), 6) => return None,
            (Self::Leap(_), _) => {
                [load_address(scratch, length - 4)?, vec![Instruction::Jump { rn: scratch }]]
                    .concat()
            }
            (Self::Transfer { is_call: true, .. }, ..=4) => {
                vec![Instruction::BranchAndLink { offset }]
            }
            (Self::Transfer { .. }, ..=4) => {
                vec![Instruction::Branch { condition: Condition::Always, offset }]
            }
            (Self::Transfer { is_call, .. }, _) => {
                let jump = if is_call {
                    Instruction::JumpAndLink { rn: scratch }
                } else {
                    Instruction::Jump { rn: scratch }
                };
                [load_address(scratch, length - 4)?, vec![jump]].concat()
            }
            (Self::Address(rd, _), _) => load_address(rd, length)?,
            (Self::Static { is_load, size, rd, .. }, 4) => {
                let offset = at.target.wrapping_sub(at.anchor) as i32;
                vec![access(
                    is_load,
                    size,
                    rd,
                    Address::Offset { base: Reg::STATICS.into(), offset },
                )]
            }
            (Self::Static { is_load, size, rd, .. }, _) => {
                let access =
                    access(is_load, size, rd, Address::Offset { base: scratch, offset: 0 });
                [load_address(scratch, length - 4)?, vec![access]].concat()
            }
        };
        let width = if length == 2 { Width::Short } else { Width::Long };
        instructions.into_iter().map(|instruction| instruction.encode_as(width).ok()).collect()
    }
}

impl Surroundings {
    fn short_leap(&self, length: u32) -> Option<Vec<Encoded>> {
        let (other, its_target) = self.onward?;
        let low = Instruction::MoveImmediate { rd: Reg::SCRATCH.into(), value: self.target as u16 };
        let offset = other.wrapping_sub(self.pc) as i32;
        let branch = Instruction::Branch { condition: Condition::Always, offset };
        let width = if length == 6 { Width::Short } else { Width::Long };
        let encoded = vec![low.encode_as(Width::Long).ok()?, branch.encode_as(width).ok()?];
        (its_target >> 16 == self.target >> 16).then_some(encoded)
    }
}

pub fn access(is_load: bool, size: Size, rd: Register, address: Address) -> Instruction {
    if is_load {
        Instruction::Load { size, rd, address }
    } else {
        Instruction::Store { size, rd, address }
    }
}

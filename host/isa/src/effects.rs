//! What an instruction depends on and changes, for schedulers and the emulator's pipeline.

use crate::{Address, Condition, FpuOp, Instruction, Register, RegisterSet, Size, Special};

/// Which of STATUS's two sets of condition flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    /// AZ, AN, AC and AV.
    pub integer: bool,
    /// BZ, BN and BV.
    pub float: bool,
}

impl Flags {
    /// Neither set.
    pub const NONE: Self = Self { integer: false, float: false };
    /// The integer unit's.
    pub const INTEGER: Self = Self { integer: true, float: false };
    /// The FPU's.
    pub const FLOAT: Self = Self { integer: false, float: true };
    /// Both sets.
    pub const ALL: Self = Self { integer: true, float: true };

    /// Whether the two share a set.
    #[inline]
    pub const fn intersects(self, other: Self) -> bool {
        self.integer && other.integer || self.float && other.float
    }
}

/// The unit that executes an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IssueClass {
    /// The integer unit, moves included.
    Integer,
    /// The FPU, in either mode.
    Fpu,
    /// Loads and TESTSET.
    Load,
    /// Stores.
    Store,
    /// Branches and jumps.
    Branch,
    /// MOVTS, MOVFS, TRAP and the instructions with no operands.
    Control,
}

impl IssueClass {
    /// Whether two independent instructions of these classes can issue in one cycle.
    #[inline]
    pub const fn pairs_with(self, other: Self) -> bool {
        matches!(
            (self, other),
            (Self::Fpu, Self::Integer | Self::Load | Self::Store)
                | (Self::Integer | Self::Load | Self::Store, Self::Fpu)
        )
    }
}

impl Condition {
    /// The flags that it tests.
    #[inline]
    pub const fn flags(self) -> Flags {
        match self {
            Self::Always => Flags::NONE,
            Self::FloatEq | Self::FloatNe | Self::FloatLt | Self::FloatLte => Flags::FLOAT,
            _ => Flags::INTEGER,
        }
    }
}

impl Address {
    /// The registers that the address is made of.
    pub fn reads(self) -> RegisterSet {
        match self {
            Self::Offset { base, .. } | Self::PostOffset { base, .. } => base.into(),
            Self::Index { base, index, .. } | Self::PostIndex { base, index, .. } => {
                set([base, index])
            }
        }
    }

    fn writes(self) -> RegisterSet {
        self.modifies_base().then_some(self.base()).into_iter().collect()
    }
}

impl Instruction {
    /// The registers whose values it depends on. That includes `rd` where all or part of it may
    /// survive: in MOVT and conditional moves.
    pub fn reads(self) -> RegisterSet {
        match self {
            Self::Branch { .. }
            | Self::BranchAndLink { .. }
            | Self::MoveImmediate { .. }
            | Self::MoveFromSpecial { .. }
            | Self::Trap { .. }
            | Self::Control(_) => RegisterSet::EMPTY,
            Self::Jump { rn }
            | Self::JumpAndLink { rn }
            | Self::Move { condition: Condition::Always, rn, .. }
            | Self::MoveToSpecial { rn, .. }
            | Self::AddImmediate { rn, .. }
            | Self::SubImmediate { rn, .. }
            | Self::ShiftImmediate { rn, .. }
            | Self::BitReverse { rn, .. }
            | Self::FpuUnary { rn, .. } => rn.into(),
            Self::Load { address, .. } => address.reads(),
            Self::Store { size, rd, address } => address.reads() | data(size, rd),
            Self::TestSet { rd, base, index, .. } => set([rd, base, index]),
            Self::MoveTop { rd, .. } => rd.into(),
            Self::Move { rd, rn, .. } => set([rd, rn]),
            Self::Fpu { op: FpuOp::MulAdd | FpuOp::MulSub, rd, rn, rm } => set([rd, rn, rm]),
            Self::Alu { rn, rm, .. } | Self::Fpu { rn, rm, .. } => set([rn, rm]),
        }
    }

    /// The registers that it may change.
    pub fn writes(self) -> RegisterSet {
        match self {
            Self::Branch { .. }
            | Self::Jump { .. }
            | Self::MoveToSpecial { .. }
            | Self::Trap { .. }
            | Self::Control(_) => RegisterSet::EMPTY,
            Self::BranchAndLink { .. } | Self::JumpAndLink { .. } => Register::LR.into(),
            Self::Load { size, rd, address } => address.writes() | data(size, rd),
            Self::Store { address, .. } => address.writes(),
            Self::TestSet { rd, .. }
            | Self::MoveImmediate { rd, .. }
            | Self::MoveTop { rd, .. }
            | Self::Move { rd, .. }
            | Self::MoveFromSpecial { rd, .. }
            | Self::AddImmediate { rd, .. }
            | Self::SubImmediate { rd, .. }
            | Self::ShiftImmediate { rd, .. }
            | Self::BitReverse { rd, .. }
            | Self::Alu { rd, .. }
            | Self::Fpu { rd, .. }
            | Self::FpuUnary { rd, .. } => rd.into(),
        }
    }

    /// The condition flags that it depends on.
    pub fn flags_read(self) -> Flags {
        match self {
            Self::Branch { condition, .. } | Self::Move { condition, .. } => condition.flags(),
            Self::MoveFromSpecial { special: Special::STATUS, .. } => Flags::ALL,
            _ => Flags::NONE,
        }
    }

    /// The condition flags that it replaces.
    pub fn flags_written(self) -> Flags {
        match self {
            Self::AddImmediate { .. }
            | Self::SubImmediate { .. }
            | Self::ShiftImmediate { .. }
            | Self::BitReverse { .. }
            | Self::Alu { .. } => Flags::INTEGER,
            Self::Fpu { .. } | Self::FpuUnary { .. } => Flags::FLOAT,
            Self::MoveToSpecial { special: Special::STATUS | Special::FSTATUS, .. } => Flags::ALL,
            _ => Flags::NONE,
        }
    }

    /// The unit that executes it.
    pub fn issue_class(self) -> IssueClass {
        match self {
            Self::Branch { .. }
            | Self::BranchAndLink { .. }
            | Self::Jump { .. }
            | Self::JumpAndLink { .. } => IssueClass::Branch,
            Self::Load { .. } | Self::TestSet { .. } => IssueClass::Load,
            Self::Store { .. } => IssueClass::Store,
            Self::MoveImmediate { .. }
            | Self::MoveTop { .. }
            | Self::Move { .. }
            | Self::AddImmediate { .. }
            | Self::SubImmediate { .. }
            | Self::ShiftImmediate { .. }
            | Self::BitReverse { .. }
            | Self::Alu { .. } => IssueClass::Integer,
            Self::Fpu { .. } | Self::FpuUnary { .. } => IssueClass::Fpu,
            Self::MoveToSpecial { .. }
            | Self::MoveFromSpecial { .. }
            | Self::Trap { .. }
            | Self::Control(_) => IssueClass::Control,
        }
    }
}

fn set<const N: usize>(registers: [Register; N]) -> RegisterSet {
    registers.into_iter().collect()
}

/// The registers that an access of `size` moves.
fn data(size: Size, rd: Register) -> RegisterSet {
    if size == Size::Double { set([rd, rd.next()]) } else { rd.into() }
}

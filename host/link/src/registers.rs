//! Registers, and how translated code uses the Epiphany's 64.

/// An Epiphany register (0 to 63) or a virtual one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(pub u32);

impl Reg {
    /// Never allocated: holds far addresses and big offsets for one instruction.
    pub const SCRATCH: Self = Self(12);
    pub const SP: Self = Self(13);
    pub const LR: Self = Self(14);
    /// Points among the statics, so that one instruction reaches them.
    pub const STATICS: Self = Self(28);

    /// Where the stack pointer moves at run time, this keeps the place of the spill slots.
    pub const SPILL_BASE: Self = Self(50);

    /// The first virtual register that does not stand for an RV32 one.
    pub const FIRST_TEMPORARY: u32 = 128;

    /// The virtual register that stands for x0 to x31 (0 to 31) or f0 to f31 (32 to 63).
    pub const fn rv32(number: u32) -> Self {
        Self(64 + number)
    }

    /// The bit of an RV32 register in a [`Mask`] of them, or 0.
    pub const fn rv32_bit(self) -> Mask {
        if self.0 >> 6 == 1 { 1 << (self.0 - 64) } else { 0 }
    }

    pub const fn is_physical(self) -> bool {
        self.0 < 64
    }

    /// The bit of an Epiphany register in a [`Mask`] of them, or 0.
    pub const fn bit(self) -> Mask {
        if self.is_physical() { 1 << self.0 } else { 0 }
    }

    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl From<Reg> for eshmem_isa::Register {
    fn from(register: Reg) -> Self {
        Self::new(register.0 as u8)
    }
}

/// A set of the 64 Epiphany registers, or of the 64 RV32 ones.
pub type Mask = u64;

/// The numbers in a mask, rising.
pub fn members(mut mask: Mask) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let number = (mask != 0).then_some(mask.trailing_zeros())?;
        mask &= mask - 1;
        Some(number)
    })
}

pub const fn span(first: u32, last: u32) -> Mask {
    (Mask::MAX >> (63 - last)) & (Mask::MAX << first)
}

/// The registers that 16-bit instructions can name.
pub const LOW: Mask = span(0, 7);
/// What a call may change, where the callee is not known.
pub const CALLER_SAVED: Mask = LOW | span(16, 27) | span(51, 63);
/// What a function must save before using it.
pub const CALLEE_SAVED: Mask = span(8, 11) | 1 << 15 | span(32, 50);
/// What a call may change although no summary says so: the link, and CONFIG's value for each mode.
pub const RESERVED: Mask = Reg::LR.bit() | span(29, 31);

/// RV32's calling convention.
pub mod rv32 {
    use super::{Mask, Reg, span};

    pub const RA: Reg = Reg::rv32(1);
    pub const FRAME_POINTER: Reg = Reg::rv32(8);
    /// a0, a1, fa0 and fa1.
    pub const RESULTS: Mask = span(10, 11) | span(42, 43);
    /// s0 to s11 and fs0 to fs11.
    pub const CALLEE_SAVED: Mask = span(8, 9) | span(18, 27) | span(40, 41) | span(50, 59);
    /// What LLVM passes arguments in when it knows every caller: most temporaries too.
    pub const FAST_ARGUMENTS: Mask = !CALLEE_SAVED & !span(0, 6);

    /// a0 and the `count - 1` registers after it.
    pub const fn first_arguments(count: u32) -> Mask {
        ((1 << count) - 1) << 10
    }

    /// What assembly text calls it, if it is an argument register, or else its number.
    pub fn name(number: u32) -> String {
        match number {
            10..=17 => format!("a{}", number - 10),
            42..=49 => format!("fa{}", number - 42),
            32.. => format!("fx{}", number - 32),
            _ => format!("x{number}"),
        }
    }

    /// The Epiphany register that carries this RV32 register into or out of a call.
    pub fn carrier(number: u32) -> Reg {
        Reg(match number {
            10..=17 => number - 10,
            42..=49 => number - 42 + 16,
            28..=31 => number - 28 + 24,
            7 => 51,
            32..=39 => number - 32 + 52,
            60..=63 => number,
            _ => unreachable!("x{number} carries no argument"),
        })
    }
}

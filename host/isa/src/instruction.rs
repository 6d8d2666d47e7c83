//! What an instruction means, whichever width encodes it.

use crate::{Register, Special};

/// Declares a field's values in the order of their encoding, each with its assembly text.
macro_rules! field_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[repr(u8)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }

        impl $name {
            /// Every value, indexed by `value as usize`.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its text in a mnemonic.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            /// The value whose [`name`](Self::name) this is.
            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($text => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

field_enum! {
    /// When a branch or a move happens. Comparisons describe the last subtraction.
    Condition {
        /// AZ.
        Eq = "eq",
        /// Not AZ.
        Ne = "ne",
        /// AC and not AZ.
        Gtu = "gtu",
        /// AC.
        Gteu = "gteu",
        /// AZ or not AC.
        Lteu = "lteu",
        /// Not AC.
        Ltu = "ltu",
        /// Not AZ, and AV = AN.
        Gt = "gt",
        /// AV = AN.
        Gte = "gte",
        /// AV ≠ AN.
        Lt = "lt",
        /// AZ, or AV ≠ AN.
        Lte = "lte",
        /// BZ.
        FloatEq = "beq",
        /// Not BZ.
        FloatNe = "bne",
        /// BN and not BZ.
        FloatLt = "blt",
        /// BN or BZ.
        FloatLte = "blte",
        /// Always.
        Always = "",
    }
}

impl Condition {
    /// The condition that holds exactly when this one does not, if the chip has it.
    pub const fn inverse(self) -> Option<Self> {
        Some(match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Gtu => Self::Lteu,
            Self::Lteu => Self::Gtu,
            Self::Gteu => Self::Ltu,
            Self::Ltu => Self::Gteu,
            Self::Gt => Self::Lte,
            Self::Lte => Self::Gt,
            Self::Gte => Self::Lt,
            Self::Lt => Self::Gte,
            Self::FloatEq => Self::FloatNe,
            Self::FloatNe => Self::FloatEq,
            Self::FloatLt | Self::FloatLte | Self::Always => return None,
        })
    }
}

field_enum! {
    /// How much a load or a store moves.
    Size {
        /// 8 bits, zero-extended by a load.
        Byte = "b",
        /// 16 bits, zero-extended by a load.
        Half = "h",
        /// 32 bits.
        Word = "",
        /// 64 bits, in an even register and the next.
        Double = "d",
    }
}

impl Size {
    /// 1, 2, 4 or 8.
    #[inline]
    pub const fn bytes(self) -> u32 {
        1 << self as u32
    }
}

field_enum! {
    /// An integer operation on two registers. All of them set the integer flags.
    AluOp {
        /// Exclusive or.
        Eor = "eor",
        /// Addition.
        Add = "add",
        /// Left shift by the low 5 bits of `rm`.
        Lsl = "lsl",
        /// Subtraction.
        Sub = "sub",
        /// Logical right shift.
        Lsr = "lsr",
        /// And.
        And = "and",
        /// Arithmetic right shift.
        Asr = "asr",
        /// Or.
        Orr = "orr",
    }
}

field_enum! {
    /// A shift by a constant.
    Shift {
        /// Logical right.
        Lsr = "lsr",
        /// Left.
        Lsl = "lsl",
        /// Arithmetic right.
        Asr = "asr",
    }
}

field_enum! {
    /// An FPU operation on two registers. CONFIG says whether on floats or on integers.
    FpuOp {
        /// FADD or IADD.
        Add = "add",
        /// FSUB or ISUB.
        Sub = "sub",
        /// FMUL or IMUL.
        Mul = "mul",
        /// FMADD or IMADD: `rd + rn × rm`.
        MulAdd = "madd",
        /// FMSUB or IMSUB: `rd − rn × rm`.
        MulSub = "msub",
    }
}

field_enum! {
    /// An FPU operation on one register.
    FpuUnaryOp {
        /// Integer to float.
        Float = "float",
        /// Float to integer.
        Fix = "fix",
        /// Absolute value.
        Abs = "fabs",
    }
}

field_enum! {
    /// An instruction with no operands.
    Control {
        /// Sets this core's bit of the wired-AND barrier.
        Wand = "wand",
        /// Enables interrupts.
        Gie = "gie",
        /// Disables interrupts.
        Gid = "gid",
        /// Does nothing.
        Nop = "nop",
        /// Sleeps until an interrupt.
        Idle = "idle",
        /// Halts this core.
        Bkpt = "bkpt",
        /// Halts every core.
        Mbkpt = "mbkpt",
        /// Returns from an interrupt.
        Rti = "rti",
        /// Raises the software exception.
        Swi = "swi",
        /// Raises the sync interrupt on every core.
        Sync = "sync",
        /// Raises the exception for an unimplemented instruction. The only 32-bit one.
        Unimpl = "unimpl",
    }
}

/// Where a load or a store goes. Offsets are **in bytes**: a multiple of the access size, and at
/// most 2,047 times it either way.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Address {
    /// `[base, #offset]`.
    Offset { base: Register, offset: i32 },
    /// `[base], #offset`: uses `base`, then adds the offset to it.
    PostOffset { base: Register, offset: i32 },
    /// `[base, ±index]`.
    Index { base: Register, index: Register, subtract: bool },
    /// `[base], ±index`: uses `base`, then adds the index to it or subtracts it.
    PostIndex { base: Register, index: Register, subtract: bool },
}

impl Address {
    /// The register that the address starts from.
    #[inline]
    pub const fn base(self) -> Register {
        match self {
            Self::Offset { base, .. }
            | Self::PostOffset { base, .. }
            | Self::Index { base, .. }
            | Self::PostIndex { base, .. } => base,
        }
    }

    /// Whether the access changes its base register.
    #[inline]
    pub const fn modifies_base(self) -> bool {
        matches!(self, Self::PostOffset { .. } | Self::PostIndex { .. })
    }
}

/// An Epiphany-III instruction. As in the manual, `rd` is the destination (or what is stored),
/// and `rn` and `rm` are the sources.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Instruction {
    /// B and B*cond*. The offset is in bytes from this instruction.
    Branch { condition: Condition, offset: i32 },
    /// BL. The offset is in bytes from this instruction.
    BranchAndLink { offset: i32 },
    /// JR, and RTS when `rn` is the link register.
    Jump { rn: Register },
    /// JALR.
    JumpAndLink { rn: Register },
    /// LDR.
    Load { size: Size, rd: Register, address: Address },
    /// STR.
    Store { size: Size, rd: Register, address: Address },
    /// TESTSET at `base ± index`. The manual knows only [`Size::Word`].
    TestSet { size: Size, rd: Register, base: Register, index: Register, subtract: bool },
    /// MOV of a constant, zero-extended.
    MoveImmediate { rd: Register, value: u16 },
    /// MOVT: replaces the top half of `rd`.
    MoveTop { rd: Register, value: u16 },
    /// MOV and MOV*cond* between registers.
    Move { condition: Condition, rd: Register, rn: Register },
    /// MOVTS.
    MoveToSpecial { special: Special, rn: Register },
    /// MOVFS.
    MoveFromSpecial { rd: Register, special: Special },
    /// ADD of a constant from −1,024 to 1,023.
    AddImmediate { rd: Register, rn: Register, value: i32 },
    /// SUB of a constant from −1,024 to 1,023.
    SubImmediate { rd: Register, rn: Register, value: i32 },
    /// LSL, LSR or ASR by 0 to 31.
    ShiftImmediate { op: Shift, rd: Register, rn: Register, count: u8 },
    /// BITR.
    BitReverse { rd: Register, rn: Register },
    /// An integer operation on two registers.
    Alu { op: AluOp, rd: Register, rn: Register, rm: Register },
    /// An FPU or IALU2 operation on two registers.
    Fpu { op: FpuOp, rd: Register, rn: Register, rm: Register },
    /// FLOAT, FIX or FABS.
    FpuUnary { op: FpuUnaryOp, rd: Register, rn: Register },
    /// TRAP 0 to 63.
    Trap { number: u8 },
    /// An instruction with no operands.
    Control(Control),
}

impl Instruction {
    /// NOP.
    pub const NOP: Self = Self::Control(Control::Nop);
    /// RTS.
    pub const RETURN: Self = Self::Jump { rn: Register::LR };
}

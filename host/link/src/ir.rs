//! The form that code has in every pass.
//!
//! An instruction is an operation, the registers that it defines and its arguments. A register may
//! be defined many times, but on every path it is defined before it is used. Up to selection any
//! argument may be a constant and flags do not exist. After it each instruction is one of the
//! Epiphany's, and flags flow from the last instruction that set them, within a block.
//!
//! `verify.rs` checks all this, and `print.rs` gives the form as text.

use eshmem_isa::{AluOp, Condition, Control, FpuOp, Size, Special};

pub use crate::registers::Reg;
use crate::{
    assembly::Piece,
    builtins::Builtin,
    registers::{CALLER_SAVED, Mask},
};

/// An index into [`Program::functions`](crate::program::Program::functions).
pub type FunctionId = usize;
/// An index into [`Body::blocks`].
pub type BlockId = usize;

/// Something whose address only the final layout knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Base {
    /// The function or label at this RV32 address.
    Code(u32),
    /// Where a function's code begins. Unlike [`Base::Code`], it lets no pointer call it.
    Start(FunctionId),
    /// Just past a function's code.
    End(FunctionId),
    /// The start of a data section.
    Section(usize),
    /// One of [`Image::constants`](crate::image::Image::constants).
    Constant(usize),
    PeTable,
    StackLimit,
    DramFree,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operand {
    Reg(Reg),
    Int(i32),
    Address(Base, i32),
}

impl Operand {
    pub fn reg(self) -> Option<Reg> {
        if let Self::Reg(register) = self { Some(register) } else { None }
    }

    pub fn is_constant(self) -> bool {
        self.reg().is_none()
    }

    /// This constant plus a number.
    pub fn plus(self, addend: i32) -> Option<Self> {
        match self {
            Self::Reg(_) => None,
            Self::Int(value) => Some(Self::Int(value.wrapping_add(addend))),
            Self::Address(base, offset) => Some(Self::Address(base, offset.wrapping_add(addend))),
        }
    }
}

impl From<Reg> for Operand {
    fn from(register: Reg) -> Self {
        Self::Reg(register)
    }
}

/// What the FPU does with its opcodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    /// Floats, rounded to nearest.
    Float,
    Integer,
    /// Floats, rounded towards zero.
    Truncate,
}

/// What running some code does to the mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModeEffect {
    Keeps,
    Sets(Mode),
    /// It does one or the other.
    KeepsOrSets(Mode),
    Unknown,
}

/// What a call does to its caller, if it returns.
#[derive(Clone, Copy, Debug)]
pub struct Summary {
    pub clobbers: Mask,
    pub mode: ModeEffect,
    /// How many instructions have surely run since the FPU's last, the return included.
    pub since_fpu: u8,
}

impl Summary {
    pub const UNKNOWN: Self =
        Self { clobbers: CALLER_SAVED, mode: ModeEffect::Unknown, since_fpu: 1 };
}

impl Default for Summary {
    fn default() -> Self {
        Self::UNKNOWN
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    Direct(FunctionId),
    /// The address is the last argument.
    Indirect,
}

/// A call. Its arguments and results stand in the order of their RV32 registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    pub callee: Callee,
    pub inputs: Mask,
    pub outputs: Mask,
}

impl Call {
    pub fn to(callee: Callee) -> Self {
        Self { callee, inputs: 0, outputs: 0 }
    }
}

/// Whether an access adds its offset to the address, or to the base register afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Indexing {
    Offset,
    /// The base register is the last one defined.
    PostModify,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// Defines the function's arguments, which these RV32 registers bring.
    Enter(Mask),
    /// Defines a register whose value means nothing.
    Undefined,
    Move,
    Alu(AluOp),
    /// Two arguments; a multiply-add has the addend before them.
    Fpu(FpuOp, Mode),
    IntToFloat,
    /// Rounds towards zero.
    FloatToInt,
    /// Extends the sign of this many low bits.
    SignExtend(u8),
    /// `[a, b, yes, no]`: `yes` if `a` compares so with `b`.
    Select(Condition),
    /// An operation that the chip lacks.
    Builtin(Builtin),
    /// `[base, offset]`. A doubleword defines its low word and then its high one.
    Load(Size, Indexing),
    /// `[base, offset, value]`, with the high word of a doubleword last.
    Store(Size, Indexing),
    /// `[base, offset, value]`.
    TestSet,
    ReadSpecial(Special),
    WriteSpecial(Special),
    Control(Control),
    /// The mailbox's TRAP, with operands from these RV32 registers.
    Trap(Mask),
    /// Emits nothing, and nothing moves across it.
    Fence,
    /// Emits nothing, and tells the host of the call with this number. Each of its values is two
    /// arguments, which the host adds up; the second is a number.
    Probe(u8),
    /// Inline assembly. Nothing moves across it.
    Assembly(Piece),
    SetMode(Mode),
    Call(Call),

    /// After selection: `[old, new]` gives `new` if the flags say so.
    MoveIf(Condition),
    /// Stores its argument in a spill slot.
    Spill(u32),
    Reload(u32),

    // Each block ends in one of the rest.
    Jump,
    /// To the first successor if `[a, b]` compare so. After selection the flags stand for them.
    Branch(Condition),
    /// To its argument, which is the address of a successor.
    JumpTable,
    /// With the values of these RV32 registers.
    Return(Mask),
    TailCall(Call),
    /// Control never gets here.
    Unreachable,
}

impl Op {
    pub const ADD: Self = Self::Alu(AluOp::Add);
    pub const SUB: Self = Self::Alu(AluOp::Sub);
    pub const AND: Self = Self::Alu(AluOp::And);
    pub const OR: Self = Self::Alu(AluOp::Orr);
    pub const XOR: Self = Self::Alu(AluOp::Eor);
    pub const LSL: Self = Self::Alu(AluOp::Lsl);
    pub const LSR: Self = Self::Alu(AluOp::Lsr);
    pub const ASR: Self = Self::Alu(AluOp::Asr);
    pub const MUL: Self = Self::Fpu(FpuOp::Mul, Mode::Integer);

    /// Whether it does nothing but compute its results from its arguments.
    pub fn is_pure(self) -> bool {
        use Op::*;
        matches!(self, Undefined | Move | Alu(_) | Fpu(..) | IntToFloat | FloatToInt)
            || matches!(self, SignExtend(_) | Select(_) | Builtin(_) | MoveIf(_))
    }

    /// The FPU mode that the instruction itself needs.
    pub fn mode(self) -> Option<Mode> {
        match self {
            Self::Fpu(_, mode) => Some(mode),
            Self::Assembly(piece) => piece.mode,
            Self::IntToFloat => Some(Mode::Float),
            Self::FloatToInt => Some(Mode::Truncate),
            _ => None,
        }
    }

    pub fn call(self) -> Option<Call> {
        if let Self::Call(call) | Self::TailCall(call) = self { Some(call) } else { None }
    }

    /// The size of a load or a store.
    pub fn access(self) -> Option<(Size, Indexing)> {
        if let Self::Load(size, how) | Self::Store(size, how) = self {
            Some((size, how))
        } else {
            None
        }
    }

    /// The argument whose register the machine instruction also writes.
    pub fn tied_argument(self) -> Option<usize> {
        match self {
            Self::MoveIf(_) | Self::Fpu(FpuOp::MulAdd | FpuOp::MulSub, _) => Some(0),
            Self::Load(_, Indexing::PostModify) | Self::Store(_, Indexing::PostModify) => Some(0),
            Self::TestSet => Some(2),
            _ => None,
        }
    }

    pub fn ends_block(self) -> bool {
        use Op::*;
        matches!(self, Jump | Branch(_) | JumpTable | Return(_) | TailCall(_) | Unreachable)
    }

    pub fn sets_flags(self) -> bool {
        matches!(self, Self::Alu(_) | Self::Call(_) | Self::WriteSpecial(_) | Self::Assembly(_))
    }

    pub fn reads_flags(self) -> bool {
        matches!(self, Self::MoveIf(_) | Self::Branch(_))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    pub defs: Vec<Reg>,
    pub args: Vec<Operand>,
    /// The address of the RV32 instruction that it comes from.
    pub origin: u32,
    /// Whether it is a load that may pass the accesses before it in its block.
    pub is_free: bool,
}

impl Inst {
    pub fn new(op: Op, defs: &[Reg], args: &[Operand], origin: u32) -> Self {
        Self { op, defs: defs.to_vec(), args: args.to_vec(), origin, is_free: false }
    }

    pub fn uses(&self) -> impl Iterator<Item = Reg> {
        self.args.iter().filter_map(|argument| argument.reg())
    }

    pub fn reads(&self, register: Reg) -> bool {
        self.args.contains(&register.into())
    }

    /// Every register that it names.
    pub fn registers(&self) -> impl Iterator<Item = Reg> {
        self.uses().chain(self.defs.iter().copied())
    }

    pub fn rename_uses(&mut self, mut rename: impl FnMut(Reg) -> Reg) {
        for argument in &mut self.args {
            if let Operand::Reg(register) = argument {
                *register = rename(*register);
            }
        }
    }

    pub fn rename(&mut self, mut rename: impl FnMut(Reg) -> Reg) {
        self.rename_uses(&mut rename);
        self.defs.iter_mut().for_each(|register| *register = rename(*register));
    }

    /// The destination and source of a move between registers.
    pub fn as_copy(&self) -> Option<(Reg, Reg)> {
        if self.op == Op::Move { Some((self.defs[0], self.args[0].reg()?)) } else { None }
    }

    /// The offset from the stack pointer of an access to the function's own frame.
    pub fn frame_offset(&self) -> Option<i32> {
        match (self.op.access()?, &self.args[..2]) {
            ((_, Indexing::Offset), &[Operand::Reg(Reg::SP), Operand::Int(offset)]) => Some(offset),
            _ => None,
        }
    }

    /// The low and high registers of a doubleword access.
    pub fn pair(&self) -> Option<(Reg, Reg)> {
        match self.op {
            Op::Load(Size::Double, _) => Some((self.defs[0], self.defs[1])),
            Op::Store(Size::Double, _) => Some((self.args[2].reg()?, self.args[3].reg()?)),
            _ => None,
        }
    }

    /// The register that the machine instruction both reads and writes, and its argument's index.
    pub fn tied(&self) -> Option<(Reg, usize)> {
        let (index, register) = (self.op.tied_argument()?, *self.defs.last()?);
        (self.args[index] == register.into()).then_some((register, index))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub insts: Vec<Inst>,
    pub successors: Vec<BlockId>,
    /// The RV32 address by which jump tables know it. Such a block stays, and keeps its edges.
    pub label: Option<u32>,
    /// Whether it is a whole pass of an unrolled loop.
    pub is_unrolled: bool,
    /// Whether its order was chosen together with its neighbours', and must stay.
    pub is_scheduled: bool,
}

impl Block {
    pub fn terminator(&self) -> &Inst {
        self.insts.last().expect("every block ends in a terminator")
    }

    pub fn terminator_mut(&mut self) -> &mut Inst {
        self.insts.last_mut().expect("every block ends in a terminator")
    }

    /// Adds instructions just before the terminator.
    pub fn append(&mut self, insts: impl IntoIterator<Item = Inst>) {
        let end = self.insts.len() - 1;
        self.insts.splice(end..end, insts);
    }
}

/// The compiler's stack frame. The body runs with it open, and neither opens nor closes it.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub size: i32,
    /// Where the compiler saved registers, from the stack pointer. The space is now free.
    pub save_area: std::ops::Range<i32>,
    /// Whether the body moves the stack pointer further, by amounts known only at run time.
    pub is_dynamic: bool,
    /// Whether pointers may run from the frame into the caller's, as a `va_list` does.
    pub is_pinned: bool,
    /// Where RV32's frame pointer points, from the stack pointer, for a debugger.
    pub pointer: i32,
}

/// How far a body has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    #[default]
    Lifted,
    /// Each instruction is one of the Epiphany's.
    Selected,
    /// So is each register.
    Allocated,
    /// A value that means nothing is no longer defined.
    Final,
}

/// A function's code.
#[derive(Clone, Debug, Default)]
pub struct Body {
    /// Block 0 is the entry, and has no predecessor.
    pub blocks: Vec<Block>,
    /// The reachable blocks, as they lie in memory.
    pub order: Vec<BlockId>,
    pub register_count: u32,
    pub frame: Frame,
    pub form: Form,
    /// The passes that learn better than the worst case note it here.
    pub summary: Summary,
}

impl Body {
    pub fn temporary(&mut self) -> Reg {
        self.register_count += 1;
        Reg(self.register_count - 1)
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    pub fn insts_mut(&mut self) -> impl Iterator<Item = &mut Inst> {
        self.blocks.iter_mut().flat_map(|block| &mut block.insts)
    }

    /// Replaces each instruction by what `rewrite` builds for it.
    pub fn rewrite(&mut self, mut rewrite: impl FnMut(&mut Builder, BlockId, Inst)) {
        for (id, block) in self.blocks.iter_mut().enumerate() {
            let mut builder = Builder::new(&mut self.register_count);
            for inst in std::mem::take(&mut block.insts) {
                builder.origin = inst.origin;
                rewrite(&mut builder, id, inst);
            }
            block.insts = builder.insts;
        }
    }
}

/// Collects new instructions, which all get the current origin.
pub struct Builder<'a> {
    pub insts: Vec<Inst>,
    pub origin: u32,
    register_count: &'a mut u32,
}

impl<'a> Builder<'a> {
    pub fn new(register_count: &'a mut u32) -> Self {
        Self { insts: Vec::new(), origin: 0, register_count }
    }

    pub fn temporary(&mut self) -> Reg {
        *self.register_count += 1;
        Reg(*self.register_count - 1)
    }

    pub fn emit(&mut self, op: Op, defs: &[Reg], args: &[Operand]) {
        self.insts.push(Inst::new(op, defs, args, self.origin));
    }

    /// Computes into a new register.
    pub fn value(&mut self, op: Op, args: &[Operand]) -> Operand {
        let result = self.temporary();
        self.emit(op, &[result], args);
        result.into()
    }
}

/// The condition that holds with the compared values exchanged.
pub fn mirrored(condition: Condition) -> Condition {
    use Condition::*;
    match condition {
        Gtu => Ltu,
        Ltu => Gtu,
        Gteu => Lteu,
        Lteu => Gteu,
        Gt => Lt,
        Lt => Gt,
        Gte => Lte,
        Lte => Gte,
        other => other,
    }
}

pub fn inverse(condition: Condition) -> Condition {
    condition.inverse().expect("only integer conditions are used")
}

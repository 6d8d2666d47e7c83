//! Turns one RV32 instruction into symbolic ones.
//!
//! The upper part of a relocated address becomes 0 and each lower part becomes the whole address,
//! since the two may lie far apart and one upper part may serve many lower ones.

use eshmem_contract::opcode::{self, Operation};
use eshmem_isa::{AluOp, Condition, Control, FpuOp, Size, Special};
use object::elf;

use crate::{
    assembly,
    builtins::Builtin,
    image::Image,
    ir::{Base, Builder, Indexing::Offset, Mode, Op, Operand, Operand::Int, Reg},
    share,
};

/// Where control goes after an instruction. `link` is the number of an RV32 register.
pub enum Transfer {
    None,
    Stop,
    Branch { condition: Condition, compared: [Operand; 2], target: u32 },
    Direct { link: u32, target: u32 },
    Indirect { link: u32, target: Operand },
}

const LOAD: u32 = 0x03;
const LOAD_FLOAT: u32 = 0x07;
const FENCE: u32 = 0x0f;
const OP_IMMEDIATE: u32 = 0x13;
const AUIPC: u32 = 0x17;
const STORE: u32 = 0x23;
const STORE_FLOAT: u32 = 0x27;
const OP: u32 = 0x33;
const LUI: u32 = 0x37;
const FMADD: u32 = 0x43;
const FMSUB: u32 = 0x47;
const FNMSUB: u32 = 0x4b;
const FNMADD: u32 = 0x4f;
const OP_FLOAT: u32 = 0x53;
const BRANCH: u32 = 0x63;
const JALR: u32 = 0x67;
const JAL: u32 = 0x6f;

const ECALL: u32 = 0x0000_0073;
const EBREAK: u32 = 0x0010_0073;
const UNIMP: u32 = 0xc000_1073;

const SIGN: Operand = Int(i32::MIN);

/// An instruction's bits.
#[derive(Clone, Copy)]
struct Word(u32);

impl Word {
    fn bits(self, low: u32, count: u32) -> u32 {
        self.0 >> low & ((1 << count) - 1)
    }
    fn opcode(self) -> u32 {
        self.bits(0, 7)
    }
    fn rd(self) -> u32 {
        self.bits(7, 5)
    }
    fn funct3(self) -> u32 {
        self.bits(12, 3)
    }
    fn rs1(self) -> u32 {
        self.bits(15, 5)
    }
    fn rs2(self) -> u32 {
        self.bits(20, 5)
    }
    fn funct7(self) -> u32 {
        self.bits(25, 7)
    }
    fn immediate(self) -> i32 {
        self.0 as i32 >> 20
    }
    fn store_offset(self) -> i32 {
        self.immediate() & !31 | self.rd() as i32
    }
    fn branch_offset(self) -> i32 {
        let low = self.bits(7, 1) << 11 | self.bits(25, 6) << 5 | self.bits(8, 4) << 1;
        (self.0 as i32 >> 31) << 12 | low as i32
    }
    fn jump_offset(self) -> i32 {
        let low = self.bits(12, 8) << 12 | self.bits(20, 1) << 11 | self.bits(21, 10) << 1;
        (self.0 as i32 >> 31) << 20 | low as i32
    }
    /// Whether a float operation rounds to nearest, by name or by default.
    fn rounds_to_nearest(self) -> bool {
        matches!(self.funct3(), 0 | 7)
    }
}

fn integer(number: u32) -> Operand {
    match number {
        0 => Int(0),
        2 => Reg::SP.into(),
        _ => Reg::rv32(number).into(),
    }
}

fn float(number: u32) -> Reg {
    Reg::rv32(32 + number)
}

fn destination(builder: &mut Builder, number: u32) -> Reg {
    integer(number).reg().unwrap_or_else(|| builder.temporary())
}

/// Lifts the instruction at `pc`, and returns the address of the next.
pub fn decode(image: &Image, builder: &mut Builder, pc: u32) -> Result<(u32, Transfer), String> {
    let word = Word(image.word_at(pc).ok_or("its last instruction is cut short")?);
    let unknown = || match word.bits(0, 2) {
        3 => format!("the RV32 instruction {:#010x} has no Epiphany form", word.0),
        _ => "it has compressed instructions; compile it for rv32imf_zicond".to_owned(),
    };
    let address = relocated_address(image, pc)?;
    let address = address.map(|address| share::own_copy(image, builder, address)).transpose()?;
    let transfer = match word.opcode() {
        JAL => {
            let target = pc.wrapping_add_signed(word.jump_offset());
            Transfer::Direct { link: word.rd(), target }
        }
        JALR if word.immediate() == 0 && address.is_none() => {
            Transfer::Indirect { link: word.rd(), target: integer(word.rs1()) }
        }
        AUIPC if address.is_none() => {
            let jump = Word(image.word_at(pc + 4).unwrap_or(0));
            if jump.opcode() != JALR || jump.rs1() != word.rd() {
                return Err("it reads the program counter".into());
            }
            let target = pc.wrapping_add(word.0 & !0xfff).wrapping_add_signed(jump.immediate());
            let is_undefined = image.relocations.get(&pc).is_some_and(|r| r.target == Int(0));
            let target = if is_undefined { 0 } else { target };
            return Ok((pc + 8, Transfer::Direct { link: jump.rd(), target }));
        }
        BRANCH => {
            use Condition::*;
            let conditions =
                [Some(Eq), Some(Ne), None, None, Some(Lt), Some(Gte), Some(Ltu), Some(Gteu)];
            Transfer::Branch {
                condition: conditions[word.funct3() as usize].ok_or_else(unknown)?,
                compared: [integer(word.rs1()), integer(word.rs2())],
                target: pc.wrapping_add_signed(word.branch_offset()),
            }
        }
        opcode::CUSTOM if word.funct3() == Operation::Probe as u32 => {
            let value =
                |index| image.word_at(pc + 4 * index).map(|it| [integer(Word(it).rs1()), Int(0)]);
            let values: Option<Vec<_>> = (1..=word.rd()).map(value).collect();
            let values = values.ok_or("its last probe is cut short")?;
            builder.emit(Op::Probe(word.immediate() as u8), &[], values.as_flattened());
            return Ok((pc + 4 * (1 + word.rd()), Transfer::None));
        }
        assembly::OPCODE => {
            let rd = destination(builder, word.rd());
            let next = assembly::decode(builder, pc, word.0, rd, integer(word.rs1()));
            return Ok((next.ok_or_else(unknown)?, Transfer::None));
        }
        _ if word.0 == UNIMP => {
            builder.emit(Op::Control(Control::Unimpl), &[], &[]);
            Transfer::Stop
        }
        _ => plain(builder, word, address).map(|()| Transfer::None).ok_or_else(unknown)?,
    };
    Ok((pc + 4, transfer))
}

/// The part of an address that the instruction at `pc` supplies.
fn relocated_address(image: &Image, pc: u32) -> Result<Option<Operand>, String> {
    let Some(relocation) = image.relocations.get(&pc) else { return Ok(None) };
    match (relocation.kind, relocation.target) {
        (elf::R_RISCV_CALL | elf::R_RISCV_CALL_PLT | elf::R_RISCV_JAL | elf::R_RISCV_BRANCH, _) => {
            Ok(None)
        }
        (elf::R_RISCV_HI20 | elf::R_RISCV_PCREL_HI20, _) => Ok(Some(Int(0))),
        (elf::R_RISCV_LO12_I | elf::R_RISCV_LO12_S, target) => Ok(Some(target)),
        // This names the instruction whose relocation has the target.
        (
            elf::R_RISCV_PCREL_LO12_I | elf::R_RISCV_PCREL_LO12_S,
            Operand::Address(Base::Code(upper), _),
        ) if image.relocations.contains_key(&upper) => Ok(Some(image.relocations[&upper].target)),
        (kind, _) => Err(format!(
            "it has a relocation of type {kind}; compile it without position-independent code"
        )),
    }
}

/// Lifts an instruction that goes on to the next, unless it is unknown.
fn plain(builder: &mut Builder, word: Word, address: Option<Operand>) -> Option<()> {
    let (a, b) = (integer(word.rs1()), integer(word.rs2()));
    let d = destination(builder, word.rd());
    let place = |builder: &mut Builder, offset: i32| match address {
        Some(address) => [builder.value(Op::ADD, &[a, address]), Int(0)],
        None => [a, Int(offset)],
    };
    let size = Size::ALL[word.bits(12, 2) as usize];
    match (word.opcode(), word.funct3()) {
        (LUI | AUIPC, _) => {
            builder.emit(Op::Move, &[d], &[address.unwrap_or(Int(word.0 as i32 & !0xfff))]);
        }
        (LOAD, 0 | 1) => {
            let place = place(builder, word.immediate());
            let loaded = builder.value(Op::Load(size, Offset), &place);
            builder.emit(Op::SignExtend(8 * size.bytes() as u8), &[d], &[loaded]);
        }
        (LOAD, 2 | 4 | 5) | (LOAD_FLOAT, 2) => {
            let d = if word.opcode() == LOAD { d } else { float(word.rd()) };
            let place = place(builder, word.immediate());
            builder.emit(Op::Load(size, Offset), &[d], &place);
        }
        (STORE, 0..=2) | (STORE_FLOAT, 2) => {
            let value = if word.opcode() == STORE { b } else { float(word.rs2()).into() };
            let [base, offset] = place(builder, word.store_offset());
            builder.emit(Op::Store(size, Offset), &[], &[base, offset, value]);
        }
        (OP_IMMEDIATE, 1 | 5) => {
            arithmetic(builder, word, word.funct7(), d, a, Int(word.rs2() as i32))
                .filter(|()| matches!(word.funct7(), 0 | 0x20))?
        }
        (OP_IMMEDIATE, _) => {
            arithmetic(builder, word, 0, d, a, address.unwrap_or(Int(word.immediate())))?;
        }
        (OP, _) => arithmetic(builder, word, word.funct7(), d, a, b)?,
        (FENCE, 0) => builder.emit(Op::Fence, &[], &[]),
        (FMADD | FMSUB | FNMSUB | FNMADD, 0 | 7) if word.bits(25, 2) == 0 => {
            let mut addend = float(word.bits(27, 5)).into();
            if matches!(word.opcode(), FMSUB | FNMADD) {
                addend = builder.value(Op::XOR, &[addend, SIGN]);
            }
            let adds = matches!(word.opcode(), FMADD | FMSUB);
            let op = Op::Fpu(if adds { FpuOp::MulAdd } else { FpuOp::MulSub }, Mode::Float);
            let args = [addend, float(word.rs1()).into(), float(word.rs2()).into()];
            builder.emit(op, &[float(word.rd())], &args);
        }
        (OP_FLOAT, _) => floating(builder, word, d)?,
        (opcode::CUSTOM, _) => custom(builder, word, d)?,
        _ if word.0 == ECALL => builder.emit(Op::Trap(0), &[], &[]),
        _ if word.0 == EBREAK => builder.emit(Op::Control(Control::Bkpt), &[], &[]),
        _ => return None,
    }
    Some(())
}

fn arithmetic(
    builder: &mut Builder,
    word: Word,
    funct7: u32,
    d: Reg,
    a: Operand,
    b: Operand,
) -> Option<()> {
    use {AluOp::*, Builtin::*};
    let (op, args) = match (funct7, word.funct3()) {
        (0, 2) => (Op::Select(Condition::Lt), vec![a, b, Int(1), Int(0)]),
        (0, 3) => (Op::Select(Condition::Ltu), vec![a, b, Int(1), Int(0)]),
        (0, funct3) => {
            (Op::Alu([Add, Lsl, Add, Add, Eor, Lsr, Orr, And][funct3 as usize]), vec![a, b])
        }
        (0x20, 0) => (Op::SUB, vec![a, b]),
        (0x20, 5) => (Op::ASR, vec![a, b]),
        (1, 0) => (Op::MUL, vec![a, b]),
        (1, funct3 @ 1..=3) => {
            // A negative factor, read as unsigned, adds the other factor to the high word.
            let mut high = builder.value(Op::Builtin(MultiplyHigh), &[a, b]);
            for (signed, other) in [(a, b), (b, a)].into_iter().take(3 - funct3 as usize) {
                let sign = builder.value(Op::ASR, &[signed, Int(31)]);
                let excess = builder.value(Op::AND, &[sign, other]);
                high = builder.value(Op::SUB, &[high, excess]);
            }
            (Op::Move, vec![high])
        }
        (1, funct3) => {
            let builtin =
                [Divide, DivideUnsigned, Remainder, RemainderUnsigned][funct3 as usize - 4];
            (Op::Builtin(builtin), vec![a, b])
        }
        (7, 5) => (Op::Select(Condition::Ne), vec![b, Int(0), a, Int(0)]),
        (7, 7) => (Op::Select(Condition::Eq), vec![b, Int(0), a, Int(0)]),
        _ => return None,
    };
    builder.emit(op, &[d], &args);
    Some(())
}

/// `integer_d` is the destination of the operations that give an integer.
fn floating(builder: &mut Builder, word: Word, integer_d: Reg) -> Option<()> {
    use Builtin::*;
    let (d, a, b) = (float(word.rd()), float(word.rs1()).into(), float(word.rs2()).into());
    let fpu = |op| Op::Fpu(op, Mode::Float);
    let (op, d, args) = match (word.funct7(), word.funct3(), word.rs2()) {
        (0x00, ..) if word.rounds_to_nearest() => (fpu(FpuOp::Add), d, vec![a, b]),
        (0x04, ..) if word.rounds_to_nearest() => (fpu(FpuOp::Sub), d, vec![a, b]),
        (0x08, ..) if word.rounds_to_nearest() => (fpu(FpuOp::Mul), d, vec![a, b]),
        (0x0c, ..) if word.rounds_to_nearest() => (Op::Builtin(FloatDivide), d, vec![a, b]),
        (0x2c, _, 0) if word.rounds_to_nearest() => (Op::Builtin(FloatSquareRoot), d, vec![a]),
        (0x10, 0, _) if a == b => (Op::Move, d, vec![a]),
        (0x10, 1, _) if a == b => (Op::XOR, d, vec![a, SIGN]),
        (0x10, 2, _) if a == b => (Op::AND, d, vec![a, Int(i32::MAX)]),
        (0x10, kind @ 0..=2, _) => {
            // The sign of `a` flips by the top bit of this.
            let mut flip = if kind == 2 { b } else { builder.value(Op::XOR, &[a, b]) };
            if kind == 1 {
                flip = builder.value(Op::XOR, &[flip, SIGN]);
            }
            (Op::XOR, d, vec![a, builder.value(Op::AND, &[flip, SIGN])])
        }
        (0x14, 0, _) => (Op::Builtin(FloatMinimum), d, vec![a, b]),
        (0x14, 1, _) => (Op::Builtin(FloatMaximum), d, vec![a, b]),
        (0x50, 0, _) => (Op::Builtin(FloatLessOrEqual), integer_d, vec![a, b]),
        (0x50, 1, _) => (Op::Builtin(FloatLess), integer_d, vec![a, b]),
        (0x50, 2, _) => (Op::Builtin(FloatEqual), integer_d, vec![a, b]),
        (0x60, 1, 0) => (Op::FloatToInt, integer_d, vec![a]),
        (0x60, 1, 1) => (Op::Builtin(FloatToUnsigned), integer_d, vec![a]),
        (0x60, rounding @ (0 | 2..=4 | 7), 0) => {
            (Op::Builtin(FloatRound), integer_d, vec![a, Int(rounding as i32 % 7)])
        }
        (0x60, rounding @ (0 | 2..=4 | 7), 1) => {
            // From 2^31 up, every float is whole already.
            let cut = builder.value(Op::Builtin(FloatToUnsigned), &[a]);
            let rounded = builder.value(Op::Builtin(FloatRound), &[a, Int(rounding as i32 % 7)]);
            let small =
                builder.value(Op::Select(Condition::Lt), &[rounded, Int(0), Int(0), rounded]);
            (Op::Select(Condition::Lt), integer_d, vec![cut, Int(0), cut, small])
        }
        // LLVM names another rounding only where the integer came from a float, and so is exact.
        (0x68, _, 0) => (Op::IntToFloat, d, vec![integer(word.rs1())]),
        (0x68, _, 1) if word.rounds_to_nearest() => {
            // From 2^31 up, convert half the number, keeping its last bit for the rounding.
            let whole = integer(word.rs1());
            let half = builder.value(Op::LSR, &[whole, Int(1)]);
            let odd = builder.value(Op::AND, &[whole, Int(1)]);
            let half = builder.value(Op::OR, &[half, odd]);
            let signed = builder.value(Op::Select(Condition::Lt), &[whole, Int(0), half, whole]);
            let converted = builder.value(Op::IntToFloat, &[signed]);
            let doubled = builder.value(Op::ADD, &[converted, Int(1 << 23)]);
            (Op::Select(Condition::Lt), d, vec![whole, Int(0), doubled, converted])
        }
        (0x70, 0, 0) => (Op::Move, integer_d, vec![a]),
        (0x70, 1, 0) => (Op::Builtin(FloatClass), integer_d, vec![a]),
        (0x78, 0, 0) => (Op::Move, d, vec![integer(word.rs1())]),
        _ => return None,
    };
    builder.emit(op, &[d], &args);
    Some(())
}

fn custom(builder: &mut Builder, word: Word, d: Reg) -> Option<()> {
    let (a, b) = (integer(word.rs1()), integer(word.rs2()));
    let special = || u8::try_from(word.immediate()).ok().map(Special::from_index);
    match Operation::from_number(word.funct3())? {
        Operation::TestSet => builder.emit(Op::TestSet, &[d], &[a, Int(0), b]),
        Operation::ReadSpecial => builder.emit(Op::ReadSpecial(special()?), &[d], &[]),
        Operation::WriteSpecial => builder.emit(Op::WriteSpecial(special()?), &[], &[a]),
        Operation::Control => {
            let control = match opcode::Control::from_number(word.immediate() as u32)? {
                opcode::Control::EnableInterrupts => Control::Gie,
                opcode::Control::DisableInterrupts => Control::Gid,
                opcode::Control::Idle => Control::Idle,
                opcode::Control::Wand => Control::Wand,
            };
            builder.emit(Op::Control(control), &[], &[]);
        }
        Operation::Probe => return None,
        Operation::LoadDouble => {
            let high = destination(builder, word.rs2());
            builder.emit(Op::Load(Size::Double, Offset), &[d, high], &[a, Int(0)]);
        }
        Operation::StoreDouble => {
            builder.emit(Op::Store(Size::Double, Offset), &[], &[a, Int(0), integer(word.rd()), b]);
        }
    }
    Some(())
}

//! Inline assembly.
//!
//! Its operands lie in Epiphany registers that `eshmem cc` has chosen. Within a function, a virtual
//! register stands for each of those, and passes through the real one at each piece as a call's
//! arguments do. So a value that one piece leaves in a register is there for the next.

use eshmem_isa::{
    Instruction,
    assembler::{Item, Program, Statement},
};

use super::{
    Form,
    bridge::{self, GCC_CALLER_SAVED, SETTLING_SCRATCH},
    effects::Effects,
};
use crate::{
    image::Image,
    ir::{Body, Builder, Inst, Mode, Op, Operand, Reg},
    machine::{Context, spacing::BEFORE_SWITCH},
    registers::{CALLEE_SAVED, CALLER_SAVED, Mask, RESERVED, members},
    routine::Routine,
};

/// What a piece takes of the stack, to keep reserved registers and for a callee's use.
const FRAME: u32 = 32;

/// What the passes know of one. Its arguments and results stand in the order of their registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Piece {
    /// Its RV32 address, by which [`Program::pieces`](crate::program::Program::pieces) has it.
    pub address: u32,
    pub reads: Mask,
    pub writes: Mask,
    pub mode: Option<Mode>,
    pub writes_config: bool,
}

/// Lifts the word at `pc`, whose registers are given, and returns the address after its operands.
/// Until [`read_all`], the Epiphany's registers stand for themselves.
pub fn decode(builder: &mut Builder, pc: u32, word: u32, rd: Reg, rs1: Operand) -> Option<u32> {
    let (form, number) = (word >> 12 & 7, word >> 20);
    let register = (number < 64).then_some(Reg(number));
    if form == Form::Input as u32 {
        builder.emit(Op::Move, &[register?], &[rs1]);
    } else if form == Form::Output as u32 {
        builder.emit(Op::Move, &[rd], &[register?.into()]);
    } else {
        builder.emit(Op::Assembly(Piece { address: pc, ..Piece::default() }), &[], &[]);
        return (form == Form::Piece as u32).then_some(pc + 8 + 4 * number);
    }
    Some(pc + 4)
}

/// Gives each piece in `body` its operands, and returns the texts by their addresses.
pub fn read_all(image: &Image, body: &mut Body) -> Result<Vec<(u32, Routine)>, String> {
    let mut texts = Vec::new();
    for inst in body.insts_mut() {
        let Op::Assembly(Piece { address, .. }) = inst.op else { continue };
        let text = read(image, address)?;
        let Effects { reads, mut writes, mode, config_write, calls, .. } =
            Effects::of(text.statements_from(0));
        writes |= if calls { GCC_CALLER_SAVED } else { 0 };
        writes |= config_write.map_or(0, |_| SETTLING_SCRATCH.bit());
        let [reads, writes] = [reads, writes].map(|mask| mask & (CALLER_SAVED | CALLEE_SAVED));
        inst.op = Op::Assembly(Piece {
            address,
            reads,
            writes,
            mode,
            writes_config: config_write.is_some(),
        });
        inst.args = members(reads).map(|number| Reg(number).into()).collect();
        inst.defs = members(writes).map(Reg).collect();
        texts.push((address, text));
    }
    if texts.is_empty() {
        return Ok(texts);
    }
    let named =
        body.insts().flat_map(Inst::registers).fold(0, |mask, it| mask | it.bit()) & !Reg::SP.bit();
    let first = body.register_count;
    body.register_count += 64;
    for inst in body.insts_mut() {
        inst.rename(|it| if it.bit() & named == 0 { it } else { Reg(first + it.0) });
    }
    let origin = body.blocks[0].terminator().origin;
    let undefined = |number| Inst::new(Op::Undefined, &[Reg(first + number)], &[], origin);
    body.blocks[0].append(members(named).map(undefined));
    Ok(texts)
}

fn read(image: &Image, address: u32) -> Result<Routine, String> {
    let count = super::count(image, address, Form::Piece).unwrap_or(0);
    let (text, symbols) = super::contents(image, address, count)?;
    // A number that is known now can count repetitions, and fit a short instruction.
    let numbers = symbols.iter().enumerate().map(|(index, symbol)| match symbol {
        Operand::Int(value) => format!("symbol{index} = {value}\n"),
        _ => String::new(),
    });
    Routine::new(&(String::from_iter(numbers) + text), symbols, None)
}

/// The piece, with what keeps the link stage's own registers and the FPU's mode from it.
pub fn surround(piece: &Routine, context: &Context) -> Routine {
    let effects = Effects::of(piece.statements_from(0));
    let (mut before, mut after) = (String::new(), String::new());
    let kept = effects.writes & (RESERVED | Reg::STATICS.bit());
    if kept != 0 {
        before = format!("sub sp, sp, #{FRAME}\n{}", bridge::each("str", kept, 2));
        after = format!("{}add sp, sp, #{FRAME}\n", bridge::each("ldr", kept, 2));
    }
    let mode = effects.mode.or(context.modes.0.first().copied());
    if let Some((earlier, mode)) = effects.config_write.zip(mode) {
        before += &"nop\n".repeat(usize::from(BEFORE_SWITCH).saturating_sub(earlier));
        after += &bridge::settle(mode, context);
    }
    let own = piece.statements_from(0).iter().flat_map(reaching_anywhere).collect();
    let statements = [parse(&before), own, parse(&after)].concat();
    Routine::of(Program { statements }, piece.symbols.clone(), None).expect("each part assembles")
}

/// The piece may come to lie in DRAM, from where no BL reaches a routine.
fn reaching_anywhere(statement: &Statement) -> Vec<Statement> {
    match &statement.item {
        Item::Instruction {
            instruction: Instruction::BranchAndLink { .. },
            operand: Some(to),
            ..
        } if let Some((name, 0)) = to.as_symbol()
            && name.starts_with("symbol") =>
        {
            parse(&format!("mov r12, %low({name})\nmovt r12, %high({name})\njalr r12"))
        }
        _ => vec![statement.clone()],
    }
}

fn parse(text: &str) -> Vec<Statement> {
    Program::parse(text).expect("the text is well formed").statements
}

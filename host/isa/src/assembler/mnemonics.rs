//! Parses one instruction.

use super::scanner::Scanner;
use super::{Expression, Operator, Problem, within};
use crate::{Address, AluOp, Condition, Control, EncodeError, FpuOp, FpuUnaryOp, Instruction};
use crate::{Register, Shift, Size, Width};

/// An instruction whose constant is still 0, its forced width, and that constant as written.
pub(super) type Parsed = (Instruction, Option<Width>, Option<Expression>);

pub(super) fn parse(mnemonic: &str, scanner: &mut Scanner) -> Result<Parsed, Problem> {
    let lower = mnemonic.to_ascii_lowercase();
    let (name, width) = match lower.rsplit_once('.') {
        Some((name, "l")) => (name, Some(Width::Long)),
        Some((name, "s")) => (name, Some(Width::Short)),
        _ => (lower.as_str(), None),
    };
    let mut operands = Operands { scanner, constant: None, is_long: false };
    let instruction = operands.of(name)?;
    let instruction = instruction.ok_or_else(|| Problem::UnknownInstruction(mnemonic.into()))?;
    Ok((instruction, width.or(operands.is_long.then_some(Width::Long)), operands.constant))
}

struct Operands<'s, 'a> {
    scanner: &'s mut Scanner<'a>,
    constant: Option<Expression>,
    /// Whether they use syntax that only the 32-bit form has.
    is_long: bool,
}

impl Operands<'_, '_> {
    /// Reads the operands of the instruction called `name`, if there is one.
    fn of(&mut self, name: &str) -> Result<Option<Instruction>, Problem> {
        use Instruction::*;
        let condition = |prefix| name.strip_prefix(prefix).and_then(Condition::from_name);
        let size = |prefix| name.strip_prefix(prefix).and_then(Size::from_name);
        Ok(Some(if let Some(control) = self::Control::from_name(name) {
            Control(control)
        } else if let Some(condition) = condition("b") {
            Branch { condition, offset: self.constant()? }
        } else if let Some(condition) = condition("mov") {
            let rd = self.scanner.leading_register()?;
            match self.scanner.word_as(Register::from_name) {
                Some(rn) => Move { condition, rd, rn },
                None if name == "mov" => MoveImmediate { rd, value: self.constant()? },
                None => return Err(self.scanner.expected("a register")),
            }
        } else if let Some(size) = size("ldr") {
            Load { size, rd: self.scanner.leading_register()?, address: self.address()? }
        } else if let Some(size) = size("str") {
            Store { size, rd: self.scanner.leading_register()?, address: self.address()? }
        } else if let Some(size) = size("testset") {
            let (rd, start) = (self.scanner.leading_register()?, *self.scanner);
            let Address::Index { base, index, subtract } = self.address()? else {
                return Err(start.expected("`[base, index]`"));
            };
            TestSet { size, rd, base, index, subtract }
        } else if let Some(op) = AluOp::from_name(name) {
            self.integer(op)?
        } else if let Some(op) = name.strip_prefix(['f', 'i']).and_then(FpuOp::from_name) {
            let (rd, rn) = (self.scanner.leading_register()?, self.scanner.leading_register()?);
            Fpu { op, rd, rn, rm: self.scanner.register()? }
        } else if let Some(op) = FpuUnaryOp::from_name(name) {
            FpuUnary { op, rd: self.scanner.leading_register()?, rn: self.scanner.register()? }
        } else {
            match name {
                "bl" => BranchAndLink { offset: self.constant()? },
                "rts" => Instruction::RETURN,
                "jr" => Jump { rn: self.scanner.register()? },
                "jalr" => JumpAndLink { rn: self.scanner.register()? },
                "trap" => Trap { number: self.constant()? },
                "movt" => MoveTop { rd: self.scanner.leading_register()?, value: self.constant()? },
                "bitr" => {
                    let rd = self.scanner.leading_register()?;
                    BitReverse { rd, rn: self.scanner.register()? }
                }
                "movfs" => {
                    let rd = self.scanner.leading_register()?;
                    MoveFromSpecial { rd, special: self.scanner.special()? }
                }
                "movts" => {
                    let special = self.scanner.special()?;
                    self.scanner.expect(",")?;
                    MoveToSpecial { special, rn: self.scanner.register()? }
                }
                _ => return Ok(None),
            }
        }))
    }

    fn integer(&mut self, op: AluOp) -> Result<Instruction, Problem> {
        let (rd, rn) = (self.scanner.leading_register()?, self.scanner.leading_register()?);
        if let Some(rm) = self.scanner.word_as(Register::from_name) {
            return Ok(Instruction::Alu { op, rd, rn, rm });
        }
        Ok(match (op, Shift::from_name(op.name())) {
            (AluOp::Add, _) => Instruction::AddImmediate { rd, rn, value: self.constant()? },
            (AluOp::Sub, _) => Instruction::SubImmediate { rd, rn, value: self.constant()? },
            (_, Some(op)) => Instruction::ShiftImmediate { op, rd, rn, count: self.constant()? },
            _ => return Err(self.scanner.expected("a register")),
        })
    }

    fn address(&mut self) -> Result<Address, Problem> {
        self.scanner.expect("[")?;
        let base = self.scanner.register()?;
        let is_post = self.scanner.eat("]");
        if is_post && self.scanner.rest().is_empty() {
            return Ok(Address::Offset { base, offset: 0 });
        }
        self.scanner.expect(",")?;
        self.scanner.eat("#");
        let is_signed = self.scanner.rest().starts_with(['+', '-']);
        let mut ahead = *self.scanner;
        let subtract = !ahead.eat("+") && ahead.eat("-");
        if ahead.eat("#") {
            // In `-#1`, the sign stands before the whole constant.
            *self.scanner = ahead;
        }
        let is_negated = subtract && self.scanner.rest() == ahead.rest();
        let address = match ahead.word_as(Register::from_name) {
            Some(index) => {
                (*self.scanner, self.is_long) = (ahead, is_signed);
                match is_post {
                    true => Address::PostIndex { base, index, subtract },
                    false => Address::Index { base, index, subtract },
                }
            }
            None if is_post => Address::PostOffset { base, offset: self.constant()? },
            None => Address::Offset { base, offset: self.constant()? },
        };
        if is_negated && let Some(constant) = self.constant.take() {
            let zero = Expression::Number(0).into();
            self.constant = Some(Expression::Binary(Operator::Subtract, zero, constant.into()));
        }
        if !is_post {
            self.scanner.expect("]")?;
        }
        Ok(address)
    }

    /// Reads the constant, and gives the 0 that stands in for it.
    fn constant<T: Default>(&mut self) -> Result<T, Problem> {
        self.scanner.eat("#");
        let constant = Expression::parse(self.scanner)?;
        self.is_long |= matches!(constant, Expression::Low(_) | Expression::High(_));
        self.constant = Some(constant);
        Ok(T::default())
    }
}

impl Instruction {
    /// This instruction with its constant replaced by `operand`, as assembly text counts it: a
    /// branch's offset in bytes, a load's or store's in elements. One with no constant stays.
    pub fn with_operand(mut self, operand: i64) -> Result<Self, EncodeError> {
        match &mut self {
            Self::Branch { offset, .. } | Self::BranchAndLink { offset } => {
                *offset = within("branch distance", operand, -(1 << 24), (1 << 24) - 2)? as i32;
            }
            Self::Load { size, address, .. } | Self::Store { size, address, .. } => {
                if let Address::Offset { offset, .. } | Address::PostOffset { offset, .. } = address
                {
                    *offset = within("offset", operand, -2047, 2047)? as i32 * size.bytes() as i32;
                }
            }
            Self::MoveImmediate { value, .. } | Self::MoveTop { value, .. } => {
                *value = within("constant", operand, 0, 0xFFFF)? as u16;
            }
            Self::AddImmediate { value, .. } | Self::SubImmediate { value, .. } => {
                *value = within("constant", operand, -1024, 1023)? as i32;
            }
            Self::ShiftImmediate { count, .. } => {
                *count = within("shift count", operand, 0, 31)? as u8;
            }
            Self::Trap { number } => *number = within("trap number", operand, 0, 63)? as u8,
            _ => {}
        }
        Ok(self)
    }

    /// Whether its constant is a distance from itself.
    pub(super) fn is_relative(self) -> bool {
        matches!(self, Self::Branch { .. } | Self::BranchAndLink { .. })
    }
}

//! Between an [`Instruction`] and the fields of its [`Form`].

use std::ops::RangeInclusive;

use crate::form::{self, Fields, Form};
use crate::{Address, AluOp, Condition, FpuOp, FpuUnaryOp, Instruction};
use crate::{Register, Shift, Size, Special};

/// The condition code that makes a branch a BL.
const LINK: u32 = 15;

/// How long an encoding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Width {
    /// 16 bits.
    Short,
    /// 32 bits.
    Long,
}

impl Width {
    /// The width of the instruction that starts with this halfword.
    #[inline]
    pub const fn of(first_halfword: u16) -> Self {
        match first_halfword & 0xF {
            0x8 | 0x9 | 0xB | 0xC | 0xD | 0xF => Self::Long,
            _ => Self::Short,
        }
    }

    /// 2 or 4.
    #[inline]
    pub const fn bytes(self) -> u32 {
        match self {
            Self::Short => 2,
            Self::Long => 4,
        }
    }

    fn patterns(self) -> &'static [form::Pattern] {
        match self {
            Self::Short => form::SHORT,
            Self::Long => form::LONG,
        }
    }
}

/// An instruction's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoded {
    /// The first halfword is the low one.
    pub bits: u32,
    /// How many of the bits count.
    pub width: Width,
}

impl Encoded {
    /// The instruction at the start of `bytes`, unless they end before it does.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let first = u16::from_le_bytes(*bytes.first_chunk()?);
        let width = Width::of(first);
        let bits = match width {
            Width::Short => first.into(),
            Width::Long => u32::from_le_bytes(*bytes.first_chunk()?),
        };
        Some(Self { bits, width })
    }

    /// The two or four bytes, in memory order.
    pub fn bytes(self) -> impl Iterator<Item = u8> {
        self.bits.to_le_bytes().into_iter().take(self.width.bytes() as usize)
    }
}

/// Why an instruction has no encoding.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EncodeError {
    #[error("the {operand} {value} is outside {min} to {max}")]
    OutOfRange { operand: &'static str, value: i64, min: i64, max: i64 },
    #[error("the {operand} {value} is not a multiple of {multiple}")]
    Misaligned { operand: &'static str, value: i64, multiple: u32 },
    #[error("a doubleword needs an even register, not {0}")]
    OddRegister(Register),
    #[error("{0} cannot be both loaded and post-modified")]
    LoadsItsBase(Register),
    #[error("this instruction has no {}-bit form with these operands", .0.bytes() * 8)]
    NoSuchWidth(Width),
}

impl Instruction {
    /// The instruction that `bits` encodes, if any. The top half of a 16-bit one is ignored:
    /// [`Width::of`] tells which it is. A doubleword access may name an odd register here, and
    /// a load may post-modify its destination, though [`encode`](Self::encode) refuses both.
    pub fn decode(bits: u32) -> Option<Self> {
        let mut patterns = Width::of(bits as u16).patterns().iter();
        let (form, fields) =
            patterns.find_map(|pattern| Some((pattern.form, pattern.unpack(bits)?)))?;
        Self::from_fields(form, fields)
    }

    /// The shortest encoding.
    pub fn encode(self) -> Result<Encoded, EncodeError> {
        self.encode_as(Width::Short).or_else(|_| self.encode_as(Width::Long))
    }

    /// The encoding of this width. TRAP and every [`Control`](crate::Control) but UNIMPL have
    /// no 32-bit one.
    pub fn encode_as(self, width: Width) -> Result<Encoded, EncodeError> {
        let (form, fields) = self.to_fields()?;
        let pattern = width.patterns().iter().find(|pattern| pattern.form == form);
        let bits = pattern.and_then(|pattern| pattern.pack(fields));
        bits.map(|bits| Encoded { bits, width }).ok_or(EncodeError::NoSuchWidth(width))
    }

    fn from_fields(form: Form, fields: Fields) -> Option<Self> {
        let register = |number| Register::new(number as u8);
        let (rd, rn, rm) = (register(fields.rd), register(fields.rn), register(fields.rm));
        let (selector, subtract) = (fields.selector as usize, fields.subtract != 0);
        let value = fields.immediate as i32;
        let special = || Special::new(selector as u8, value as u8);
        let size = Size::ALL[selector >> 1 & 3];
        let offset = || if subtract { -value } else { value } * size.bytes() as i32;
        let access = |address| match selector & 1 {
            0 => Self::Load { size, rd, address },
            _ => Self::Store { size, rd, address },
        };
        let shift = |op| Self::ShiftImmediate { op, rd, rn, count: value as u8 };
        Some(match form {
            Form::Branch => match Condition::ALL.get(selector) {
                Some(&condition) => Self::Branch { condition, offset: value * 2 },
                None => Self::BranchAndLink { offset: value * 2 },
            },
            Form::Offset => access(Address::Offset { base: rn, offset: offset() }),
            Form::PostOffset => access(Address::PostOffset { base: rn, offset: offset() }),
            Form::Index => access(Address::Index { base: rn, index: rm, subtract }),
            Form::PostIndex => access(Address::PostIndex { base: rn, index: rm, subtract }),
            Form::TestSet => match Size::ALL[selector] {
                Size::Double => return None,
                size => Self::TestSet { size, rd, base: rn, index: rm, subtract },
            },
            Form::MoveImmediate => Self::MoveImmediate { rd, value: value as u16 },
            Form::MoveTop => Self::MoveTop { rd, value: value as u16 },
            Form::AddImmediate => Self::AddImmediate { rd, rn, value },
            Form::SubImmediate => Self::SubImmediate { rd, rn, value },
            Form::ShiftLogical => shift(Shift::ALL[selector]),
            Form::ShiftArithmetic => shift(Shift::Asr),
            Form::BitReverse => Self::BitReverse { rd, rn },
            Form::Alu => Self::Alu { op: AluOp::ALL[selector], rd, rn, rm },
            Form::Fpu => match FpuOp::ALL.get(selector) {
                Some(&op) => Self::Fpu { op, rd, rn, rm },
                None => Self::FpuUnary { op: FpuUnaryOp::ALL[selector - FpuOp::ALL.len()], rd, rn },
            },
            Form::Move => Self::Move { condition: *Condition::ALL.get(selector)?, rd, rn },
            Form::MoveToSpecial => Self::MoveToSpecial { special: special(), rn: rd },
            Form::MoveFromSpecial => Self::MoveFromSpecial { rd, special: special() },
            Form::Jump => Self::Jump { rn },
            Form::JumpAndLink => Self::JumpAndLink { rn },
            Form::Trap => Self::Trap { number: value as u8 },
            Form::Control(control) => Self::Control(control),
        })
    }

    fn to_fields(self) -> Result<(Form, Fields), EncodeError> {
        let none = Fields::default();
        let constant = |value| scaled("constant", value, 1, -1024..=1023);
        Ok(match self {
            Self::Branch { condition, offset } => branch(condition as u32, offset)?,
            Self::BranchAndLink { offset } => branch(LINK, offset)?,
            Self::Jump { rn } => (Form::Jump, none.rn(rn)),
            Self::JumpAndLink { rn } => (Form::JumpAndLink, none.rn(rn)),
            Self::Load { size, rd, address } => access(size, false, rd, address)?,
            Self::Store { size, rd, address } => access(size, true, rd, address)?,
            Self::TestSet { size, rd, base, index, subtract } => {
                scaled("size in bytes", size.bytes() as i32, 1, 1..=4)?;
                let fields = none.rd(rd).rn(base).rm(index).subtract(subtract);
                (Form::TestSet, fields.selector(size as u32))
            }
            Self::MoveImmediate { rd, value } => {
                (Form::MoveImmediate, none.rd(rd).immediate(value.into()))
            }
            Self::MoveTop { rd, value } => (Form::MoveTop, none.rd(rd).immediate(value.into())),
            Self::Move { condition, rd, rn } => {
                (Form::Move, none.rd(rd).rn(rn).selector(condition as u32))
            }
            Self::MoveToSpecial { special, rn } => {
                (Form::MoveToSpecial, none.rd(rn).special(special))
            }
            Self::MoveFromSpecial { rd, special } => {
                (Form::MoveFromSpecial, none.rd(rd).special(special))
            }
            Self::AddImmediate { rd, rn, value } => {
                (Form::AddImmediate, none.rd(rd).rn(rn).immediate(constant(value)?))
            }
            Self::SubImmediate { rd, rn, value } => {
                (Form::SubImmediate, none.rd(rd).rn(rn).immediate(constant(value)?))
            }
            Self::ShiftImmediate { op, rd, rn, count } => {
                let count = scaled("shift count", count.into(), 1, 0..=31)?;
                let fields = none.rd(rd).rn(rn).immediate(count);
                match op {
                    Shift::Asr => (Form::ShiftArithmetic, fields),
                    _ => (Form::ShiftLogical, fields.selector(op as u32)),
                }
            }
            Self::BitReverse { rd, rn } => (Form::BitReverse, none.rd(rd).rn(rn)),
            Self::Alu { op, rd, rn, rm } => {
                (Form::Alu, none.rd(rd).rn(rn).rm(rm).selector(op as u32))
            }
            Self::Fpu { op, rd, rn, rm } => {
                (Form::Fpu, none.rd(rd).rn(rn).rm(rm).selector(op as u32))
            }
            Self::FpuUnary { op, rd, rn } => {
                (Form::Fpu, none.rd(rd).rn(rn).selector(FpuOp::ALL.len() as u32 + op as u32))
            }
            Self::Trap { number } => {
                (Form::Trap, none.immediate(scaled("trap number", number.into(), 1, 0..=63)?))
            }
            Self::Control(control) => (Form::Control(control), none),
        })
    }
}

fn branch(code: u32, offset: i32) -> Result<(Form, Fields), EncodeError> {
    let halfwords = scaled("branch distance", offset, 2, -(1 << 23)..=(1 << 23) - 1)?;
    Ok((Form::Branch, Fields::default().selector(code).immediate(halfwords)))
}

fn access(
    size: Size,
    is_store: bool,
    rd: Register,
    address: Address,
) -> Result<(Form, Fields), EncodeError> {
    if size == Size::Double && !rd.number().is_multiple_of(2) {
        return Err(EncodeError::OddRegister(rd));
    }
    let base = address.base();
    if !is_store
        && address.modifies_base()
        && (base == rd || size == Size::Double && base == rd.next())
    {
        return Err(EncodeError::LoadsItsBase(base));
    }
    let selector = (size as u32) << 1 | u32::from(is_store);
    let fields = Fields::default().rd(rd).rn(base).selector(selector);
    let displaced = |offset| {
        let elements = scaled("byte offset", offset, size.bytes(), -2047..=2047)?;
        Ok(fields.immediate(elements.abs()).subtract(elements < 0))
    };
    Ok(match address {
        Address::Offset { offset, .. } => (Form::Offset, displaced(offset)?),
        Address::PostOffset { offset, .. } => (Form::PostOffset, displaced(offset)?),
        Address::Index { index, subtract, .. } => {
            (Form::Index, fields.rm(index).subtract(subtract))
        }
        Address::PostIndex { index, subtract, .. } => {
            (Form::PostIndex, fields.rm(index).subtract(subtract))
        }
    })
}

/// `value` in units of `multiple`, which must be whole and within `range`.
fn scaled(
    operand: &'static str,
    value: i32,
    multiple: u32,
    range: RangeInclusive<i32>,
) -> Result<i32, EncodeError> {
    let (value, unit) = (i64::from(value), i64::from(multiple));
    let (min, max) = (i64::from(*range.start()) * unit, i64::from(*range.end()) * unit);
    if !(min..=max).contains(&value) {
        Err(EncodeError::OutOfRange { operand, value, min, max })
    } else if value % unit != 0 {
        Err(EncodeError::Misaligned { operand, value, multiple })
    } else {
        Ok((value / unit) as i32)
    }
}

impl Fields {
    fn rd(self, register: Register) -> Self {
        Self { rd: register.number().into(), ..self }
    }

    fn rn(self, register: Register) -> Self {
        Self { rn: register.number().into(), ..self }
    }

    fn rm(self, register: Register) -> Self {
        Self { rm: register.number().into(), ..self }
    }

    fn immediate(self, value: i32) -> Self {
        Self { immediate: value as u32, ..self }
    }

    fn selector(self, selector: u32) -> Self {
        Self { selector, ..self }
    }

    fn subtract(self, subtract: bool) -> Self {
        Self { subtract: subtract.into(), ..self }
    }

    fn special(self, special: Special) -> Self {
        self.selector(special.group().into()).immediate(special.number().into())
    }
}

//! C++'s `<<`: turns a value into text as a stream's flags say, so that no core needs code for it.

use std::iter::repeat_n;
use std::mem::offset_of;

use eshmem_contract::c_library::{Inserted, PART_BYTES, StreamFormat};
use eshmem_contract::mailbox::Kind;
use eshmem_contract::memory::DRAM_SIZE;

use super::ios::{
    BAD, BOOL_AS_WORD, DECIMAL, FIXED, HEXADECIMAL, INTERNAL, LEFT, OCTAL, RIGHT, SCIENTIFIC,
    SHOW_BASE, SHOW_PLUS, SHOW_POINT, UPPER_CASE,
};
use super::{Caller, Failure, fault};
use crate::format::{self, Counts, Value};
use crate::relay::files::Errno;

/// A call's second operand is a length times this, plus what is inserted.
const KINDS: u32 = 16;
const NO_PRECISION: i32 = -1;

/// A value's text, with the padding that goes into it.
struct Field {
    text: Vec<u8>,
    before_padding: usize,
    padding: usize,
    fill: u8,
    /// Whether it uses the stream's width up.
    is_formatted: bool,
}

impl Field {
    fn plain(text: Vec<u8>) -> Self {
        Self { text, before_padding: 0, padding: 0, fill: 0, is_formatted: false }
    }

    /// `std::internal` puts the padding after the first `prefix` bytes.
    fn padded(stream: &StreamFormat, text: Vec<u8>, prefix: usize) -> Self {
        let before_padding = match stream.flags & (LEFT | RIGHT | INTERNAL) {
            LEFT => text.len(),
            INTERNAL => prefix,
            _ => 0,
        };
        let padding = (stream.width.max(0) as usize).saturating_sub(text.len());
        Self { text, before_padding, padding, fill: stream.fill, is_formatted: true }
    }

    fn bytes(&self) -> impl Iterator<Item = u8> {
        let (before, after) = self.text.split_at(self.before_padding);
        before.iter().copied().chain(repeat_n(self.fill, self.padding)).chain(after.iter().copied())
    }
}

impl Caller<'_, '_> {
    /// Serves `Call::Insert`.
    pub(super) fn insert(&mut self, at: u32, what: u32, operand: u32) -> Result<u32, Failure> {
        self.with_stream(at, |caller, stream| {
            let field = caller.field(stream, what, operand)?;
            let written = caller.write(stream.file.into(), &Vec::from_iter(field.bytes()))?;
            Ok((written, field.is_formatted))
        })
    }

    /// Serves `Call::InsertPart`.
    pub(super) fn insert_part(&mut self, at: u32, what: u32, part: u32) -> Result<u32, Failure> {
        self.with_stream(at, |caller, stream| {
            let (operand, skipped) = (caller.word(part)?, caller.word(part.wrapping_add(4))?);
            let field = caller.field(stream, what, operand)?;
            let bytes = Vec::from_iter(field.bytes().skip(skipped as usize).take(PART_BYTES));
            caller.store(part.wrapping_add(8), &bytes)?;
            Ok((bytes.len() as u32, field.is_formatted && bytes.len() < PART_BYTES))
        })
    }

    /// Runs `work`, unless the stream at `at` has failed before. It gives the answer, and whether
    /// the width is used up. An `errno` from it makes the stream bad.
    fn with_stream(
        &mut self,
        at: u32,
        work: impl FnOnce(&mut Self, &StreamFormat) -> Result<(u32, bool), Failure>,
    ) -> Result<u32, Failure> {
        let stream = self.stream_format(at)?;
        if stream.state != 0 {
            return Ok(0);
        }
        match work(self, &stream) {
            Ok((answer, true)) if stream.width != 0 => {
                self.store(at + offset_of!(StreamFormat, width) as u32, &[0; 4]).map(|()| answer)
            }
            Err(Failure::Errno(_)) => self.set_stream_state(at, BAD).map(|()| 0),
            result => result.map(|(answer, _)| answer),
        }
    }

    fn field(&mut self, stream: &StreamFormat, what: u32, operand: u32) -> Result<Field, Failure> {
        if stream.width > DRAM_SIZE as i32 {
            return Err(fault(format!("it printed more than {DRAM_SIZE} bytes at once")));
        }
        let kind = Inserted::from_number(what % KINDS).ok_or(Errno::Invalid)?;
        let (length, word, flags) = (what / KINDS, operand.to_le_bytes(), stream.flags);
        let text = |text| Field::padded(stream, text, 0);
        match kind {
            Inserted::Bytes => Ok(Field::plain(self.load(operand, length)?)),
            Inserted::Byte => Ok(Field::plain(vec![word[0]])),
            Inserted::Text => Ok(text(self.load(operand, length)?)),
            Inserted::Char => Ok(text(vec![word[0]])),
            Inserted::String if operand == 0 => Err(Errno::Invalid.into()),
            Inserted::String => Ok(text(self.text(operand)?)),
            Inserted::Bool if flags & BOOL_AS_WORD != 0 => {
                Ok(text((operand != 0).to_string().into()))
            }
            Inserted::Bool | Inserted::I32 => integer(stream, 'd', &word),
            Inserted::I16 => integer(stream, 'd', &word[..2]),
            Inserted::U32 => integer(stream, 'u', &word),
            Inserted::I64 => integer(stream, 'd', &self.load(operand, 8)?),
            Inserted::U64 => integer(stream, 'u', &self.load(operand, 8)?),
            Inserted::Pointer => {
                number(stream, true, 'x', NO_PRECISION, Value::new(Kind::U32, &word))
            }
            Inserted::F32 => float(stream, Value::new(Kind::F32, &word)),
            Inserted::F64 => float(stream, Value::new(Kind::F64, &self.load(operand, 8)?)),
        }
    }
}

/// `decimal` is `printf`'s letter for the type.
fn integer(stream: &StreamFormat, decimal: char, bytes: &[u8]) -> Result<Field, Failure> {
    let letter = match stream.flags & (DECIMAL | OCTAL | HEXADECIMAL) {
        OCTAL => 'o',
        HEXADECIMAL => in_case(stream, 'x'),
        _ => decimal,
    };
    // `Value` takes its width from its bytes.
    number(
        stream,
        stream.flags & SHOW_BASE != 0,
        letter,
        NO_PRECISION,
        Value::new(Kind::I64, bytes),
    )
}

fn float(stream: &StreamFormat, value: Value) -> Result<Field, Failure> {
    let (letter, precision) = match stream.flags & (FIXED | SCIENTIFIC) {
        0 => (in_case(stream, 'g'), stream.precision),
        FIXED => ('f', stream.precision),
        SCIENTIFIC => (in_case(stream, 'e'), stream.precision),
        _ => (in_case(stream, 'a'), NO_PRECISION),
    };
    number(stream, stream.flags & SHOW_POINT != 0, letter, precision, value)
}

fn in_case(stream: &StreamFormat, letter: char) -> char {
    if stream.flags & UPPER_CASE == 0 { letter } else { letter.to_ascii_uppercase() }
}

/// The standard defines a number's text by a conversion of `printf`.
fn number(
    stream: &StreamFormat,
    is_alternate: bool,
    letter: char,
    precision: i32,
    value: Value,
) -> Result<Field, Failure> {
    let plus = if stream.flags & SHOW_PLUS == 0 { "" } else { "+" };
    let alternate = if is_alternate { "#" } else { "" };
    let counts = Counts { width: 0, precision: precision as u32 };
    let text = format::value(&format!("%{plus}{alternate}*.*{letter}"), counts, value)
        .map_err(|problem| fault(problem.to_string()))?;
    let prefix = match text[..] {
        [_, b'x' | b'X', ..] => 2,
        [b'+' | b'-', ..] => 1,
        _ => 0,
    };
    Ok(Field::padded(stream, text, prefix))
}

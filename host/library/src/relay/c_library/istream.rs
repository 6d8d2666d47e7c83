//! C++'s `>>` on `cin`: reads a value as the stream's flags say, so that no core needs code for it.

use eshmem_contract::c_library::{Extracted, Number};

use super::input::Input;
use super::ios::{AT_END, DECIMAL, FAILED, HEXADECIMAL, OCTAL, SKIP_SPACES};
use super::{Caller, Failure, number, skip};
use crate::relay::files::Errno;

const NO_BYTE: u32 = u32::MAX;

/// A number's bytes, and whether they are what its text says.
type Value = (Vec<u8>, bool);

impl Caller<'_, '_> {
    /// Serves `Call::Extract`.
    pub(super) fn extract(&mut self, at: u32, kind: u32, to: u32) -> Result<u32, Failure> {
        let kind = Extracted::from_number(kind).ok_or(Errno::Invalid)?;
        let stream = self.stream_format(at)?;
        if stream.state != 0 {
            return self.set_stream_state(at, stream.state | FAILED).map(|()| NO_BYTE);
        }
        let mut input = Input::from_file(stream.file.into());
        if stream.flags & SKIP_SPACES != 0 {
            self.skip_spaces(&mut input)?;
            if self.peek(&mut input)?.is_none() {
                return self.set_stream_state(at, AT_END | FAILED).map(|()| NO_BYTE);
            }
        }
        let base = match stream.flags & (DECIMAL | OCTAL | HEXADECIMAL) {
            0 => 0,
            OCTAL => 8,
            HEXADECIMAL => 16,
            _ => 10,
        };
        let text = match kind {
            Extracted::Char => self.take(&mut input, 1, |_| true)?,
            Extracted::F32 | Extracted::F64 => self.item(&mut input, usize::MAX).decimal()?,
            _ => self.item(&mut input, usize::MAX).integer(base)?,
        };
        let (bytes, is_right) = match kind {
            Extracted::Char => (text.clone(), !text.is_empty()),
            Extracted::I16 => integer(&text, base, 2, true),
            Extracted::U16 => integer(&text, base, 2, false),
            Extracted::I32 => integer(&text, base, 4, true),
            Extracted::U32 => integer(&text, base, 4, false),
            Extracted::I64 => integer(&text, base, 8, true),
            Extracted::U64 => integer(&text, base, 8, false),
            Extracted::F32 => float(&text, Number::F32, 4, f32::INFINITY.to_bits().into()),
            Extracted::F64 => float(&text, Number::F64, 8, f64::INFINITY.to_bits()),
        };
        // After a character, looking ahead would make a terminal wait.
        let is_at_end =
            if kind == Extracted::Char { !is_right } else { self.peek(&mut input)?.is_none() };
        self.stream(stream.file.into())?.unread(input.unused());
        self.store(to, &bytes)?;
        let state = if is_at_end { AT_END } else { 0 } | if is_right { 0 } else { FAILED };
        self.set_stream_state(at, state)?;
        Ok(text.last().map_or(NO_BYTE, |&byte| byte.into()))
    }
}

/// What is no number gives 0, and one that is out of range the nearest.
fn integer(mut text: &[u8], base: u32, size: usize, is_signed: bool) -> Value {
    let is_negative = !skip(&mut text, b'+') && skip(&mut text, b'-');
    let Some(magnitude) = number::magnitude(&mut text, base).filter(|_| text.is_empty()) else {
        return (vec![0; size], false);
    };
    let most = (1_i128 << (8 * size - usize::from(is_signed))) - 1;
    let value = if is_negative { -magnitude } else { magnitude };
    let fitted = match is_signed {
        true => value.clamp(-most - 1, most),
        false if magnitude > most => most,
        false => value,
    };
    (fitted.to_le_bytes()[..size].into(), fitted == value)
}

/// Likewise, where the nearest is the largest finite one.
fn float(text: &[u8], kind: Number, size: usize, infinity: u64) -> Value {
    let parsed = number::parse(text, kind, 10);
    if text.is_empty() || parsed.length != text.len() {
        return (vec![0; size], false);
    }
    let is_infinite = parsed.bits & infinity == infinity;
    ((parsed.bits - u64::from(is_infinite)).to_le_bytes()[..size].into(), !is_infinite)
}

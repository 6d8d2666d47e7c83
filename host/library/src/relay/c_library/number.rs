//! `strtol`, `strtod` and their kin.

use eshmem_contract::c_library::Number;

use super::float::{self, Format};
use super::{is_space, take_while};

/// The number at the start of a text.
#[derive(Debug, Default, PartialEq)]
pub struct Parsed {
    pub bits: u64,
    /// The bytes that it takes, or 0 if there is none.
    pub length: usize,
    pub is_out_of_range: bool,
}

pub fn parse(text: &[u8], kind: Number, base: u32) -> Parsed {
    let mut rest = text;
    take_while(&mut rest, is_space);
    let is_negative = rest.starts_with(b"-");
    skip_any(&mut rest, &["+", "-"]);
    let mut signed = |format: Format| {
        let (bits, is_out_of_range) = format.take(&mut rest)?;
        Some((if is_negative { bits | format.sign_bit() } else { bits }, is_out_of_range))
    };
    let parsed = match kind {
        Number::F32 => signed(float::SINGLE),
        Number::F64 => signed(float::DOUBLE),
        _ => magnitude(&mut rest, base).map(|magnitude| integer(magnitude, kind, is_negative)),
    };
    let length = text.len() - rest.len();
    parsed.map_or_else(Parsed::default, |(bits, is_out_of_range)| Parsed {
        bits,
        length,
        is_out_of_range,
    })
}

/// Takes the first of `words` that `text` starts with, in either case.
pub fn skip_any(text: &mut &[u8], words: &[&str]) -> bool {
    let starts = |word: &&&str| {
        text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
    };
    words.iter().find(starts).map(|word| *text = &text[word.len()..]).is_some()
}

/// Whether `start`, which more text follows, already holds all of its first number.
pub fn ends_in(mut start: &[u8]) -> bool {
    take_while(&mut start, is_space);
    start.iter().any(|byte| !byte.is_ascii_alphanumeric() && !b"+-._()".contains(byte))
}

/// Takes an integer with no sign off `text`. With base 0, its prefix gives the base.
pub fn magnitude(text: &mut &[u8], base: u32) -> Option<i128> {
    let has_prefix = matches!(**text, [b'0', b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit());
    let base = match base {
        0 | 16 if has_prefix => {
            *text = &text[2..];
            16
        }
        0 if text.starts_with(b"0") => 8,
        0 => 10,
        2..=36 => base,
        _ => return None,
    };
    let digits = take_while(text, |byte| char::from(byte).is_digit(base));
    let digits = str::from_utf8(digits).ok().filter(|digits| !digits.is_empty())?;
    Some(i128::from_str_radix(digits, base).unwrap_or(i128::MAX))
}

fn integer(magnitude: i128, kind: Number, is_negative: bool) -> (u64, bool) {
    let value = if is_negative { -magnitude } else { magnitude };
    let most = match kind {
        Number::I32 => i32::MAX.into(),
        Number::U32 => u32::MAX.into(),
        Number::I64 => i64::MAX.into(),
        _ => i128::from(u64::MAX),
    };
    let fitted = match kind {
        Number::I32 | Number::I64 => value.clamp(-most - 1, most),
        _ if magnitude > most => most,
        _ => value,
    };
    (fitted as u64, fitted != value)
}

//! Turns the raw values that PEs send into text, so that no formatting code is on a core.

mod printf;
mod rust;
#[cfg(test)]
mod tests;

use std::mem::offset_of;

use eshmem_contract::float::{Float, NO_COUNT};
use eshmem_contract::mailbox::Kind;
use eshmem_contract::spec::{Count, Spec};

/// The most text that one print can make.
const MAX_TEXT_BYTES: usize = 256 << 20;

/// A value to print.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Value<'a> {
    Integer(Integer),
    F32(f32),
    F64(f64),
    Bool(bool),
    Char(char),
    Text(&'a [u8]),
}

/// An integer of any type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Integer {
    /// Zero-extended.
    raw: u128,
    bits: u32,
    is_signed: bool,
}

impl Integer {
    /// Its bits, read as two's complement.
    fn signed(self) -> i128 {
        (self.raw << (128 - self.bits)) as i128 >> (128 - self.bits)
    }
}

/// The width and precision for a placeholder that takes them from arguments.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counts {
    pub width: u32,
    pub precision: u32,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum FormatError {
    #[error("it printed a value that does not suit the placeholder `{0}`")]
    Unsuitable(String),
    #[error("it printed with a width or precision over {0}")]
    CountTooBig(usize),
    #[error("it printed more than {} MiB at once", MAX_TEXT_BYTES >> 20)]
    TextTooBig,
}

/// The bytes in a value of this kind. Text has no fixed size.
pub(crate) fn size_of_kind(kind: Kind) -> Option<usize> {
    match kind {
        Kind::U8 | Kind::I8 | Kind::Bool => Some(1),
        Kind::U16 | Kind::I16 => Some(2),
        Kind::U32 | Kind::I32 | Kind::F32 | Kind::Char => Some(4),
        Kind::U64 | Kind::I64 | Kind::F64 => Some(8),
        Kind::U128 | Kind::I128 => Some(16),
        Kind::Str => None,
    }
}

impl<'a> Value<'a> {
    /// The value that a core stores as `bytes`.
    pub fn new(kind: Kind, bytes: &'a [u8]) -> Self {
        let raw = bytes.iter().take(16).rfold(0, |raw, &byte| raw << 8 | u128::from(byte));
        let integer = |is_signed| Integer { raw, bits: 8 * bytes.len() as u32, is_signed };
        match kind {
            Kind::U8 | Kind::U16 | Kind::U32 | Kind::U64 | Kind::U128 => {
                Self::Integer(integer(false))
            }
            Kind::I8 | Kind::I16 | Kind::I32 | Kind::I64 | Kind::I128 => {
                Self::Integer(integer(true))
            }
            Kind::F32 => Self::F32(f32::from_bits(raw as u32)),
            Kind::F64 => Self::F64(f64::from_bits(raw as u64)),
            Kind::Bool => Self::Bool(raw != 0),
            Kind::Char => Self::Char(char::from_u32(raw as u32).unwrap_or('\u{fffd}')),
            Kind::Str => Self::Text(bytes),
        }
    }
}

/// The text for a piece's `placeholder`, Rust's or C's.
pub(crate) fn value(
    placeholder: &str,
    counts: Counts,
    value: Value,
) -> Result<Vec<u8>, FormatError> {
    let text = match placeholder.strip_prefix('%') {
        Some(conversion) => {
            printf::Conversion::parse(conversion, counts)?.and_then(|c| c.format(value))
        }
        None => {
            rust::Style::parse(placeholder, counts)?.and_then(|s| s.format(value)).map(Vec::from)
        }
    };
    text.ok_or_else(|| FormatError::Unsuitable(placeholder.to_owned()))
}

/// The text that `Debug` gives a slice.
pub(crate) fn slice<'a>(
    placeholder: &str,
    counts: Counts,
    values: impl Iterator<Item = Value<'a>>,
) -> Result<Vec<u8>, FormatError> {
    let unsuitable = || FormatError::Unsuitable(placeholder.to_owned());
    let style = rust::Style::parse(placeholder, counts)?.ok_or_else(unsuitable)?;
    let mut text = String::from("[");
    for (index, value) in values.enumerate() {
        let element = style.format(value).ok_or_else(unsuitable)?;
        text.extend(match (style.is_alternate(), index) {
            (true, 0) => ["\n    ", &element, ",\n"],
            (true, _) => ["    ", &element, ",\n"],
            (false, 0) => ["", &element, ""],
            (false, _) => [", ", &element, ""],
        });
        if text.len() > MAX_TEXT_BYTES {
            return Err(FormatError::TextTooBig);
        }
    }
    Ok((text + "]").into_bytes())
}

/// The text for the `bytes` of a [`Float`], unless they are damaged.
pub(crate) fn float(bytes: &[u8]) -> Option<String> {
    let word = |offset: usize| bytemuck::pod_read_unaligned::<u32>(&bytes[offset..][..4]);
    let count = |offset| (word(offset) != NO_COUNT).then(|| Count::Fixed(word(offset) as u16));
    let style = char::from(bytes[offset_of!(Float, style)]).to_string();
    let spec = Spec {
        fill: char::from_u32(word(offset_of!(Float, fill)))?,
        align: Some(bytes[offset_of!(Float, align)].into()),
        plus: bytes[offset_of!(Float, plus)] != 0,
        alternate: false,
        zero: bytes[offset_of!(Float, zero)] != 0,
        width: count(offset_of!(Float, width)),
        precision: count(offset_of!(Float, precision)),
        style: style.trim(),
    };
    let kind = if bytes[offset_of!(Float, bytes)] == 4 { Kind::F32 } else { Kind::F64 };
    let value = Value::new(kind, &bytes[offset_of!(Float, bits)..][..size_of_kind(kind)?]);
    rust::Style::new(spec, Counts::default()).ok()?.format(value)
}

fn checked_count(count: u32, most: usize) -> Result<usize, FormatError> {
    Some(count as usize).filter(|&count| count <= most).ok_or(FormatError::CountTooBig(most))
}

//! What the formats of `printf` and `scanf` share: how they name and size their arguments.

use std::collections::BTreeMap;

use super::{Failure, fault, take_while};

/// The bytes of a `wchar_t`.
pub const WIDE_SIZE: usize = 4;

/// Numbers the arguments of one format, from 1. Either all are named, as by `%2$d`, or none.
#[derive(Default)]
pub struct Positions {
    are_named: Option<bool>,
    /// The bytes of each argument.
    sizes: BTreeMap<u32, u32>,
}

impl Positions {
    /// The position of an argument of `size` bytes: the one named, or else the next.
    pub fn claim(&mut self, named: Option<u32>, size: u32) -> Result<u32, Failure> {
        if *self.are_named.get_or_insert(named.is_some()) != named.is_some() {
            return Err(fault("its format numbers some arguments, as in `%1$d`, and not others"));
        }
        let position = named.unwrap_or(self.sizes.len() as u32 + 1);
        if position == 0 {
            return Err(fault("its format names argument 0, and the first is `%1$`"));
        }
        if *self.sizes.entry(position).or_insert(size) != size {
            return Err(fault(format!("its format gives argument {position} two types")));
        }
        Ok(position)
    }

    /// Where each argument lies, in a list that starts at `next`.
    pub fn addresses(&self, mut next: u32) -> Result<Vec<u32>, Failure> {
        let address = |(expected, (&position, &size)): (u32, (&u32, &u32))| {
            if position != expected {
                let cause = format!("its format skips argument {expected}, whose size is unknown");
                return Err(fault(cause));
            }
            let address = next.wrapping_add(size - 1) & !(size - 1);
            next = address.wrapping_add(size);
            Ok(address)
        };
        (1..).zip(&self.sizes).map(address).collect()
    }
}

/// Takes a decimal number off `format`.
pub fn count(format: &mut &[u8]) -> Option<u32> {
    let digits = take_while(format, |byte| byte.is_ascii_digit());
    let add = |sum: u32, digit: &u8| sum.saturating_mul(10).saturating_add((digit - b'0').into());
    (!digits.is_empty()).then(|| digits.iter().fold(0, add))
}

/// Takes the `2$` of `%2$d` off `format`.
pub fn named_position(format: &mut &[u8]) -> Option<u32> {
    let mut rest = *format;
    let position = count(&mut rest)?;
    *format = rest.strip_prefix(b"$")?;
    Some(position)
}

/// A conversion's length modifier.
#[derive(Clone, Copy, PartialEq)]
pub enum Length {
    Char,
    Short,
    /// None, or one for a type that is as wide as `int`.
    Plain,
    Long,
    LongLong,
}

impl Length {
    pub fn take(format: &mut &[u8]) -> Self {
        match take_while(format, |byte| b"hlLqjzZt".contains(&byte)) {
            b"hh" => Self::Char,
            b"h" => Self::Short,
            b"l" => Self::Long,
            b"ll" | b"L" | b"q" | b"j" => Self::LongLong,
            _ => Self::Plain,
        }
    }

    pub fn integer_size(self) -> usize {
        match self {
            Self::Char => 1,
            Self::Short => 2,
            Self::Plain | Self::Long => 4,
            Self::LongLong => 8,
        }
    }

    /// Takes the conversion's letter off `format`. POSIX's `C` and `S` stand for `lc` and `ls`.
    pub fn with_letter(self, format: &mut &[u8]) -> (Self, u8) {
        match format.split_off_first() {
            Some(letter @ (b'C' | b'S')) => (Self::Long, letter.to_ascii_lowercase()),
            letter => (self, letter.copied().unwrap_or(0)),
        }
    }
}

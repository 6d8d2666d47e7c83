//! Walks a `scanf` format and its arguments.

use std::collections::VecDeque;

use eshmem_contract::c_library::Number;

use super::{Caller, Failure, integer_size, is_space, number, take_while};

const EOF: u32 = u32::MAX;

/// What is being scanned.
struct Input {
    /// Read and not yet used.
    ahead: VecDeque<u8>,
    /// The file that has more, if any.
    file: Option<u32>,
    used: usize,
}

impl Caller<'_, '_> {
    pub(super) fn scan_text(&mut self, text: u32, format: u32, next: u32) -> Result<u32, Failure> {
        let ahead = self.text(text)?.into();
        self.scan(&mut Input { ahead, file: None, used: 0 }, format, next)
    }

    pub(super) fn scan_file(&mut self, file: u32, format: u32, next: u32) -> Result<u32, Failure> {
        let mut input = Input { ahead: VecDeque::new(), file: Some(file), used: 0 };
        let count = self.scan(&mut input, format, next)?;
        self.stream(file)?.unread(input.ahead.make_contiguous());
        Ok(count)
    }

    fn peek(&mut self, input: &mut Input, index: usize) -> Result<Option<u8>, Failure> {
        if let Some(file) = input.file.filter(|_| index == input.ahead.len()) {
            input.ahead.extend(self.read(file, 1, None)?);
        }
        Ok(input.ahead.get(index).copied())
    }

    /// The next bytes that are `wanted`, up to `most`, which stay in the input.
    fn look(
        &mut self,
        input: &mut Input,
        most: usize,
        wanted: impl Fn(u8) -> bool,
    ) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::new();
        while bytes.len() < most
            && let Some(byte) = self.peek(input, bytes.len())?.filter(|&byte| wanted(byte))
        {
            bytes.push(byte);
        }
        Ok(bytes)
    }

    fn take(
        &mut self,
        input: &mut Input,
        most: usize,
        wanted: impl Fn(u8) -> bool,
    ) -> Result<Vec<u8>, Failure> {
        self.look(input, most, wanted).inspect(|bytes| input.advance(bytes.len()))
    }

    fn scan(&mut self, input: &mut Input, format: u32, mut next: u32) -> Result<u32, Failure> {
        let format = self.text(format)?;
        let (mut format, mut stored) = (&format[..], 0);
        while let Some(&first) = format.split_off_first() {
            let has_matched = if is_space(first) {
                self.take(input, usize::MAX, is_space).map(|_| true)?
            } else if first != b'%' {
                !self.take(input, 1, |byte| byte == first)?.is_empty()
            } else {
                let is_skipped = !take_while(&mut format, |byte| byte == b'*').is_empty();
                let converted = self.convert_input(input, &mut format)?;
                if let Some((letter, bytes)) = &converted
                    && !is_skipped
                    && *letter != b'%'
                {
                    let address = self.word_argument(&mut next)?;
                    self.store(address, bytes)?;
                    stored += u32::from(*letter != b'n');
                }
                converted.is_some()
            };
            if !has_matched {
                return Ok(if stored == 0 && self.peek(input, 0)?.is_none() {
                    EOF
                } else {
                    stored
                });
            }
        }
        Ok(stored)
    }

    /// Takes one conversion off `format`. If the input matches, gives its letter and what it stores.
    fn convert_input(
        &mut self,
        input: &mut Input,
        format: &mut &[u8],
    ) -> Result<Option<(u8, Vec<u8>)>, Failure> {
        let width = take_while(format, |byte| byte.is_ascii_digit());
        let width: Option<usize> = String::from_utf8_lossy(width).parse().ok();
        let most = width.unwrap_or(usize::MAX);
        let is_double = matches!(format.first(), Some(b'l' | b'L'));
        let size = integer_size(format) as usize;
        let Some(&letter) = format.split_off_first() else { return Ok(None) };
        if !b"c[n".contains(&letter) {
            self.take(input, usize::MAX, is_space)?;
        }
        let terminated =
            |text: Vec<u8>| if text.is_empty() { text } else { [&text[..], b"\0"].concat() };
        let mut number = |kind, base, size: usize| -> Result<Vec<u8>, Failure> {
            let is_part = |byte: u8| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte);
            let parsed = number::parse(&self.look(input, most, is_part)?, kind, base);
            input.advance(parsed.length);
            Ok(parsed.bits.to_le_bytes()[..if parsed.length == 0 { 0 } else { size }].into())
        };
        let bytes = match letter.to_ascii_lowercase() {
            b'd' => number(Number::I64, 10, size)?,
            b'i' => number(Number::I64, 0, size)?,
            b'u' => number(Number::U64, 10, size)?,
            b'o' => number(Number::U64, 8, size)?,
            b'x' | b'p' => number(Number::U64, 16, size)?,
            b'a' | b'e' | b'f' | b'g' if is_double => number(Number::F64, 10, 8)?,
            b'a' | b'e' | b'f' | b'g' => number(Number::F32, 10, 4)?,
            b'%' => self.take(input, 1, |byte| byte == b'%')?,
            b'c' => self.take(input, width.unwrap_or(1), |_| true)?,
            b's' => terminated(self.take(input, most, |byte| !is_space(byte))?),
            b'[' => terminated(self.take(input, most, set(format))?),
            b'n' => (input.used as u64).to_le_bytes()[..size].into(),
            _ => Vec::new(),
        };
        Ok((!bytes.is_empty()).then_some((letter, bytes)))
    }
}

impl Input {
    fn advance(&mut self, count: usize) {
        self.ahead.drain(..count);
        self.used += count;
    }
}

/// Takes what follows `%[` off `format`.
fn set<'a>(format: &mut &'a [u8]) -> impl Fn(u8) -> bool + use<'a> {
    let is_negated = format.starts_with(b"^");
    let rest = &format[usize::from(is_negated)..];
    let end = rest.iter().skip(1).position(|&byte| byte == b']').map_or(rest.len(), |end| end + 1);
    let members = &rest[..end];
    *format = rest.get(end + 1..).unwrap_or_default();
    move |byte| {
        let (mut rest, mut is_member) = (members, false);
        while let [low, b'-', high, tail @ ..] | [low @ high, tail @ ..] = rest {
            is_member |= (low..=high).contains(&&byte);
            rest = tail;
        }
        is_member != is_negated
    }
}

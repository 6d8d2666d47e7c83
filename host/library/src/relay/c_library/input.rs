//! What `scanf` reads, a byte at a time. It never looks further ahead than one.

use std::collections::VecDeque;

use super::{Caller, Failure, is_space};

/// A text or a file that is being scanned.
pub struct Input {
    /// Read and not yet used.
    ahead: VecDeque<u8>,
    /// The file that has more, if any.
    file: Option<u32>,
    used: usize,
}

impl Input {
    pub fn from_text(text: Vec<u8>) -> Self {
        Self { ahead: text.into(), file: None, used: 0 }
    }

    pub fn from_file(file: u32) -> Self {
        Self { ahead: VecDeque::new(), file: Some(file), used: 0 }
    }

    pub fn used(&self) -> usize {
        self.used
    }

    pub fn unused(&mut self) -> &[u8] {
        self.ahead.make_contiguous()
    }
}

impl<'r, 'a> Caller<'r, 'a> {
    pub(super) fn peek(&mut self, input: &mut Input) -> Result<Option<u8>, Failure> {
        if let Some(file) = input.file.filter(|_| input.ahead.is_empty()) {
            input.ahead.extend(self.read(file, 1, None)?);
            // A terminal would wait for another end of file.
            input.file.take_if(|_| input.ahead.is_empty());
        }
        Ok(input.ahead.front().copied())
    }

    /// Takes the next bytes that are `wanted`, up to `most`.
    pub(super) fn take(
        &mut self,
        input: &mut Input,
        most: usize,
        wanted: impl Fn(u8) -> bool,
    ) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::new();
        while bytes.len() < most && self.peek(input)?.is_some_and(&wanted) {
            bytes.extend(input.ahead.pop_front());
        }
        input.used += bytes.len();
        Ok(bytes)
    }

    pub(super) fn skip_spaces(&mut self, input: &mut Input) -> Result<(), Failure> {
        self.take(input, usize::MAX, is_space).map(drop)
    }

    /// Starts to read a number of up to `width` bytes.
    pub(super) fn item<'i>(&'i mut self, input: &'i mut Input, width: usize) -> Item<'i, 'r, 'a> {
        Item { caller: self, input, width, text: Vec::new() }
    }
}

/// C's input item: the longest run of bytes that a number could start with. They are used up even
/// if they turn out to be none, and then the text is empty.
pub struct Item<'i, 'r, 'a> {
    caller: &'i mut Caller<'r, 'a>,
    input: &'i mut Input,
    width: usize,
    text: Vec<u8>,
}

impl Item<'_, '_, '_> {
    /// With base 0, the prefix gives the base.
    pub fn integer(&mut self, base: u32) -> Result<Vec<u8>, Failure> {
        self.one_of("+-")?;
        let has_zero = self.one_of("0")?;
        let base = match base {
            0 | 16 if has_zero && self.one_of("x")? => 16,
            0 if has_zero => 8,
            0 => 10,
            base => base,
        };
        self.digits(base)?;
        Ok(self.text_if(true))
    }

    pub fn pointer(&mut self) -> Result<Vec<u8>, Failure> {
        if !self.one_of("(")? {
            return self.integer(16);
        }
        Ok(if self.word("nil)")? { b"0".into() } else { Vec::new() })
    }

    pub fn float(&mut self) -> Result<Vec<u8>, Failure> {
        self.one_of("+-")?;
        let is_number = if self.one_of("i")? {
            self.word("nf")? && (!self.one_of("i")? || self.word("nity")?)
        } else if self.one_of("n")? {
            self.word("an")? && (!self.one_of("(")? || self.rest_of_payload()?)
        } else {
            self.finite()?
        };
        Ok(self.text_if(is_number))
    }

    /// C++'s streams know no infinity, NaN or hexadecimal float.
    pub fn decimal(&mut self) -> Result<Vec<u8>, Failure> {
        self.one_of("+-")?;
        let is_number = self.digits_and_exponent(10, "e", false)?;
        Ok(self.text_if(is_number))
    }

    fn rest_of_payload(&mut self) -> Result<bool, Failure> {
        self.take(usize::MAX, |byte| byte.is_ascii_alphanumeric() || byte == b'_')?;
        self.one_of(")")
    }

    fn finite(&mut self) -> Result<bool, Failure> {
        let has_zero = self.one_of("0")?;
        match has_zero && self.one_of("x")? {
            true => self.digits_and_exponent(16, "p", false),
            false => self.digits_and_exponent(10, "e", has_zero),
        }
    }

    fn digits_and_exponent(
        &mut self,
        base: u32,
        exponent_mark: &str,
        has_zero: bool,
    ) -> Result<bool, Failure> {
        let mut has_digits = self.digits(base)? || has_zero;
        has_digits |= self.one_of(".")? && self.digits(base)?;
        if has_digits && self.one_of(exponent_mark)? {
            self.one_of("+-")?;
            self.digits(10)?;
        }
        Ok(has_digits)
    }

    fn text_if(&mut self, is_number: bool) -> Vec<u8> {
        if is_number { std::mem::take(&mut self.text) } else { Vec::new() }
    }

    fn digits(&mut self, base: u32) -> Result<bool, Failure> {
        self.take(usize::MAX, |byte| char::from(byte).is_digit(base))
    }

    /// Takes as much of `word` as comes next, in either case, and tells whether that was all.
    fn word(&mut self, word: &str) -> Result<bool, Failure> {
        word.bytes().try_fold(true, |has_matched, letter| {
            Ok(has_matched && self.take(1, |byte| byte.to_ascii_lowercase() == letter)?)
        })
    }

    fn one_of(&mut self, letters: &str) -> Result<bool, Failure> {
        self.take(1, |byte| letters.as_bytes().contains(&byte.to_ascii_lowercase()))
    }

    /// Whether it took anything.
    fn take(&mut self, most: usize, wanted: impl Fn(u8) -> bool) -> Result<bool, Failure> {
        let taken = self.caller.take(self.input, most.min(self.width - self.text.len()), wanted)?;
        self.text.extend(&taken);
        Ok(!taken.is_empty())
    }
}

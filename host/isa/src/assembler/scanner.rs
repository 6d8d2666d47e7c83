//! Reads the words and signs of one statement.

use super::{Place, Problem};
use crate::{Register, Special};

/// The unread part of a statement, which never starts with a space.
#[derive(Clone, Copy)]
pub(super) struct Scanner<'a>(&'a str);

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self(text.trim())
    }

    pub fn rest(self) -> &'a str {
        self.0
    }

    /// Reads `sign` if it is next.
    pub fn eat(&mut self, sign: &str) -> bool {
        self.0.strip_prefix(sign).map(|rest| *self = Self::new(rest)).is_some()
    }

    pub fn expect(&mut self, sign: &str) -> Result<(), Problem> {
        if self.eat(sign) { Ok(()) } else { Err(self.expected(&format!("`{sign}`"))) }
    }

    pub fn expect_end(self) -> Result<(), Problem> {
        if self.0.is_empty() { Ok(()) } else { Err(self.expected("the end of the statement")) }
    }

    pub fn expected(self, what: &str) -> Problem {
        let found = match self.0 {
            "" => "nothing".to_owned(),
            rest => format!("`{rest:.40}`"),
        };
        Problem::Expected { expected: what.to_owned(), found }
    }

    /// Reads a name or a number, if `convert` accepts it.
    pub fn word_as<T>(&mut self, convert: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let rest = self.0.trim_start_matches(is_letter);
        let word = &self.0[..self.0.len() - rest.len()];
        let value = Some(word).filter(|word| !word.is_empty()).and_then(convert)?;
        *self = Self::new(rest);
        Some(value)
    }

    pub fn word(&mut self) -> Option<&'a str> {
        self.word_as(Some)
    }

    /// Reads a word and then `sign`, or else nothing.
    pub fn word_before(&mut self, sign: &str) -> Option<&'a str> {
        let mut ahead = *self;
        let word = ahead.word().filter(|_| ahead.eat(sign))?;
        *self = ahead;
        Some(word)
    }

    pub fn register(&mut self) -> Result<Register, Problem> {
        self.word_as(Register::from_name).ok_or_else(|| self.expected("a register"))
    }

    /// Reads a register and the comma after it.
    pub fn leading_register(&mut self) -> Result<Register, Problem> {
        let register = self.register()?;
        self.expect(",").map(|()| register)
    }

    pub fn special(&mut self) -> Result<Special, Problem> {
        self.word_as(Special::from_name).ok_or_else(|| self.expected("a special register"))
    }

    /// Reads text between two `quote`s, with backslash escapes.
    pub fn quoted(&mut self, quote: char) -> Option<Vec<u8>> {
        let (mut rest, mut bytes) = (self.0.strip_prefix(quote)?, Vec::new());
        while !rest.starts_with(quote) {
            let length = match rest.strip_prefix('\\') {
                Some(escape) => {
                    let (byte, length) = escaped(escape)?;
                    bytes.push(byte);
                    1 + length
                }
                None => {
                    let length = rest.chars().next()?.len_utf8();
                    bytes.extend(&rest.as_bytes()[..length]);
                    length
                }
            };
            rest = &rest[length..];
        }
        *self = Self::new(&rest[1..]);
        Some(bytes)
    }
}

/// The byte that follows a backslash, and the length of its text.
fn escaped(text: &str) -> Option<(u8, usize)> {
    let number = |start: usize, radix: u32, most: usize| {
        let digits = text[start..].chars().take(most).take_while(|it| it.is_digit(radix)).count();
        Some((u32::from_str_radix(&text[start..][..digits], radix).ok()? as u8, start + digits))
    };
    let byte = match *text.as_bytes().first()? {
        b'0'..=b'7' => return number(0, 8, 3),
        b'x' => return number(1, 16, 8),
        b'b' => 8,
        b'f' => 12,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        literal @ (b'\\' | b'"' | b'\'') => literal,
        _ => return None,
    };
    Some((byte, 1))
}

/// Whether it can be part of a name or a number.
pub(super) fn is_letter(letter: char) -> bool {
    letter.is_alphanumeric() || "_.$".contains(letter)
}

/// One statement, without comments.
#[derive(Clone)]
pub(super) struct Line {
    pub place: Place,
    pub text: String,
}

/// The place that the C preprocessor's `# 12 "file.S"` gives the next line.
fn line_marker(text: &str) -> Option<Place> {
    let mut scanner = Scanner::new(text.strip_prefix("# ")?);
    let line = scanner.word_as(|word| word.parse::<u32>().ok())? as usize;
    Some(Place { file: Some(String::from_utf8_lossy(&scanner.quoted('"')?).into()), line })
}

/// Cuts the text of `file` into statements.
pub(super) fn split(text: &str, file: Option<&str>) -> Vec<Line> {
    let mut statements = Vec::new();
    let (mut place, mut in_comment) = (Place { file: file.map(Into::into), line: 1 }, false);
    for mut rest in text.trim_start_matches('\u{feff}').lines() {
        if let Some(next) = line_marker(rest) {
            place = next;
            continue;
        }
        let mut end = |text| statements.push(Line { place: place.clone(), text });
        let mut statement = String::new();
        while let Some(first) = rest.chars().next() {
            let mut length = first.len_utf8();
            match first {
                '*' if in_comment && rest.starts_with("*/") => (in_comment, length) = (false, 2),
                _ if in_comment => {}
                '/' if rest.starts_with("/*") => (in_comment, length) = (true, 2),
                '/' if rest.starts_with("//") => break,
                ';' => break,
                '#' if statement.is_empty() => break,
                '`' => end(std::mem::take(&mut statement)),
                '"' | '\'' => {
                    // In a macro's body, a backslash may also start a parameter.
                    let mut is_escaped = false;
                    let closes = |letter| {
                        let was_escaped = is_escaped;
                        is_escaped = !was_escaped && letter == '\\';
                        !was_escaped && letter == first
                    };
                    length = rest[1..].find(closes).map_or(1, |inside| inside + 2);
                    statement.push_str(&rest[..length]);
                }
                _ if first.is_whitespace() && statement.is_empty() => {}
                _ => statement.push(first),
            }
            rest = &rest[length..];
        }
        end(statement);
        place.line += 1;
    }
    statements.retain(|statement| !statement.text.is_empty());
    statements
}

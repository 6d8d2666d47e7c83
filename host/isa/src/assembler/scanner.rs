//! Reads the words and signs of one statement.

use super::Problem;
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
        let rest = self.0.trim_start_matches(|c: char| c.is_alphanumeric() || "_.$".contains(c));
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
    pub fn quoted(&mut self, quote: char) -> Option<String> {
        let mut chars = self.0.strip_prefix(quote)?.chars();
        let mut text = String::new();
        loop {
            text.push(match chars.next()? {
                '\\' => match chars.next()? {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    '0' if !chars.as_str().starts_with(|c: char| c.is_ascii_digit()) => '\0',
                    literal @ ('\\' | '"' | '\'') => literal,
                    _ => return None,
                },
                end if end == quote => break,
                plain => plain,
            });
        }
        *self = Self::new(chars.as_str());
        Some(text)
    }
}

/// Cuts `text` into statements without comments, each with its line number.
pub(super) fn split(text: &str) -> Vec<(usize, String)> {
    let mut statements = Vec::new();
    let mut in_comment = false;
    for (line, mut rest) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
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
                '`' => statements.push((line, std::mem::take(&mut statement))),
                '"' | '\'' => {
                    let mut scanner = Scanner(rest);
                    let after = scanner.quoted(first).map_or(0, |_| scanner.0.len());
                    length = rest.trim_end().len() - after;
                    statement.push_str(&rest[..length]);
                }
                _ if first.is_whitespace() && statement.is_empty() => {}
                _ => statement.push(first),
            }
            rest = &rest[length..];
        }
        statements.push((line, statement));
    }
    statements.retain(|(_, statement)| !statement.is_empty());
    statements
}

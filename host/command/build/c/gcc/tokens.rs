//! Preprocessed C or C++ as tokens, and changes to it that leave every line where it was.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Error, anyhow};

#[derive(Clone)]
struct Token {
    span: Range<usize>,
    /// An index into [`Source::files`].
    file: usize,
    line: usize,
}

/// One translation unit. Tokens go by their index, and those of eshmem's own headers are left out.
#[derive(Clone)]
pub struct Source {
    bytes: Vec<u8>,
    tokens: Vec<Token>,
    /// Every file that it was made from.
    pub files: Vec<String>,
    /// The text of each `#pragma`, and its place.
    pub pragmas: Vec<(String, String)>,
    /// By the offset at which each starts: where it ends, and what stands there instead.
    edits: BTreeMap<usize, (usize, String)>,
    appendix: String,
}

impl Source {
    /// `is_ours` tells the headers that need no change by their paths.
    pub fn new(bytes: Vec<u8>, is_ours: impl Fn(&str) -> bool) -> Self {
        let (mut tokens, mut files, mut pragmas) = (Vec::new(), vec![String::new()], Vec::new());
        let (mut at, mut file, mut line, mut is_skipped) = (0, 0, 1, false);
        while let Some(&first) = bytes.get(at) {
            let rest = &bytes[at..];
            let is_directive = first == b'#' && (at == 0 || bytes[at - 1] == b'\n');
            let length = match first {
                b'\n' => 1,
                _ if is_directive || is_skipped => run(rest, |byte| byte != b'\n'),
                _ if first.is_ascii_whitespace() => 1,
                _ => {
                    let length = token_length(rest);
                    tokens.push(Token { span: at..at + length, file, line });
                    length
                }
            };
            if !is_directive {
                line +=
                    if is_skipped { usize::from(first == b'\n') } else { lines(&rest[..length]) };
            } else if let Some((number, name)) = line_marker(&rest[..length]) {
                (line, is_skipped) = (number.saturating_sub(1), is_ours(&name));
                file = files.iter().position(|known| *known == name).unwrap_or(files.len());
                files.extend((file == files.len()).then_some(name));
            } else if let Some(text) = rest[..length].strip_prefix(b"#pragma ") {
                let place = format!("{}:{line}", files[file]);
                pragmas.push((String::from_utf8_lossy(text).into(), place));
            }
            at += length;
        }
        Self { bytes, tokens, files, pragmas, edits: BTreeMap::new(), appendix: String::new() }
    }

    pub fn count(&self) -> usize {
        self.tokens.len()
    }

    /// A name, a number, a literal or one sign. Past either end it is empty.
    pub fn token(&self, index: usize) -> &str {
        let Some(token) = self.tokens.get(index) else { return "" };
        str::from_utf8(&self.bytes[token.span.clone()]).unwrap_or("\u{fffd}")
    }

    pub fn file_and_line(&self, index: usize) -> (&str, usize) {
        (&self.files[self.tokens[index].file], self.tokens[index].line)
    }

    /// A token's place, as `file:line`.
    pub fn place(&self, index: usize) -> String {
        let (file, line) = self.file_and_line(index);
        format!("{file}:{line}")
    }

    pub fn error(&self, index: usize, message: impl std::fmt::Display) -> Error {
        anyhow!("{}: {message}", self.place(index))
    }

    /// The bracket that closes the one at `open`, or else the end.
    pub fn closing(&self, open: usize) -> usize {
        let mut depth = 0;
        let closes = |&index: &usize| {
            match self.token(index) {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth -= 1,
                _ => {}
            }
            depth <= 0
        };
        (open..self.count()).find(closes).unwrap_or(self.count())
    }

    /// Cuts `tokens` at each `separator` that is in no brackets.
    pub fn split(&self, tokens: Range<usize>, separator: &str) -> Vec<Range<usize>> {
        let (mut parts, mut start, mut index) = (Vec::new(), tokens.start, tokens.start);
        while index < tokens.end {
            if self.token(index) == separator {
                parts.push(start..index);
                start = index + 1;
            }
            index = self.closing(index) + 1;
        }
        parts.push(start..tokens.end);
        parts
    }

    /// The tokens before the one at `index`, back to the end of the last statement or declaration.
    pub fn declaration_before(&self, index: usize) -> Vec<&str> {
        let earlier = (0..index).rev().map(|index| self.token(index));
        earlier.take_while(|token| !matches!(*token, ";" | "{" | "}")).collect()
    }

    /// What adjacent string literals spell, if `tokens` are nothing else.
    pub fn string(&self, tokens: Range<usize>) -> Option<String> {
        let mut bytes = Vec::new();
        for token in self.tokens.get(tokens).filter(|tokens| !tokens.is_empty())? {
            match &self.bytes[token.span.clone()] {
                [b'"', inside @ .., b'"'] => bytes.extend(unescape(inside)),
                [b'R', b'"', inside @ .., b'"'] => {
                    let fence = inside.iter().position(|&byte| byte == b'(')? + 1;
                    bytes.extend(inside.get(fence..inside.len() - fence)?);
                }
                _ => return None,
            }
        }
        Some(String::from_utf8_lossy(&bytes).into())
    }

    /// Each attribute of every `__attribute__((...))`, with its name bare of underscores. Its
    /// tokens are that name, and then any arguments in their parentheses.
    pub fn attributes(&self) -> Vec<(String, Range<usize>)> {
        let starts = (0..self.count()).filter(|&index| {
            matches!(self.token(index), "__attribute__" | "__attribute")
                && [self.token(index + 1), self.token(index + 2)] == ["(", "("]
        });
        let lists = starts.flat_map(|index| self.split(index + 3..self.closing(index + 2), ","));
        let named =
            |tokens: Range<usize>| (self.token(tokens.start).trim_matches('_').into(), tokens);
        lists.filter(|tokens| !tokens.is_empty()).map(named).collect()
    }

    /// The text of `tokens` on one line, with the changes made inside it so far.
    pub fn text(&self, tokens: Range<usize>) -> String {
        let span = self.tokens[tokens.start].span.start..self.tokens[tokens.end - 1].span.end;
        let text = String::from_utf8_lossy(&self.render(span)).into_owned();
        Vec::from_iter(text.lines().filter(|line| !line.starts_with('#'))).join(" ")
    }

    /// Puts `text`, which has one line, in place of `tokens` and of any change inside them. With
    /// no tokens, it goes before the one at which they would start.
    pub fn replace(&mut self, tokens: Range<usize>, text: &str) {
        if tokens.is_empty() {
            let after = self.tokens[tokens.start - 1].span.end;
            let (_, earlier) = self.edits.entry(after).or_insert((after, String::new()));
            return earlier.insert_str(0, &format!(" {text} "));
        }
        let span = self.tokens[tokens.start].span.start..self.tokens[tokens.end - 1].span.end;
        let mut text = format!(" {text} ");
        for line in String::from_utf8_lossy(&self.bytes[span.clone()]).split('\n').skip(1) {
            text.extend(["\n", if line.starts_with('#') { line } else { "" }]);
        }
        if let Some((_, inserted)) = self.edits.get(&span.start).filter(|it| it.0 == span.start) {
            text.insert_str(0, inserted);
        }
        self.edits.retain(|start, _| !span.contains(start));
        self.edits.insert(span.start, (span.end, text));
    }

    /// Adds declarations at the end, where they raise no warning.
    pub fn append(&mut self, text: &str) {
        self.appendix.extend(["\n# 1 \"<eshmem>\" 3\n", text, "\n"]);
    }

    pub fn is_changed(&self) -> bool {
        !self.edits.is_empty() || !self.appendix.is_empty()
    }

    /// The whole text, with all changes.
    pub fn to_bytes(&self) -> Vec<u8> {
        [&self.render(0..self.bytes.len()), self.appendix.as_bytes()].concat()
    }

    fn render(&self, span: Range<usize>) -> Vec<u8> {
        let (mut bytes, mut done) = (Vec::new(), span.start);
        for (&start, (end, text)) in self.edits.range(span.clone()) {
            bytes.extend(&self.bytes[done..start]);
            bytes.extend(text.as_bytes());
            done = *end;
        }
        bytes.extend(self.bytes.get(done..span.end).unwrap_or_default());
        bytes
    }
}

/// A string literal that spells `text`, for C or for an assembler. It has nothing that means more
/// in an `asm` statement's template.
pub fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?%{|}$".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", String::from_iter(text.bytes().map(escape)))
}

/// The value of an integer literal.
pub fn integer(token: &str) -> Option<u32> {
    match token.trim_end_matches(['u', 'U', 'l', 'L']) {
        digits if digits.starts_with("0x") || digits.starts_with("0X") => {
            u32::from_str_radix(&digits[2..], 16).ok()
        }
        digits => u32::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok(),
    }
}

fn run(bytes: &[u8], goes_on: impl Fn(u8) -> bool) -> usize {
    bytes.iter().position(|&byte| !goes_on(byte)).unwrap_or(bytes.len())
}

fn lines(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte == b'\n').count()
}

fn token_length(rest: &[u8]) -> usize {
    let is_letter = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..);
    match rest[0] {
        b'0'..=b'9' => run(rest, |byte| is_letter(byte) || matches!(byte, b'.' | b'\'')),
        quote @ (b'"' | b'\'') => {
            let mut length = 1;
            while rest.get(length).is_some_and(|&byte| byte != quote && byte != b'\n') {
                length += if rest[length] == b'\\' { 2 } else { 1 };
            }
            rest.len().min(length + 1)
        }
        first if is_letter(first) => {
            let length = run(rest, is_letter);
            length + raw_string_length(&rest[..length], &rest[length..]).unwrap_or(0)
        }
        _ => 1,
    }
}

/// The length of C++'s `"fence(text)fence"`, where `prefix` makes it a raw string.
fn raw_string_length(prefix: &[u8], rest: &[u8]) -> Option<usize> {
    let is_raw = matches!(prefix, b"R" | b"LR" | b"uR" | b"UR" | b"u8R");
    let inside = rest.strip_prefix(b"\"").filter(|_| is_raw)?;
    let end = [b")", &inside[..run(inside, |byte| byte != b'(')], b"\""].concat();
    Some(rest.windows(end.len()).position(|window| window == end)? + end.len())
}

/// Reads `# 12 "file.c"`.
fn line_marker(directive: &[u8]) -> Option<(usize, String)> {
    let rest = directive.strip_prefix(b"# ")?;
    let (digits, rest) = rest.split_at(run(rest, |byte| byte.is_ascii_digit()));
    let name = rest.strip_prefix(b" \"")?;
    let name = unescape(&name[..name.iter().rposition(|&byte| byte == b'"')?]);
    Some((str::from_utf8(digits).ok()?.parse().ok()?, String::from_utf8_lossy(&name).into()))
}

fn unescape(mut rest: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let number = |digits: &[u8], radix: u32| {
        let digits = digits.iter().map_while(|&digit| char::from(digit).to_digit(radix));
        digits.fold((0u8, 0), |(value, count), digit| {
            (value.wrapping_mul(radix as u8).wrapping_add(digit as u8), count + 1)
        })
    };
    while let Some(&first) = rest.first() {
        let (byte, length) = match rest {
            [b'\\', b'0'..=b'7', ..] => {
                let (value, count) = number(&rest[1..rest.len().min(4)], 8);
                (value, 1 + count)
            }
            [b'\\', b'x', digits @ ..] => {
                let (value, count) = number(digits, 16);
                (value, 2 + count)
            }
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', other, ..] => (*other, 2),
            _ => (first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    bytes
}

//! What follows the colon in a Rust placeholder. The print macros and the host both read it.

/// A parsed format spec, as `std::fmt` defines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spec<'a> {
    /// The padding character.
    pub fill: char,
    /// `<`, `^` or `>`.
    pub align: Option<char>,
    /// The `+` flag.
    pub plus: bool,
    /// The `#` flag.
    pub alternate: bool,
    /// The `0` flag.
    pub zero: bool,
    /// The least width.
    pub width: Option<Count<'a>>,
    /// The precision.
    pub precision: Option<Count<'a>>,
    /// What selects the trait: empty, `?`, `x?`, `X?`, `x`, `X`, `o`, `b`, `e`, `E` or `p`.
    pub style: &'a str,
}

/// A width or a precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count<'a> {
    /// Written out.
    Fixed(u16),
    /// `name$` or `1$`: taken from this argument.
    Argument(&'a str),
    /// `.*`: taken from the next argument.
    Next,
}

impl<'a> Spec<'a> {
    /// Parses the text after the colon, unless it is no valid spec.
    pub fn parse(text: &'a str) -> Option<Self> {
        let is_align = |c| matches!(c, '<' | '^' | '>');
        let mut chars = text.chars();
        let (fill, align, mut rest) = match (chars.next(), chars.next()) {
            (Some(fill), Some(align)) if is_align(align) => (fill, Some(align), chars.as_str()),
            (Some(align), _) if is_align(align) => (' ', Some(align), &text[1..]),
            _ => (' ', None, text),
        };
        let plus = eat(&mut rest, '+');
        if !plus {
            // Rust accepts this flag and ignores it.
            eat(&mut rest, '-');
        }
        let alternate = eat(&mut rest, '#');
        let zero = !rest.starts_with("0$") && eat(&mut rest, '0');
        let width = count(&mut rest);
        let precision = match eat(&mut rest, '.') {
            true if eat(&mut rest, '*') => Some(Count::Next),
            true => count(&mut rest),
            false => None,
        };
        let style = rest.trim_end();
        matches!(style, "" | "?" | "x?" | "X?" | "x" | "X" | "o" | "b" | "e" | "E" | "p")
            .then_some(Self { fill, align, plus, alternate, zero, width, precision, style })
    }
}

fn eat(text: &mut &str, flag: char) -> bool {
    text.strip_prefix(flag).map(|rest| *text = rest).is_some()
}

fn count<'a>(text: &mut &'a str) -> Option<Count<'a>> {
    let after_name = text.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    if let Some(rest) = after_name.strip_prefix('$') {
        let name = &text[..text.len() - after_name.len()];
        *text = rest;
        return Some(Count::Argument(name));
    }
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = text[..text.len() - rest.len()].parse().ok()?;
    *text = rest;
    Some(Count::Fixed(number))
}

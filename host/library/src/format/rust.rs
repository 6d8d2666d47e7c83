//! Rust's placeholders. `std::fmt` does all but the fill, which it cannot take at run time.

use std::fmt::{self, Binary, Debug, Display, LowerExp, LowerHex, Octal, UpperExp, UpperHex};

use eshmem_contract::spec::{Count, Spec};

use super::{Counts, FormatError, Value, checked_count};

/// The largest width or precision, which is `std::fmt`'s.
const MAX_COUNT: usize = u16::MAX as usize;

/// One of the formatting traits' `fmt` methods.
type Method<T> = fn(&T, &mut fmt::Formatter) -> fmt::Result;

/// A spec with its width and precision known.
#[derive(Clone, Copy)]
pub(super) struct Style<'a> {
    spec: Spec<'a>,
    width: usize,
    precision: Option<usize>,
}

impl<'a> Style<'a> {
    pub fn parse(placeholder: &'a str, counts: Counts) -> Result<Option<Self>, FormatError> {
        let spec = Spec::parse(placeholder.strip_prefix(':').unwrap_or(placeholder));
        spec.map(|spec| Self::new(spec, counts)).transpose()
    }

    pub fn new(mut spec: Spec<'a>, counts: Counts) -> Result<Self, FormatError> {
        let resolve = |count, argument| match count {
            None => Ok(None),
            Some(Count::Fixed(count)) => Ok(Some(count.into())),
            Some(_) => checked_count(argument, MAX_COUNT).map(Some),
        };
        let mut width = resolve(spec.width, counts.width)?;
        if spec.style == "p" {
            // `#` pads a pointer to all of its digits, and the cores' have eight.
            spec.zero |= spec.alternate;
            width = width.or(spec.alternate.then_some(10));
            (spec.style, spec.alternate) = ("x", true);
        }
        let precision = resolve(spec.precision, counts.precision)?;
        Ok(Self { spec, width: width.unwrap_or(0), precision })
    }

    pub fn is_alternate(self) -> bool {
        self.spec.alternate
    }

    /// The text, unless the value's type lacks the spec's trait.
    pub fn format(self, value: Value) -> Option<String> {
        let is_debug = self.spec.style.ends_with('?');
        match value {
            Value::Integer(integer) => {
                let in_radix: Method<u128> = match self.spec.style {
                    "x" | "x?" => LowerHex::fmt,
                    "X" | "X?" => UpperHex::fmt,
                    "o" => Octal::fmt,
                    "b" => Binary::fmt,
                    _ if integer.is_signed => return self.number(integer.signed()),
                    _ => return self.number(integer.raw),
                };
                Some(self.pad(self.render(&integer.raw, in_radix, true), '>'))
            }
            Value::F32(number) => self.number(number),
            Value::F64(number) => self.number(number),
            // These two ignore the width and the precision when they quote.
            Value::Char(character) if is_debug => Some(format!("{character:?}")),
            Value::Text(text) if is_debug => Some(format!("{:?}", String::from_utf8_lossy(text))),
            _ if !is_debug && !self.spec.style.is_empty() => None,
            Value::Bool(truth) => Some(self.text(truth)),
            Value::Char(character) => Some(self.text(character)),
            Value::Text(text) => Some(self.text(String::from_utf8_lossy(text))),
        }
    }

    fn number<T: Display + Debug + LowerExp + UpperExp>(mut self, number: T) -> Option<String> {
        let method: Method<T> = match self.spec.style {
            "" => Display::fmt,
            "?" | "x?" | "X?" => Debug::fmt,
            "e" => LowerExp::fmt,
            "E" => UpperExp::fmt,
            _ => return None,
        };
        if matches!(self.spec.style, "e" | "E") {
            // `std::fmt` counts the digit before the point too, and panics past its limit.
            self.precision = self.precision.map(|precision| precision.min(MAX_COUNT - 1));
        }
        Some(self.pad(self.render(&number, method, true), '>'))
    }

    fn text<T: Display>(self, text: T) -> String {
        self.pad(self.render(&text, Display::fmt, false), '<')
    }

    /// Applies the flags and the precision. Only numbers heed the `0` flag.
    fn render<T>(self, value: &T, method: Method<T>, is_number: bool) -> String {
        let value = fmt::from_fn(|f| method(value, f));
        let width = if self.spec.zero && is_number { self.width } else { 0 };
        match (self.spec.plus, self.spec.alternate, self.precision) {
            (false, false, None) => format!("{value:0width$}"),
            (false, true, None) => format!("{value:#0width$}"),
            (true, false, None) => format!("{value:+0width$}"),
            (true, true, None) => format!("{value:+#0width$}"),
            (false, false, Some(precision)) => format!("{value:0width$.precision$}"),
            (false, true, Some(precision)) => format!("{value:#0width$.precision$}"),
            (true, false, Some(precision)) => format!("{value:+0width$.precision$}"),
            (true, true, Some(precision)) => format!("{value:+#0width$.precision$}"),
        }
    }

    fn pad(self, text: String, default_align: char) -> String {
        let missing = self.width.saturating_sub(text.chars().count());
        let before = match self.spec.align.unwrap_or(default_align) {
            '<' => 0,
            '^' => missing / 2,
            _ => missing,
        };
        let fill = |count| std::iter::repeat_n(self.spec.fill, count);
        fill(before).chain(text.chars()).chain(fill(missing - before)).collect()
    }
}

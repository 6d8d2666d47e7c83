//! One conversion of C's `printf`. Where C leaves a choice, this follows glibc.

use super::{Counts, FormatError, Integer, Value, checked_count};

/// The digits of a double before its point or after it that can be other than zero.
const MAX_EXACT_DIGITS: usize = 1100;

/// The largest width or precision.
const MAX_COUNT: usize = 1 << 24;

/// What follows a `%`.
pub(super) struct Conversion {
    is_left: bool,
    is_alternate: bool,
    pads_with_zeros: bool,
    /// What stands before a number that is not negative.
    plus: &'static str,
    width: usize,
    precision: Option<usize>,
    letter: char,
}

impl Conversion {
    pub fn parse(text: &str, counts: Counts) -> Result<Option<Self>, FormatError> {
        let rest = text.trim_start_matches(['-', '+', ' ', '#', '0']);
        let flags = &text[..text.len() - rest.len()];
        let Some(letter) = rest.chars().next_back() else { return Ok(None) };
        let sizes = &rest[..rest.len() - letter.len_utf8()];
        let (width, precision) = match sizes.split_once('.') {
            Some((width, precision)) => (width, count(precision, counts.precision)),
            None => (sizes, Some(-1)),
        };
        let (Some(width), Some(precision)) = (count(width, counts.width), precision) else {
            return Ok(None);
        };
        let checked = |count| checked_count(count, MAX_COUNT);
        let plus = ["+", " "].into_iter().find(|&flag| flags.contains(flag));
        Ok(Some(Self {
            is_left: flags.contains('-') || width < 0,
            is_alternate: flags.contains('#'),
            pads_with_zeros: flags.contains('0'),
            plus: plus.unwrap_or(""),
            width: checked(width.unsigned_abs())?,
            precision: precision.try_into().ok().map(checked).transpose()?,
            letter,
        }))
    }

    /// The text, unless the conversion is for another kind of value.
    pub fn format(mut self, value: Value) -> Option<Vec<u8>> {
        let is_float = "aefg".contains(self.letter.to_ascii_lowercase());
        let whole = |raw| Value::Integer(Integer { raw, bits: 32, is_signed: false });
        Some(match (self.letter, value) {
            ('s', Value::Text(text)) => {
                self.pad("", &text[..text.len().min(self.precision.unwrap_or(usize::MAX))], false)
            }
            ('c', Value::Char(character)) => self.pad("", character.to_string().as_bytes(), false),
            ('c', Value::Integer(integer)) => self.pad("", &[integer.raw as u8], false),
            ('p', Value::Integer(Integer { raw: 0, .. })) => self.pad("", b"(nil)", false),
            ('p', _) => {
                (self.letter, self.is_alternate) = ('x', true);
                self.format(value)?
            }
            ('d' | 'i' | 'u' | 'o' | 'x' | 'X' | 'b' | 'B', Value::Integer(integer)) => {
                self.integer(integer)
            }
            (_, Value::Bool(truth)) => self.format(whole(truth.into()))?,
            (_, Value::Char(character)) => self.format(whole(u32::from(character).into()))?,
            (_, Value::F32(number)) if is_float => self.float(number.into()),
            (_, Value::F64(number)) if is_float => self.float(number),
            _ => return None,
        })
    }

    fn integer(&self, integer: Integer) -> Vec<u8> {
        let Integer { raw, bits, is_signed } = integer;
        let radix_mark = |mark| if self.is_alternate && raw != 0 { mark } else { "" };
        let (prefix, mut digits) = match self.letter {
            'u' => ("", raw.to_string()),
            'o' => ("", format!("{raw:o}")),
            'x' => (radix_mark("0x"), format!("{raw:x}")),
            'X' => (radix_mark("0X"), format!("{raw:X}")),
            'b' => (radix_mark("0b"), format!("{raw:b}")),
            'B' => (radix_mark("0B"), format!("{raw:b}")),
            // C widens a narrow unsigned value to an int, which keeps it positive.
            _ if !is_signed && bits < 32 => (self.plus, raw.to_string()),
            _ => (self.sign(integer.signed() < 0), integer.signed().unsigned_abs().to_string()),
        };
        if raw == 0 {
            digits.clear();
        }
        let leading_zeros = self.precision.unwrap_or(1).saturating_sub(digits.len());
        let needs_zero = self.letter == 'o' && self.is_alternate;
        digits.insert_str(0, &"0".repeat(leading_zeros.max(needs_zero.into())));
        self.pad(prefix, digits.as_bytes(), self.precision.is_none())
    }

    fn float(&self, number: f64) -> Vec<u8> {
        let mut prefix = self.sign(number.is_sign_negative()).to_owned();
        let (magnitude, precision) = (number.abs(), self.precision.unwrap_or(6));
        let mut text = if number.is_finite() {
            let (mut digits, exponent) = match self.letter.to_ascii_lowercase() {
                'f' => (fixed(magnitude, precision), String::new()),
                'e' => with_exponent(scientific(magnitude, precision)),
                'g' => self.general(magnitude, precision.max(1)),
                _ => {
                    prefix += "0x";
                    hexadecimal(magnitude, self.precision)
                }
            };
            if self.is_alternate && !digits.contains('.') {
                digits.push('.');
            }
            digits + &exponent
        } else {
            String::from(if number.is_nan() { "nan" } else { "inf" })
        };
        if self.letter.is_ascii_uppercase() {
            prefix.make_ascii_uppercase();
            text.make_ascii_uppercase();
        }
        self.pad(&prefix, text.as_bytes(), number.is_finite())
    }

    /// `%g`: the digits, and the exponent if it has one.
    fn general(&self, magnitude: f64, significant: usize) -> (String, String) {
        let (digits, exponent) = scientific(magnitude, significant - 1);
        let (mut digits, exponent) = match significant as i32 - 1 - exponent {
            decimals @ 0.. if exponent >= -4 => {
                (fixed(magnitude, decimals as usize), String::new())
            }
            _ => with_exponent((digits, exponent)),
        };
        if !self.is_alternate && digits.contains('.') {
            digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
        }
        (digits, exponent)
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        if is_negative { "-" } else { self.plus }
    }

    fn pad(&self, prefix: &str, body: &[u8], allows_zeros: bool) -> Vec<u8> {
        let (prefix, missing) =
            (prefix.as_bytes(), self.width.saturating_sub(prefix.len() + body.len()));
        if self.is_left {
            [prefix, body, &b" ".repeat(missing)].concat()
        } else if self.pads_with_zeros && allows_zeros {
            [prefix, &b"0".repeat(missing), body].concat()
        } else {
            [&b" ".repeat(missing), prefix, body].concat()
        }
    }
}

/// A width or a precision as written, where `*` stands for `argument`.
fn count(text: &str, argument: u32) -> Option<i32> {
    match text {
        "" => Some(0),
        "*" => Some(argument as i32),
        _ => text.parse().ok(),
    }
}

fn fixed(magnitude: f64, decimals: usize) -> String {
    let exact = decimals.min(MAX_EXACT_DIGITS);
    format!("{magnitude:.exact$}") + &"0".repeat(decimals - exact)
}

/// The digits, with one before the point, and the power of ten.
fn scientific(magnitude: f64, decimals: usize) -> (String, i32) {
    let exact = decimals.min(MAX_EXACT_DIGITS);
    let text = format!("{magnitude:.exact$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    (digits.to_owned() + &"0".repeat(decimals - exact), exponent.parse().unwrap_or(0))
}

fn with_exponent((digits, exponent): (String, i32)) -> (String, String) {
    (digits, format!("e{exponent:+03}"))
}

/// `%a`: the digits and the exponent.
fn hexadecimal(magnitude: f64, precision: Option<usize>) -> (String, String) {
    const FRACTION_DIGITS: usize = 13;
    let (biased, fraction) = (magnitude.to_bits() >> 52, magnitude.to_bits() & ((1 << 52) - 1));
    let exponent = if magnitude == 0.0 { 0 } else { biased.max(1) as i32 - 1023 };
    let mantissa = u64::from(biased != 0) << 52 | fraction;

    let needed = FRACTION_DIGITS.saturating_sub(fraction.trailing_zeros() as usize / 4);
    let decimals = precision.unwrap_or(needed);
    let kept = decimals.min(FRACTION_DIGITS);
    let unit = 1 << (4 * (FRACTION_DIGITS - kept));
    let (truncated, rest) = (mantissa / unit, mantissa % unit);
    let rounds_up = 2 * rest > unit || 2 * rest == unit && truncated % 2 == 1;

    let mut digits = format!("{:01$x}", truncated + u64::from(rounds_up), kept + 1);
    if decimals > 0 {
        digits.insert(1, '.');
    }
    (digits + &"0".repeat(decimals - kept), format!("p{exponent:+}"))
}

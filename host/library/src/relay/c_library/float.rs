//! `strtod` and `strtof`, after the sign. Where C leaves a choice, this follows glibc.

use super::number::{magnitude, skip_any};
use super::take_while;

/// One of IEEE 754's binary formats.
#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    fraction_bits: u32,
    exponent_bits: u32,
}

pub const SINGLE: Format = Format { fraction_bits: 23, exponent_bits: 8 };
pub const DOUBLE: Format = Format { fraction_bits: 52, exponent_bits: 11 };

/// A subnormal double has no more significant digits than this.
const MOST_DIGITS: usize = 800;

impl Format {
    pub fn sign_bit(self) -> u64 {
        1 << (self.fraction_bits + self.exponent_bits)
    }

    fn least_normal(self) -> u64 {
        1 << self.fraction_bits
    }

    fn infinity(self) -> u64 {
        self.sign_bit() - self.least_normal()
    }

    /// The bits of the number that it takes off `text`, and whether that overflows or underflows.
    /// A number underflows if it is below the least normal one, and has no exact form.
    pub fn take(self, text: &mut &[u8]) -> Option<(u64, bool)> {
        if skip_any(text, &["infinity", "inf"]) {
            return Some((self.infinity(), false));
        }
        if skip_any(text, &["nan"]) {
            let quiet = self.least_normal() / 2;
            return Some((
                self.infinity() | quiet | payload(text).unwrap_or(0) & (quiet - 1),
                false,
            ));
        }
        let mut after_prefix = *text;
        if skip_any(&mut after_prefix, &["0x"])
            && let Some(number) = Written::take(&mut after_prefix, 16)
        {
            *text = after_prefix;
            return Some(self.hexadecimal(&number));
        }
        Written::take(text, 10).map(|number| self.decimal(&number))
    }

    fn decimal(self, number: &Written) -> (u64, bool) {
        let (bits, value) = self.nearest(number);
        // Doubled, a number just below the least normal one is rounded with the usual precision.
        let is_tiny = bits <= self.least_normal()
            && self.nearest(&number.doubled()).0 < 2 * self.least_normal();
        let is_exact = || {
            let exact = format!("{value:.MOST_DIGITS$e}");
            Written::take(&mut exact.as_bytes(), 10).is_some_and(|it| it.digits == number.digits)
        };
        (bits, bits == self.infinity() || is_tiny && !is_exact())
    }

    fn nearest(self, number: &Written) -> (u64, f64) {
        let digits = String::from_utf8_lossy(&number.digits);
        let text = format!("0.{digits}e{}", number.exponent + digits.len() as i64);
        if self == SINGLE {
            let value: f32 = text.parse().unwrap_or_default();
            (value.to_bits().into(), value.into())
        } else {
            let value: f64 = text.parse().unwrap_or_default();
            (value.to_bits(), value)
        }
    }

    fn hexadecimal(self, number: &Written) -> (u64, bool) {
        // More digits than a double has. The rest matter only in not being zero, as the last is not.
        let (head, tail) = number.digits.split_at(number.digits.len().min(20));
        let head = magnitude(&mut &*head, 16).unwrap_or(0) as u128;
        let mantissa = head | u128::from(!tail.is_empty());
        let exponent = number.exponent + 4 * tail.len() as i64;
        let Some(top_bit) = mantissa.checked_ilog2() else { return (0, false) };

        // The mantissa in units of 2 to the power of `unit`, to the nearest even, and if that is exact.
        let round = |unit: i64| match unit - exponent {
            shift @ ..=0 => (mantissa << -shift, true),
            shift => {
                let divisor = 1 << shift.min(100);
                let (whole, rest) = (mantissa / divisor, mantissa % divisor);
                let rounds_up = 2 * rest > divisor || 2 * rest == divisor && whole % 2 == 1;
                (whole + u128::from(rounds_up), rest == 0)
            }
        };
        let fraction_bits = i64::from(self.fraction_bits);
        let least_unit = 2 - (1 << (self.exponent_bits - 1)) - fraction_bits;
        let normal_unit = exponent + i64::from(top_bit) - fraction_bits;
        let unit = normal_unit.max(least_unit);
        let (rounded, is_exact) = round(unit);
        // The leading 1, and a carry out of the fraction, add to the exponent's field.
        let bits = (((unit - least_unit) as u128) << fraction_bits) + rounded;
        let bits = bits.min(self.infinity().into()) as u64;
        let carries = round(normal_unit).0 == 2 << fraction_bits;
        let is_tiny = normal_unit + i64::from(carries) < least_unit;
        (bits, bits == self.infinity() || is_tiny && !is_exact)
    }
}

/// Takes the `(...)` that may follow `nan`, and gives the number in it.
fn payload(text: &mut &[u8]) -> Option<u64> {
    let mut rest = text.strip_prefix(b"(")?;
    let mut inside = take_while(&mut rest, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
    *text = rest.strip_prefix(b")")?;
    let number = magnitude(&mut inside, 0).filter(|_| inside.is_empty())?;
    Some(number.try_into().unwrap_or(u64::MAX))
}

/// A number as an integer and an exponent: of 10 if it is decimal, and otherwise of 2.
struct Written {
    /// With no zero at either end.
    digits: Vec<u8>,
    exponent: i64,
}

impl Written {
    fn take(text: &mut &[u8], base: u32) -> Option<Self> {
        let (mark, digit_exponent) = if base == 16 { ("p", 4) } else { ("e", 1) };
        let is_digit = |byte| char::from(byte).is_digit(base);
        let whole = take_while(text, is_digit);
        let fraction = if skip_any(text, &["."]) { take_while(text, is_digit) } else { &[] };
        let mut digits = [whole, fraction].concat();
        if digits.is_empty() {
            return None;
        }
        let zeros = digits.iter().rev().take_while(|&&digit| digit == b'0').count();
        digits.truncate(digits.len() - zeros);
        digits.drain(..digits.iter().take_while(|&&digit| digit == b'0').count());
        let places = zeros as i64 - fraction.len() as i64;
        Some(Self { digits, exponent: exponent(text, mark).unwrap_or(0) + digit_exponent * places })
    }

    /// Twice a decimal number.
    fn doubled(&self) -> Self {
        let (mut digits, mut carry) = ([b"0", &self.digits[..]].concat(), 0);
        for digit in digits.iter_mut().rev() {
            let sum = 2 * (*digit - b'0') + carry;
            (*digit, carry) = (b'0' + sum % 10, sum / 10);
        }
        Self { digits, exponent: self.exponent }
    }
}

/// Takes an exponent off `text`, if it has a whole one.
fn exponent(text: &mut &[u8], mark: &str) -> Option<i64> {
    let mut rest = *text;
    skip_any(&mut rest, &[mark]).then_some(())?;
    let sign = if rest.starts_with(b"-") { -1 } else { 1 };
    skip_any(&mut rest, &["+", "-"]);
    // No text in a core's memory has the digits to make up for a greater one.
    let size = magnitude(&mut rest, 10)?.min(i32::MAX.into());
    *text = rest;
    Some(sign * size as i64)
}

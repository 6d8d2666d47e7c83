//! Compares the formatter with `std::fmt` and with the host's C library.

use super::*;

fn ours(placeholder: &str, counts: Counts, kind: Kind, bytes: &[u8]) -> String {
    String::from_utf8(value(placeholder, counts, Value::new(kind, bytes)).unwrap()).unwrap()
}

/// Every mix of flags for one trait. Each is a pair of a placeholder and what `std::fmt` prints.
macro_rules! by_std {
    ($value:expr, $style:literal) => {
        by_std!(@flags $value, $style, "", "+", "#", "0", "+#0", "<", "^+", ">#", "é<", "*^#", "0>", "*<0")
    };
    (@flags $value:expr, $style:literal, $($flags:literal),*) => {
        [$(by_std!(@sizes $value, $style, $flags, "", "1", "13", ".0", ".3", "12.2", "1$.2$")),*].concat()
    };
    (@sizes $value:expr, $style:literal, $flags:literal, $($size:literal),*) => {
        [$((
            concat!(":", $flags, $size, $style),
            format!(concat!("{0:", $flags, $size, $style, "}{3:1$.2$}"), $value, 9, 1, "")
                .strip_suffix("         ").unwrap().to_owned(),
        )),*]
    };
}

const COUNTS: Counts = Counts { width: 9, precision: 1 };

fn agree(expected: &[(&str, String)], kind: Kind, bytes: &[u8]) {
    for (placeholder, text) in expected {
        assert_eq!(ours(placeholder, COUNTS, kind, bytes), *text, "{placeholder} of {kind:?}");
    }
}

fn agree_as_text(value: &(impl std::fmt::Display + std::fmt::Debug), kind: Kind, bytes: &[u8]) {
    agree(&[by_std!(value, ""), by_std!(value, "?"), by_std!(value, "x?")].concat(), kind, bytes);
}

trait Number: std::fmt::Display + std::fmt::Debug + std::fmt::LowerExp + std::fmt::UpperExp {}
impl<T: std::fmt::Display + std::fmt::Debug + std::fmt::LowerExp + std::fmt::UpperExp> Number
    for T
{
}

trait Radix: std::fmt::LowerHex + std::fmt::UpperHex + std::fmt::Octal + std::fmt::Binary {}
impl<T: std::fmt::LowerHex + std::fmt::UpperHex + std::fmt::Octal + std::fmt::Binary> Radix for T {}

fn agree_as_number(value: &dyn Number, kind: Kind, bytes: &[u8]) {
    agree_as_text(&value, kind, bytes);
    agree(&[by_std!(value, "e"), by_std!(value, "E"), by_std!(value, "X?")].concat(), kind, bytes);
}

fn agree_in_radix(value: &dyn Radix, kind: Kind, bytes: &[u8]) {
    let expected =
        [by_std!(value, "x"), by_std!(value, "X"), by_std!(value, "o"), by_std!(value, "b")];
    agree(&expected.concat(), kind, bytes);
}

const FLOATS: [f64; 19] = [
    0.0,
    -0.0,
    0.5,
    1.5,
    2.5,
    -1.0,
    0.1,
    9.9995,
    123456.789,
    1e-4,
    9.9999e-5,
    1e15,
    1e16,
    5e-324,
    1.03125,
    f64::MAX,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

#[test]
fn integers_print_as_std_prints_them() {
    macro_rules! check {
        ($($type:ty => $kind:ident),*) => {$(
            for number in [0, 7, 125, <$type>::MAX, <$type>::MIN, (0 as $type).wrapping_sub(100)] {
                agree_as_number(&number, Kind::$kind, &number.to_le_bytes());
                agree_in_radix(&number, Kind::$kind, &number.to_le_bytes());
            }
        )*};
    }
    check!(u8 => U8, u16 => U16, u32 => U32, u64 => U64, u128 => U128);
    check!(i8 => I8, i16 => I16, i32 => I32, i64 => I64, i128 => I128);
}

#[test]
fn floats_print_as_std_prints_them() {
    for number in FLOATS {
        agree_as_number(&number, Kind::F64, &number.to_le_bytes());
        agree_as_number(&(number as f32), Kind::F32, &(number as f32).to_le_bytes());
    }
}

#[test]
fn text_prints_as_std_prints_it() {
    for text in ["", "plain", "ünï\"cöde\n\u{301}"] {
        agree_as_text(&text, Kind::Str, text.as_bytes());
    }
    for character in ['a', '\'', 'é', '\0'] {
        agree_as_text(&character, Kind::Char, &u32::from(character).to_le_bytes());
    }
    for truth in [false, true] {
        agree_as_text(&truth, Kind::Bool, &[truth.into()]);
    }
}

#[test]
fn slices_print_as_std_prints_them() {
    fn check(elements: &dyn std::fmt::Debug, kind: Kind, bytes: &[u8]) {
        for (placeholder, text) in [by_std!(elements, "?"), by_std!(elements, "x?")].concat() {
            let values = bytes.chunks(size_of_kind(kind).unwrap()).map(|b| Value::new(kind, b));
            assert_eq!(
                slice(placeholder, COUNTS, values).unwrap(),
                text.as_bytes(),
                "{placeholder}"
            );
        }
    }
    check(&[0_u8; 0], Kind::U8, &[]);
    check(&[-1_i16, 300], Kind::I16, bytemuck::cast_slice(&[-1_i16, 300]));
    check(&[1.0_f32, 0.25], Kind::F32, bytemuck::cast_slice(&[1.0_f32, 0.25]));
    check(&[true], Kind::Bool, &[1]);
}

#[test]
fn pointers_have_32_bits() {
    let pointer = |placeholder| ours(placeholder, COUNTS, Kind::U32, &0x2000_u32.to_le_bytes());
    assert_eq!([":p", ":#p", ":>8p"].map(pointer), ["0x2000", "0x00002000", "  0x2000"]);
}

#[test]
fn impossible_prints_are_errors() {
    let huge = Counts { width: 65536, precision: 65535 };
    assert_eq!(value(":1$", huge, Value::Bool(true)), Err(FormatError::CountTooBig(65535)));
    let vast = Counts { width: 1 << 31, precision: 0 };
    assert_eq!(value("%*d", vast, Value::Bool(true)), Err(FormatError::CountTooBig(1 << 24)));
    for placeholder in [":.*e", ":.*", "%.*e", "%#.*g", "%.*f"] {
        assert!(value(placeholder, huge, Value::F64(0.001)).unwrap().len() > 65535);
    }
    for placeholder in [":x", "%d", "%", ":<<<", "%é"] {
        let error = FormatError::Unsuitable(placeholder.to_owned());
        assert_eq!(value(placeholder, COUNTS, Value::Text(b"text")), Err(error));
    }
}

#[cfg(target_env = "gnu")]
#[test]
fn conversions_print_as_c_prints_them() {
    use std::ffi::{CString, c_char, c_int};

    unsafe extern "C" {
        fn snprintf(buffer: *mut c_char, size: usize, format: *const c_char, ...) -> c_int;
    }
    macro_rules! check {
        ($start:expr, $modifier:literal, $letters:literal, $argument:expr, $kind:ident, $bytes:expr) => {
            for letter in $letters.chars() {
                let format = CString::new(format!("{}{}{letter}", $start, $modifier)).unwrap();
                let (mut text, argument) = ([0_u8; 512], $argument);
                let buffer = text.as_mut_ptr().cast();
                // SAFETY: the buffer has the size given, and the argument suits the conversion.
                let length = unsafe { snprintf(buffer, 512, format.as_ptr(), argument) };
                let placeholder = format!("{}{letter}", $start);
                let expected = str::from_utf8(&text[..length as usize]).unwrap();
                assert_eq!(
                    ours(&placeholder, COUNTS, Kind::$kind, $bytes),
                    expected,
                    "{placeholder}"
                );
            }
        };
    }
    for flags in ["", "-", "+", " ", "#", "0", "+0", "#0", "-0", "+ ", "-# "] {
        for size in ["", "1", "14", ".", ".0", ".1", ".4", "12.3", ".17"] {
            let start = format!("%{flags}{size}");
            for number in [0, 1, -1, 8, 255, i64::MIN, i64::MAX, 1 << 31] {
                let (bytes, narrow) = (number.to_le_bytes(), number as c_int);
                check!(start, "ll", "diuoxX", number, I64, &bytes);
                check!(start, "", "diuoxX", narrow, U32, &bytes[..4]);
                check!(start, "hh", "diuoxX", narrow, I8, &bytes[..1]);
                check!(start, "", "duox", c_int::from(bytes[0]), U8, &bytes[..1]);
            }
            for number in FLOATS {
                check!(start, "", "fFeEgGaA", number, F64, &number.to_le_bytes());
                check!(
                    start,
                    "",
                    "fg",
                    f64::from(number as f32),
                    F32,
                    &(number as f32).to_le_bytes()
                );
            }
            check!(start, "", "s", c"some text".as_ptr(), Str, b"some text");
            check!(start, "", "c", c_int::from(b'x'), I32, &[b'x', 0, 0, 0]);
        }
    }
}

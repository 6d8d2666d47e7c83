//! Writes random expressions, which have no side effects and are defined for every input.
//!
//! The chip flushes denormals and leaves a NaN's bits open. So a float is kept only through
//! `tame_f32` or `tame_f64`, which bound its size, and no expression is deep enough to make either.

use crate::generator::Generator;
use crate::language::{Language, Type};

const AWKWARD_WORDS: [u32; 10] =
    [0, 1, 255, 1023, 2048, 0x8000, 0x10000, 0x7fff_ffff, 0x8000_0000, u32::MAX];

impl<L: Language> Generator<L> {
    /// A small expression of type `u32`.
    pub fn word(&mut self) -> String {
        self.expression(Type::U32, 1)
    }

    /// A small expression that a variable or a parameter may take.
    pub fn value_to_keep(&mut self, of: Type) -> String {
        tame(of, &self.expression(of, 1))
    }

    pub fn parameter(&mut self) -> String {
        let mut variables = self.scope.variables.clone();
        variables.retain(|variable| variable.name.starts_with('a') && variable.of == Type::U32);
        self.one_of(&variables).name
    }

    pub fn element(&mut self, array: &str) -> String {
        L::element(array, &format!("{} % 16", self.leaf(Type::U32)))
    }

    pub fn condition(&mut self) -> String {
        let of = self.any_type();
        let (mut left, mut right) = (self.expression(of, 1), self.leaf(of));
        let relation = self.one_of(&["<", "<=", ">", ">=", "==", "!="]);
        if let Some(signed) = signed(of) {
            if relation == "==" || relation == "!=" {
                (left, right) = (format!("({left} & 1)"), format!("({right} & 1)"));
            } else if self.one_in(2) {
                (left, right) = (L::cast(&left, signed), L::cast(&right, signed));
            }
        }
        format!("({left} {relation} {right})")
    }

    pub fn expression(&mut self, of: Type, depth: u32) -> String {
        if depth == 0 || self.one_in(3) {
            return self.leaf(of);
        }
        let (left, right) = (self.expression(of, depth - 1), self.leaf(of));
        match (self.rng.u8(..12), signed(of)) {
            (0, _) if depth > 1 => L::select(&self.condition(), &left, &right),
            (1, _) => self.conversion(of),
            (_, Some(signed)) => self.integer_operation(of, signed, &left, &right),
            (2, None) if self.scope.is_costly => format!("({left} / {})", tame(of, &right)),
            (3, None) if of == Type::F32 => format!("fused({left}, {right}, {})", self.leaf(of)),
            (4, None) => format!("({left} * -{right})"),
            (_, None) => format!("({left} {} {right})", self.one_of(&["+", "-", "*"])),
        }
    }

    fn integer_operation(&mut self, of: Type, signed: &str, left: &str, right: &str) -> String {
        let bits = if of == Type::U32 { 32 } else { 64 };
        let distance = if self.one_in(3) {
            format!("({right} % {bits})")
        } else {
            self.rng.u8(..bits).to_string()
        };
        let divide = self.one_of(&["/", "%"]);
        match self.rng.u8(..14) {
            0 => format!("({left} << {distance})"),
            1 => format!("({left} >> {distance})"),
            2 => L::cast(&format!("({} >> {distance})", L::cast(left, signed)), of),
            3 => L::cast(&L::cast(left, self.one_of(&["i8", "u8", "i16", "u16"])), of),
            4 if of == Type::U32 => format!("rotate({left}, {distance})"),
            5 if of == Type::U32 && self.scope.is_costly => {
                format!("{}({left})", self.one_of(&["count_ones", "leading_zeros", "swap_bytes"]))
            }
            6 if self.scope.is_costly => format!("({left} {divide} ({right} | 1))"),
            7 if self.scope.is_costly => {
                // Neither 0 nor -1, by which a division may trap.
                let divisor = L::cast(&format!("(({right} | 2) >> 1 << 1)"), signed);
                L::cast(&format!("({} {divide} {divisor})", L::cast(left, signed)), of)
            }
            _ => format!("({left} {} {right})", self.one_of(&["+", "-", "*", "^", "&", "|"])),
        }
    }

    fn conversion(&mut self, to: Type) -> String {
        let from = self.any_type();
        let value = self.leaf(from);
        match (signed(from), signed(to)) {
            // A negative float has no unsigned value in C.
            (None, Some(signed)) => L::cast(&L::cast(&value, signed), to),
            (Some(signed), _) if self.one_in(2) => L::cast(&L::cast(&value, signed), to),
            _ => L::cast(&value, to),
        }
    }

    fn leaf(&mut self, of: Type) -> String {
        let mut variables = self.scope.variables.clone();
        variables.retain(|variable| variable.of == of);
        match self.rng.u8(..12) {
            0 if of == Type::U32 => {
                let array = self.one_of(&["words", "halves", "bytes"]);
                L::cast(&self.element(array), of)
            }
            1..=3 => self.literal(of),
            _ if variables.is_empty() => tame(of, &L::cast(&self.parameter(), of)),
            _ => self.one_of(&variables).name,
        }
    }

    fn literal(&mut self, of: Type) -> String {
        let digits = match (of, self.rng.u8(..4)) {
            (Type::F32 | Type::F64, _) => format!("{}.{}", self.rng.u8(..20), self.rng.u8(1..100)),
            (Type::U64, 0) => self.rng.u64(..).to_string(),
            (_, 0) => self.rng.u32(..).to_string(),
            (_, 1) => self.one_of(&AWKWARD_WORDS).to_string(),
            _ => self.rng.u8(..100).to_string(),
        };
        L::literal(&digits, of)
    }
}

/// The value, unless it is a float too small or large to keep.
pub fn tame(of: Type, value: &str) -> String {
    if signed(of).is_some() { value.into() } else { format!("tame_{of}({value})") }
}

/// A `u32` that depends on every bit of the value.
pub fn digest(of: Type, value: &str) -> String {
    if of == Type::U32 { value.into() } else { format!("digest_{of}({value})") }
}

/// The signed type of an integer type's width.
fn signed(of: Type) -> Option<&'static str> {
    match of {
        Type::U32 => Some("i32"),
        Type::U64 => Some("i64"),
        Type::F32 | Type::F64 => None,
    }
}

//! The 64 general registers.

use std::fmt;
use std::ops::{BitAnd, BitOr};

/// One of r0 to r63.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(u8);

/// GNU's other names for registers. Its disassembler prints those from `fp` on.
const ALIASES: [(&str, u8); 18] = [
    ("a1", 0),
    ("a2", 1),
    ("a3", 2),
    ("a4", 3),
    ("v1", 4),
    ("v2", 5),
    ("v3", 6),
    ("v4", 7),
    ("v5", 8),
    ("v6", 9),
    ("v7", 10),
    ("v8", 11),
    ("sb", 9),
    ("sl", 10),
    ("ip", 12),
    ("fp", 11),
    ("sp", 13),
    ("lr", 14),
];

impl Register {
    /// The stack pointer, r13.
    pub const SP: Self = Self(13);
    /// The link register, r14.
    pub const LR: Self = Self(14);

    /// Register `number`.
    ///
    /// # Panics
    /// If `number` is over 63.
    pub const fn new(number: u8) -> Self {
        assert!(number < 64, "the registers are r0 to r63");
        Self(number)
    }

    /// The register called `name` in assembly text, in either case.
    pub fn from_name(name: &str) -> Option<Self> {
        let numbered = name.strip_prefix(['r', 'R']).and_then(|digits| {
            digits.parse().ok().filter(|&number: &u8| number < 64 && number.to_string() == digits)
        });
        let aliased = || ALIASES.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(name));
        numbered.or_else(|| aliased().map(|&(_, number)| number)).map(Self)
    }

    /// From 0 to 63.
    #[inline]
    pub const fn number(self) -> u8 {
        self.0
    }

    /// The number, for indexing an array of 64 with no bounds check.
    #[inline]
    pub const fn index(self) -> usize {
        (self.0 & 63) as usize
    }

    /// Whether 16-bit instructions can name it: r0 to r7.
    #[inline]
    pub const fn is_low(self) -> bool {
        self.0 < 8
    }

    /// The register that holds the high word of a doubleword that starts in this one.
    #[inline]
    pub const fn next(self) -> Self {
        Self((self.0 + 1) & 63)
    }

    /// Where it lies in its core's address space.
    pub const fn offset(self) -> u32 {
        0xF_0000 + 4 * self.0 as u32
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            11 => f.write_str("fp"),
            13 => f.write_str("sp"),
            14 => f.write_str("lr"),
            number => write!(f, "r{number}"),
        }
    }
}

impl fmt::Debug for Register {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "r{}", self.0)
    }
}

/// A set of registers: bit *n* stands for r*n*.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegisterSet(pub u64);

impl RegisterSet {
    /// No registers.
    pub const EMPTY: Self = Self(0);

    /// Whether `register` is a member.
    #[inline]
    pub const fn contains(self, register: Register) -> bool {
        self.0 >> register.0 & 1 != 0
    }

    /// Whether the two sets share a member.
    #[inline]
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The members, lowest first.
    pub fn iter(self) -> impl Iterator<Item = Register> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let lowest = (rest != 0).then(|| Register(rest.trailing_zeros() as u8));
            rest &= rest.wrapping_sub(1);
            lowest
        })
    }
}

impl From<Register> for RegisterSet {
    #[inline]
    fn from(register: Register) -> Self {
        Self(1 << register.0)
    }
}

impl FromIterator<Register> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = Register>>(registers: I) -> Self {
        registers.into_iter().fold(Self::EMPTY, Self::bitor)
    }
}

impl<T: Into<Self>> BitOr<T> for RegisterSet {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl BitAnd for RegisterSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

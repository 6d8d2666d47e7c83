//! Values as sums of multiples, modulo 2³², which is how counters and addresses go.

use std::{
    collections::BTreeMap,
    ops::{Add, Mul, Sub},
};

use crate::{
    ir::{Base, Builder, Inst, Op, Operand, Operand::Int, Reg},
    optimise::multiples::times,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Term {
    /// What the register held where the code began.
    Reg(Reg),
    Base(Base),
    /// The result of the instruction with this index, which is no such sum.
    Result(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linear {
    /// Each with its factor, which is never 0.
    pub terms: BTreeMap<Term, i32>,
    pub offset: i32,
}

impl From<Term> for Linear {
    fn from(term: Term) -> Self {
        Self { terms: [(term, 1)].into(), offset: 0 }
    }
}

impl From<i32> for Linear {
    fn from(offset: i32) -> Self {
        Self { terms: BTreeMap::new(), offset }
    }
}

impl From<Reg> for Linear {
    fn from(register: Reg) -> Self {
        Term::Reg(register).into()
    }
}

impl<T: Into<Linear>> Add<T> for Linear {
    type Output = Self;

    fn add(mut self, other: T) -> Self {
        let other = other.into();
        for (term, factor) in other.terms {
            let sum = self.terms.entry(term).or_insert(0);
            *sum = sum.wrapping_add(factor);
        }
        self.terms.retain(|_, factor| *factor != 0);
        self.offset = self.offset.wrapping_add(other.offset);
        self
    }
}

impl<T: Into<Linear>> Sub<T> for Linear {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self + other.into() * -1
    }
}

impl Mul<i32> for Linear {
    type Output = Self;

    fn mul(mut self, by: i32) -> Self {
        self.terms.values_mut().for_each(|factor| *factor = factor.wrapping_mul(by));
        self.terms.retain(|_, factor| *factor != 0);
        self.offset = self.offset.wrapping_mul(by);
        self
    }
}

impl Linear {
    pub fn as_number(&self) -> Option<i32> {
        self.terms.is_empty().then_some(self.offset)
    }

    /// The term, if it is that term plus a number.
    pub fn only_term(&self) -> Option<Term> {
        let (&term, &factor) = self.terms.first_key_value()?;
        (self.terms.len() == 1 && factor == 1).then_some(term)
    }

    /// Computes it from the registers as they are now. It must not have a [`Term::Result`].
    pub fn emit(&self, builder: &mut Builder) -> Operand {
        let mut terms: Vec<_> = self.terms.iter().collect();
        terms.sort_by_key(|&(_, &factor)| factor < 0);
        let mut sum = Int(0);
        // Folding is left to the passes that follow.
        for (&term, &factor) in terms {
            let value = match term {
                Term::Reg(register) => register.into(),
                Term::Base(base) => Operand::Address(base, 0),
                Term::Result(_) => unreachable!("it is not known before its instruction"),
            };
            let multiple = times(builder, value, factor.wrapping_abs());
            sum = builder.value(if factor < 0 { Op::SUB } else { Op::ADD }, &[sum, multiple]);
        }
        builder.value(Op::ADD, &[sum, Int(self.offset)])
    }
}

/// What the registers hold after some straight code.
#[derive(Clone, Default)]
pub struct Values(pub BTreeMap<Reg, Linear>);

impl Values {
    pub fn of(&self, operand: Operand) -> Linear {
        match operand {
            Operand::Reg(register) => self.0.get(&register).cloned().unwrap_or(register.into()),
            Int(value) => value.into(),
            Operand::Address(base, offset) => Linear::from(Term::Base(base)) + offset,
        }
    }

    /// Follows the instruction that has this index.
    pub fn step(&mut self, index: usize, inst: &Inst) {
        let args: Vec<Linear> = inst.args.iter().map(|&argument| self.of(argument)).collect();
        let value = match (inst.op, &args[..]) {
            (Op::Move, [a]) => Some(a.clone()),
            (Op::ADD, [a, b]) => Some(a.clone() + b.clone()),
            (Op::SUB, [a, b]) => Some(a.clone() - b.clone()),
            (Op::LSL, [a, b]) => b.as_number().map(|count| a.clone() * (1 << (count & 31))),
            (Op::MUL, [a, b]) => b.as_number().map(|factor| a.clone() * factor),
            _ => None,
        };
        for (nth, &register) in inst.defs.iter().enumerate() {
            // Only a call has several results, and they must not seem equal.
            let opaque = Term::Result(index + (nth << 24));
            self.0.insert(register, value.clone().unwrap_or(opaque.into()));
        }
    }

    /// A sum over the registers as they are after the code, in terms of what came before.
    pub fn substitute(&self, sum: &Linear) -> Linear {
        sum.terms.iter().fold(sum.offset.into(), |total: Linear, (&term, &factor)| {
            let value = if let Term::Reg(r) = term { self.of(r.into()) } else { term.into() };
            total + value * factor
        })
    }
}

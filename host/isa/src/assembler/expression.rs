//! Integer expressions over symbols.

use super::Problem;
use super::scanner::Scanner;

/// The most terms in an expression, which also bounds the recursion over one.
const MAX_TERMS: usize = 128;
const TOO_MANY_TERMS: Problem = Problem::TooBig { limit: MAX_TERMS, of: "terms in an expression" };

/// A value that may depend on addresses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expression {
    /// A constant.
    Number(i64),
    /// The address of a label, or of a symbol defined elsewhere.
    Symbol(String),
    /// `%low()`: bits 0 to 15.
    Low(Box<Expression>),
    /// `%high()`: bits 16 to 31.
    High(Box<Expression>),
    /// Two values combined.
    Binary(Operator, Box<Expression>, Box<Expression>),
}

/// How two values combine, as wrapping 64-bit integers.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    And,
    Or,
    Xor,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    BothHold,
    EitherHolds,
}

/// GNU's precedence, loosest first. It is not C's.
const LEVELS: [&[(&str, Operator)]; 6] = [
    &[("||", Operator::EitherHolds)],
    &[("&&", Operator::BothHold)],
    &[
        ("==", Operator::Equal),
        ("!=", Operator::NotEqual),
        ("<>", Operator::NotEqual),
        ("<=", Operator::LessOrEqual),
        (">=", Operator::GreaterOrEqual),
        ("<", Operator::Less),
        (">", Operator::Greater),
    ],
    &[("+", Operator::Add), ("-", Operator::Subtract)],
    &[("&", Operator::And), ("|", Operator::Or), ("^", Operator::Xor)],
    &[
        ("*", Operator::Multiply),
        ("/", Operator::Divide),
        ("%", Operator::Remainder),
        ("<<", Operator::ShiftLeft),
        (">>", Operator::ShiftRight),
    ],
];

impl Operator {
    pub(super) fn sign(self) -> &'static str {
        let mut all = LEVELS.iter().copied().flatten();
        all.find(|&&(_, operator)| operator == self).expect("each has a level").0
    }

    fn apply(self, left: i64, right: i64) -> Result<i64, Problem> {
        let count = u32::try_from(right).unwrap_or(u32::MAX);
        Ok(match self {
            Self::Add => left.wrapping_add(right),
            Self::Subtract => left.wrapping_sub(right),
            Self::And => left & right,
            Self::Or => left | right,
            Self::Xor => left ^ right,
            Self::Multiply => left.wrapping_mul(right),
            Self::Divide | Self::Remainder if right == 0 => return Err(Problem::DivisionByZero),
            Self::Divide => left.wrapping_div(right),
            Self::Remainder => left.wrapping_rem(right),
            Self::ShiftLeft => left.unbounded_shl(count),
            Self::ShiftRight => (left as u64).unbounded_shr(count) as i64,
            // A comparison that holds is all ones.
            Self::Equal => -i64::from(left == right),
            Self::NotEqual => -i64::from(left != right),
            Self::Less => -i64::from(left < right),
            Self::LessOrEqual => -i64::from(left <= right),
            Self::Greater => -i64::from(left > right),
            Self::GreaterOrEqual => -i64::from(left >= right),
            Self::BothHold => i64::from(left != 0 && right != 0),
            Self::EitherHolds => i64::from(left != 0 || right != 0),
        })
    }
}

impl Expression {
    /// Its value, given the address of each symbol.
    pub fn evaluate(&self, resolve: &dyn Fn(&str) -> Option<u32>) -> Result<i64, Problem> {
        match self {
            Self::Number(number) => Ok(*number),
            Self::Symbol(name) => resolve(name).map(i64::from).ok_or_else(|| undefined(name)),
            Self::Low(inner) => Ok(inner.evaluate(resolve)? & 0xFFFF),
            Self::High(inner) => Ok(inner.evaluate(resolve)? >> 16 & 0xFFFF),
            Self::Binary(operator, left, right) => {
                operator.apply(left.evaluate(resolve)?, right.evaluate(resolve)?)
            }
        }
    }

    /// The symbol and the constant added to it, if that is all it is.
    pub fn as_symbol(&self) -> Option<(&str, i64)> {
        match self {
            Self::Symbol(name) => Some((name, 0)),
            Self::Binary(operator, left, right) => {
                let (symbol, step) = match (operator, &**left, &**right) {
                    (Operator::Add, symbol, &Self::Number(number))
                    | (Operator::Add, &Self::Number(number), symbol) => (symbol, number),
                    (Operator::Subtract, symbol, Self::Number(n)) => (symbol, n.wrapping_neg()),
                    _ => return None,
                };
                symbol.as_symbol().map(|(name, addend)| (name, addend.wrapping_add(step)))
            }
            _ => None,
        }
    }

    pub(super) fn parse(scanner: &mut Scanner) -> Result<Self, Problem> {
        Parser { scanner, terms: 0 }.level(0)
    }

    /// Replaces the symbols for which `replace` has a value, and folds what becomes constant.
    pub(super) fn substitute(
        &self,
        replace: &mut dyn FnMut(&str) -> Result<Option<Self>, Problem>,
    ) -> Result<Self, Problem> {
        let mut inside = |inner: &Self| inner.substitute(replace).map(Box::new);
        let replaced = match self {
            Self::Number(number) => Self::Number(*number),
            Self::Symbol(name) => replace(name)?.unwrap_or_else(|| self.clone()),
            Self::Low(inner) => Self::Low(inside(inner)?),
            Self::High(inner) => Self::High(inside(inner)?),
            Self::Binary(op, left, right) => Self::Binary(*op, inside(left)?, inside(right)?),
        };
        match replaced.evaluate(&|_| None) {
            Ok(number) => Ok(Self::Number(number)),
            Err(Problem::Undefined(_)) if replaced.terms() > MAX_TERMS => Err(TOO_MANY_TERMS),
            Err(Problem::Undefined(_)) => Ok(replaced),
            Err(problem) => Err(problem),
        }
    }

    fn terms(&self) -> usize {
        match self {
            Self::Number(_) | Self::Symbol(_) => 1,
            Self::Low(inner) | Self::High(inner) => 1 + inner.terms(),
            Self::Binary(_, left, right) => left.terms() + right.terms(),
        }
    }
}

/// Only a forward reference to a numeric label can be missing among the generated names.
fn undefined(name: &str) -> Problem {
    let written = name.split_once(' ').map(|(number, _)| format!("{number}f"));
    Problem::Undefined(written.unwrap_or_else(|| name.to_owned()))
}

struct Parser<'s, 'a> {
    scanner: &'s mut Scanner<'a>,
    terms: usize,
}

impl Parser<'_, '_> {
    fn level(&mut self, level: usize) -> Result<Expression, Problem> {
        let Some(operators) = LEVELS.get(level) else { return self.term() };
        let mut left = self.level(level + 1)?;
        while let Some(&(_, operator)) = operators.iter().find(|(sign, _)| self.eat_operator(sign))
        {
            left = Expression::Binary(operator, left.into(), self.level(level + 1)?.into());
        }
        Ok(left)
    }

    fn eat_operator(&mut self, sign: &str) -> bool {
        let is_part_of_another =
            |longer: &str| sign != longer && self.scanner.rest().starts_with(longer);
        !is_part_of_another("&&") && !is_part_of_another("||") && self.scanner.eat(sign)
    }

    fn term(&mut self) -> Result<Expression, Problem> {
        self.terms += 1;
        if self.terms > MAX_TERMS {
            return Err(TOO_MANY_TERMS);
        }
        let unary = |operator, left, right: Expression| {
            Expression::Binary(operator, Expression::Number(left).into(), right.into())
        };
        if self.scanner.eat("-") {
            Ok(unary(Operator::Subtract, 0, self.term()?))
        } else if self.scanner.eat("~") {
            Ok(unary(Operator::Xor, -1, self.term()?))
        } else if self.scanner.eat("!") {
            Ok(unary(Operator::And, 1, unary(Operator::Equal, 0, self.term()?)))
        } else if self.scanner.eat("+") || self.scanner.eat("#") {
            self.term()
        } else if self.scanner.eat("%low") || self.scanner.eat("%LOW") {
            Ok(Expression::Low(self.parenthesised()?.into()))
        } else if self.scanner.eat("%high") || self.scanner.eat("%HIGH") {
            Ok(Expression::High(self.parenthesised()?.into()))
        } else if self.scanner.rest().starts_with('(') {
            self.parenthesised()
        } else {
            let start = *self.scanner;
            let value = match self.scanner.quoted('\'') {
                Some(text) => (text.len() == 1).then(|| Expression::Number(text[0].into())),
                None => self.scanner.word_as(atom),
            };
            value.ok_or_else(|| start.expected("a number or a symbol"))
        }
    }

    fn parenthesised(&mut self) -> Result<Expression, Problem> {
        self.scanner.expect("(")?;
        let inner = self.level(0)?;
        self.scanner.expect(")").map(|()| inner)
    }
}

fn atom(word: &str) -> Option<Expression> {
    let is_local_label = word.strip_suffix(['b', 'f']).is_some_and(is_numeric);
    if is_local_label || !word.starts_with(|c: char| c.is_ascii_digit()) {
        return Some(Expression::Symbol(word.to_owned()));
    }
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&word[2..], 16),
        [b'0', b'b' | b'B', ..] => (&word[2..], 2),
        [b'0', ..] => (word, 8),
        _ => (word, 10),
    };
    u64::from_str_radix(digits, radix).ok().map(|number| Expression::Number(number as i64))
}

/// Whether `word` names a numeric local label.
pub(super) fn is_numeric(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}

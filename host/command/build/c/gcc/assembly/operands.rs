//! The operands of an `asm` statement, and the Epiphany registers that they get.

use std::ops::Range;

use anyhow::Result;
use eshmem_isa::Register;

use super::super::tokens::Source;

/// Where operands go, in order of preference. None of these needs saving.
const CARRIERS: [Range<u8>; 3] = [0..8, 16..28, 52..62];

/// An `asm` statement in a function, by the indices of its tokens.
pub struct Statement {
    pub tokens: Range<usize>,
    /// What its parentheses hold.
    pub inside: Range<usize>,
    /// The brace that opens the function.
    pub function: usize,
    /// The register variables in scope, the innermost last.
    pub variables: Vec<Variable>,
}

/// A local variable that has asked for a register.
#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub register: Register,
    /// Whether it fills the next register too.
    pub is_wide: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Register,
    /// Two registers, from an even one up.
    Pair,
    /// Its address is in a register.
    Memory,
    Constant,
}

pub struct Operand {
    /// What `%[name]` calls it.
    pub name: String,
    /// Its C.
    pub expression: String,
    pub kind: Kind,
    pub is_input: bool,
    pub is_output: bool,
    /// The number or name of the output whose register it shares.
    tie: Option<String>,
    pub register: Option<Register>,
    /// Whether it is a register variable.
    pub is_pinned: bool,
}

impl Operand {
    /// Reads `[name] "constraint" (expression)`.
    pub fn read(source: &Source, mut tokens: Range<usize>, variables: &[Variable]) -> Result<Self> {
        let (start, mut name) = (tokens.start, String::new());
        if source.token(start) == "[" {
            (name, tokens.start) = (source.token(start + 1).into(), start + 3);
        }
        let open = tokens.clone().find(|&index| source.token(index) == "(").unwrap_or(tokens.end);
        let constraint = source.string(tokens.start..open).filter(|_| open + 2 < tokens.end);
        let constraint =
            constraint.ok_or_else(|| source.error(start, "expected `\"constraint\" (operand)`"))?;
        let expression = source.text(open + 1..tokens.end - 1);

        let first = constraint.split(',').next().unwrap_or_default();
        let letters = first.trim_start_matches(['=', '+', '&', '%']);
        let is_tied = letters.starts_with(|it: char| it.is_ascii_digit() || it == '[');
        let tie = is_tied.then(|| letters.trim_matches(['[', ']']).into());
        let Some(kind) = kind(letters).or(is_tied.then_some(Kind::Register)) else {
            return Err(
                source.error(start, format!("the constraint `{constraint}` is not supported"))
            );
        };
        let (is_input, is_output) = (!first.contains('='), first.contains(['=', '+']));
        let bare = expression.trim_matches(['(', ')', ' ']);
        let variable = variables.iter().rfind(|it| it.name == bare && kind == Kind::Register);
        Ok(match variable {
            Some(variable) => Self { name, is_input, is_output, ..Self::of(variable) },
            None => Self {
                name,
                expression,
                kind,
                is_input,
                is_output,
                tie,
                register: None,
                is_pinned: false,
            },
        })
    }

    /// A register variable, as an input.
    pub fn of(variable: &Variable) -> Self {
        Self {
            name: String::new(),
            expression: variable.name.clone(),
            kind: if variable.is_wide { Kind::Pair } else { Kind::Register },
            is_input: true,
            is_output: false,
            tie: None,
            register: Some(variable.register),
            is_pinned: true,
        }
    }

    /// The registers that it has, as bits.
    pub fn mask(&self) -> u64 {
        let bits: u64 = if self.kind == Kind::Pair { 0b11 } else { 1 };
        self.register.map_or(0, |register| bits << register.number())
    }
}

/// GCC's constraints for this chip have one letter, or three that start with `C`, `R` or `U`.
fn kind(mut letters: &str) -> Option<Kind> {
    let mut kinds = Vec::new();
    while !letters.is_empty() {
        let (first, rest) =
            letters.split_at_checked(if letters.starts_with(['C', 'R', 'U']) { 3 } else { 1 })?;
        kinds.push(match first {
            "r" | "g" | "X" | "p" | "Rcs" | "Rsc" | "Rgs" => Kind::Register,
            "m" | "o" | "V" => Kind::Memory,
            "i" | "n" | "s" | "K" | "L" | "U16" => Kind::Constant,
            _ => first.starts_with('C').then_some(Kind::Constant)?,
        });
        letters = rest;
    }
    [Kind::Register, Kind::Memory, Kind::Constant].into_iter().find(|kind| kinds.contains(kind))
}

/// The operand that a number or a name refers to.
pub fn find(operands: &[Operand], reference: &str) -> Result<usize, String> {
    let by_name = || operands.iter().position(|operand| operand.name == reference);
    let index = reference.parse().ok().or_else(by_name).filter(|&index| index < operands.len());
    index.ok_or_else(|| format!("the assembly has no operand `{reference}`"))
}

/// Gives each operand registers of its own, and none of those that are `named` in other ways.
pub fn assign(operands: &mut [Operand], named: u64) -> Result<(), String> {
    let mut taken = operands.iter().fold(named, |mask, operand| mask | operand.mask());
    for index in 0..operands.len() {
        if let Some(tie) = &operands[index].tie {
            let output = &operands[find(&operands[..index], tie)?];
            (operands[index].kind, operands[index].register) = (output.kind, output.register);
        }
        let operand = &mut operands[index];
        if operand.register.is_none() && operand.kind != Kind::Constant {
            let (step, bits) = if operand.kind == Kind::Pair { (2, 0b11) } else { (1, 1) };
            let mut numbers = CARRIERS.into_iter().flat_map(|numbers| numbers.step_by(step));
            let number = numbers.find(|number| taken & bits << number == 0);
            operand.register =
                Some(Register::new(number.ok_or("no register is left for an operand")?));
            taken |= operand.mask();
        }
    }
    Ok(())
}

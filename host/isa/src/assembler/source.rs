//! From text to a [`Program`]: labels, named constants and repetition.

use std::collections::{HashMap, HashSet};

use super::expression::is_numeric;
use super::scanner::{self, Scanner};
use super::{AssemblyError, Expression, Item, Problem, Program, Statement, mnemonics, within};
use crate::{Instruction, Width};

/// The most statements that `.rept` may unroll a text to.
const MAX_STATEMENTS: usize = 1 << 20;

/// The longest chain of constants that are used before they are set.
const MAX_FORWARD_DEPTH: usize = 16;

impl Program {
    /// Parses assembly text.
    pub fn parse(text: &str) -> Result<Self, AssemblyError> {
        let lines = scanner::split(text);
        let mut source = Source::default();
        for step in 0.. {
            let Some((line, text)) = lines.get(source.next) else { break };
            if step == MAX_STATEMENTS {
                return Err(Problem::TooBig { limit: step, of: "statements" }.at(*line));
            }
            (source.line, source.next) = (*line, source.next + 1);
            source.statement(Scanner::new(text)).map_err(|problem| problem.at(*line))?;
        }
        if let Some(repeat) = source.repeats.last() {
            return Err(Problem::UnpairedRepeat.at(repeat.line));
        }
        let mut statements = std::mem::take(&mut source.statements);
        for Statement { line, item } in &mut statements {
            source.fold(item).map_err(|problem| problem.at(*line))?;
        }
        Ok(Self { statements })
    }
}

/// The parser's state between statements.
#[derive(Default)]
pub(super) struct Source {
    statements: Vec<Statement>,
    line: usize,
    /// The index of the statement to read next.
    next: usize,
    repeats: Vec<Repeat>,
    labels: HashSet<String>,
    constants: HashMap<String, Expression>,
    /// How often each numeric label has been defined so far.
    numeric_labels: HashMap<String, usize>,
}

/// An open `.rept`.
struct Repeat {
    line: usize,
    first: usize,
    /// The passes to go, this one included. With none, the body is being skipped.
    passes: i64,
}

impl Source {
    fn statement(&mut self, mut scanner: Scanner) -> Result<(), Problem> {
        let is_skipped = self.repeats.last().is_some_and(|repeat| repeat.passes == 0);
        while let Some(name) = scanner.word_before(":") {
            if !is_skipped {
                self.label(name)?;
            }
        }
        if let Some(name) = scanner.word_before("=") {
            return if is_skipped { Ok(()) } else { self.set(name, scanner) };
        }
        match scanner.word() {
            Some(".rept") => {
                let count = if is_skipped { 0 } else { self.constant(&mut scanner)? };
                let passes = within("count", count, 0, MAX_STATEMENTS as i64)?;
                self.repeats.push(Repeat { line: self.line, first: self.next, passes });
            }
            Some(".endr") => {
                let repeat = self.repeats.pop().ok_or(Problem::UnpairedRepeat)?;
                if repeat.passes > 1 {
                    self.next = repeat.first;
                    self.repeats.push(Repeat { passes: repeat.passes - 1, ..repeat });
                }
            }
            _ if is_skipped => {}
            Some(".text" | ".global" | ".globl" | ".type" | ".size") => return Ok(()),
            Some(".set" | ".equ") => {
                let name = scanner.word_before(",");
                return self.set(name.ok_or_else(|| scanner.expected("`name, value`"))?, scanner);
            }
            Some(name) if name.starts_with('.') => self.directive(name, &mut scanner)?,
            Some(mnemonic) => {
                let (instruction, width, operand) = mnemonics::parse(mnemonic, &mut scanner)?;
                let operand = operand.map(|operand| self.bind(&operand)).transpose()?;
                self.push(Item::Instruction { instruction, width, operand });
            }
            None => {}
        }
        if is_skipped { Ok(()) } else { scanner.expect_end() }
    }

    pub fn push(&mut self, item: Item) {
        self.statements.push(Statement { line: self.line, item });
    }

    pub fn expression(&mut self, scanner: &mut Scanner) -> Result<Expression, Problem> {
        self.bind(&Expression::parse(scanner)?)
    }

    pub fn constant(&mut self, scanner: &mut Scanner) -> Result<i64, Problem> {
        match self.expression(scanner)? {
            Expression::Number(number) => Ok(number),
            _ => Err(Problem::NotConstant),
        }
    }

    fn label(&mut self, name: &str) -> Result<(), Problem> {
        let name = if is_numeric(name) {
            let count = self.numeric_labels.entry(name.to_owned()).or_default();
            *count += 1;
            format!("{name} {count}")
        } else if self.constants.contains_key(name) || !self.labels.insert(name.to_owned()) {
            return Err(Problem::Redefined(name.to_owned()));
        } else {
            name.to_owned()
        };
        self.push(Item::Label(name));
        Ok(())
    }

    fn set(&mut self, name: &str, mut scanner: Scanner) -> Result<(), Problem> {
        if self.labels.contains(name) {
            return Err(Problem::Redefined(name.to_owned()));
        }
        let value = self.expression(&mut scanner)?;
        self.constants.insert(name.to_owned(), value);
        scanner.expect_end()
    }

    /// Fixes what the names in `expression` mean at this point of the text.
    fn bind(&mut self, expression: &Expression) -> Result<Expression, Problem> {
        expression.substitute(&mut |name| {
            if name == "." {
                let here = format!(". {}", self.statements.len());
                self.push(Item::Label(here.clone()));
                return Ok(Some(Expression::Symbol(here)));
            }
            let Some(number) = name.strip_suffix(['b', 'f']).filter(|n| is_numeric(n)) else {
                return Ok(self.constants.get(name).cloned());
            };
            let so_far = self.numeric_labels.get(number).copied().unwrap_or(0);
            match so_far + usize::from(name.ends_with('f')) {
                0 => Err(Problem::Undefined(name.to_owned())),
                count => Ok(Some(Expression::Symbol(format!("{number} {count}")))),
            }
        })
    }

    /// Fills in the constants that were set after their use, and completes what is now known.
    fn fold(&self, item: &mut Item) -> Result<(), Problem> {
        match item {
            Item::Value { value, .. } => *value = self.expand(value, 0)?,
            Item::Instruction { instruction, width, operand } => {
                *operand = operand.take().map(|operand| self.expand(&operand, 0)).transpose()?;
                if let Some(Expression::Number(number)) = *operand {
                    (*instruction, *operand) = (instruction.with_operand(number)?, None);
                }
                if operand.as_ref().is_some_and(|operand| self.is_long(*instruction, operand)) {
                    width.get_or_insert(Width::Long);
                }
                width.map_or(instruction.encode(), |width| instruction.encode_as(width))?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Only branches within the text are relaxed, so its size never depends on outside symbols.
    fn is_long(&self, instruction: Instruction, operand: &Expression) -> bool {
        let inside = |name: &str| (name.contains(' ') || self.labels.contains(name)).then_some(1);
        match instruction {
            Instruction::Trap { .. } => false,
            _ => !instruction.is_relative() || operand.evaluate(&inside).is_err(),
        }
    }

    fn expand(&self, expression: &Expression, depth: usize) -> Result<Expression, Problem> {
        if depth == MAX_FORWARD_DEPTH {
            return Err(Problem::TooBig { limit: depth, of: "constants defined by later ones" });
        }
        expression.substitute(&mut |name| {
            self.constants.get(name).map(|value| self.expand(value, depth + 1)).transpose()
        })
    }
}

//! From text to statements: labels, named constants and instructions.

use std::collections::{HashMap, HashSet};

use super::expression::is_numeric;
use super::input::{Input, MAX_STATEMENTS};
use super::module::{Module, ReadFile};
use super::scanner::{self, Line, Scanner};
use super::{AssemblyError, Expression, Item, Place, Problem, Program, Statement, mnemonics};
use crate::{Instruction, Width};

/// The longest chain of constants that are used before they are set.
const MAX_FORWARD_DEPTH: usize = 16;

impl Program {
    /// Parses assembly text that has one section.
    pub fn parse(text: &str) -> Result<Self, AssemblyError> {
        let mut sections = Source::parse(text, None, &|_| None)?.sections;
        match sections.get(1) {
            Some(other) => Err(Problem::OtherSection(other.name.clone()).at(&other.place)),
            None => Ok(sections.remove(0).program),
        }
    }
}

/// The parser's state between statements.
pub(super) struct Source<'a> {
    pub input: Input,
    pub read_file: ReadFile<'a>,
    /// That of the statement being read.
    pub place: Place,
    pub module: Module,
    /// Indices of the module's sections.
    pub current: usize,
    pub previous: usize,
    pub pushed: Vec<usize>,
    /// What `.local` has named.
    pub locals: HashSet<String>,
    /// The section of each label.
    labels: HashMap<String, usize>,
    constants: HashMap<String, Expression>,
    /// How often each numeric label has been defined so far.
    numeric_labels: HashMap<String, usize>,
}

impl<'a> Source<'a> {
    pub fn parse(
        text: &str,
        file: Option<&str>,
        read_file: ReadFile<'a>,
    ) -> Result<Module, AssemblyError> {
        let place = Place { file: file.map(Into::into), line: 1 };
        let (input, module, pushed, locals, labels, constants, numeric_labels) = Default::default();
        let mut source = Self {
            input,
            read_file,
            place,
            module,
            current: 0,
            previous: 0,
            pushed,
            locals,
            labels,
            constants,
            numeric_labels,
        };
        source.enter(".text", true);
        let read = source.input.push(scanner::split(text, file), 1).and_then(|()| source.read());
        read.and_then(|()| source.finish()).map_err(|problem| problem.at(&source.place))
    }

    fn read(&mut self) -> Result<(), Problem> {
        for _ in 0..MAX_STATEMENTS {
            let Some(line) = self.input.next() else {
                let Some(opening) = self.input.open_condition() else { return Ok(()) };
                self.place = opening.place.clone();
                return Err(Problem::Unpaired(".if", ".endif"));
            };
            self.place = line.place.clone();
            self.statement(&line)?;
        }
        Err(Problem::TooBig { limit: MAX_STATEMENTS, of: "statements" })
    }

    fn finish(&mut self) -> Result<Module, Problem> {
        let mut module = std::mem::take(&mut self.module);
        for (index, section) in module.sections.iter_mut().enumerate() {
            for Statement { place, item, .. } in &mut section.program.statements {
                (self.place, self.current) = (place.clone(), index);
                self.fold(item)?;
            }
        }
        for name in module.globals.keys() {
            if let Some(value) = self.constants.get(name) {
                module.constants.insert(name.clone(), self.expand(value, 0)?);
            }
        }
        Ok(module)
    }

    fn statement(&mut self, line: &Line) -> Result<(), Problem> {
        let (mut scanner, is_skipped) = (Scanner::new(&line.text), self.input.is_skipping());
        while let Some(name) = scanner.word_before(":") {
            if !is_skipped {
                self.label(name)?;
            }
        }
        if let Some(name) = scanner.word_before("=") {
            return if is_skipped { Ok(()) } else { self.set(name, scanner) };
        }
        let written = scanner.word().unwrap_or_default();
        let word = &*written.to_ascii_lowercase();
        if self.condition(word, scanner, line)?
            || is_skipped
            || self.redirect(word, scanner)?
            || self.declaration(word, scanner)?
        {
            return Ok(());
        }
        match word {
            "" => {}
            ".set" | ".equ" | ".equiv" | ".eqv" => {
                let name = scanner.word_before(",");
                let name = name.ok_or_else(|| scanner.expected("`name, value`"))?;
                if word == ".equiv" && self.is_defined(name) {
                    return Err(Problem::Redefined(name.to_owned()));
                }
                return self.set(name, scanner);
            }
            _ if word.starts_with('.') => self.directive(word, &mut scanner)?,
            _ => {
                let (instruction, width, operand) = mnemonics::parse(written, &mut scanner)?;
                let operand = operand.map(|operand| self.bind(&operand)).transpose()?;
                let is_fpu = matches!(instruction, Instruction::Fpu { .. });
                self.push(Item::Instruction { instruction, width, operand }).is_on_integers =
                    is_fpu && word.starts_with('i');
            }
        }
        scanner.expect_end()
    }

    pub fn push(&mut self, item: Item) -> &mut Statement {
        let statement = Statement { place: self.place.clone(), item, is_on_integers: false };
        self.module.sections[self.current].program.statements.push_mut(statement)
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.labels.contains_key(name) || self.constants.contains_key(name)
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

    pub fn label(&mut self, name: &str) -> Result<(), Problem> {
        let name = if is_numeric(name) {
            let count = self.numeric_labels.entry(name.to_owned()).or_default();
            *count += 1;
            format!("{name} {count}")
        } else if self.is_defined(name) {
            return Err(Problem::Redefined(name.to_owned()));
        } else {
            name.to_owned()
        };
        self.place_label(name);
        Ok(())
    }

    fn place_label(&mut self, name: String) {
        self.labels.insert(name.clone(), self.current);
        self.push(Item::Label(name));
    }

    fn set(&mut self, name: &str, mut scanner: Scanner) -> Result<(), Problem> {
        if self.labels.contains_key(name) {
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
                let here = format!(". {}", self.labels.len());
                self.place_label(here.clone());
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

    /// Only branches within a section are relaxed, so its size never depends on outside symbols.
    fn is_long(&self, instruction: Instruction, operand: &Expression) -> bool {
        let inside = |name: &str| (self.labels.get(name) == Some(&self.current)).then_some(1);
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

//! A whole source file: its sections, and the symbols that it shares with other files.

use std::collections::BTreeMap;

use super::scanner::Scanner;
use super::source::Source;
use super::{AssemblyError, Expression, Item, Place, Problem, Program};

/// Finds what `.include` and `.incbin` name.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> Option<Vec<u8>>;

/// Directives for debuggers and listings, and those that say what is so anyway.
const IGNORED: [&str; 19] = [
    ".type",
    ".size",
    ".extern",
    ".hidden",
    ".internal",
    ".protected",
    ".file",
    ".ident",
    ".loc",
    ".func",
    ".endfunc",
    ".cpu",
    ".list",
    ".nolist",
    ".title",
    ".sbttl",
    ".psize",
    ".stabs",
    ".stabn",
];

/// A parsed file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Module {
    /// In the order of their first use, from `.text` on.
    pub sections: Vec<Section>,
    /// The names that other files can use, or that come from them.
    pub globals: BTreeMap<String, Binding>,
    /// The values of those that are no labels.
    pub constants: BTreeMap<String, Expression>,
}

/// One of a file's sections.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Section {
    /// Its name.
    pub name: String,
    /// Where the text first asks for it.
    pub place: Place,
    /// What it holds.
    pub program: Program,
    /// Whether NOPs fill its gaps.
    pub(super) is_executable: bool,
}

/// How a global symbol goes into a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// It has one definition.
    Global,
    /// Another definition may replace it.
    Weak,
    /// Zeros, which all files that declare it share.
    Common {
        /// Its bytes.
        size: u32,
        /// What its address is a multiple of.
        alignment: u32,
    },
}

impl Module {
    /// Parses the text of `file`. It may have come through the C preprocessor.
    pub fn parse(text: &str, file: &str, read_file: ReadFile) -> Result<Self, AssemblyError> {
        Source::parse(text, Some(file), read_file)
    }
}

impl Source<'_> {
    /// Follows a directive about sections or symbols, and returns whether `word` is one.
    pub fn declaration(&mut self, word: &str, scanner: Scanner) -> Result<bool, Problem> {
        match word {
            ".text" | ".data" | ".bss" => self.enter(word, false),
            ".section" | ".pushsection" => {
                let (name, flags) = scanner.rest().split_once(',').unwrap_or((scanner.rest(), ""));
                let name = name.trim().trim_matches('"');
                if name.is_empty() {
                    return Err(scanner.expected("a name"));
                }
                self.pushed.extend((word == ".pushsection").then_some(self.current));
                self.enter(name, flags.split(',').next().unwrap_or_default().contains('x'));
            }
            ".popsection" => {
                self.current =
                    self.pushed.pop().ok_or(Problem::Unpaired(".pushsection", ".popsection"))?;
            }
            ".previous" => std::mem::swap(&mut self.current, &mut self.previous),
            ".global" | ".globl" | ".weak" => {
                for name in scanner.rest().split(',').map(|name| name.trim().to_owned()) {
                    let binding = self.module.globals.entry(name).or_insert(Binding::Global);
                    *binding = if word == ".weak" { Binding::Weak } else { *binding };
                }
            }
            ".comm" | ".lcomm" => self.zeros(word == ".comm", scanner)?,
            ".local" => {
                self.locals.extend(scanner.rest().split(',').map(|it| it.trim().to_owned()))
            }
            _ => return Ok(IGNORED.contains(&word) || word.starts_with(".cfi_")),
        }
        Ok(true)
    }

    pub fn enter(&mut self, name: &str, is_executable: bool) {
        let sections = &mut self.module.sections;
        let index = sections.iter().position(|it| it.name == name).unwrap_or(sections.len());
        sections.extend((index == sections.len()).then(|| Section {
            name: name.into(),
            place: self.place.clone(),
            program: Program::default(),
            is_executable: is_executable || name == ".text" || name.starts_with(".text."),
        }));
        (self.previous, self.current) = (self.current, index);
    }

    fn zeros(&mut self, is_common: bool, mut scanner: Scanner) -> Result<(), Problem> {
        let name = scanner.word_before(",").ok_or_else(|| scanner.expected("`name, size`"))?;
        let size = self.byte_count(&mut scanner)?;
        let alignment = if scanner.eat(",") { self.byte_count(&mut scanner)? } else { 8 };
        let alignment = alignment.next_power_of_two();
        if is_common && !self.locals.contains(name) {
            self.module.globals.insert(name.into(), Binding::Common { size, alignment });
        } else {
            let sections = (self.previous, self.current);
            self.enter(".bss", false);
            self.push(Item::Align { bytes: alignment, fill: 0 });
            self.label(name)?;
            self.push(Item::Bytes { pattern: vec![0], count: size });
            (self.previous, self.current) = sections;
        }
        scanner.expect_end()
    }

    /// The file that is named next, and its contents.
    pub fn read_file(&self, scanner: &mut Scanner) -> Result<(String, Vec<u8>), Problem> {
        let name =
            scanner.quoted('"').ok_or_else(|| scanner.expected("a file's name in quotes"))?;
        let name = String::from_utf8_lossy(&name).into_owned();
        match (self.read_file)(&name) {
            Some(bytes) => Ok((name, bytes)),
            None => Err(Problem::NoFile(name)),
        }
    }
}

//! An assembler for GNU's syntax.
//!
//! ```
//! let text = "
//!         mov r0, #3
//!     1:  sub r0, r0, #1   ; count down
//!         bne 1b
//!     done:
//!         b exit
//! ";
//! let assembly = eshmem_isa::assemble(text, 0x100, |name| (name == "exit").then_some(0x4000))?;
//! assert_eq!(assembly.bytes.len(), 10);
//! assert_eq!(assembly.labels["done"], 0x106);
//! # Ok::<(), eshmem_isa::AssemblyError>(())
//! ```
//!
//! | | |
//! |---|---|
//! | Labels | `name:`, and `1:` with `1b` and `1f`; `.` is the current address |
//! | Comments | `;`, `//`, `/* */`, and `#` at the start of a statement |
//! | Several statements on a line | parted by `` ` `` |
//! | Width | the shortest, unless the mnemonic ends in `.l` or `.s` |
//! | Expressions | `* / % << >>`, then <code>& &#124; ^</code>, then `+ -`, then comparisons, `&&` and <code>&#124;&#124;</code>; `%low()`, `%high()` |
//! | Data | `.byte`, `.short`, `.word`, `.quad`, `.float`, `.double`, `.space`, `.fill`, `.ascii`, `.asciz`, `.incbin` |
//! | Placement | `.balign`, `.balignw`, `.align`, `.p2align` (in code, all pad with NOPs), `.org` |
//! | Constants | `.set`, `.equ`, `.equiv`, `name = value` |
//! | Macros | `.macro`, `.exitm`, `.purgem`, `.rept`, `.irp`, `.irpc`, `.if` and its kin, `.include`, `.error` |
//! | In a [`Module`] | `.text`, `.data`, `.bss`, `.section`, `.pushsection`, `.previous`, `.global`, `.weak`, `.comm`, `.lcomm` |
//! | Ignored | `.type`, `.size`, `.extern`, `.file`, `.cfi_*` and the like |
//!
//! As with GNU's assembler, a load's or store's offset counts elements, a branch to a plain
//! number goes that many bytes ahead, and an instruction is 32 bits long if it has a label in a
//! constant, a symbol from outside the text, `%low` or `%high`, or a sign before an index.

mod directives;
mod expression;
mod input;
mod layout;
mod mnemonics;
mod module;
mod scanner;
mod source;
mod text;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

pub use expression::{Expression, Operator};
pub use module::{Binding, Module, ReadFile, Section};
pub use text::Spell;

use crate::{EncodeError, Instruction, Width};

/// Assembles `text` to lie at `origin`. `resolve` gives the addresses of the symbols that the
/// text does not define.
pub fn assemble(
    text: &str,
    origin: u32,
    resolve: impl Fn(&str) -> Option<u32>,
) -> Result<Assembly, AssemblyError> {
    Program::parse(text)?.assemble(origin, resolve)
}

/// Machine code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Assembly {
    /// The bytes, from the origin on.
    pub bytes: Vec<u8>,
    /// The address of each named label.
    pub labels: BTreeMap<String, u32>,
    /// The address of each of the program's statements.
    pub addresses: Vec<u32>,
}

/// Parsed text that has no address yet. Repetitions are unrolled and constants are folded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Program {
    /// The statements, in order.
    pub statements: Vec<Statement>,
}

/// Something to place, and where the text asks for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    /// Where it stands.
    pub place: Place,
    /// What it places.
    pub item: Item,
    /// Whether it is written as IADD or its kin, which have the opcodes of FADD and its kin.
    pub is_on_integers: bool,
}

/// A line of text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file, if the text has come from one.
    pub file: Option<Arc<str>>,
    /// The line, from 1.
    pub line: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.file {
            Some(file) => write!(f, "{file}:{}", self.line),
            None => write!(f, "line {}", self.line),
        }
    }
}

/// What a statement places.
#[allow(missing_docs)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    /// A label. Numeric ones and `.` have been given unique names, which contain a space.
    Label(String),
    /// An instruction of this width, or else the shortest. If its constant or its target depends
    /// on a symbol, that is 0 in `instruction` and `operand` gives it.
    Instruction { instruction: Instruction, width: Option<Width>, operand: Option<Expression> },
    /// A little-endian value of 1, 2, 4 or 8 bytes.
    Value { bytes: u8, value: Expression },
    /// `count` copies of `pattern`.
    Bytes { pattern: Vec<u8>, count: u32 },
    /// Padding with the halfword `fill`, up to a multiple of `bytes`.
    Align { bytes: u32, fill: u16 },
    /// Zeros, up to `offset` bytes from the origin.
    Org { offset: u32 },
}

/// What is wrong with assembly text, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {problem}")]
#[non_exhaustive]
pub struct AssemblyError {
    /// Where it is.
    pub place: Place,
    /// What is wrong.
    pub problem: Problem,
}

/// What is wrong with a statement.
#[allow(missing_docs)]
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    #[error("expected {expected}, found {found}")]
    Expected { expected: String, found: String },
    #[error("`{0}` is not an instruction")]
    UnknownInstruction(String),
    #[error("the directive `{0}` is not supported")]
    UnknownDirective(String),
    #[error("`{0}` is not defined")]
    Undefined(String),
    #[error("`{0}` is defined twice")]
    Redefined(String),
    #[error("this needs a constant that is known by now")]
    NotConstant,
    #[error("division by zero")]
    DivisionByZero,
    #[error("`{0}` and `{1}` must come in pairs")]
    Unpaired(&'static str, &'static str),
    #[error("only a file can have a section such as `{0}`")]
    OtherSection(String),
    #[error("cannot read {0}")]
    NoFile(String),
    #[error("the text stops with an error: {0}")]
    Asked(String),
    #[error("`.org` cannot move backwards")]
    OrgBackwards,
    #[error("an instruction cannot lie at an odd address; put `.balign 2` before it")]
    OddAddress,
    #[error("this passes the limit of {limit} {of}")]
    TooBig { limit: usize, of: &'static str },
    #[error(transparent)]
    Encode(#[from] EncodeError),
}

impl Problem {
    fn at(self, place: &Place) -> AssemblyError {
        AssemblyError { place: place.clone(), problem: self }
    }
}

/// `value`, if it lies from `min` to `max`.
fn within(operand: &'static str, value: i64, min: i64, max: i64) -> Result<i64, EncodeError> {
    let error = EncodeError::OutOfRange { operand, value, min, max };
    (min..=max).contains(&value).then_some(value).ok_or(error)
}

//! What the generator needs to know of a language.
//!
//! Operators, assignments, `if` and `return` are spelt alike in C and Rust, and each language's
//! prelude gives the same names to types and helpers. The rest is here.

use std::fmt;
use std::path::Path;
use std::process::Command;

use crate::generator::Generator;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    U32,
    U64,
    F32,
    F64,
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(["u32", "u64", "f32", "f64"][*self as usize])
    }
}

/// Every function also takes `m`, the `Memory` that it may read and write.
#[derive(Clone)]
pub struct Signature {
    pub parameters: Vec<Type>,
    pub result: Type,
}

/// The values that select an arm of a switch, and its statements.
pub type Arm = (Vec<u32>, String);

pub trait Language: Sized {
    const EXTENSION: &str;
    /// Every optimisation level, as `eshmem build` or `eshmem cc` takes it.
    const LEVELS: &[&str];
    /// How many kinds of statement [`Self::own_statement`] can write.
    const OWN_STATEMENTS: usize;

    /// A program that prints a digest of what each of `entries` computes, a line each.
    fn program(functions: &str, entries: &[String]) -> String;
    fn native_build(source: &Path) -> Command;
    fn device_build(source: &Path, level: &str) -> Command;

    fn cast(value: &str, to: impl fmt::Display) -> String;
    fn literal(digits: &str, of: Type) -> String;
    fn select(condition: &str, yes: &str, no: &str) -> String;
    /// An element of one of the arrays of `m`.
    fn element(array: &str, index: &str) -> String;
    /// The one of `functions` that `index` picks, as a pointer.
    fn pick(functions: &[String], signature: &Signature, index: &str) -> String;

    fn declare(name: &str, of: Type, value: &str) -> String;
    /// With no `default`, the arms cover every value that `selector` can have.
    fn switch(selector: &str, arms: &[Arm], default: Option<&str>) -> String;
    fn repeat(counter: &str, count: &str, body: &str) -> String;
    /// `break` or `continue`, for the loop that has this counter or one inside it.
    fn leave(keyword: &str, counter: &str) -> String;
    /// The parameters are named `a0`, `a1` and so on.
    fn function(name: &str, signature: &Signature, may_inline: bool, body: &str) -> String;

    /// A statement of a kind that the other language lacks.
    fn own_statement(generator: &mut Generator<Self>, kind: usize) -> String;
}

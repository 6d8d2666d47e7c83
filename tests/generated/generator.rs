//! Writes random functions and statements, which always end and have one defined result.
//!
//! Each function draws its own few kinds of statement and value. Mixing all of them everywhere
//! would give every function a frame, and hide what compilers do to small ones.

use std::marker::PhantomData;

use fastrand::Rng;

use crate::expression::{digest, tame};
use crate::language::{Arm, Language, Signature, Type};

/// How many statements a function gets, before its blocks shrink to one assignment each.
const STATEMENTS: std::ops::Range<u32> = 1..5;
/// How often one call of a function may jump backwards, in all.
const FUEL: u32 = 12;
/// Calls nest no deeper than this.
const CALL_DEPTH: u32 = 2;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    If,
    Switch,
    Loop,
    SwitchInLoop,
    Store,
    Call,
    TailCall,
    CallThatNeverReturns,
    Own(usize),
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub of: Type,
    pub is_assigned: bool,
}

/// The function that is being written.
pub struct Scope {
    pub types: Vec<Type>,
    pub variables: Vec<Variable>,
    /// Whether its expressions may need routines, such as those that divide.
    pub is_costly: bool,
    /// The language's own kinds of statement that enclose this one.
    pub inside: Vec<usize>,
    kinds: Vec<Kind>,
    result: Type,
    statements_left: u32,
    counters: Vec<String>,
    call_depth: u32,
}

pub struct Generator<L> {
    pub rng: Rng,
    pub scope: Scope,
    /// The finished functions, callees first.
    pub functions: String,
    function_count: usize,
    seed: u64,
    names: u32,
    language: PhantomData<L>,
}

/// What one seed gives: a function, and all that it calls.
pub struct Case {
    pub source: String,
    pub entry: String,
    /// How many of its functions have random bodies.
    pub function_count: usize,
}

pub fn case<L: Language>(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let signature = Signature { parameters: vec![Type::U32; 4], result: Type::U32 };
    let scope = Scope::new::<L>(&mut rng, &signature, 0);
    let (functions, function_count, names, language) = Default::default();
    let mut generator =
        Generator::<L> { rng, scope, functions, function_count, seed, names, language };
    let (entry, body) = (format!("seed_{seed}"), generator.body());
    let source = generator.functions + &L::function(&entry, &signature, false, &body);
    Case { source, entry, function_count: generator.function_count }
}

impl Scope {
    fn new<L: Language>(rng: &mut Rng, signature: &Signature, call_depth: u32) -> Self {
        use Kind::*;
        let mut kinds = vec![If, Switch, Loop, SwitchInLoop, Store, CallThatNeverReturns];
        kinds.extend((0..L::OWN_STATEMENTS).map(Own));
        if call_depth < CALL_DEPTH {
            kinds.extend([Call, TailCall]);
        }
        let mut kinds = rng.choose_multiple(kinds, 3);
        kinds.push([If, Switch, Loop, SwitchInLoop][rng.usize(..4)]);
        let mut types = vec![Type::U32];
        types.extend([Type::U64, Type::F32, Type::F64].into_iter().filter(|_| rng.u8(..5) == 0));
        let parameter =
            |(index, &of)| Variable { name: format!("a{index}"), of, is_assigned: false };
        Self {
            types,
            variables: signature.parameters.iter().enumerate().map(parameter).collect(),
            is_costly: rng.u8(..4) == 0,
            inside: Vec::new(),
            kinds,
            result: signature.result,
            statements_left: rng.u32(STATEMENTS).div_ceil(call_depth + 1),
            counters: Vec::new(),
            call_depth,
        }
    }
}

impl<L: Language> Generator<L> {
    /// A name that nothing else in any program has.
    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}_{}_{}", self.seed, self.names)
    }

    pub fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    pub fn one_of<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub fn any_type(&mut self) -> Type {
        self.one_of(&self.scope.types.clone())
    }

    /// Writes `count` pieces of text.
    pub fn several(
        &mut self,
        count: usize,
        mut write: impl FnMut(&mut Self, usize) -> String,
    ) -> Vec<String> {
        (0..count).map(|index| write(self, index)).collect()
    }

    fn body(&mut self) -> String {
        self.function_count += 1;
        let mut body = L::declare("fuel", Type::U32, &FUEL.to_string());
        // Now and then there are more live values than registers.
        let count = if self.one_in(100) { self.rng.usize(20..70) } else { self.rng.usize(1..4) };
        let mut types = self.scope.types.clone();
        types.extend((1..count).map(|_| self.any_type()));
        for (index, of) in types.into_iter().enumerate() {
            let name = format!("v{index}");
            body += &L::declare(&name, of, &self.value_to_keep(of));
            self.scope.variables.push(Variable { name, of, is_assigned: true });
        }
        while self.scope.statements_left > 0 {
            body += &self.statement();
        }
        body + &self.finish()
    }

    /// A `return` of a value that depends on every assigned variable.
    fn finish(&mut self) -> String {
        let assigned = self.scope.variables.iter().filter(|variable| variable.is_assigned);
        let digests = assigned.map(|Variable { name, of, .. }| digest(*of, name));
        let digest = digests.reduce(|sum, next| format!("({sum} * 3 ^ {next})"));
        let digest = digest.expect("a function has a variable");
        let result = self.scope.result;
        format!("return {};\n", tame(result, &L::cast(&digest, result)))
    }

    /// One or two statements.
    pub fn block(&mut self) -> String {
        let mut block = self.assignment();
        if self.scope.statements_left > 0 && self.one_in(3) {
            block += &self.statement();
        }
        block
    }

    /// A block in which `name` can be read.
    pub fn block_with(&mut self, name: &str) -> String {
        self.scope.variables.push(Variable {
            name: name.into(),
            of: Type::U32,
            is_assigned: false,
        });
        let block = format!("v0 ^= {name};\n{}", self.block());
        self.scope.variables.pop();
        block
    }

    fn statement(&mut self) -> String {
        self.scope.statements_left -= 1;
        match self.one_of(&self.scope.kinds.clone()) {
            Kind::If => self.branch(),
            Kind::Switch => self.switch(),
            Kind::Loop => self.repeat(Self::block),
            Kind::SwitchInLoop => self.repeat(Self::switch),
            Kind::Store => self.store(),
            Kind::Call => {
                let Variable { name, of, .. } = self.assigned_variable();
                format!("{name} = {};\n", self.call(of))
            }
            Kind::TailCall => {
                format!(
                    "if ({}) {{ return {}; }}\n",
                    self.condition(),
                    self.call(self.scope.result)
                )
            }
            Kind::CallThatNeverReturns => {
                format!("if (never() && {}) {{ give_up({}); }}\n", self.condition(), self.word())
            }
            Kind::Own(kind) => {
                self.scope.inside.push(kind);
                let statement = L::own_statement(self, kind);
                self.scope.inside.pop();
                statement
            }
        }
    }

    fn assigned_variable(&mut self) -> Variable {
        let mut variables = self.scope.variables.clone();
        variables.retain(|variable| variable.is_assigned);
        self.one_of(&variables)
    }

    /// The old value takes part, so that no earlier statement is dead.
    fn assignment(&mut self) -> String {
        let Variable { name, of, .. } = self.assigned_variable();
        let operator = match of {
            Type::U32 | Type::U64 => self.one_of(&["+", "-", "^"]),
            Type::F32 | Type::F64 => self.one_of(&["+", "-"]),
        };
        let value = format!("{name} {operator} {}", self.expression(of, 2));
        format!("{name} = {};\n", tame(of, &value))
    }

    fn store(&mut self) -> String {
        let (array, of) = self.one_of(&[("words", "u32"), ("halves", "i16"), ("bytes", "u8")]);
        format!("{} = {};\n", self.element(array), L::cast(&self.word(), of))
    }

    fn branch(&mut self) -> String {
        let (condition, mut yes) = (self.condition(), self.block());
        match self.rng.u8(..6) {
            0 => yes += &self.finish(),
            1..=3 if !self.scope.counters.is_empty() => {
                let counter = self.one_of(&self.scope.counters.clone());
                yes += &L::leave(self.one_of(&["break", "continue"]), &counter);
            }
            _ => {}
        }
        let no = if self.one_in(2) { self.block() } else { String::new() };
        format!("if ({condition}) {{\n{yes}}} else {{\n{no}}}\n")
    }

    fn switch(&mut self) -> String {
        let range = self.one_of(&[6, 8, 8]);
        // A parameter is the same in each pass of a loop, so its table's entry is hoisted.
        let subject = if self.one_in(3) { self.word() } else { self.parameter() };
        let first = if self.one_in(3) { self.rng.u32(..300) } else { 0 };
        let spread = if self.one_in(8) { 97 } else { 1 };
        let selector = format!("({subject} % {range} * {spread} + {first})");
        let mut arms: Vec<Arm> = Vec::new();
        let has_default = !self.one_in(3);
        for value in (0..range).map(|index| index * spread + first) {
            match self.rng.u8(..10) {
                0 if has_default => {}
                1 if !arms.is_empty() => {
                    let shared = self.rng.usize(..arms.len());
                    arms[shared].0.push(value);
                }
                2 => arms.push((vec![value], self.block())),
                _ => arms.push((vec![value], self.assignment())),
            }
        }
        let default = has_default.then(|| self.assignment());
        L::switch(&selector, &arms, default.as_deref())
    }

    fn repeat(&mut self, body: fn(&mut Self) -> String) -> String {
        let count = match self.rng.u8(..4) {
            0 => self.rng.u32(1..6).to_string(),
            _ => format!("{} % 6", self.word()),
        };
        let name = self.name("i");
        self.scope.counters.push(name.clone());
        self.scope.variables.push(Variable {
            name: name.clone(),
            of: Type::U32,
            is_assigned: false,
        });
        let body = body(self) + &self.assignment();
        self.scope.variables.pop();
        self.scope.counters.pop();
        L::repeat(&name, &count, &body)
    }

    /// A call, direct or through a pointer, of new functions.
    fn call(&mut self, result: Type) -> String {
        // The long lists spill onto the stack.
        let count = if self.one_in(5) { self.rng.usize(7..20) } else { self.rng.usize(..4) };
        let mut parameters = vec![Type::U32];
        parameters.extend((0..count).map(|_| self.any_type()));
        let signature = Signature { parameters, result };
        let callee = if self.one_in(2) {
            self.function(&signature)
        } else {
            let functions = self.several(2, |generator, _| generator.function(&signature));
            L::pick(&functions, &signature, &format!("{} % 2", self.word()))
        };
        let arguments = signature.parameters.iter().map(|&of| self.value_to_keep(of));
        format!("{callee}(m, {})", arguments.collect::<Vec<_>>().join(", "))
    }

    fn function(&mut self, signature: &Signature) -> String {
        let scope = Scope::new::<L>(&mut self.rng, signature, self.scope.call_depth + 1);
        let caller = std::mem::replace(&mut self.scope, scope);
        let (name, body) = (self.name("callee"), self.body());
        self.scope = caller;
        let may_inline = self.one_in(4);
        self.functions += &L::function(&name, signature, may_inline, &body);
        name
    }
}

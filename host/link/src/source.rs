//! What the compiler knew of the source, and RV32 does not show.
//!
//! It comes from the text of the LLVM IR that the code was generated from, and is matched to
//! instructions by their function, file and line. Where that leaves any doubt, an access counts as
//! volatile, and an addition as one that must keep its place.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::{flow::Loops, image::Image, lines::read_dwarf, program::Program};

/// Sets of instructions in loops, by their RV32 addresses.
#[derive(Clone, Default)]
pub struct Source {
    /// Those of functions that are compiled for speed.
    pub eligible: BTreeSet<u32>,
    /// Those that are not volatile, atomic or inline assembly.
    pub plain: BTreeSet<u32>,
    /// The additions of floats that may be done in any order.
    pub loose: BTreeSet<u32>,
    /// The branches of loops that the source says not to unroll.
    pub rolled: BTreeSet<u32>,
}

/// A file's name without its folders, and a line in it. Instructions merged from several lines
/// have [`MERGED`].
type Line<'a> = (&'a str, u32);
const MERGED: Line = ("", 0);

fn line(file: &str, number: u32) -> Line<'_> {
    if number == 0 { MERGED } else { (file.rsplit(['/', '\\']).next().unwrap_or(file), number) }
}

/// The lines of one function. `None` stands for an instruction that has none, and so may seem to
/// have any.
#[derive(Default)]
struct Lines<'a> {
    ordered_accesses: HashSet<Option<Line<'a>>>,
    ordered_sums: HashSet<Option<Line<'a>>>,
    loose_sums: HashSet<Option<Line<'a>>>,
    rolled: HashSet<Option<Line<'a>>>,
}

impl Source {
    pub fn read(llvm_ir: &str, image: &Image, program: &Program) -> Self {
        let mut source = Self::default();
        let debug_data = read_dwarf(image).and_then(|it| addr2line::Context::from_dwarf(it).ok());
        let functions = Module::new(llvm_ir).functions();
        for function in &program.functions {
            let (Some(body), Some(lines)) = (function.body(), functions.get(&*function.name))
            else {
                continue;
            };
            // An object that was compiled apart may have a static function of the same name.
            if program.functions.iter().filter(|other| other.name == function.name).count() > 1 {
                continue;
            }
            let depth = Loops::of(body).depth;
            let in_loops = body.blocks.iter().zip(depth).filter(|&(_, depth)| depth > 0);
            for origin in in_loops.flat_map(|(block, _)| &block.insts).map(|inst| inst.origin) {
                let location =
                    debug_data.as_ref().and_then(|it| it.find_location(origin.into()).ok()?);
                let known = location.and_then(|it| Some(line(it.file?, it.line?)));
                source.add(origin, known.unwrap_or(MERGED), lines);
            }
        }
        source
    }

    fn add(&mut self, origin: u32, line: Line, lines: &Lines) {
        // Names are compared as the two formats spell them, which differs beyond plain ASCII.
        let may_be = |other: &Option<Line>| {
            other.is_none_or(|(file, number)| {
                line == MERGED
                    || (number == line.1 && (file == line.0 || !is_spelt_plainly(line.0)))
            })
        };
        self.eligible.insert(origin);
        if !lines.ordered_accesses.iter().any(may_be) {
            self.plain.insert(origin);
        }
        if lines.loose_sums.iter().any(may_be) && !lines.ordered_sums.iter().any(may_be) {
            self.loose.insert(origin);
        }
        if lines.rolled.contains(&Some(line)) {
            self.rolled.insert(origin);
        }
    }
}

fn is_spelt_plainly(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'"')
}

struct Module<'a> {
    text: &'a str,
    /// Metadata and groups of attributes, by their names: `!7` and `#7`.
    nodes: HashMap<&'a str, &'a str>,
}

/// The word that follows `key`.
fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.rsplit_once(key)?.1.split([',', ')', ' ']).next()
}

impl<'a> Module<'a> {
    fn new(text: &'a str) -> Self {
        let definitions = text.lines().filter(|line| line.starts_with(['!', 'a']));
        let node = |line: &'a str| line.trim_start_matches("attributes ").split_once(" = ");
        Self { text, nodes: definitions.filter_map(node).collect() }
    }

    fn node(&self, text: &str, key: &str) -> Option<&'a str> {
        self.nodes.get(field(text, key)?).copied()
    }

    fn line_of(&self, instruction: &str) -> Option<Line<'a>> {
        let location = self.node(instruction, "!dbg ")?;
        let file = self.node(self.node(location, "scope: ")?, " file: ")?;
        Some(line(file.split('"').nth(1)?, field(location, "line: ")?.parse().ok()?))
    }

    /// Those that are compiled for speed.
    fn functions(&self) -> HashMap<&'a str, Lines<'a>> {
        let mut functions = HashMap::new();
        for definition in self.text.split("\ndefine ").skip(1) {
            let mut lines = definition.lines().take_while(|&line| line != "}");
            let heading = lines.next().unwrap_or_default();
            let name = heading.split_once('@').and_then(|(_, rest)| rest.split('(').next());
            let mut attributes = heading.split(' ').filter(|word| word.starts_with('#'));
            let is_for_size = attributes.any(|group| {
                let mut words = self.nodes.get(group).into_iter().flat_map(|it| it.split(' '));
                words.any(|word| matches!(word, "optsize" | "minsize" | "optnone"))
            });
            if let Some(name) = name.filter(|_| !is_for_size) {
                functions.insert(name.trim_matches('"'), self.lines(lines));
            }
        }
        functions
    }

    fn lines(&self, instructions: impl Iterator<Item = &'a str>) -> Lines<'a> {
        let (mut lines, mut volatile_values) = (Lines::default(), Vec::new());
        for text in instructions {
            let words: Vec<&str> =
                text.split([' ', ',', '(', ')']).filter(|w| !w.is_empty()).collect();
            let has = |options: &[&str]| words.iter().any(|word| options.contains(word));
            let calls = |prefix: &str| words.iter().any(|word| word.starts_with(prefix));
            if has(&["volatile"]) {
                volatile_values.push(words[0]);
            }
            // A load that is merged with a cast of its value takes the cast's line.
            if has(&["volatile", "atomic", "atomicrmw", "cmpxchg", "sideeffect"])
                || (has(&["bitcast"]) && has(&volatile_values))
                || (calls("@llvm.mem") && has(&["true"]))
            {
                lines.ordered_accesses.insert(self.line_of(text));
            }
            if has(&["fadd", "fsub", "asm"]) || calls("@llvm.fmuladd") || calls("@llvm.fma.") {
                let is_loose = has(&["fast", "reassoc"]);
                let sums = if is_loose { &mut lines.loose_sums } else { &mut lines.ordered_sums };
                sums.insert(self.line_of(text));
            }
            let hints = self.node(text, "!llvm.loop ").unwrap_or_default().split([' ', ',', '}']);
            let mut hints = hints.filter_map(|name| self.nodes.get(name));
            if hints.any(|hint| hint.contains("llvm.loop.unroll.disable")) {
                lines.rolled.insert(self.line_of(text));
            }
        }
        lines
    }
}

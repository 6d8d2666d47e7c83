//! What `--source` adds to a listing: source lines and loops, as comments.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use eshmem_contract::memory::SRAM_SIZE;
use eshmem_host::{Author, Frame, Program};
use eshmem_isa::{Disassembled, Instruction};
use eshmem_observer::{SourceText, printable};

use super::loops::{self, Loop};

/// The most tail calls in a row that are followed in search of a return.
const MOST_JUMPS: usize = 3;

pub struct Notes<'a> {
    program: &'a Program,
    source: SourceText,
    /// Whether the function at each address can return.
    returning: HashMap<u32, bool>,
    /// Those of the current function.
    loops: BTreeMap<u32, Loop>,
    /// The latest note of a line.
    line: String,
}

impl<'a> Notes<'a> {
    pub fn new(program: &'a Program) -> Self {
        let (source, returning, loops, line) = Default::default();
        Self { program, source, returning, loops, line }
    }

    pub fn enter_function(&mut self, code: &[Disassembled]) {
        self.loops = loops::find(code, |entry| {
            *self.returning.entry(entry).or_insert_with(|| returns(self.program, entry, MOST_JUMPS))
        });
        self.line.clear();
    }

    /// Writes those that stand before the instruction at `address`.
    pub fn write(&mut self, out: &mut dyn Write, address: u32) -> io::Result<()> {
        if let Some(found) = self.loops.get(&address) {
            writeln!(out, "; {}", describe(found))?;
            self.line.clear();
        }
        let backtrace = self.program.backtrace([address]);
        let has_line = |frame: &&Frame| !frame.file.is_empty();
        let Some(frame) = backtrace.own_frame().or(backtrace.0.iter().rfind(has_line)) else {
            return Ok(());
        };
        let text = match frame.author {
            Author::Program => self.source.line(&frame.file, frame.line),
            _ => String::new(),
        };
        let line = format!("; {}  {text}", printable(&frame.place()));
        if line != self.line {
            writeln!(out, "{}", line.trim_end())?;
            self.line = line;
        }
        Ok(())
    }
}

/// Whether the function at `entry` may return. What follows a call of a panic is other code.
fn returns(program: &Program, entry: u32, jumps_left: usize) -> bool {
    let function = program.source_map().and_then(|map| map.function_at(entry));
    let Some(function) = function.filter(|_| jumps_left > 0) else { return true };
    let is_inside = |address: u32| address.wrapping_sub(function.address) < function.size;
    let mut code = program.placed_instructions(function.address).take_while(|it| is_inside(it.0));
    code.any(|(address, instruction)| match instruction {
        Instruction::Jump { .. } => true,
        Instruction::Branch { offset, .. } => {
            let target = address.wrapping_add_signed(offset);
            !is_inside(target) && returns(program, target, jumps_left - 1)
        }
        _ => false,
    })
}

fn describe(found: &Loop) -> String {
    let range = |cycles: [f64; 2]| match cycles.map(|it| (it * 10.0).round() / 10.0) {
        [fewest, most] if fewest == most => fewest.to_string(),
        [fewest, most] => format!("{fewest} to {most}"),
    };
    let kind = if found.is_hardware { "hardware loop" } else { "loop" };
    let [first, last] = found.span;
    let mut text =
        format!("{kind} from {first:x} to {last:x}: {} cycles a pass", range(found.cycles));
    if range(found.cycles_in_one_bank) != range(found.cycles) {
        text += &format!(" ({} with its data in the code's bank)", range(found.cycles_in_one_bank));
    }
    let extras = [
        (found.has_inner_loops, "inner loops"),
        (found.has_calls, "calls"),
        (first >= SRAM_SIZE, "remote fetches"),
    ];
    let extras: Vec<_> = extras.iter().filter(|extra| extra.0).map(|extra| extra.1).collect();
    if extras.is_empty() { text } else { format!("{text}, plus {}", extras.join(" and ")) }
}

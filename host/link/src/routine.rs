//! Functions written in Epiphany assembly, and what their callers must know of them.

pub mod handler;

use std::ffi::CStr;

use eshmem_contract::opcode::{ARGUMENTS, WHEN_SMALL, WHEN_ZERO};
use eshmem_isa::{
    Address, Instruction, Register,
    assembler::{Item, Program, Statement},
};

use crate::{
    assembly::Bridge,
    builtins::Builtin,
    image::Image,
    ir::{Base, Operand},
    registers::{CALLER_SAVED, LOW, Mask, rv32},
};

pub struct Routine {
    program: Program,
    /// What `symbol0`, `symbol1` and so on stand for.
    pub symbols: Vec<Operand>,
    /// Which of them is its variant for an argument of 0.
    pub when_zero: Option<usize>,
    /// Which is its variant for a build for size.
    pub when_small: Option<usize>,
    /// What the name `builtin` stands for.
    pub builtin: Option<Builtin>,
    pub size: u32,
    pub alignment: u32,
    /// The RV32 registers whose values it may read.
    pub inputs: Mask,
    /// The registers that its own instructions may change.
    pub clobbers: Mask,
    /// What it is, if it stands between compiled code and GCC's kind of assembly.
    pub bridge: Option<Bridge>,
    pub may_return: bool,
    /// Whether it may call or jump to compiled code.
    pub calls_out: bool,
    pub calls_through_pointer: bool,
    /// Bytes of stack that its own instructions take.
    pub stack: u32,
    /// The interrupt handler whose entry it is.
    pub handler: Option<handler::Handler>,
}

impl Routine {
    /// Reads the routine at `start`, in the form that `eshmem_contract::opcode` describes.
    pub fn read(image: &Image, start: u32) -> Result<Self, String> {
        let damaged = || "its assembly text is damaged".to_owned();
        let count =
            image.word_at(start + 4).filter(|&count| count < 1 << 16).ok_or_else(damaged)?;
        let symbol = |address: u32| match image.relocations.get(&address) {
            Some(relocation) => Some(relocation.target),
            None => image.word_at(address).map(|word| Operand::Int(word as i32)),
        };
        let symbols: Option<Vec<_>> =
            (0..count).map(|index| symbol(start + 8 + 4 * index)).collect();
        let text = CStr::from_bytes_until_nul(image.bytes_at(start + 8 + 4 * count));
        let text = text.ok().and_then(|text| text.to_str().ok()).ok_or_else(damaged)?;
        let is_directive =
            |line: &&str| [ARGUMENTS, WHEN_ZERO, WHEN_SMALL].iter().any(|it| line.starts_with(it));
        let (directives, lines): (Vec<_>, Vec<_>) = text.lines().partition(is_directive);
        let mut routine = Self::new(&lines.join("\n"), symbols.ok_or_else(damaged)?, None)?;
        for directive in directives {
            let (name, operand) = directive.split_once(' ').ok_or_else(damaged)?;
            let number: u32 =
                operand.trim_start_matches("symbol").parse().map_err(|_| damaged())?;
            match name {
                ARGUMENTS if number <= 8 => routine.inputs &= rv32::first_arguments(number),
                WHEN_ZERO if number < count => routine.when_zero = Some(number as usize),
                WHEN_SMALL if number < count => routine.when_small = Some(number as usize),
                _ => return Err(damaged()),
            }
        }
        Ok(routine)
    }

    pub fn new(
        text: &str,
        symbols: Vec<Operand>,
        builtin: Option<Builtin>,
    ) -> Result<Self, String> {
        let program = Program::parse(text).map_err(|error| format!("in its assembly, {error}"))?;
        Self::of(program, symbols, builtin)
    }

    pub fn of(
        program: Program,
        symbols: Vec<Operand>,
        builtin: Option<Builtin>,
    ) -> Result<Self, String> {
        let calls_out = symbols.iter().any(|s| matches!(s, Operand::Address(Base::Code(_), _)));
        let mut routine = Self {
            program,
            symbols,
            when_zero: None,
            when_small: None,
            builtin,
            size: 0,
            alignment: 2,
            inputs: 0,
            clobbers: 0,
            bridge: None,
            may_return: calls_out || builtin.is_some(),
            calls_out,
            calls_through_pointer: false,
            stack: 0,
            handler: None,
        };
        routine.survey();
        routine.size = routine.assemble(0, |_| 0, 0)?.len() as u32;
        Ok(routine)
    }

    fn survey(&mut self) {
        // What is set on every path from the start, and what else since the last label.
        let (mut always_set, mut set, mut is_straight) = (0, 0, true);
        let mut read = 0;
        for statement in &self.program.statements {
            let instruction = match statement.item {
                Item::Instruction { instruction, .. } => instruction,
                Item::Label(_) => {
                    set = always_set;
                    continue;
                }
                Item::Align { bytes, .. } => {
                    self.alignment = self.alignment.max(bytes);
                    continue;
                }
                _ => continue,
            };
            let (mut reads, mut writes) = (instruction.reads().0, instruction.writes().0);
            match instruction {
                Instruction::Trap { .. } => (reads, writes) = (0b1111, 1),
                Instruction::Branch { .. } => is_straight = false,
                Instruction::Jump { .. } => {
                    (self.may_return, is_straight) = (true, false);
                    reads |= 0b11;
                }
                Instruction::JumpAndLink { .. } => self.calls_through_pointer = true,
                Instruction::SubImmediate { rd: Register::SP, value, .. } => {
                    self.stack += value.max(0) as u32;
                }
                Instruction::AddImmediate { rd: Register::SP, value: offset, .. }
                | Instruction::Store {
                    address: Address::PostOffset { base: Register::SP, offset },
                    ..
                } => self.stack += (-offset).max(0) as u32,
                _ => {}
            }
            read |= reads & !set;
            set |= writes;
            self.clobbers |= writes & CALLER_SAVED;
            if is_straight {
                always_set = set;
            }
        }
        self.calls_out |= self.calls_through_pointer;
        // A builtin may hand its arguments on to another, and none takes more than four.
        let taken = if self.builtin.is_some() { 0b1111 } else { 0 };
        let passed_on = (if self.calls_out { LOW } else { taken }) & !always_set;
        self.inputs = ((read | passed_on) & LOW) << 10;
    }

    /// Its statements, from the first at `offset` on.
    pub fn statements_from(&self, offset: u32) -> &[Statement] {
        let laid_out = (offset > 0).then(|| self.program.assemble(0, |_| Some(0)).ok()).flatten();
        let first = laid_out.map_or(0, |it| it.addresses.partition_point(|&at| at < offset));
        &self.program.statements[first..]
    }

    /// Its size where it need not start aligned, in whole halfwords.
    pub fn size_at(&self, origin: u32) -> u32 {
        let padded = (self.alignment > 2).then(|| self.assemble(origin % self.alignment, |_| 0, 0));
        padded.and_then(Result::ok).map_or(self.size, |it| it.len() as u32).next_multiple_of(2)
    }

    /// Its bytes at `origin`, given the addresses of its symbols and of its builtin.
    pub fn assemble(
        &self,
        origin: u32,
        address: impl Fn(Operand) -> u32,
        builtin: u32,
    ) -> Result<Vec<u8>, String> {
        let resolve = |name: &str| match name.strip_prefix("symbol") {
            Some(number) => self.symbols.get(number.parse::<usize>().ok()?).map(|&s| address(s)),
            None => self.builtin.filter(|_| name == "builtin").map(|_| builtin),
        };
        let assembly = self.program.assemble(origin, resolve);
        Ok(assembly.map_err(|error| format!("in its assembly, {error}"))?.bytes)
    }
}

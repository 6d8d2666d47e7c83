//! Turns a file of Epiphany assembly into one of RV32's. Its data stays as it is, and each section
//! of code becomes a unit for the link stage.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use eshmem_contract::opcode::VECTOR_SYMBOL_PREFIX;
use eshmem_isa::assembler::{
    Binding, Expression, Item, Module, Place, Program, Section, Statement,
};
use eshmem_isa::{Condition, Control, Instruction, Register, Width};
use eshmem_link::assembly::{CALL_THROUGH_R12, Form};

use super::super::notes::Notes;
use super::super::sections::Namer;
use super::super::tokens::quoted;
use super::{carrier, line_marker};

/// The eSDK's sections for the interrupt vectors, in order.
const VECTORS: [&str; 10] = [
    "IVT_RESET",
    "ivt_entry_software_exception",
    "ivt_entry_page_miss",
    "ivt_entry_timer0",
    "ivt_entry_timer1",
    "ivt_entry_message",
    "ivt_entry_dma0",
    "ivt_entry_dma1",
    "ivt_entry_wand",
    "ivt_entry_user",
];

/// The starts of the names of sections that only tools read.
const FOR_TOOLS: [&str; 4] = [".debug", ".comment", ".note", ".stab"];

/// The most addresses that a unit's first word can count.
const MOST_SYMBOLS: usize = 4095;

/// It has a space, as no name in a text can.
const POINTER_CALL: &str = "through r12";

/// `.include` searches the current folder, and then `folders`.
pub fn translate(
    text: &str,
    file: &str,
    folders: &[PathBuf],
    notes: &mut Notes,
    namer: &mut Namer,
) -> Result<String> {
    let read = |name: &str| {
        let folders = [Path::new("")].into_iter().chain(folders.iter().map(PathBuf::as_path));
        folders.into_iter().find_map(|folder| fs::read(folder.join(name)).ok())
    };
    let module = Module::parse(text, file, &read)?;
    let statements = module.sections.iter().flat_map(|section| &section.program.statements);
    let private = |(index, name)| (name, format!(".L{}_{index}", namer.tag()));
    let private = statements.filter_map(label).enumerate().map(private).collect();
    let mut writer = Writer { module: &module, private, text: String::new() };
    for section in module.sections.iter().filter(|section| !section.program.statements.is_empty()) {
        let Section { name, place, program, .. } = section;
        if let Some(first) = VECTORS.iter().position(|known| known == name) {
            writer.vectors(first, program)?;
        } else if !FOR_TOOLS.iter().any(|start| name.starts_with(start)) {
            let renamed = namer.rename(name, &place.to_string(), notes);
            writer.section(section, renamed.as_deref().unwrap_or(name))?;
        }
    }
    writer.globals();
    notes.has_assembly = true;
    Ok(writer.text)
}

struct Writer<'a> {
    module: &'a Module,
    /// What the file itself calls each of its labels.
    private: HashMap<&'a str, String>,
    text: String,
}

impl Writer<'_> {
    fn spell(&self, name: &str) -> String {
        match self.private.get(name) {
            Some(private) => private.clone(),
            None if name == POINTER_CALL => CALL_THROUGH_R12.to_string(),
            None => quoted(name),
        }
    }

    fn section(&mut self, section: &Section, name: &str) -> Result<()> {
        let statements = &section.program.statements;
        let is = |start: &str| name == start || name.starts_with(&format!("{start}."));
        if let Some(first) = statements.iter().find(|it| instruction(it).is_some()) {
            if name.contains("_dram") {
                log::warn!(
                    "{}: assembly always lies in SRAM, and not in `{}`",
                    first.place,
                    section.name
                );
            }
            let file = first.place.file.as_deref().and_then(|it| Path::new(it).file_name());
            let unit = format!("{}({})", file.unwrap_or_default().display(), section.name);
            let name = if name.contains("_bank") { name.into() } else { format!(".text.{unit}") };
            return self.unit(&name, "ax", &unit, &with_bridged_pointer_calls(statements));
        }
        let (name, kind) = match () {
            _ if is(".text") => (".data", "\"aw\""),
            _ if is(".rodata") => (name, "\"a\""),
            _ if is(".bss") || is(".sbss") => (name, "\"aw\", @nobits"),
            _ => (name, "\"aw\""),
        };
        // Data that asks for no alignment often has it under the eSDK, by luck.
        self.text += &format!(".pushsection {}, {kind}\n.balign 8\n", quoted(name));
        for statement in statements {
            if let Some(name) = label(statement).filter(|name| !name.contains(' ')) {
                self.text += &format!("{}:\n", quoted(name));
            }
            self.text +=
                &(marker(&statement.place) + &statement.text(&mut |name| self.spell(name)) + "\n");
        }
        self.text += ".popsection\n";
        Ok(())
    }

    /// Writes a function called `name`, in a section with these `flags`.
    fn unit(
        &mut self,
        section: &str,
        flags: &str,
        name: &str,
        statements: &[Statement],
    ) -> Result<()> {
        let program = Program { statements: statements.to_vec() };
        let outside = program.outside_symbols();
        if outside.len() > MOST_SYMBOLS {
            bail!(
                "{}: a section of code may name at most {MOST_SYMBOLS} symbols",
                statements[0].place
            );
        }
        let laid_out = program.assemble(0, |name| {
            (!name.contains(' ') || name == POINTER_CALL || self.private.contains_key(name))
                .then_some(0)
        })?;
        let mut spell = |name: &str| match outside.iter().position(|known| known == name) {
            Some(index) => format!("symbol{index}"),
            None => self.spell(name),
        };
        let line = |it: &Statement| marker(&it.place) + &it.text(&mut spell) + "\n";
        let text = String::from_iter(statements.iter().map(line));
        let addresses = Vec::from_iter(outside.iter().map(|name| self.spell(name)));

        let symbol = quoted(name);
        self.text += &format!(".pushsection {}, \"{flags}\"\n.balign 4\n", quoted(section));
        self.text += &format!(".type {symbol}, @function\n{symbol}:\n");
        self.text += &carrier(Form::Unit, &text, &addresses);
        let mut reached = 0;
        for (index, statement) in statements.iter().enumerate() {
            let Some(name) = label(statement) else { continue };
            let gap = laid_out.addresses[index]
                - std::mem::replace(&mut reached, laid_out.addresses[index]);
            self.text += &format!(".space {gap}\n{}:\n", self.spell(name));
            if self.module.globals.contains_key(name) {
                let kind = if is_callable(&statements[index..]) { "function" } else { "notype" };
                self.text += &format!(".type {0}, @{kind}\n{0}:\n", quoted(name));
            }
        }
        // Even a label at the end lies inside the function.
        let rest = (laid_out.bytes.len() as u32 + 1).next_multiple_of(4) - reached;
        self.text += &format!(".space {rest}\n.size {symbol}, . - {symbol}\n.popsection\n");
        Ok(())
    }

    /// Each branch becomes the routine of a vector, from the `first` on.
    fn vectors(&mut self, first: usize, program: &Program) -> Result<()> {
        let addresses = program.assemble(0, |_| Some(0))?.addresses;
        for (index, statement) in program.statements.iter().enumerate() {
            let number = first + addresses[index] as usize / 4;
            match instruction(statement) {
                None | Some(Instruction::NOP) => continue,
                Some(Instruction::Branch { .. } | Instruction::Control(Control::Rti))
                    if addresses[index].is_multiple_of(4) && number < VECTORS.len() => {}
                _ => bail!(
                    "{}: the interrupt vectors have room for one branch each",
                    statement.place
                ),
            }
            let name = format!("{VECTOR_SYMBOL_PREFIX}{number}");
            let labels =
                program.statements[..index].iter().rev().take_while(|it| label(it).is_some());
            let statements = &program.statements[index - labels.count()..=index];
            self.unit(&format!(".text.{name}"), "axR", &name, statements)?;
            self.text += &format!(".globl {name}\n");
            // The runtime's start names `main`, though it will never run.
            self.text.extend((number == 0).then(|| format!(".weak main\n.set main, {name}\n")));
        }
        Ok(())
    }

    fn globals(&mut self) {
        for (name, binding) in &self.module.globals {
            let symbol = quoted(name);
            self.text += &match binding {
                Binding::Global => format!(".globl {symbol}\n"),
                Binding::Weak => format!(".weak {symbol}\n"),
                Binding::Common { size, alignment } => {
                    format!(".comm {symbol}, {size}, {alignment}\n")
                }
            };
            // Another name for a global label has that label's type.
            let spell = &mut |name: &str| match self.module.globals.contains_key(name) {
                true => quoted(name),
                false => self.spell(name),
            };
            let value = self.module.constants.get(name).map(|value| value.text(spell));
            self.text.extend(value.map(|value| format!(".set {symbol}, {value}\n")));
        }
    }
}

fn marker(place: &Place) -> String {
    line_marker(place.file.as_deref().unwrap_or_default(), place.line)
}

fn label(statement: &Statement) -> Option<&str> {
    if let Item::Label(name) = &statement.item { Some(name) } else { None }
}

fn instruction(statement: &Statement) -> Option<Instruction> {
    if let Item::Instruction { instruction, .. } = statement.item {
        Some(instruction)
    } else {
        None
    }
}

/// Whether the statements from a label on are a function, and not data or an interrupt handler.
fn is_callable(statements: &[Statement]) -> bool {
    let first =
        statements.iter().find(|it| !matches!(it.item, Item::Label(_) | Item::Align { .. }));
    let mut exits = statements.iter().filter_map(instruction);
    let exit =
        exits.find(|it| [Instruction::RETURN, Instruction::Control(Control::Rti)].contains(it));
    first.and_then(instruction).is_some() && exit != Some(Instruction::Control(Control::Rti))
}

/// A pointer that the text has not made from a symbol may have come from compiled code, whose
/// functions keep another convention.
fn with_bridged_pointer_calls(statements: &[Statement]) -> Vec<Statement> {
    let (mut bridged, mut from_symbols) = (Vec::new(), 0);
    for statement in statements {
        let with = |instruction, width, operand| Statement {
            item: Item::Instruction { instruction, width, operand },
            ..statement.clone()
        };
        match &statement.item {
            &Item::Instruction { instruction: Instruction::JumpAndLink { rn }, .. }
                if from_symbols >> rn.number() & 1 == 0 =>
            {
                let copy =
                    Instruction::Move { condition: Condition::Always, rd: Register::new(12), rn };
                let target = Some(Expression::Symbol(POINTER_CALL.into()));
                let call =
                    with(Instruction::BranchAndLink { offset: 0 }, Some(Width::Long), target);
                bridged.extend([with(copy, None, None), call]);
                continue;
            }
            Item::Instruction { instruction, operand: Some(_), .. } => {
                from_symbols |= instruction.writes().0
            }
            Item::Instruction { instruction: Instruction::MoveTop { .. }, .. } => {}
            Item::Instruction { instruction, .. } => from_symbols &= !instruction.writes().0,
            _ => {}
        }
        bridged.push(statement.clone());
    }
    bridged
}

//! `eshmem disasm`, laid out like GNU's `objdump -d`.

mod loops;
mod notes;

use std::collections::BTreeSet;
use std::io::{self, Write};

use anyhow::{Result, bail};
use eshmem_host::{Contents, Program, Section, Symbol};
use eshmem_isa::{Disassembled, Width, disassemble};
use eshmem_source_map::short_name;

use crate::program::ProgramOptions;
use notes::Notes;

/// The most names that an error suggests.
const MOST_SUGGESTIONS: usize = 5;

/// What to list, and how.
#[derive(clap::Args)]
pub struct DisasmOptions {
    /// List only this function, and those that it is inlined in, as --source does
    #[arg(short, long, value_name = "NAME")]
    function: Option<String>,
    /// Show the source lines, and each loop's cycles a pass
    #[arg(short = 'S', long)]
    source: bool,
    #[command(flatten)]
    program: ProgramOptions,
}

pub struct Listing {
    program: Program,
    /// All of them, if there is no choice.
    functions: Option<Vec<Symbol>>,
    has_notes: bool,
}

impl Listing {
    pub fn new(options: &DisasmOptions) -> Result<Self> {
        let program = options.program.open()?;
        let functions = options.function.as_ref().map(|name| choose(&program, name)).transpose()?;
        Ok(Self { has_notes: options.source || functions.is_some(), functions, program })
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let program = &self.program;
        let notes = self.has_notes.then(|| Notes::new(program));
        let mut writer = Writer { out, program, notes };
        let mut gap = "";
        for section in program.sections().iter().filter(|it| it.contents == Contents::Code) {
            let chosen = self.functions.iter().flatten().filter(|it| section.contains(it.address));
            let chosen: Vec<_> = chosen.collect();
            if self.functions.is_none() || !chosen.is_empty() {
                writeln!(writer.out, "{gap}Disassembly of section {}:", section.name)?;
                gap = "\n";
            }
            match self.functions {
                Some(_) => chosen.iter().try_for_each(|it| writer.function(section, it))?,
                None => writer.section(section)?,
            }
        }
        Ok(())
    }
}

/// The symbols with this name, and those that hold code inlined from a function with it.
fn choose(program: &Program, name: &str) -> Result<Vec<Symbol>> {
    // Upstream GCC puts an underscore before C names.
    let fits = |function: &str| {
        let rest = function.strip_suffix(name);
        short_name(function) == name
            || rest.is_some_and(|rest| matches!(rest, "" | "_") || rest.ends_with("::"))
    };
    let code = || program.symbols().iter().filter(|symbol| symbol.is_code);
    let holds_it = |symbol: &&Symbol| symbol.link_name == name || names(program, symbol).any(fits);
    let mut chosen: Vec<_> = code().filter(holds_it).cloned().collect();
    chosen.dedup_by_key(|symbol| symbol.address);
    if !chosen.is_empty() {
        return Ok(chosen);
    }
    let wanted = name.to_lowercase();
    let all: BTreeSet<_> = code().flat_map(|it| names(program, it)).map(short_name).collect();
    let similar = all.iter().filter(|it| it.to_lowercase().contains(&wanted));
    let similar: Vec<_> = similar.take(MOST_SUGGESTIONS).map(|it| format!("`{it}`")).collect();
    let advice = match similar.is_empty() {
        true => "the compiler drops one that is unused, and --source lists all the code".into(),
        false => format!("it has {}", similar.join(", ")),
    };
    bail!("{} has no function `{name}`; {advice}", program.name())
}

/// A symbol's name, and those of the functions that its code comes from.
fn names<'a>(program: &'a Program, symbol: &'a Symbol) -> impl Iterator<Item = &'a str> {
    let section = program.sections().iter().find(|section| section.contains(symbol.address));
    let addresses = (symbol.address..symbol.address.saturating_add(symbol.size)).step_by(2);
    let addresses = addresses.take_while(move |&at| section.is_some_and(|it| it.contains(at)));
    let map = program.source_map();
    let locations = addresses.map_while(move |at| Some(map?.locations(at))).flatten();
    locations.map(|location| location.function).chain([symbol.name.as_str()])
}

struct Writer<'a> {
    out: &'a mut dyn Write,
    program: &'a Program,
    notes: Option<Notes<'a>>,
}

impl Writer<'_> {
    /// Decoding starts afresh at each symbol, in case data came before it.
    fn section(&mut self, section: &Section) -> io::Result<()> {
        let bytes = self.program.bytes_of(section);
        let offset = |symbol: &Symbol| symbol.address.wrapping_sub(section.address) as usize;
        let address = |offset: usize| section.address.wrapping_add(offset as u32);
        let mut start = 0;
        for symbol in self.program.symbols() {
            if (start..bytes.len()).contains(&offset(symbol)) {
                self.code(&bytes[start..offset(symbol)], address(start))?;
                self.heading(symbol)?;
                start = offset(symbol);
            }
        }
        self.code(&bytes[start..], address(start))
    }

    /// A label, which has no size, reaches to the next symbol.
    fn function(&mut self, section: &Section, symbol: &Symbol) -> io::Result<()> {
        let next = self.program.symbols().iter().find(|it| it.address > symbol.address);
        let size = match symbol.size {
            0 => next.map_or(u32::MAX, |next| next.address - symbol.address),
            size => size,
        };
        let start = symbol.address.wrapping_sub(section.address) as usize;
        let bytes = self.program.bytes_of(section).get(start..).unwrap_or_default();
        self.heading(symbol)?;
        self.code(&bytes[..bytes.len().min(size as usize)], symbol.address)
    }

    fn heading(&mut self, symbol: &Symbol) -> io::Result<()> {
        writeln!(self.out, "\n{:08x} <{}>:", symbol.address, symbol.name)
    }

    fn code(&mut self, bytes: &[u8], address: u32) -> io::Result<()> {
        let Some(mut notes) = self.notes.take() else {
            return disassemble(bytes, address).try_for_each(|line| self.instruction(&line));
        };
        let code: Vec<_> = disassemble(bytes, address).collect();
        notes.enter_function(&code);
        for line in &code {
            notes.write(self.out, line.address)?;
            self.instruction(line)?;
        }
        self.notes = Some(notes);
        Ok(())
    }

    fn instruction(&mut self, line: &Disassembled) -> io::Result<()> {
        let (low, high) = (line.encoded.bits & 0xFFFF, line.encoded.bits >> 16);
        let halfwords = match line.encoded.width {
            Width::Short => format!("{low:04x}"),
            Width::Long => format!("{low:04x} {high:04x}"),
        };
        write!(self.out, "{:8x}:  {halfwords:<9}  {line}", line.address)?;
        let target = line.target().map(|target| self.program.locate(target));
        match target.and_then(|target| Some((target.symbol?, target.offset))) {
            Some((symbol, 0)) => writeln!(self.out, " <{symbol}>"),
            Some((symbol, offset)) => writeln!(self.out, " <{symbol}+{offset:#x}>"),
            None => writeln!(self.out),
        }
    }
}

//! `eshmem disasm`, laid out like GNU's `objdump -d`.

use std::io::{self, Write};

use eshmem_host::{Contents, Program, Section, Symbol};
use eshmem_isa::{Width, disassemble};

pub fn write(out: &mut dyn Write, program: &Program) -> io::Result<()> {
    let sections = program.sections().iter().filter(|section| section.contents == Contents::Code);
    for (index, section) in sections.enumerate() {
        let gap = if index == 0 { "" } else { "\n" };
        writeln!(out, "{gap}Disassembly of section {}:", section.name)?;
        write_section(out, program, section)?;
    }
    Ok(())
}

/// Decoding starts afresh at each symbol, in case data came before it.
fn write_section(out: &mut dyn Write, program: &Program, section: &Section) -> io::Result<()> {
    let bytes = program.bytes_of(section);
    let offset = |symbol: &Symbol| symbol.address.wrapping_sub(section.address) as usize;
    let mut start = 0;
    for symbol in program.symbols() {
        if (start..bytes.len()).contains(&offset(symbol)) {
            write_code(out, program, section, start, &bytes[start..offset(symbol)])?;
            writeln!(out, "\n{:08x} <{}>:", symbol.address, symbol.name)?;
            start = offset(symbol);
        }
    }
    write_code(out, program, section, start, &bytes[start..])
}

fn write_code(
    out: &mut dyn Write,
    program: &Program,
    section: &Section,
    offset: usize,
    bytes: &[u8],
) -> io::Result<()> {
    for line in disassemble(bytes, section.address.wrapping_add(offset as u32)) {
        let (low, high) = (line.encoded.bits & 0xFFFF, line.encoded.bits >> 16);
        let halfwords = match line.encoded.width {
            Width::Short => format!("{low:04x}"),
            Width::Long => format!("{low:04x} {high:04x}"),
        };
        write!(out, "{:8x}:  {halfwords:<9}  {line}", line.address)?;
        let target = line.target().map(|target| program.locate(target));
        match target.and_then(|target| Some((target.symbol?, target.offset))) {
            Some((symbol, 0)) => writeln!(out, " <{symbol}>")?,
            Some((symbol, offset)) => writeln!(out, " <{symbol}+{offset:#x}>")?,
            None => writeln!(out)?,
        }
    }
    Ok(())
}

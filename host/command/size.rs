//! `eshmem size`.

use std::cmp::Reverse;
use std::io::{self, Write};

use eshmem_contract::memory::{BANK_SIZE, CORE_ID_SHIFT, DRAM_SIZE, SRAM_SIZE};
use eshmem_contract::panic;
use eshmem_host::{Contents, Program, Section, Usage};
use eshmem_observer::{Use, memory_map};
use eshmem_source_map::{SourceMap, Unbounded};

pub fn write(
    out: &mut dyn Write,
    program: &Program,
    pes: usize,
    symbol_count: usize,
) -> io::Result<()> {
    let footprint = program.footprint();
    writeln!(out, "{}: {} bytes of code and data", program.name(), footprint.total())?;

    writeln!(out, "\nSRAM, {SRAM_SIZE} bytes in each core")?;
    let mut rows = parts(footprint.sram);
    let tables = program.layout(pes).map_or(0, |layout| layout.pe_state.len() as u64);
    match footprint.heap.zip(footprint.stack) {
        Some((heap, stack)) => {
            let (heap, stack) = (heap.into(), stack.into());
            let rest = u64::from(SRAM_SIZE).saturating_sub(footprint.sram.total() + heap + stack);
            rows.extend([("padding", rest), ("PE tables", tables.min(heap))]);
            rows.extend([("heap", heap.saturating_sub(tables)), ("stack", stack)]);
        }
        None => {
            let rest = u64::from(SRAM_SIZE).saturating_sub(footprint.sram.total());
            rows.push(("heap, stack", rest));
        }
    }
    write_rows(out, &rows, SRAM_SIZE)?;
    match footprint.heap {
        Some(heap) if tables > heap.into() => writeln!(out, "The tables of {pes} PEs do not fit")?,
        Some(_) => writeln!(out, "The tables and the heap are those of a run with -n {pes}")?,
        None => {}
    }

    if footprint.dram.total() == 0 {
        writeln!(out, "\nNothing in shared DRAM")?;
    } else {
        writeln!(out, "\nShared DRAM, {DRAM_SIZE} bytes")?;
        write_rows(out, &parts(footprint.dram), DRAM_SIZE)?;
        let for_panics = program.sections().iter().filter(|section| is_for_panics(section));
        let for_panics = for_panics.filter(|section| section.contents != Contents::Zeroed);
        if let bytes @ 1.. = for_panics.map(|section| section.size).sum::<u32>() {
            writeln!(out, "Only panics need {bytes} of these bytes")?;
        }
        write_moved(out, program)?;
    }

    write_banks(out, program, pes)?;
    if let Some(map) = program.source_map() {
        write_stack(out, map)?;
    }

    let mut symbols: Vec<_> = program.symbols().iter().filter(|symbol| symbol.size > 0).collect();
    let for_panics: Vec<_> = program.sections().iter().filter(|it| is_for_panics(it)).collect();
    symbols.retain(|symbol| !for_panics.iter().any(|section| section.contains(symbol.address)));
    symbols.dedup_by_key(|symbol| symbol.address);
    symbols.sort_by_key(|symbol| Reverse(symbol.size));
    symbols.truncate(symbol_count);
    if !symbols.is_empty() {
        writeln!(out, "\nBiggest symbols")?;
    }
    for symbol in symbols {
        let kind = if symbol.is_code { "code" } else { "data" };
        let [first, last] = [0, symbol.size - 1]
            .map(|offset| symbol.address.saturating_add(offset) % (1 << CORE_ID_SHIFT) / BANK_SIZE);
        let memory = match symbol.is_in_dram() {
            true => "DRAM".to_owned(),
            false if first == last => format!("bank {first}"),
            false => format!("banks {first}-{last}"),
        };
        writeln!(out, "  {:>8}  {kind}  {memory:<9}  {}", symbol.size, symbol.name)?;
    }
    Ok(())
}

fn is_for_panics(section: &Section) -> bool {
    [panic::CODE_SECTION, panic::CONSTANTS_SECTION, panic::STACK_SECTION].contains(&&*section.name)
}

/// The code and the constants that a program reads from DRAM as it works.
fn write_moved(out: &mut dyn Write, program: &Program) -> io::Result<()> {
    let Some(map) = program.source_map() else { return Ok(()) };
    let mut rows = Vec::new();
    for section in program.sections().iter().filter(|it| it.is_in_dram() && !is_for_panics(it)) {
        if section.contents == Contents::Code {
            for share in map.shares(section.address..section.address.saturating_add(section.size)) {
                let place =
                    share.lines.map_or(String::new(), |(file, lines)| match lines.into_inner() {
                        (first, last) if first == last => format!(" ({file}:{first})"),
                        (first, last) => format!(" ({file}:{first}-{last})"),
                    });
                rows.push((share.bytes, "code", format!("{}{place}", share.function)));
            }
        } else if section.name.ends_with(".rodata") || section.name == ".literals" {
            let symbols = program.symbols().iter().filter(|it| section.contains(it.address));
            let mut rest = section.size;
            for symbol in symbols.filter(|symbol| symbol.size > 0) {
                rows.push((symbol.size, "data", symbol.name.clone()));
                rest = rest.saturating_sub(symbol.size);
            }
            rows.extend((rest > 0).then(|| (rest, "data", "(strings and other constants)".into())));
        }
    }
    rows.sort_by_key(|&(bytes, ..)| Reverse(bytes));
    if !rows.is_empty() {
        writeln!(out, "\nMoved to DRAM")?;
    }
    rows.iter().try_for_each(|(bytes, kind, name)| writeln!(out, "  {bytes:>8}  {kind}  {name}"))
}

fn write_banks(out: &mut dyn Write, program: &Program, pes: usize) -> io::Result<()> {
    writeln!(out, "\nBy bank     code    data    free   stack")?;
    let regions = memory_map(program, pes);
    for bank in regions.chunk_by(|region, next| region.bank() == next.bank()) {
        write!(out, "  bank {}", bank[0].bank())?;
        for purpose in [Use::Code, Use::Data, Use::Free, Use::Stack] {
            let parts = bank.iter().filter(|region| region.purpose == purpose);
            write!(out, "{:>8}", parts.map(|region| region.addresses.len()).sum::<usize>())?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn write_stack(out: &mut dyn Write, map: &SourceMap) -> io::Result<()> {
    let name = |address| map.function_at(address).map_or("a function", |function| &function.name);
    let bytes = map.stack.bytes;
    match map.stack.unbounded {
        None => writeln!(out, "\nWorst-case stack: {bytes} bytes")?,
        Some(cause) => {
            let (function, reason) = match cause {
                Unbounded::Recursion(function) => {
                    (function, "may call itself, directly or through other functions or pointers")
                }
                Unbounded::VariableFrame(function) => {
                    (function, "has a variable-length array or an over-aligned local")
                }
            };
            writeln!(out, "\nWorst-case stack: unbounded, since `{}` {reason}", name(function))?;
            writeln!(out, "Apart from that: {bytes} bytes")?;
        }
    }
    let mut rest = bytes;
    for function in map.stack.chain.iter().filter_map(|&address| map.function_at(address)) {
        writeln!(out, "  {:>8}  {}", function.frame_size, function.name)?;
        rest = rest.saturating_sub(function.frame_size);
    }
    if rest > 0 {
        writeln!(out, "  {rest:>8}  (interrupt handlers)")?;
    }
    Ok(())
}

fn parts(usage: Usage) -> Vec<(&'static str, u64)> {
    vec![("code", usage.code), ("data", usage.data), ("zeroed data", usage.zeroed)]
}

fn write_rows(out: &mut dyn Write, rows: &[(&str, u64)], whole: u32) -> io::Result<()> {
    rows.iter().try_for_each(|&(name, bytes)| {
        writeln!(out, "  {name:<12}{bytes:>8}  {:>5.1}%", 100.0 * bytes as f64 / f64::from(whole))
    })
}

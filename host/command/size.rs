//! `eshmem size`.

use std::cmp::Reverse;
use std::io::{self, Write};

use eshmem_contract::memory::{DRAM_SIZE, SRAM_SIZE};
use eshmem_host::{Program, Usage};

pub fn write(out: &mut dyn Write, program: &Program, symbol_count: usize) -> io::Result<()> {
    let footprint = program.footprint();
    writeln!(out, "{}: {} bytes of code and data", program.name(), footprint.total())?;

    writeln!(out, "\nSRAM, {SRAM_SIZE} bytes in each core")?;
    let mut rows = parts(footprint.sram);
    match footprint.heap.zip(footprint.stack) {
        Some((heap, stack)) => {
            let (heap, stack) = (heap.into(), stack.into());
            let rest = u64::from(SRAM_SIZE).saturating_sub(footprint.sram.total() + heap + stack);
            rows.extend([("padding", rest), ("heap", heap), ("stack", stack)]);
        }
        None => {
            let rest = u64::from(SRAM_SIZE).saturating_sub(footprint.sram.total());
            rows.push(("heap, stack", rest));
        }
    }
    write_rows(out, &rows, SRAM_SIZE)?;

    if footprint.dram.total() == 0 {
        writeln!(out, "\nNothing in shared DRAM")?;
    } else {
        writeln!(out, "\nShared DRAM, {DRAM_SIZE} bytes")?;
        write_rows(out, &parts(footprint.dram), DRAM_SIZE)?;
    }

    let mut symbols: Vec<_> = program.symbols().iter().filter(|symbol| symbol.size > 0).collect();
    symbols.dedup_by_key(|symbol| symbol.address);
    symbols.sort_by_key(|symbol| Reverse(symbol.size));
    symbols.truncate(symbol_count);
    if !symbols.is_empty() {
        writeln!(out, "\nBiggest symbols")?;
    }
    for symbol in symbols {
        let kind = if symbol.is_code { "code" } else { "data" };
        let memory = if symbol.is_in_dram() { "DRAM" } else { "SRAM" };
        writeln!(out, "  {:>8}  {kind}  {memory}  {}", symbol.size, symbol.name)?;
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

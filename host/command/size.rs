//! `eshmem size`.

use std::cmp::Reverse;
use std::io::{self, Write};

use eshmem_contract::memory::{BANK_SIZE, CORE_ID_SHIFT, DRAM_SIZE, SRAM_SIZE};
use eshmem_host::{Program, Usage};
use eshmem_observer::{Use, memory_map};
use eshmem_source_map::{SourceMap, Unbounded};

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

    write_banks(out, program)?;
    if let Some(map) = program.source_map() {
        write_stack(out, map)?;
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

fn write_banks(out: &mut dyn Write, program: &Program) -> io::Result<()> {
    writeln!(out, "\nBy bank     code    data    free   stack")?;
    let regions = memory_map(program, 0);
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

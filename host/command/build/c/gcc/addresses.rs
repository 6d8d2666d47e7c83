//! Addresses in SRAM that a program names by number, as in `(int *)0x7000`.

use std::ops::Range;

use anyhow::Result;
use eshmem_contract::memory::SRAM_SIZE;
use eshmem_contract::role::Role;
use eshmem_host::Program;
use eshmem_link::{Report, esdk};

use super::tokens::{Source, integer};

/// Lower numbers are the vectors, the loader's words, or no addresses at all.
const FREE_UNDER_THE_ESDK: Range<u32> = 0x100..SRAM_SIZE;

/// The Parallella's.
const PES: usize = 16;

/// Each number that is cast to a pointer, with its place.
pub fn find(source: &Source) -> Vec<(u32, String)> {
    let after_cast = |index: usize| {
        let is_cast = source.token(index) == "*" && source.token(index + 1) == ")";
        let start = (index + 2..).take_while(|_| is_cast).find(|&it| source.token(it) != "(")?;
        let address = integer(source.token(start))?;
        FREE_UNDER_THE_ESDK.contains(&address).then(|| (address, source.place(start)))
    };
    let mut found: Vec<_> = (0..source.count()).filter_map(after_cast).collect();
    found.sort_by_key(|&(address, _)| address);
    found.dedup_by_key(|(address, _)| *address);
    found
}

/// Whether the program's code and variables run up to one of `addresses`.
pub fn reaches_any(addresses: &[(u32, String)], report: &Report) -> bool {
    addresses.iter().any(|&(address, _)| address < report.sram_bytes)
}

/// A warning for each of `addresses` that the linked program takes for something else.
pub fn clashes(addresses: &[(u32, String)], report: &Report) -> Result<Vec<String>> {
    if addresses.is_empty() {
        return Ok(Vec::new());
    }
    let program = Program::open(&report.output)?;
    let Some(layout) = program.layout(PES) else { return Ok(Vec::new()) };
    let has_heap = program.symbols().iter().any(|symbol| symbol.roles.has(Role::Allocates));
    let owner = |address: u32| match program.sections().iter().find(|it| it.contains(address)) {
        // Bank sections are there to be found by their addresses.
        Some(section) if esdk::section(&section.name).is_some() => None,
        Some(_) => Some(program.describe_address(Some(&layout), address)),
        None if layout.pe_state.contains(&address) => Some("in the runtime's tables".into()),
        None if layout.stack.contains(&address) => Some("within reach of the stack".into()),
        None => (has_heap && address >= layout.pe_state.end)
            .then(|| "within reach of the symmetric heap".into()),
    };
    let warning = |(address, place): &(u32, String)| {
        Some(format!("{place}: the fixed address {address:#x} is {}", owner(*address)?))
    };
    Ok(addresses.iter().filter_map(warning).collect())
}

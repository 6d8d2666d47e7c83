//! Takes the read-only sections apart, so that each constant can have a place of its own.
//!
//! The compiler gives each constant a symbol and names that symbol in every relocation, so an
//! address belongs to its constant whatever is added to it. Assembly need not: its labels may count
//! on what follows them. A section with such a label stays in one piece.

use std::collections::BTreeSet;
use std::ops::Range;

use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SymbolKind};

use super::{Image, JUMP_TABLE_PREFIX};

/// The output sections that hold nothing but constants.
const SECTIONS: [&str; 2] = [".literals", ".rodata"];
/// What LLVM's name for each literal of a function starts with.
const LITERAL_PREFIX: &str = ".LCPI";

/// Read-only bytes that stay together.
#[derive(Clone, Copy, Debug)]
pub struct Constant {
    /// An index into [`Image::sections`].
    pub section: usize,
    /// Its address in the RV32 link.
    pub address: u32,
    pub size: u32,
    pub alignment: u32,
}

impl Constant {
    pub fn span(self) -> Range<u32> {
        self.address..self.address + self.size
    }
}

/// The constants, by rising address.
pub fn find(image: &Image) -> Vec<Constant> {
    let relocations = (image.file.sections().zip(&image.sections))
        .filter(|(_, section)| section.memory.is_some())
        .flat_map(|(section, _)| section.relocations());
    let named_whole: BTreeSet<usize> = relocations
        .filter_map(|(_, relocation)| {
            let RelocationTarget::Symbol(index) = relocation.target() else { return None };
            let symbol = image.file.symbol_by_index(index).ok()?;
            Some(symbol.section_index().filter(|_| symbol.kind() == SymbolKind::Section)?.0 - 1)
        })
        .collect();

    let mut constants = Vec::new();
    for (index, section) in image.sections.iter().enumerate() {
        if !SECTIONS.contains(&section.name) || section.size == 0 {
            continue;
        }
        let (address, size, alignment) = (section.address, section.size, section.alignment);
        let constant = |span: Range<u32>| Constant {
            section: index,
            address: span.start,
            size: span.end - span.start,
            alignment: image.alignment_at(span.start),
        };
        match spans(image, index).filter(|_| !named_whole.contains(&index)) {
            Some(spans) => constants.extend(spans.into_iter().map(constant)),
            None => constants.push(Constant { section: index, address, size, alignment }),
        }
    }
    constants.sort_by_key(|constant| constant.address);
    constants
}

/// Where the constants of a section lie, unless it has a label of assembly's.
fn spans(image: &Image, index: usize) -> Option<Vec<Range<u32>>> {
    // Each symbol's address, and its size unless it runs to the next.
    let mut symbols = Vec::new();
    for symbol in image.file.symbols() {
        if symbol.section_index().is_none_or(|section| section.0 - 1 != index) {
            continue;
        }
        let (name, address) = (symbol.name().ok()?, symbol.address() as u32);
        match (symbol.kind(), symbol.size() as u32) {
            (_, size @ 1..) => symbols.push((address, Some(size))),
            _ if name.starts_with(JUMP_TABLE_PREFIX) || name.starts_with(LITERAL_PREFIX) => {
                symbols.push((address, None));
            }
            (SymbolKind::Data | SymbolKind::Section, _) => {}
            _ if name.starts_with('$') => {}
            _ => return None,
        }
    }
    symbols.sort_unstable();

    let section_end = image.sections[index].address + image.sections[index].size;
    let mut spans: Vec<Range<u32>> = Vec::new();
    for &(address, size) in &symbols {
        let next = symbols.get(symbols.partition_point(|&(other, _)| other <= address));
        let end = size.map_or(next.map_or(section_end, |next| next.0), |size| address + size);
        match spans.last_mut() {
            // lld lets equal strings, and the ends of strings, share their bytes.
            Some(last) if address < last.end => last.end = last.end.max(end),
            _ => spans.push(address..end),
        }
    }
    Some(spans)
}

//! The `section` attribute. The eSDK's sections fill in the order of the source, which neither
//! clang nor the optimiser keeps. So each use gets a section of its own, whose name sorts rightly.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use eshmem_contract::opcode::HANDLER_SECTION;
use eshmem_link::esdk;

use super::notes::Notes;
use super::tokens::{Source, quoted};

/// The starts of the names that every linker script places.
const USUAL: [&str; 15] = [
    ".text",
    ".data",
    ".bss",
    ".rodata",
    ".sdata",
    ".sbss",
    ".srodata",
    ".init_array",
    ".fini_array",
    ".queues",
    ".eshmem",
    ".note",
    ".comment",
    ".marks.eshmem",
    HANDLER_SECTION,
];

/// Names the sections of one file.
pub struct Namer {
    tag: String,
    count: usize,
    reported: BTreeSet<String>,
}

impl Namer {
    /// `contents` tell the file from the others of its program.
    pub fn new(contents: &[u8]) -> Self {
        let mut hasher = DefaultHasher::new();
        contents.hash(&mut hasher);
        Self { tag: format!("{:016x}", hasher.finish()), count: 0, reported: BTreeSet::new() }
    }

    /// What tells the file from the others.
    pub fn tag(&self) -> &str {
        &self.tag
    }

    /// What to call the next use of `name`, if it is one of the eSDK's. Of one that no layout
    /// knows it warns, naming the `place`.
    pub fn rename(&mut self, name: &str, place: &str, notes: &mut Notes) -> Option<String> {
        if let Some(section) = esdk::section(name) {
            (notes.tags, self.count) = (vec![self.tag.clone()], self.count + 1);
            return Some(format!("{section}.{}.{:06}", self.tag, self.count));
        }
        if !is_usual(name) && self.reported.insert(name.into()) {
            log::warn!(
                "{place}: no layout places the section `{name}`, so it lies with the rest of the \
                 program; .data_bank0 to 3, .text_bank0 to 3, shared_dram, code_dram and heap_dram \
                 have places of their own"
            );
        }
        None
    }
}

fn is_usual(name: &str) -> bool {
    let mut suffixes = USUAL.iter().filter_map(|start| name.strip_prefix(start));
    suffixes.any(|suffix| suffix.is_empty() || suffix.starts_with('.'))
}

pub fn rewrite(source: &mut Source, notes: &mut Notes, namer: &mut Namer) {
    for (_, tokens) in source.attributes().into_iter().filter(|(name, _)| name == "section") {
        let Some(name) = source.string(tokens.start + 2..tokens.end - 1) else { continue };
        if let Some(name) = namer.rename(&name, &source.place(tokens.start), notes) {
            source.replace(tokens, &format!("__section__({})", quoted(&name)));
        }
    }
}

//! The memory map of the eSDK's linker scripts, and the sections that they know by name.

use std::path::PathBuf;

use eshmem_contract::memory::{BANK_SIZE, DRAM_BASE};

use crate::{
    image::{Image, Memory},
    lld::script_text,
};

/// Where code starts. The eSDK's loader has the bytes below.
pub(crate) const CODE_START: u32 = 0x100;

/// Where `malloc` finds its room. Host programs own the DRAM below.
pub(crate) const HEAP_START: u32 = DRAM_BASE + (24 << 20);

/// One of the eSDK's linker scripts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Script {
    /// `internal.ldf`: everything is in SRAM.
    Internal,
    /// `fast.ldf`: the C library is in shared DRAM.
    #[default]
    Fast,
    /// `legacy.ldf`: all code and variables are in shared DRAM.
    Legacy,
}

/// What a link needs to know of a program's use of the eSDK.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Its script, if it is a program for the eSDK. Any program may use the sections.
    pub script: Option<Script>,
    /// Input sections that are called `SECTION.TAG.NUMBER` go by these tags, and then by number.
    pub tags: Vec<String>,
    /// Like [`Options::llvm_ir`](crate::Options::llvm_ir), for the types of the functions that
    /// assembly and compiled code share.
    pub llvm_ir: Option<PathBuf>,
}

/// A bank of SRAM or a part of DRAM. It holds a section of data, and then one of code.
pub(crate) struct Zone {
    pub data: &'static str,
    pub code: &'static str,
    pub memory: Memory,
    /// Without it, the sections lie among the others of their memory.
    pub start: Option<u32>,
}

const fn zone(data: &'static str, code: &'static str, memory: Memory, start: Option<u32>) -> Zone {
    Zone { data, code, memory, start }
}

/// By rising address.
pub(crate) const ZONES: [Zone; 7] = [
    zone(".data_bank0", ".text_bank0", Memory::Sram, None),
    zone(".data_bank1", ".text_bank1", Memory::Sram, Some(BANK_SIZE)),
    zone(".data_bank2", ".text_bank2", Memory::Sram, Some(2 * BANK_SIZE)),
    zone(".data_bank3", ".text_bank3", Memory::Sram, Some(3 * BANK_SIZE)),
    zone(".code_dram", ".code_dram_text", Memory::Dram, None),
    zone(".shared_dram", ".shared_dram_text", Memory::Dram, Some(DRAM_BASE + (16 << 20))),
    zone(".heap_dram", ".heap_dram_text", Memory::Dram, Some(HEAP_START)),
];

/// The usual spelling of a section's name, if the eSDK's scripts give it a place.
pub fn section(name: &str) -> Option<&'static str> {
    let mut names = ZONES.iter().flat_map(|zone| [zone.data, zone.code]);
    names.find(|known| name == *known || (known.ends_with("_dram") && name == &known[1..]))
}

/// Whether one of the eSDK's scripts has linked it.
pub(crate) fn has_linked(image: &Image) -> bool {
    image.sections.iter().any(|section| section.name == ".eshmem.esdk")
}

impl Zone {
    /// The zone that an output section fills.
    pub fn of(section: &str) -> Option<&'static Self> {
        ZONES.iter().find(|zone| [zone.data, zone.code].contains(&section))
    }

    /// Its index, if it has an address of its own.
    pub fn fixed(section: &str) -> Option<usize> {
        let start = Self::of(section)?.start?;
        ZONES.iter().position(|zone| zone.start == Some(start))
    }

    fn output_sections(&self, tags: &[String]) -> String {
        let mut patterns = Vec::new();
        for name in [self.data, self.code] {
            patterns.extend(tags.iter().map(|tag| format!("SORT_BY_NAME({name}.{tag}.*)")));
            patterns.push(format!("SORT_BY_NAME({name}.*) {name} {}", &name[1..]));
        }
        let rules = |rule: fn(&String) -> String| String::from_iter(patterns.iter().map(rule));
        let data = rules(|names| format!("KEEP(INPUT_SECTION_FLAGS(!SHF_EXECINSTR) *({names})) "));
        let code = rules(|names| format!("*({names}) "));
        format!("{} : {{ {data}}} > NAMED\n{} : {{ {code}}} > NAMED\n", self.data, self.code)
    }
}

impl Options {
    /// A layout's linker script, with the eSDK's parts around it.
    pub(crate) fn around(&self, layout: &str) -> String {
        let named = String::from_iter(ZONES.iter().map(|zone| zone.output_sections(&self.tags)));
        let named = script_text!("esdk-sections.ld").replace("INCLUDE named.ld", &named);
        let before = match self.script {
            Some(Script::Fast) => script_text!("esdk-fast.ld"),
            Some(Script::Legacy) => script_text!("esdk-legacy.ld"),
            _ => "",
        };
        [&*named, before, layout, self.script.map_or("", |_| script_text!("esdk.ld"))].concat()
    }
}

//! The memory map of the eSDK's linker scripts, and the sections that they know by name.

use eshmem_contract::memory::{BANK_SIZE, DRAM_BASE};

use crate::{image::Memory, lld::script_text};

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
}

/// A bank of SRAM or a part of DRAM. It holds a section of data, and then one of code.
pub(crate) struct Area {
    pub data: &'static str,
    pub code: &'static str,
    pub memory: Memory,
    /// Without it, the sections lie among the others of their memory.
    pub start: Option<u32>,
}

const fn area(data: &'static str, code: &'static str, memory: Memory, start: Option<u32>) -> Area {
    Area { data, code, memory, start }
}

/// By rising address.
pub(crate) const AREAS: [Area; 7] = [
    area(".data_bank0", ".text_bank0", Memory::Sram, None),
    area(".data_bank1", ".text_bank1", Memory::Sram, Some(BANK_SIZE)),
    area(".data_bank2", ".text_bank2", Memory::Sram, Some(2 * BANK_SIZE)),
    area(".data_bank3", ".text_bank3", Memory::Sram, Some(3 * BANK_SIZE)),
    area(".code_dram", ".code_dram_text", Memory::Dram, None),
    area(".shared_dram", ".shared_dram_text", Memory::Dram, Some(DRAM_BASE + (16 << 20))),
    area(".heap_dram", ".heap_dram_text", Memory::Dram, Some(HEAP_START)),
];

/// The usual spelling of a section's name, if the eSDK's scripts give it a place.
pub fn section(name: &str) -> Option<&'static str> {
    let mut names = AREAS.iter().flat_map(|area| [area.data, area.code]);
    names.find(|known| name == *known || (known.ends_with("_dram") && name == &known[1..]))
}

impl Area {
    /// The area that an output section fills.
    pub fn of(section: &str) -> Option<&'static Self> {
        AREAS.iter().find(|area| [area.data, area.code].contains(&section))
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
        let named = String::from_iter(AREAS.iter().map(|area| area.output_sections(&self.tags)));
        let named = script_text!("esdk-sections.ld").replace("INCLUDE named.ld", &named);
        let before = match self.script {
            Some(Script::Fast) => script_text!("esdk-fast.ld"),
            Some(Script::Legacy) => script_text!("esdk-legacy.ld"),
            _ => "",
        };
        [&*named, before, layout, self.script.map_or("", |_| script_text!("esdk.ld"))].concat()
    }
}

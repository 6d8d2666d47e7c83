//! Reads lld's RV32 ELF file into sections, symbols and symbolic relocations.

use std::collections::BTreeMap;

use eshmem_contract::{launch, memory};
use object::{
    Architecture, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget,
    SectionFlags, SectionKind, SymbolKind, elf,
};

use crate::{
    LinkError,
    ir::{Base, Operand},
};

/// One of the chip's memories.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Sram,
    Dram,
}

#[derive(Debug)]
pub struct Section<'a> {
    pub name: &'a str,
    /// Its address in the RV32 link.
    pub address: u32,
    pub size: u32,
    pub alignment: u32,
    /// Empty where the section takes no room in the file.
    pub bytes: &'a [u8],
    /// `None` if it is never loaded.
    pub memory: Option<Memory>,
    pub is_code: bool,
    pub is_writable: bool,
}

impl Section<'_> {
    pub fn is_data_in(&self, memory: Memory) -> bool {
        self.memory == Some(memory) && !self.is_code
    }
}

#[derive(Debug)]
pub struct Symbol<'a> {
    pub name: &'a str,
    /// An index into [`Image::sections`].
    pub section: usize,
    pub address: u32,
    pub size: u32,
    pub is_function: bool,
    pub is_global: bool,
    /// Whether it is a library's default, weak or hidden, and not the user's own.
    pub is_replaceable: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub kind: u32,
    /// A number or an address. Addresses of code are all [`Base::Code`].
    pub target: Operand,
}

/// The linked RV32 program.
pub struct Image<'a> {
    pub file: object::File<'a>,
    pub sections: Vec<Section<'a>>,
    /// Sorted by address.
    pub symbols: Vec<Symbol<'a>>,
    /// Those of loaded sections, by the address that they patch.
    pub relocations: BTreeMap<u32, Relocation>,
}

impl From<object::Error> for LinkError {
    fn from(error: object::Error) -> Self {
        Self::Input(format!("lld's output is unreadable: {error}"))
    }
}

impl<'a> Image<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self, LinkError> {
        let file = object::File::parse(bytes)?;
        if file.architecture() != Architecture::Riscv32 {
            let found = file.architecture();
            return Err(LinkError::Input(format!("the objects are for {found:?}, not for RV32")));
        }
        let sections = file.sections().map(|s| read_section(&s)).collect::<Result<Vec<_>, _>>()?;
        let mut symbols = Vec::new();
        for symbol in file.symbols() {
            let name = symbol.name()?;
            let is_label = name.is_empty() || name.starts_with('$') || name.starts_with(".L");
            let is_function = symbol.kind() == SymbolKind::Text;
            if let Some(section) = symbol.section_index()
                && (!is_label || is_function)
                && symbol.kind() != SymbolKind::Section
            {
                symbols.push(Symbol {
                    name,
                    section: section.0 - 1,
                    address: symbol.address() as u32,
                    size: symbol.size() as u32,
                    is_function,
                    is_global: symbol.is_global(),
                    is_replaceable: symbol.is_weak() || is_hidden(&symbol),
                });
            }
        }
        symbols.sort_by_key(|symbol| symbol.address);
        let mut image = Self { file, sections, symbols, relocations: BTreeMap::new() };
        image.relocations = image.read_relocations()?;
        Ok(image)
    }

    fn read_relocations(&self) -> Result<BTreeMap<u32, Relocation>, LinkError> {
        let mut relocations = BTreeMap::new();
        for (section, ours) in self.file.sections().zip(&self.sections) {
            for (address, relocation) in section.relocations().filter(|_| ours.memory.is_some()) {
                let RelocationFlags::Elf { r_type: kind } = relocation.flags() else { continue };
                if matches!(kind, elf::R_RISCV_NONE | elf::R_RISCV_RELAX | elf::R_RISCV_ALIGN) {
                    continue;
                }
                let addend = relocation.addend() as i32;
                let target = match relocation.target() {
                    RelocationTarget::Symbol(index) => {
                        self.locate(&self.file.symbol_by_index(index)?, addend)?
                    }
                    _ => Operand::Int(addend),
                };
                relocations.insert(address as u32, Relocation { kind, target });
            }
        }
        Ok(relocations)
    }

    /// What a symbol plus an addend stands for, whatever the final layout is.
    fn locate(&self, symbol: &object::Symbol, addend: i32) -> Result<Operand, LinkError> {
        let boundary = match symbol.name()? {
            launch::PE_TABLE_SYMBOL => Some(Base::PeTable),
            launch::STACK_LIMIT_SYMBOL => Some(Base::StackLimit),
            launch::DRAM_FREE_SYMBOL => Some(Base::DramFree),
            _ => None,
        };
        let value = (symbol.address() as i32).wrapping_add(addend);
        let section =
            symbol.section_index().map(|index| (index.0 - 1, &self.sections[index.0 - 1]));
        Ok(match (boundary, section) {
            (Some(base), _) => Operand::Address(base, addend),
            (_, Some((_, section))) if section.is_code => {
                Operand::Address(Base::Code(value as u32), 0)
            }
            (_, Some((index, section))) if section.memory.is_some() => {
                Operand::Address(Base::Section(index), value.wrapping_sub(section.address as i32))
            }
            _ => Operand::Int(value),
        })
    }

    /// The loaded section that holds `address`.
    pub fn section_at(&self, address: u32) -> Option<&Section<'a>> {
        let holds = |s: &&Section| address.wrapping_sub(s.address) < s.size && s.memory.is_some();
        self.sections.iter().find(holds)
    }

    /// The bytes from `address` to the end of its section.
    pub fn bytes_at(&self, address: u32) -> &'a [u8] {
        let rest = |s: &Section<'a>| s.bytes.get((address - s.address) as usize..);
        self.section_at(address).and_then(rest).unwrap_or_default()
    }

    pub fn word_at(&self, address: u32) -> Option<u32> {
        self.bytes_at(address).first_chunk().map(|bytes| u32::from_le_bytes(*bytes))
    }

    /// The RV32 address of data.
    pub fn data_address(&self, operand: Operand) -> Option<u32> {
        let Operand::Address(Base::Section(index), offset) = operand else { return None };
        Some(self.sections[index].address.wrapping_add_signed(offset))
    }

    /// The relocations that patch loaded data.
    pub fn data_relocations(&self) -> impl Iterator<Item = (u32, Relocation)> {
        let data = self.sections.iter().filter(|s| s.memory.is_some() && !s.is_code);
        data.flat_map(|s| self.relocations.range(s.address..s.address + s.size))
            .map(|(&address, &relocation)| (address, relocation))
    }

    /// The demangled name of the symbol at or before `address`.
    pub fn name_at(&self, address: u32) -> String {
        let loaded = |s: &&Symbol| self.sections[s.section].memory.is_some();
        let symbol = self.symbols.iter().filter(loaded).rfind(|s| s.address <= address);
        symbol.map_or_else(|| format!("{address:#x}"), |symbol| demangle(symbol.name))
    }
}

pub fn demangle(name: &str) -> String {
    format!("{:#}", rustc_demangle::demangle(name))
}

fn read_section<'a>(section: &object::Section<'a, '_>) -> Result<Section<'a>, LinkError> {
    let flags = match section.flags() {
        SectionFlags::Elf { sh_flags } => sh_flags as u32,
        _ => 0,
    };
    let (name, address) = (section.name()?, section.address() as u32);
    if matches!(section.kind(), SectionKind::Tls | SectionKind::UninitializedTls) {
        let reason = "it has thread-local variables; a PE has one thread, so use plain statics";
        return Err(LinkError::Input(reason.into()));
    }
    let memory = if address >= memory::DRAM_BASE { Memory::Dram } else { Memory::Sram };
    Ok(Section {
        name,
        address,
        size: section.size() as u32,
        alignment: section.align().max(1) as u32,
        bytes: section.data()?,
        memory: (flags & elf::SHF_ALLOC != 0).then_some(memory),
        // An empty section borrows its neighbour's flags, and its symbols are no code.
        is_code: flags & elf::SHF_EXECINSTR != 0 && section.size() != 0,
        is_writable: flags & elf::SHF_WRITE != 0,
    })
}

fn is_hidden(symbol: &object::Symbol) -> bool {
    matches!(symbol.flags(), object::SymbolFlags::Elf { st_other, .. } if st_other & 3 == elf::STV_HIDDEN)
}

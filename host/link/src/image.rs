//! Reads lld's RV32 ELF file into sections, symbols and symbolic relocations.

mod constants;

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use eshmem_contract::{launch, memory};
use object::{
    Architecture, Object as _, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget,
    SectionFlags, SectionKind, SymbolKind, elf,
};

pub use self::constants::Constant;
use crate::{
    LinkError,
    ir::{Base, Operand},
    together::Addresses,
};

/// What LLVM's name for each jump table starts with.
const JUMP_TABLE_PREFIX: &str = ".LJTI";

/// The output sections of ordinary code, of functions marked cold, and of those that begin a panic.
pub const TEXT_SECTION: &str = ".text";
pub const COLD_SECTION: &str = ".text.cold";
pub const PANIC_SECTION: &str = ".text.panic";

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

/// The bytes of one static.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Object {
    pub address: u32,
    pub size: u32,
}

impl Object {
    pub fn span(self) -> Range<u32> {
        self.address..self.address + self.size
    }
}

/// What the symbol of a relocation names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referent {
    Function,
    JumpTable,
    /// A static that nothing may write.
    Constant(Object),
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub kind: u32,
    /// A number or an address. Addresses of code are all [`Base::Code`].
    pub target: Operand,
    pub referent: Referent,
}

/// The linked RV32 program.
pub struct Image<'a> {
    pub file: object::File<'a>,
    pub sections: Vec<Section<'a>>,
    /// Sorted by address.
    pub symbols: Vec<Symbol<'a>>,
    /// Those of loaded sections, by the address that they patch.
    pub relocations: BTreeMap<u32, Relocation>,
    /// The words of data that hold one code address less another, with those addresses. The
    /// assembler leaves such a pair of relocations only where it cannot work the number out.
    pub differences: BTreeMap<u32, (u32, u32)>,
    /// From each jump table's symbol to the next symbol, so padding may follow the entries.
    pub jump_tables: Vec<Range<u32>>,
    /// What the read-only sections hold, by rising address, if they are taken apart.
    pub constants: Vec<Constant>,
    /// What the programs that it is built with have agreed on.
    pub agreed: Addresses,
    pub assembly: crate::assembly::Known,
    /// The alignments of lld's input sections, by their addresses. Empty if lld did not tell.
    alignments: BTreeMap<u32, u32>,
}

impl From<object::Error> for LinkError {
    fn from(error: object::Error) -> Self {
        Self::Input(format!("lld's output is unreadable: {error}"))
    }
}

impl<'a> Image<'a> {
    pub fn read(
        bytes: &'a [u8],
        alignments: BTreeMap<u32, u32>,
        parts_constants: bool,
    ) -> Result<Self, LinkError> {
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
        let jump_tables = find_jump_tables(&file, &sections);
        let (relocations, differences) = Default::default();
        let mut image = Self {
            file,
            sections,
            symbols,
            relocations,
            differences,
            jump_tables,
            constants: Vec::new(),
            agreed: Addresses::default(),
            assembly: Default::default(),
            alignments,
        };
        if parts_constants {
            image.constants = constants::find(&image);
        }
        for (address, relocation) in image.read_relocations()? {
            image.add(address, relocation);
        }
        Ok(image)
    }

    fn add(&mut self, address: u32, relocation: Relocation) {
        let code = |relocation: Relocation, kind: u32| match relocation.target {
            Operand::Address(Base::Code(label), 0) if relocation.kind == kind => Some(label),
            _ => None,
        };
        let earlier = self.relocations.insert(address, relocation);
        let added = earlier.and_then(|earlier| code(earlier, elf::R_RISCV_ADD32));
        if let Some(labels) = added.zip(code(relocation, elf::R_RISCV_SUB32)) {
            self.relocations.remove(&address);
            self.differences.insert(address, labels);
        }
    }

    fn read_relocations(&self) -> Result<Vec<(u32, Relocation)>, LinkError> {
        let mut relocations = Vec::new();
        for (section, ours) in self.file.sections().zip(&self.sections) {
            for (address, relocation) in section.relocations().filter(|_| ours.memory.is_some()) {
                let RelocationFlags::Elf { r_type: kind } = relocation.flags() else { continue };
                if matches!(kind, elf::R_RISCV_NONE | elf::R_RISCV_RELAX | elf::R_RISCV_ALIGN) {
                    continue;
                }
                let addend = relocation.addend() as i32;
                let (target, referent) = match relocation.target() {
                    RelocationTarget::Symbol(index) => {
                        let symbol = self.file.symbol_by_index(index)?;
                        (self.locate(&symbol, addend)?, self.referent(&symbol)?)
                    }
                    _ => (Operand::Int(addend), Referent::Other),
                };
                relocations.push((address as u32, Relocation { kind, target, referent }));
            }
        }
        Ok(relocations)
    }

    fn referent(&self, symbol: &object::Symbol) -> Result<Referent, LinkError> {
        let Some(index) = symbol.section_index() else { return Ok(Referent::Other) };
        let section = &self.sections[index.0 - 1];
        Ok(match symbol.kind() {
            kind if section.is_code && (kind == SymbolKind::Text || symbol.is_global()) => {
                Referent::Function
            }
            _ if symbol.name()?.starts_with(JUMP_TABLE_PREFIX) => Referent::JumpTable,
            SymbolKind::Data if section.memory.is_some() && !section.is_writable => {
                let (address, size) = (symbol.address() as u32, symbol.size() as u32);
                Referent::Constant(Object { address, size })
            }
            _ => Referent::Other,
        })
    }

    /// What a symbol plus an addend stands for, whatever the final layout is.
    fn locate(&self, symbol: &object::Symbol, addend: i32) -> Result<Operand, LinkError> {
        let boundary = match symbol.name()? {
            launch::PE_TABLE_SYMBOL | launch::PE_BASES_SYMBOL => Some(Base::PeTable),
            launch::STACK_LIMIT_SYMBOL => Some(Base::StackLimit),
            launch::DRAM_FREE_SYMBOL => Some(Base::DramFree),
            _ => None,
        };
        let value = (symbol.address() as i32).wrapping_add(addend);
        let section =
            symbol.section_index().map(|index| (index.0 - 1, &self.sections[index.0 - 1]));
        Ok(match (boundary, section) {
            // The eSDK's names for where free SRAM begins.
            (_, None) if matches!(symbol.name()?, "end" | "_end") && !symbol.is_undefined() => {
                Operand::Address(Base::PeTable, value)
            }
            (Some(base), _) => Operand::Address(base, addend),
            // No instruction lies there, so the low bits are a tag on a function's pointer.
            (_, Some(_)) if symbol.kind() == SymbolKind::Text && addend % 4 != 0 => {
                Operand::Address(Base::Code(symbol.address() as u32), addend)
            }
            // A branch to a handler is made from its address less the vector's.
            (_, Some((_, section))) if section.is_code && addend < 0 => {
                Operand::Address(Base::Code(symbol.address() as u32), addend)
            }
            (_, Some((_, section))) if section.is_code => {
                Operand::Address(Base::Code(value as u32), 0)
            }
            (_, Some((index, _))) if self.is_taken_apart(index) => {
                let is_empty = symbol.kind() == SymbolKind::Data && symbol.size() == 0;
                match self.constant_of(index, symbol.address() as u32).filter(|_| !is_empty) {
                    Some(at) => {
                        let offset = value.wrapping_sub(self.constants[at].address as i32);
                        Operand::Address(Base::Constant(at), offset)
                    }
                    // Any address will do for no bytes, if it is aligned.
                    None => Operand::Address(Base::Section(index), addend),
                }
            }
            (_, Some((index, section))) if section.memory.is_some() => {
                Operand::Address(Base::Section(index), value.wrapping_sub(section.address as i32))
            }
            _ => Operand::Int(value),
        })
    }

    /// Whether a section's bytes are those of [`constants`](Self::constants).
    pub fn is_taken_apart(&self, section: usize) -> bool {
        self.constant_of(section, self.sections[section].address + self.sections[section].size)
            .is_some()
    }

    /// The constant that holds `address`.
    pub fn constant_at(&self, address: u32) -> Option<usize> {
        let index = self.constants.partition_point(|it| it.address <= address).checked_sub(1)?;
        self.constants[index].span().contains(&address).then_some(index)
    }

    /// The constant that a symbol in `section` belongs to. A label may lie at its very end.
    pub fn constant_of(&self, section: usize, address: u32) -> Option<usize> {
        let before = &self.constants[..self.constants.partition_point(|it| it.address <= address)];
        // The next section may begin at that address.
        let mut nearest = before.iter().enumerate().rev().take(2);
        nearest.find(|(_, constant)| constant.section == section).map(|(index, _)| index)
    }

    /// The loaded section that holds `address`.
    pub fn section_at(&self, address: u32) -> Option<&Section<'a>> {
        let holds = |s: &&Section| address.wrapping_sub(s.address) < s.size && s.memory.is_some();
        self.sections.iter().find(holds)
    }

    pub fn section_name_at(&self, address: u32) -> Option<&'a str> {
        self.section_at(address).map(|section| section.name)
    }

    /// The bytes from `address` to the end of its section.
    pub fn bytes_at(&self, address: u32) -> &'a [u8] {
        let rest = |s: &Section<'a>| s.bytes.get((address - s.address) as usize..);
        self.section_at(address).and_then(rest).unwrap_or_default()
    }

    pub fn word_at(&self, address: u32) -> Option<u32> {
        self.bytes_at(address).first_chunk().map(|bytes| u32::from_le_bytes(*bytes))
    }

    pub fn words(&self, object: Object) -> impl Iterator<Item = u32> {
        object.span().step_by(4).filter_map(|address| self.word_at(address))
    }

    /// The most that the code at `address` can have asked to be aligned to.
    pub fn alignment_at(&self, address: u32) -> u32 {
        let of_input = self.alignments.range(..=address).next_back().map(|(_, &bytes)| bytes);
        let of_section = of_input.or(self.section_at(address).map(|section| section.alignment));
        of_section.unwrap_or(1).min(1 << address.trailing_zeros().min(31))
    }

    /// The RV32 address of data.
    pub fn data_address(&self, operand: Operand) -> Option<u32> {
        let (start, offset) = match operand {
            Operand::Address(Base::Section(index), offset) => {
                (self.sections[index].address, offset)
            }
            Operand::Address(Base::Constant(at), offset) => (self.constants[at].address, offset),
            _ => return None,
        };
        Some(start.wrapping_add_signed(offset))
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
    let bare = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    let as_cxx = || cpp_demangle::Symbol::new(name).ok()?.demangle_with_options(&bare).ok();
    match rustc_demangle::try_demangle(name) {
        Ok(path) => format!("{path:#}"),
        Err(_) => name.starts_with("_Z").then(as_cxx).flatten().unwrap_or_else(|| name.to_owned()),
    }
}

fn find_jump_tables(file: &object::File, sections: &[Section]) -> Vec<Range<u32>> {
    let placed = |symbol: object::Symbol| {
        let index = symbol.section_index()?.0 - 1;
        let is_table = symbol.name().is_ok_and(|name| name.starts_with(JUMP_TABLE_PREFIX));
        sections[index].memory.map(|_| (index, symbol.address() as u32, is_table))
    };
    let symbols: BTreeSet<(usize, u32, bool)> = file.symbols().filter_map(placed).collect();
    let extent = |&(index, start, _): &(usize, u32, bool)| {
        let next = symbols.range((index, start + 1, false)..).next().filter(|next| next.0 == index);
        start..next.map_or(sections[index].address + sections[index].size, |next| next.1)
    };
    symbols.iter().filter(|&&(.., is_table)| is_table).map(extent).collect()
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
    let memory = crate::esdk::Zone::of(name).map_or(memory, |zone| zone.memory);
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

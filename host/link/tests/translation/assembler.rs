//! Puts RV32 programs together, as an object file for the link stage and as memory for the
//! interpreter.

use std::collections::BTreeMap;

use eshmem_contract::opcode;
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope, elf,
    write::{Object, Relocation, Symbol, SymbolSection},
};

pub const ZERO: u32 = 0;
pub const RA: u32 = 1;
pub const SP: u32 = 2;
pub const A0: u32 = 10;
pub const A1: u32 = 11;

/// The symbol of the data whose accesses are compared.
pub const ARENA: &str = "arena";

/// A function, or the data under one symbol.
#[derive(Clone, Default)]
pub struct Part {
    pub name: String,
    pub section: String,
    pub is_weak: bool,
    pub words: Vec<u32>,
    /// The index of a word, the kind of relocation, a symbol and an addend.
    pub relocations: Vec<(usize, u32, String, i32)>,
    pub labels: Vec<(String, usize)>,
}

impl Part {
    pub fn new(section: &str, name: &str) -> Self {
        Self { name: name.into(), section: format!("{section}.{name}"), ..Self::default() }
    }

    pub fn function(name: &str) -> Self {
        Self::new(".text", name)
    }

    /// A function in Epiphany assembly.
    pub fn routine(name: &str, symbols: &[&str], text: &str) -> Self {
        let mut part = Self::function(name);
        part.words = vec![opcode::ROUTINE, symbols.len() as u32];
        symbols.iter().for_each(|symbol| part.pointer(symbol));
        let bytes = [text.as_bytes(), &[0; 4]].concat();
        part.words.extend(bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)));
        part
    }

    pub fn relocate(&mut self, kind: u32, symbol: &str, addend: i32) {
        self.relocations.push((self.words.len(), kind, symbol.into(), addend));
    }

    pub fn pointer(&mut self, symbol: &str) {
        self.relocate(elf::R_RISCV_32, symbol, 0);
        self.words.push(0);
    }

    pub fn label(&mut self, name: &str) {
        self.labels.push((name.into(), self.words.len()));
    }

    pub fn r(&mut self, opcode: u32, funct7: u32, funct3: u32, rd: u32, rs1: u32, rs2: u32) {
        let [rd, rs1, rs2] = [rd, rs1, rs2].map(|register| register % 32);
        self.words.push(funct7 << 25 | rs2 << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | opcode);
    }

    pub fn op(&mut self, funct7: u32, funct3: u32, rd: u32, rs1: u32, rs2: u32) {
        self.r(0x33, funct7, funct3, rd, rs1, rs2);
    }

    pub fn float(&mut self, funct7: u32, funct3: u32, rd: u32, rs1: u32, rs2: u32) {
        self.r(0x53, funct7, funct3, rd, rs1, rs2);
    }

    pub fn i(&mut self, opcode: u32, funct3: u32, rd: u32, rs1: u32, immediate: i32) {
        assert!((-2048..2048).contains(&immediate));
        self.r(opcode, immediate as u32 >> 5 & 0x7f, funct3, rd, rs1, immediate as u32);
    }

    pub fn immediate(&mut self, funct3: u32, rd: u32, rs1: u32, immediate: i32) {
        self.i(0x13, funct3, rd, rs1, immediate);
    }

    pub fn addi(&mut self, rd: u32, rs1: u32, immediate: i32) {
        self.immediate(0, rd, rs1, immediate);
    }

    /// Registers from 32 up are the float ones, here and in `store` and `copy`.
    pub fn load(&mut self, funct3: u32, rd: u32, base: u32, offset: i32) {
        self.i(if rd < 32 { 0x03 } else { 0x07 }, funct3, rd, base, offset);
    }

    pub fn store(&mut self, funct3: u32, value: u32, base: u32, offset: i32) {
        assert!((-2048..2048).contains(&offset));
        let opcode = if value < 32 { 0x23 } else { 0x27 };
        self.r(opcode, offset as u32 >> 5 & 0x7f, funct3, offset as u32, base, value);
    }

    pub fn copy(&mut self, to: u32, from: u32) {
        match (to < 32, from < 32) {
            (true, true) => self.addi(to, from, 0),
            (true, false) => self.float(0x70, 0, to, from, 0),
            (false, true) => self.float(0x78, 0, to, from, 0),
            (false, false) => self.float(0x10, 0, to, from, from),
        }
    }

    pub fn constant(&mut self, rd: u32, value: u32) {
        let upper = value.wrapping_add(0x800) & !0xfff;
        if upper != 0 {
            self.words.push(upper | rd << 7 | 0x37);
        }
        self.addi(rd, if upper == 0 { ZERO } else { rd }, value.wrapping_sub(upper) as i32);
    }

    /// Loads the upper part of an address, and relocates the next instruction with the rest.
    pub fn upper(&mut self, rd: u32, symbol: &str, addend: i32, lower: u32) {
        self.relocate(elf::R_RISCV_HI20, symbol, addend);
        self.words.push(rd << 7 | 0x37);
        self.relocate(lower, symbol, addend);
    }

    pub fn address(&mut self, rd: u32, symbol: &str, addend: i32) {
        self.upper(rd, symbol, addend, elf::R_RISCV_LO12_I);
        self.addi(rd, rd, 0);
    }

    pub fn branch(&mut self, funct3: u32, rs1: u32, rs2: u32, label: &str) {
        self.relocate(elf::R_RISCV_BRANCH, label, 0);
        self.r(0x63, 0, funct3, 0, rs1, rs2);
    }

    pub fn jump(&mut self, label: &str) {
        self.relocate(elf::R_RISCV_JAL, label, 0);
        self.words.push(0x6f);
    }

    pub fn jalr(&mut self, link: u32, target: u32) {
        self.i(0x67, 0, link, target, 0);
    }

    /// A tail call if `link` is `ZERO`.
    pub fn call(&mut self, link: u32, function: &str) {
        let through = if link == ZERO { 6 } else { link };
        self.relocate(elf::R_RISCV_CALL_PLT, function, 0);
        self.words.push(through << 7 | 0x17);
        self.jalr(link, through);
    }

    pub fn ret(&mut self) {
        self.jalr(ZERO, RA);
    }
}

/// A program starts at its function `main`.
#[derive(Clone)]
pub struct Program(pub Vec<Part>);

impl Program {
    pub fn new(mut parts: Vec<Part>) -> Self {
        let start = "mov sp, #0x8000 ` bl symbol0 ` trap 3";
        parts.push(Part::routine(opcode::ENTRY_SYMBOL, &["main"], start));
        Self(parts)
    }

    pub fn object(&self) -> Vec<u8> {
        let mut object = Object::new(BinaryFormat::Elf, Architecture::Riscv32, Endianness::Little);
        let (mut symbols, mut sections) = (BTreeMap::new(), Vec::new());
        for part in &self.0 {
            let (section_kind, kind) = match part.section.split('.').nth(1) {
                Some("text") => (SectionKind::Text, SymbolKind::Text),
                Some("rodata") => (SectionKind::ReadOnlyData, SymbolKind::Data),
                _ => (SectionKind::Data, SymbolKind::Data),
            };
            let section = object.add_section(Vec::new(), part.section.clone().into(), section_kind);
            let bytes: Vec<u8> = part.words.iter().flat_map(|word| word.to_le_bytes()).collect();
            object.append_section_data(
                section,
                &bytes,
                if kind == SymbolKind::Text { 4 } else { 8 },
            );
            sections.push(section);
            let labels = part.labels.iter().map(|(name, at)| (name, 4 * at, 0, SymbolKind::Label));
            for (name, value, size, kind) in labels.chain([(&part.name, 0, bytes.len(), kind)]) {
                let scope = if kind == SymbolKind::Label {
                    SymbolScope::Compilation
                } else {
                    SymbolScope::Dynamic
                };
                let section = SymbolSection::Section(section);
                let symbol = Symbol {
                    weak: part.is_weak,
                    ..symbol(name, value, size, kind, scope, section)
                };
                symbols.insert(name, object.add_symbol(symbol));
            }
        }
        for (part, section) in self.0.iter().zip(sections) {
            for (at, r_type, name, addend) in &part.relocations {
                let undefined = symbol(
                    name,
                    0,
                    0,
                    SymbolKind::Unknown,
                    SymbolScope::Dynamic,
                    SymbolSection::Undefined,
                );
                let relocation = Relocation {
                    offset: 4 * *at as u64,
                    symbol: *symbols.entry(name).or_insert_with(|| object.add_symbol(undefined)),
                    addend: (*addend).into(),
                    flags: RelocationFlags::Elf { r_type: *r_type },
                };
                object.add_relocation(section, relocation).unwrap();
            }
        }
        object.write().unwrap()
    }

    /// The RV32 program in memory, with the arena at `arena`, and the address of `main`.
    pub fn memory(&self, arena: u32) -> (Vec<u8>, u32) {
        let (mut addresses, mut next) = (BTreeMap::new(), 0x10000);
        for part in &self.0 {
            let start = if part.name == ARENA { arena } else { next };
            addresses.insert(part.name.as_str(), start);
            addresses.extend(
                part.labels.iter().map(|(name, at)| (name.as_str(), start + 4 * *at as u32)),
            );
            next += 4 * part.words.len().next_multiple_of(2) as u32;
        }
        let mut memory = vec![0xA5; next as usize];
        for part in &self.0 {
            let (start, mut words) = (addresses[part.name.as_str()], part.words.clone());
            for (at, kind, name, addend) in &part.relocations {
                let target = addresses[name.as_str()].wrapping_add_signed(*addend);
                let offset = target.wrapping_sub(start + 4 * *at as u32);
                let bits = |low: u32, count: u32| offset >> low & ((1 << count) - 1);
                words[*at] |= match *kind {
                    elf::R_RISCV_32 => target,
                    elf::R_RISCV_HI20 => target.wrapping_add(0x800) & !0xfff,
                    elf::R_RISCV_LO12_I => target << 20,
                    elf::R_RISCV_LO12_S => target >> 5 << 25 | (target & 31) << 7,
                    elf::R_RISCV_BRANCH => {
                        bits(12, 1) << 31 | bits(5, 6) << 25 | bits(1, 4) << 8 | bits(11, 1) << 7
                    }
                    elf::R_RISCV_JAL => {
                        bits(20, 1) << 31
                            | bits(1, 10) << 21
                            | bits(11, 1) << 20
                            | bits(12, 8) << 12
                    }
                    _ => {
                        words[at + 1] |= offset << 20;
                        offset.wrapping_add(0x800) & !0xfff
                    }
                };
            }
            let bytes = words.iter().flat_map(|word| word.to_le_bytes());
            memory[start as usize..].iter_mut().zip(bytes).for_each(|(to, byte)| *to = byte);
        }
        (memory, addresses["main"])
    }
}

fn symbol(
    name: &str,
    value: usize,
    size: usize,
    kind: SymbolKind,
    scope: SymbolScope,
    section: SymbolSection,
) -> Symbol {
    let (value, size) = (value as u64, size as u64);
    Symbol {
        name: name.into(),
        value,
        size,
        kind,
        scope,
        weak: false,
        section,
        flags: SymbolFlags::None,
    }
}

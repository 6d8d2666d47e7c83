//! Small ELF files made from assembly text, so that tests of the host need no compiler.

// Each test file uses a part of this.
#![allow(dead_code)]

use eshmem_contract::mailbox::{Request, Stream};
use eshmem_contract::piece::{self, Piece};
use eshmem_contract::{VERSIONS_SECTION, launch};

pub const DRAM: u32 = 0x8E00_0000;

/// Where an eshmem program's statics end.
pub const PE_TABLE: u32 = 0x4000;

const HEADER_BYTES: u32 = 52;

/// An ELF file in the making.
#[derive(Default)]
pub struct Elf {
    sections: Vec<Section>,
    /// Name, address and size.
    symbols: Vec<(String, u32, u32)>,
}

struct Section {
    name: String,
    /// Only loaded sections have one.
    address: Option<u32>,
    bytes: Vec<u8>,
}

impl Elf {
    /// A program with no sections of eshmem's. Its code is at `main`, and vector 1 traps.
    pub fn bare(text: &str) -> Self {
        let text = format!("b.l main ` trap 17 ` .org 0x100 ` main: {text}");
        let assembly = eshmem_isa::assemble(&text, 0, |_| None).unwrap();
        let symbols = assembly.labels.into_iter().map(|(name, address)| (name, address, 0));
        let elf = Self { sections: Vec::new(), symbols: symbols.collect() };
        elf.section(".text", Some(0), &assembly.bytes)
    }

    /// A program as eshmem builds them. It starts with its PE number in r20, and exits with 0 if
    /// it runs off its end.
    pub fn ours(text: &str) -> Self {
        let prologue = format!(
            "mov r0, %low(0f) ` movts iret, r0 ` rti ` 0: mov r20, {} ` ldr r20, [r20]",
            launch::ADDRESS
        );
        let exit = request(Request::Exit, "0", "0", "0");
        Self::bare(&format!("{prologue}\n{text}\n.balign 2\n{exit}\n0: idle ` b 0b"))
            .section(VERSIONS_SECTION, None, &words([1, 1]))
            .symbol(launch::PE_TABLE_SYMBOL, PE_TABLE, 0)
            .symbol(launch::STACK_LIMIT_SYMBOL, 0x7000, 0)
            .symbol(launch::DRAM_FREE_SYMBOL, DRAM + 0x1000, 0)
    }

    /// Adds a section, in place of any with that name.
    pub fn section(mut self, name: &str, address: Option<u32>, bytes: &[u8]) -> Self {
        self.sections.retain(|section| section.name != name);
        self.sections.push(Section { name: name.to_owned(), address, bytes: bytes.to_vec() });
        self
    }

    /// Adds a symbol, in place of any with that name.
    pub fn symbol(mut self, name: &str, address: u32, size: u32) -> Self {
        self.symbols.retain(|(other, ..)| other != name);
        self.symbols.push((name.to_owned(), address, size));
        self
    }

    /// Adds a zeroed variable in a section of its own.
    pub fn variable(self, name: &str, address: u32, size: u32) -> Self {
        self.section(name, Some(address), &vec![0; size as usize]).symbol(name, address, size)
    }

    /// Gives it one piece for standard output, at offset 0.
    pub fn piece(self, before: &str, placeholder: &str, after: &str) -> Self {
        let piece = Piece { stream: Stream::Out, before, placeholder, after };
        self.section(piece::SECTION, None, &piece.encode().collect::<Vec<_>>())
    }

    pub fn program(self) -> eshmem_host::Program {
        eshmem_host::Program::from_bytes("test", self.bytes()).unwrap()
    }

    /// The header, the segments' table, the contents, and the sections' table.
    pub fn bytes(mut self) -> Vec<u8> {
        let mut strings = vec![0];
        let mut intern = |name: &str| {
            strings.extend(name.bytes().chain([0]));
            (strings.len() - name.len() - 1) as u32
        };
        let mut symbols = vec![0; 16];
        for (name, address, size) in &self.symbols {
            let holds = |section: &Section| {
                section.address.is_some_and(|start| address.wrapping_sub(start) < section.size())
            };
            let section = self.sections.iter().position(holds).map_or(0xFFF1, |index| index + 1);
            let (label, object) = (0x10, 0x11);
            let kind = if *size == 0 { label } else { object };
            symbols.extend(words([intern(name), *address, *size, (section as u32) << 16 | kind]));
        }
        self = self.section(".symtab", None, &symbols);
        let names = self.sections.iter().map(|section| section.name.as_str()).chain([".strtab"]);
        let names: Vec<_> = names.map(intern).collect();
        self = self.section(".strtab", None, &strings);

        let count = self.sections.len() as u32;
        let loaded =
            self.sections.iter().filter(|section| section.address.is_some()).count() as u32;
        let (mut segments, mut contents, mut table) = (Vec::new(), Vec::new(), vec![0; 40]);
        let mut offset = HEADER_BYTES + 32 * loaded;
        for (section, name) in self.sections.iter().zip(names) {
            let (address, size) = (section.address.unwrap_or(0), section.size());
            let (kind, flags, link, entry) = match section.name.as_str() {
                ".symtab" => (2, 0, count, 16),
                ".strtab" => (3, 0, 0, 0),
                ".text" => (1, 6, 0, 0),
                _ => (1, if section.address.is_some() { 3 } else { 0 }, 0, 0),
            };
            if section.address.is_some() {
                segments.extend(words([1, offset, address, address, size, size, 7, 1]));
            }
            table.extend(words([
                name,
                kind,
                flags,
                address,
                offset,
                size,
                link,
                link.min(1),
                1,
                entry,
            ]));
            contents.extend(&section.bytes);
            offset += size;
        }
        let identity = words([u32::from_le_bytes(*b"\x7fELF"), 0x01_01_01, 0, 0]);
        let header = words([0x1223 << 16 | 2, 1, 0, HEADER_BYTES, offset, 0]);
        let sizes = words([32 << 16 | HEADER_BYTES, 40 << 16 | loaded, count << 16 | (count + 1)]);
        [identity, header, sizes, segments, contents, table].concat()
    }
}

impl Section {
    fn size(&self) -> u32 {
        self.bytes.len() as u32
    }
}

pub fn words(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// Code that fills registers from r0 up, each from a register or a constant, and then traps.
pub fn trap(number: u8, operands: &[&str]) -> String {
    let moves =
        operands.iter().enumerate().map(|(index, &operand)| match eshmem_isa::Register::from_name(
            operand,
        ) {
            Some(_) => format!("mov r{index}, {operand}\n"),
            None => format!("mov r{index}, %low({operand}) ` movt r{index}, %high({operand})\n"),
        });
    format!("{}trap {number}\n", moves.collect::<String>())
}

/// Code that makes a mailbox request.
pub fn request(request: Request, r1: &str, r2: &str, r3: &str) -> String {
    trap(16, &[&(request as u8).to_string(), r1, r2, r3])
}

/// Code that puts `text` among the instructions, between labels `8:` and `9:`.
pub fn literal(text: &str) -> String {
    format!("b 7f ` 8: .ascii {text:?} ` 9: .byte 0 ` .balign 2 ` 7:\n")
}

/// Code that writes `text` to a stream.
pub fn write(stream: Stream, text: &str) -> String {
    literal(text) + &request(Request::Write, &(stream as u8).to_string(), "8b", "9b - 8b")
}

/// Code that panics on line 7 of `main.rs`.
pub fn panic(message: &str) -> String {
    write(Stream::Panic, message)
        + &literal("main.rs")
        + &request(Request::Panic, "8b", "9b - 8b", "7")
}

/// Code that runs `code` on PE `pe` alone.
pub fn on_pe(pe: u32, code: &str) -> String {
    format!("sub r0, r20, {pe} ` bne 6f\n{code}\n6:\n")
}

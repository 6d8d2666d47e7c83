//! Writes an executable, with one segment for each loaded section.

use std::borrow::Cow;

use object::{
    Endianness, elf,
    write::elf::{FileHeader, ProgramHeader, SectionHeader, Sym, Writer},
};

pub struct Machine {
    pub number: u16,
    pub flags: u32,
}

pub const EPIPHANY: Machine = Machine { number: eshmem_isa::ELF_MACHINE, flags: 0 };

pub struct Section<'a> {
    pub name: &'a str,
    pub address: u32,
    pub size: u32,
    pub alignment: u32,
    /// Empty if the section is all zeros, and takes no room in the file.
    pub bytes: Cow<'a, [u8]>,
    pub is_loaded: bool,
    pub is_code: bool,
    pub is_writable: bool,
}

impl<'a> Section<'a> {
    pub fn code(name: &'a str, address: u32, bytes: Vec<u8>) -> Self {
        Self {
            address,
            alignment: 2,
            is_loaded: true,
            is_code: true,
            ..Self::unloaded(name, bytes)
        }
    }

    pub fn unloaded(name: &'a str, bytes: Vec<u8>) -> Self {
        Self {
            name,
            address: 0,
            size: bytes.len() as u32,
            alignment: 1,
            bytes: bytes.into(),
            is_loaded: false,
            is_code: false,
            is_writable: false,
        }
    }

    fn flags(&self, loaded: u32, code: u32, writable: u32) -> u32 {
        let flags = [(self.is_loaded, loaded), (self.is_code, code), (self.is_writable, writable)];
        flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)).sum()
    }

    /// Its alignment in the file, and its segment's.
    fn file_alignment(&self) -> usize {
        self.alignment.min(8) as usize
    }
}

pub struct Symbol<'a> {
    pub name: &'a str,
    pub address: u32,
    pub size: u32,
    pub is_function: bool,
    pub is_global: bool,
}

pub fn write(machine: Machine, sections: &[Section], mut symbols: Vec<Symbol>) -> Vec<u8> {
    symbols.sort_by_key(|symbol| (symbol.is_global, symbol.address));
    let mut file = Vec::new();
    let mut writer = Writer::new(Endianness::Little, false, &mut file);

    writer.reserve_file_header();
    writer.reserve_program_headers(sections.iter().filter(|section| section.is_loaded).count() as u32);
    writer.reserve_null_section_index();
    let reserved: Vec<_> = (sections.iter())
        .map(|section| {
            let name = writer.add_section_name(section.name.as_bytes());
            (
                name,
                writer.reserve_section_index(),
                writer.reserve(section.bytes.len(), section.file_alignment()),
            )
        })
        .collect();
    writer.reserve_null_symbol_index();
    let entries: Vec<Sym> = (symbols.iter())
        .map(|symbol| {
            let holds =
                |s: &Section| s.is_loaded && symbol.address.wrapping_sub(s.address) < s.size;
            let section = sections.iter().position(holds).map(|index| reserved[index].1);
            writer.reserve_symbol_index(section);
            let binding = if symbol.is_global { elf::STB_GLOBAL } else { elf::STB_LOCAL };
            let kind = match (symbol.is_function, symbol.size) {
                (true, _) => elf::STT_FUNC,
                (false, 0) => elf::STT_NOTYPE,
                (false, _) => elf::STT_OBJECT,
            };
            Sym {
                name: Some(writer.add_string(symbol.name.as_bytes())),
                section,
                st_info: binding << 4 | kind,
                st_other: elf::STV_DEFAULT,
                st_shndx: elf::SHN_ABS,
                st_value: symbol.address.into(),
                st_size: symbol.size.into(),
            }
        })
        .collect();
    writer.reserve_symtab_section_index();
    writer.reserve_strtab_section_index();
    writer.reserve_shstrtab_section_index();
    writer.reserve_symtab();
    writer.reserve_strtab();
    writer.reserve_shstrtab();
    writer.reserve_section_headers();

    let header = FileHeader {
        os_abi: elf::ELFOSABI_NONE,
        abi_version: 0,
        e_type: elf::ET_EXEC,
        e_machine: machine.number,
        e_entry: 0,
        e_flags: machine.flags,
    };
    writer.write_file_header(&header).expect("a vector has room");
    writer.write_align_program_headers();
    for (section, &(_, _, offset)) in sections.iter().zip(&reserved).filter(|(s, _)| s.is_loaded) {
        writer.write_program_header(&ProgramHeader {
            p_type: elf::PT_LOAD,
            p_flags: section.flags(elf::PF_R, elf::PF_X, elf::PF_W),
            p_offset: offset as u64,
            p_vaddr: section.address.into(),
            p_paddr: section.address.into(),
            p_filesz: section.bytes.len() as u64,
            p_memsz: section.size.into(),
            p_align: section.file_alignment() as u64,
        });
    }
    for (section, &(_, _, offset)) in sections.iter().zip(&reserved) {
        writer.pad_until(offset);
        writer.write(&section.bytes);
    }
    writer.write_null_symbol();
    entries.iter().for_each(|entry| writer.write_symbol(entry));
    writer.write_strtab();
    writer.write_shstrtab();

    writer.write_null_section_header();
    for (section, &(name, _, offset)) in sections.iter().zip(&reserved) {
        writer.write_section_header(&SectionHeader {
            name: Some(name),
            sh_type: if section.bytes.is_empty() { elf::SHT_NOBITS } else { elf::SHT_PROGBITS },
            sh_flags: section.flags(elf::SHF_ALLOC, elf::SHF_EXECINSTR, elf::SHF_WRITE).into(),
            sh_addr: section.address.into(),
            sh_offset: offset as u64,
            sh_size: section.size.into(),
            sh_link: 0,
            sh_info: 0,
            sh_addralign: section.alignment.into(),
            sh_entsize: 0,
        });
    }
    writer.write_symtab_section_header(
        1 + symbols.iter().filter(|symbol| !symbol.is_global).count() as u32,
    );
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    file
}

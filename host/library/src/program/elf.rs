//! Reads an ELF file, and checks all that the rest of the library relies on.

use std::ops::Range;

use eshmem_contract::memory::{DRAM_BASE, DRAM_SIZE, SRAM_SIZE};
use eshmem_contract::{VERSIONS_SECTION, Versions, launch, piece};
use eshmem_source_map::SourceMap;
use goblin::elf::section_header::{SHN_ABS, SHN_UNDEF, SHT_NOBITS};
use goblin::elf::sym::{STT_FUNC, STT_NOTYPE, STT_OBJECT};
use goblin::elf::{Elf, header, program_header::PT_LOAD};

use super::shares::Shares;
use super::{Contents, Image, Runtime, Section, Segment, Symbol, first_release};
use crate::ProgramError;
use crate::memory::Region;

/// newlib's `time_t` has had 64 bits since before this GCC, and has 32 in the eSDK's older ones.
const FIRST_GCC_WITH_LONG_TIME: u32 = 9;

/// The link stage marks the eSDK's kind of program with this.
const ESDK_SECTION: &str = ".eshmem.esdk";

pub(super) fn read(file: Vec<u8>) -> Result<Image, ProgramError> {
    check_header(&file)?;
    let elf = Elf::parse(&file).map_err(|_| damaged("its tables cannot be read"))?;
    let reader = Reader { elf, file: &file };
    let segments = reader.segments()?;
    let sections = reader.sections(&segments)?;
    let mut symbols = reader.symbols();
    let runtime = reader.runtime()?;
    let has_long_time = reader.newest_gcc() >= Some(FIRST_GCC_WITH_LONG_TIME);
    // A map that is damaged or too new costs messages their lines, and the program nothing.
    let map = reader.unloaded(eshmem_source_map::SECTION)?;
    let mut source = map.and_then(|range| SourceMap::decode(&file[range]).ok());
    if let Some(map) = &mut source {
        if !map.has_roles() {
            first_release::assign_roles(map, &symbols);
        }
        for symbol in symbols.iter_mut().filter(|symbol| symbol.size > 0) {
            symbol.roles = map.roles_of_symbol(symbol.address);
        }
    }
    let debug_section = reader.unloaded(eshmem_source_map::debug::SECTION)?;
    let movable = reader.unloaded(eshmem_contract::movable::SECTION)?;
    let shares = reader.unloaded(eshmem_contract::share::SECTION)?;
    let shares = shares.map(|range| Shares::read(&file[range])).transpose()?;
    Ok(Image {
        file,
        segments,
        sections,
        symbols,
        runtime,
        shares,
        source,
        debug_section,
        movable,
        moved: None,
        has_long_time,
        is_nameless: false,
    })
}

/// A program that is nothing but runs of bytes, each with its address.
pub(super) fn without_names(runs: Vec<(u32, Vec<u8>)>) -> Result<Image, ProgramError> {
    let (mut file, mut segments) = (Vec::new(), Vec::new());
    for (address, run) in runs.into_iter().filter(|(_, run)| !run.is_empty()) {
        segments.push(segment(address, run.len() as u64, file.len()..file.len() + run.len())?);
        file.extend(run);
    }
    let segments = in_order(segments)?;
    let sections = segments.iter().map(as_section).collect();
    Ok(Image { file, segments, sections, is_nameless: true, ..Image::default() })
}

fn segment(address: u32, size: u64, bytes: Range<usize>) -> Result<Segment, ProgramError> {
    let region = Region::of(address);
    let excess = (u64::from(address) + size).saturating_sub(region.end().into());
    let memory = match region {
        Region::Dram if excess > 0 => "the 32 MiB of shared DRAM",
        Region::Local if excess > 0 => "a core's 32 KiB of SRAM",
        // Whether another core exists is for the loader to say, which knows the mesh.
        _ => return Ok(Segment { address, size: size as u32, bytes }),
    };
    Err(ProgramError::TooBig { address, size, memory, excess })
}

fn in_order(mut segments: Vec<Segment>) -> Result<Vec<Segment>, ProgramError> {
    segments.sort_by_key(|segment| segment.address);
    if segments.windows(2).any(|pair| pair[1].address - pair[0].address < pair[0].size) {
        return Err(damaged("its segments overlap"));
    }
    match segments.first() {
        Some(first) if first.address == 0 => Ok(segments),
        _ => Err(ProgramError::NoStart),
    }
}

fn as_section(segment: &Segment) -> Section {
    Section {
        name: "segment".to_owned(),
        address: segment.address,
        size: segment.size,
        contents: Contents::Code,
        is_writable: true,
        bytes: segment.bytes.clone(),
    }
}

fn check_header(file: &[u8]) -> Result<(), ProgramError> {
    if !file.starts_with(header::ELFMAG) {
        return Err(ProgramError::NotElf);
    }
    let header = Elf::parse_header(file).map_err(|_| damaged("its header cannot be read"))?;
    let layout = (header.e_ident[header::EI_CLASS], header.e_ident[header::EI_DATA]);
    if header.e_machine != eshmem_isa::ELF_MACHINE {
        let machine = match header::machine_to_str(header.e_machine) {
            name if name.contains("UNKNOWN") => format!("machine {:#x}", header.e_machine),
            name => name.to_owned(),
        };
        Err(ProgramError::Foreign { machine })
    } else if layout != (header::ELFCLASS32, header::ELFDATA2LSB) {
        Err(damaged("it is not 32-bit and little-endian"))
    } else if header.e_type != header::ET_EXEC {
        Err(ProgramError::NotLinked)
    } else {
        Ok(())
    }
}

fn damaged(reason: &str) -> ProgramError {
    ProgramError::Damaged(reason.to_owned())
}

struct Reader<'a> {
    elf: Elf<'a>,
    file: &'a [u8],
}

impl Reader<'_> {
    fn range(&self, offset: u64, size: u64) -> Result<Range<usize>, ProgramError> {
        match offset + size {
            _ if size == 0 => Ok(0..0),
            end if end <= self.file.len() as u64 => Ok(offset as usize..end as usize),
            _ => Err(damaged("it ends before its contents do")),
        }
    }

    /// Like the eSDK's loader, this goes by virtual addresses.
    fn segments(&self) -> Result<Vec<Segment>, ProgramError> {
        let mut segments = Vec::new();
        for header in &self.elf.program_headers {
            let (address, size) = (header.p_vaddr as u32, header.p_memsz);
            if header.p_type != PT_LOAD || size == 0 {
                continue;
            }
            let bytes = self.range(header.p_offset, header.p_filesz.min(size))?;
            segments.push(segment(address, size, bytes)?);
        }
        in_order(segments)
    }

    /// A file stripped of its sections gets one for each segment.
    fn sections(&self, segments: &[Segment]) -> Result<Vec<Section>, ProgramError> {
        let mut sections = Vec::new();
        for header in self.elf.section_headers.iter().filter(|h| h.is_alloc() && h.sh_size > 0) {
            let (contents, stored) = match header.sh_type {
                SHT_NOBITS => (Contents::Zeroed, 0),
                _ if header.is_executable() => (Contents::Code, header.sh_size),
                _ => (Contents::Data, header.sh_size),
            };
            sections.push(Section {
                name: self.elf.shdr_strtab.get_at(header.sh_name).unwrap_or_default().to_owned(),
                address: header.sh_addr as u32,
                size: header.sh_size as u32,
                contents,
                is_writable: header.is_writable(),
                bytes: self.range(header.sh_offset, stored)?,
            });
        }
        if sections.is_empty() {
            sections.extend(segments.iter().map(as_section));
        }
        sections.sort_by_key(|section| section.address);
        Ok(sections)
    }

    fn symbols(&self) -> Vec<Symbol> {
        let symbols = self.elf.syms.iter().filter_map(|symbol| {
            let name = self.elf.strtab.get_at(symbol.st_name).filter(|name| !name.is_empty())?;
            let section = self.elf.section_headers.get(symbol.st_shndx);
            let takes_memory = match symbol.st_shndx as u32 {
                SHN_UNDEF => false,
                SHN_ABS => symbol.st_size > 0,
                _ => section?.is_alloc(),
            };
            let is_code = match symbol.st_type() {
                STT_FUNC => true,
                STT_OBJECT => false,
                STT_NOTYPE => section.is_some_and(|section| section.is_executable()),
                _ => return None,
            };
            takes_memory
                .then(|| Symbol::new(name, symbol.st_value as u32, symbol.st_size as u32, is_code))
        });
        let mut symbols: Vec<_> = symbols.collect();
        symbols.sort_by_key(|symbol| (symbol.address, symbol.size));
        symbols
    }

    fn unloaded(&self, name: &str) -> Result<Option<Range<usize>>, ProgramError> {
        let mut headers = self.elf.section_headers.iter();
        let header = headers.find(|h| self.elf.shdr_strtab.get_at(h.sh_name) == Some(name));
        header.map(|header| self.range(header.sh_offset, header.sh_size)).transpose()
    }

    fn runtime(&self) -> Result<Option<Runtime>, ProgramError> {
        let Some(versions) = self.unloaded(VERSIONS_SECTION)? else { return Ok(None) };
        let ([launch, mailbox, rest @ ..], _) = self.file[versions].as_chunks() else {
            return Err(damaged("its format versions are missing"));
        };
        if u32::from_le_bytes(*launch) > Versions::CURRENT.launch
            || u32::from_le_bytes(*mailbox) > Versions::CURRENT.mailbox
        {
            return Err(ProgramError::TooNew);
        }
        let address = |name: &str, base: u32, size: u32| {
            let mut symbols = self.elf.syms.iter();
            let symbol = symbols.find(|s| self.elf.strtab.get_at(s.st_name) == Some(name));
            let address = symbol.map(|symbol| symbol.st_value as u32);
            address
                .filter(|address| (base..=base + size).contains(address))
                .ok_or_else(|| damaged(&format!("`{name}` is stripped or out of place")))
        };
        Ok(Some(Runtime {
            pe_table: address(launch::PE_TABLE_SYMBOL, 0, SRAM_SIZE)?,
            bytes_per_pe: rest.first().map_or(4, |&word| u32::from_le_bytes(word)),
            stack_limit: address(launch::STACK_LIMIT_SYMBOL, 0, SRAM_SIZE)?,
            dram_free: address(launch::DRAM_FREE_SYMBOL, DRAM_BASE, DRAM_SIZE)?,
            built_together: self
                .unloaded(launch::BUILT_TOGETHER_SECTION)?
                .map(|it| self.file[it].into()),
            is_for_esdk: self.unloaded(ESDK_SECTION)?.is_some(),
            pieces: self.unloaded(piece::SECTION)?.unwrap_or_default(),
        }))
    }

    /// The major version in notes such as `GCC: (GNU) 12.2.0`.
    fn newest_gcc(&self) -> Option<u32> {
        let notes = String::from_utf8_lossy(&self.file[self.unloaded(".comment").ok()??]);
        let versions = notes.split('\0').filter_map(|note| {
            let (_, version) = note.strip_prefix("GCC:")?.rsplit_once(") ")?;
            version.split('.').next()?.parse().ok()
        });
        versions.max()
    }
}

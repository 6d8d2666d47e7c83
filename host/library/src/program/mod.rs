//! A checked Epiphany ELF file.

mod elf;
mod first_release;
mod footprint;
mod layout;
mod movable;
mod shares;
mod source;
mod srec;
mod symbols;
mod tables;
mod tail_calls;

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use eshmem_contract::memory::SRAM_SIZE;
pub use footprint::{Footprint, Usage};
pub use layout::SramMap;
pub(crate) use movable::set_apart;
pub use source::{Author, Backtrace, Frame};
pub use symbols::Symbol;
pub(crate) use tables::Tables;

use crate::memory::Region;
use crate::{Error, ProgramError};

/// The largest file, debugging information included.
const MAX_FILE_BYTES: usize = 256 << 20;

/// Embeds the kernel that `eshmem_build` has built under this name, and gives a `Result<Program>`.
#[macro_export]
macro_rules! include_kernel {
    ($name:literal) => {
        $crate::Program::from_bytes(
            $name,
            &include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".elf"))[..],
        )
    };
}

/// An Epiphany program, from eshmem, GCC or the eSDK. Clones share its contents.
#[derive(Clone)]
pub struct Program {
    name: String,
    pub(crate) image: Arc<Image>,
}

/// What the host needs of an ELF file.
#[derive(Default)]
pub(crate) struct Image {
    pub file: Vec<u8>,
    /// By address, with no overlap.
    pub segments: Vec<Segment>,
    sections: Vec<Section>,
    /// By address.
    symbols: Vec<Symbol>,
    /// Only programs built by eshmem have it.
    pub runtime: Option<Runtime>,
    /// Only those built with `--symmetric-dram` have it.
    pub shares: Option<shares::Shares>,
    source: Option<eshmem_source_map::SourceMap>,
    debug_section: Option<Range<usize>>,
    /// The section that says how to move its DRAM.
    movable: Option<Range<usize>>,
    moved: Option<movable::Move>,
    /// Whether its C library has a 64-bit `time_t`.
    pub has_long_time: bool,
    /// Whether it comes from S-records, which name no section or symbol.
    pub is_nameless: bool,
}

/// Something to load. Zeros follow its bytes from the file.
pub(crate) struct Segment {
    pub address: u32,
    pub size: u32,
    pub bytes: Range<usize>,
}

impl Segment {
    /// Whether each core has its own.
    pub fn is_local(&self) -> bool {
        Region::of(self.address) == Region::Local
    }
}

/// A program's side of [`eshmem_contract`].
pub(crate) struct Runtime {
    pub pe_table: u32,
    /// The bytes of state that start there, for each PE of the job.
    pub bytes_per_pe: u32,
    pub stack_limit: u32,
    pub dram_free: u32,
    pub pieces: Range<usize>,
    /// What it has in common with the programs that it was built together with.
    pub built_together: Option<Vec<u8>>,
    pub is_for_esdk: bool,
}

/// A part of a program that takes up memory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Section {
    /// Its name in the ELF file.
    pub name: String,
    /// Where it starts, as a core sees it.
    pub address: u32,
    /// Its length in bytes.
    pub size: u32,
    /// What it holds.
    pub contents: Contents,
    pub(crate) is_writable: bool,
    bytes: Range<usize>,
}

/// What a section holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Contents {
    /// Instructions.
    Code,
    /// Constants, and variables with initial values.
    Data,
    /// Variables that start as zero.
    Zeroed,
}

impl Section {
    /// Whether it lies in shared DRAM.
    pub fn is_in_dram(&self) -> bool {
        Region::of(self.address) == Region::Dram
    }

    /// Whether `address` lies in it.
    pub fn contains(&self, address: u32) -> bool {
        address.wrapping_sub(self.address) < self.size
    }
}

impl Program {
    /// Reads an ELF file, or S-records. The program is named after it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let mut file = Vec::new();
        File::open(path)
            .and_then(|source| source.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut file))
            .map_err(|source| Error::Read { path: path.to_owned(), source })?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Ok(Self::from_bytes(&path.to_string_lossy(), file)?.named(&name))
    }

    /// Likewise, where the folder of its source is known. An ELF file names the program's files
    /// from there, and backtraces then lead to them from the current folder.
    pub fn open_with_source(path: impl AsRef<Path>, folder: &Path) -> Result<Self, Error> {
        let mut program = Self::open(path)?;
        let image = Arc::get_mut(&mut program.image).expect("a new program has no clones");
        image.source.iter_mut().for_each(|map| map.put_source_in(folder));
        Ok(program)
    }

    /// Takes the contents of such a file.
    pub fn from_bytes(name: &str, file: impl Into<Vec<u8>>) -> Result<Self, Error> {
        let (name, file) = (name.to_owned(), file.into());
        let image = match srec::text(&file) {
            _ if file.len() > MAX_FILE_BYTES => {
                Err(ProgramError::FileTooBig { limit: MAX_FILE_BYTES })
            }
            Some(text) => srec::read(text),
            None => elf::read(file),
        };
        match image {
            Ok(image) => Ok(Self { name, image: Arc::new(image) }),
            Err(source) => Err(Error::Program { name, source }),
        }
    }

    /// What a core holds before anything is loaded.
    pub(crate) fn blank() -> Self {
        Self { name: "no program".to_owned(), image: Arc::default() }
    }

    /// Whether it only stands for a core that has no program.
    #[doc(hidden)]
    pub fn is_blank(&self) -> bool {
        self.image.segments.is_empty()
    }

    /// Whether the two are clones.
    #[doc(hidden)]
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.image, &other.image)
    }

    /// Changes its name, which messages use and which it gets as its first argument.
    pub fn named(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its sections that take up memory, by address.
    pub fn sections(&self) -> &[Section] {
        &self.image.sections
    }

    /// The contents of one of its sections. A zeroed one has none.
    pub fn bytes_of(&self, section: &Section) -> &[u8] {
        self.image.file.get(section.bytes.clone()).unwrap_or_default()
    }

    /// What a build for debugging has added for GDB.
    #[doc(hidden)]
    pub fn debug_section(&self) -> Option<&[u8]> {
        Some(&self.image.file[self.image.debug_section.clone()?])
    }

    /// Whether eshmem has built it by the eSDK's rules.
    #[doc(hidden)]
    pub fn is_for_esdk(&self) -> bool {
        self.image.runtime.as_ref().is_some_and(|runtime| runtime.is_for_esdk)
    }

    /// All of a core's SRAM, as the file has it.
    pub(crate) fn sram(&self) -> Vec<u8> {
        let mut sram = vec![0; SRAM_SIZE as usize];
        for segment in self.image.segments.iter().filter(|segment| segment.is_local()) {
            let bytes = &self.image.file[segment.bytes.clone()];
            sram[segment.address as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        sram
    }

    pub(crate) fn section(&self, names: &[&str]) -> Option<&Section> {
        self.sections().iter().find(|section| names.contains(&section.name.as_str()))
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Program").field("name", &self.name).finish_non_exhaustive()
    }
}

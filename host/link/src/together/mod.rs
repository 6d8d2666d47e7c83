//! Links several programs so that they can share a job.
//!
//! A PE reaches another's static at the address of its own, and all heaps must start alike. So the
//! statics that PEs reach in one another go into one block, which has the same layout in every
//! program and lies behind the largest of them. DRAM has such a block too, and each program's own
//! part of DRAM follows the previous one's.
//!
//! Each program is built in the usual way, and its link is given a file with its [`Agreement`]. It
//! leaves its [`Needs`] beside that, from which the next agreements follow. That takes three rounds
//! as a rule: to find the statics, to measure the code, and to place the block.

mod block;
mod statics;

use std::fs;
use std::path::{Path, PathBuf};

use eshmem_contract::memory::DRAM_BASE;
use object::{Object, ObjectSection};
use serde::{Deserialize, Serialize};

use crate::LinkError;
use crate::image::{Image, Memory};
pub use block::is_block;
use statics::Static;
pub use statics::{Kind, kind_of_section};

/// Addresses only ever rise, and each rise lengthens a few instructions at most.
const MOST_ROUNDS: usize = 12;

/// Where one program's link must put things.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Agreement {
    /// The blocks, as part of a linker script.
    pub script: String,
    /// The first values of statics that only other programs have, where they lie in the SRAM block.
    borrowed: Vec<u8>,
    addresses: Addresses,
}

impl Agreement {
    /// Completes what lld has made of the script.
    pub fn apply<'a>(&'a mut self, image: &mut Image<'a>) {
        image.agreed = self.addresses;
        if let Some(block) = image.sections.iter_mut().find(|it| it.name == block::SRAM_SECTION) {
            self.borrowed.resize(block.size as usize, 0);
            self.borrowed.iter_mut().zip(block.bytes).for_each(|(byte, own)| *byte |= own);
            block.bytes = &self.borrowed;
        }
    }
}

/// All zeros ask for nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Addresses {
    /// The bytes of DRAM that lie before this program's own.
    dram_offset: u32,
    sram_block: u32,
    dram_block: u32,
}

/// What a link has found.
#[derive(Serialize, Deserialize)]
struct Needs {
    statics: Vec<Static>,
    /// Where the program's own code and data end.
    sram_end: u32,
    dram_bytes: u32,
}

impl Addresses {
    pub fn dram_start(self) -> u32 {
        DRAM_BASE + self.dram_offset
    }

    pub fn block(self, memory: Memory) -> u32 {
        if memory == Memory::Sram { self.sram_block } else { self.dram_block }
    }
}

/// Builds the programs called `names` until they agree, and returns what their last builds gave.
///
/// `build` gets a program's index, and the path for its link's [`together`](crate::Options::together).
pub fn build_together<T, E: From<LinkError>>(
    names: &[String],
    mut build: impl FnMut(usize, &Path) -> Result<T, E>,
) -> Result<Vec<T>, E> {
    let folder =
        tempfile::tempdir().map_err(LinkError::io("make a folder in", std::env::temp_dir()))?;
    let mut agreements = vec![Agreement::default(); names.len()];
    for round in 0..MOST_ROUNDS {
        let (mut built, mut needs) = (Vec::new(), Vec::new());
        for (index, agreement) in agreements.iter().enumerate() {
            // cargo links again only when a flag changes, so no name is used twice.
            let path = folder.path().join(format!("{index}-{round}"));
            save(&path, agreement)?;
            built.push(build(index, &path)?);
            needs.push(load(&needs_path(&path))?);
        }
        let next = agree(names, &needs, &agreements)?;
        if next == agreements {
            return Ok(built);
        }
        agreements = next;
    }
    Err(LinkError::Input("the programs' layouts do not settle; give each a --layout".into()).into())
}

fn agree(
    names: &[String],
    needs: &[Needs],
    last: &[Agreement],
) -> Result<Vec<Agreement>, LinkError> {
    let statics: Vec<_> = needs.iter().map(|needs| &needs.statics[..]).collect();
    let mut next = block::lay_out(names, &statics)?;
    // Sizes that were measured with other blocks mean nothing.
    if next.iter().zip(last).any(|(next, last)| next.script != last.script) {
        return Ok(next);
    }
    let sram_block =
        needs.iter().map(|it| it.sram_end).fold(last[0].addresses.sram_block, u32::max);
    let mut dram_offset = 0;
    for ((next, last), needs) in next.iter_mut().zip(last).zip(needs) {
        next.addresses.dram_offset = last.addresses.dram_offset.max(dram_offset);
        dram_offset = (next.addresses.dram_offset + needs.dram_bytes).next_multiple_of(8);
    }
    let dram_block = last[0].addresses.dram_block.max(DRAM_BASE.saturating_add(dram_offset));
    for next in &mut next {
        next.addresses = Addresses { sram_block, dram_block, ..next.addresses };
    }
    Ok(next)
}

/// What the link with this path must keep to. A program that is built alone is free.
pub fn agreement(path: Option<&Path>) -> Result<Agreement, LinkError> {
    path.map_or(Ok(Agreement::default()), load)
}

/// Leaves a link's needs, given what lld has printed and the finished ELF file.
pub fn report(path: &Path, image: &Image, listing: &str, elf: &[u8]) -> Result<(), LinkError> {
    let (mut sram_end, mut dram_end) = (0, image.agreed.dram_start());
    for section in object::File::parse(elf)?.sections() {
        // Sections that are never loaded lie at 0, as the vectors do.
        if section.address() != 0 && !is_block(section.name()?) {
            let end =
                if section.address() < DRAM_BASE.into() { &mut sram_end } else { &mut dram_end };
            *end = (*end).max((section.address() + section.size()) as u32);
        }
    }
    let (statics, dram_bytes) =
        (statics::read(image, listing), dram_end - image.agreed.dram_start());
    save(&needs_path(path), &Needs { statics, sram_end, dram_bytes })
}

fn needs_path(path: &Path) -> PathBuf {
    path.with_extension("needs")
}

fn save(path: &Path, value: &impl Serialize) -> Result<(), LinkError> {
    let bytes = postcard::to_allocvec(value).expect("these types are plain data");
    fs::write(path, bytes).map_err(LinkError::io("write", path))
}

fn load<T: for<'a> Deserialize<'a>>(path: &Path) -> Result<T, LinkError> {
    let bytes = fs::read(path).map_err(LinkError::io("read", path))?;
    postcard::from_bytes(&bytes)
        .map_err(|_| LinkError::Input(format!("{} is damaged", path.display())))
}

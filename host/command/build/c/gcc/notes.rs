//! What compiling a file finds out, and the link needs to know.
//!
//! The notes are spelled in the name of a function that nothing calls. So they take no room in the
//! program, and stand as plain bytes in bitcode, objects and archives alike.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

/// JSON follows it, in hexadecimal, and then an underscore. The digit is the format's version.
const PREFIX: &str = "__eshmem_notes1_";

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    /// Whether it is part of a program for the eSDK.
    pub is_esdk: bool,
    /// Whether it has functions in assembly, which keep GCC's calling convention.
    pub has_assembly: bool,
    /// Whether it uses SHMEM or MPI, in eSDK mode.
    pub communicates: bool,
    /// What tells each file's share of a named section from the others', in the order of the link.
    pub tags: Vec<String>,
    /// The addresses in SRAM that it names by number, each with its file and line.
    pub fixed_addresses: Vec<(u32, String)>,
}

impl Notes {
    /// The name that holds them, unless there is nothing to note.
    pub fn symbol(&self) -> Option<String> {
        let json = serde_json::to_vec(self).expect("they are plain data");
        (*self != Self::default()).then(|| format!("{PREFIX}{}_", hex::encode(json)))
    }

    /// Gathers those of objects and archives. The linker reports a file that cannot be read.
    pub fn of(files: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let mut all = Self::default();
        for path in files {
            let bytes = fs::read(&path).unwrap_or_default();
            ensure!(
                !has_epiphany_code(&bytes),
                "{} was built by GCC for the Epiphany, and such objects cannot be linked in: \
                 compile its source with `eshmem cc`",
                path.as_ref().display()
            );
            for rest in String::from_utf8_lossy(&bytes).split(PREFIX).skip(1) {
                let json = hex::decode(rest.split('_').next().unwrap_or_default());
                all.add(serde_json::from_slice(&json.unwrap_or_default()).unwrap_or_default());
            }
        }
        all.fixed_addresses.sort();
        all.fixed_addresses.dedup_by_key(|(address, _)| *address);
        Ok(all)
    }

    fn add(&mut self, mut other: Self) {
        self.is_esdk |= other.is_esdk;
        self.has_assembly |= other.has_assembly;
        self.communicates |= other.communicates;
        other.tags.retain(|tag| !self.tags.contains(tag));
        self.tags.append(&mut other.tags);
        self.fixed_addresses.append(&mut other.fixed_addresses);
    }
}

/// Whether it is an ELF file for the Epiphany, or an archive with one.
fn has_epiphany_code(bytes: &[u8]) -> bool {
    const MACHINE: usize = 18;
    let is_header = |header: &[u8]| {
        header.starts_with(b"\x7fELF") && header[MACHINE..] == eshmem_isa::ELF_MACHINE.to_le_bytes()
    };
    let places = if bytes.starts_with(b"!<arch>") { bytes.len() } else { 1 };
    bytes.windows(MACHINE + 2).take(places).any(is_header)
}

//! From names to addresses and back.

use eshmem_contract::role::{Role, Roles};

use super::Program;
use crate::memory::Region;
use crate::{Error, Location};

/// The most names that an error suggests.
const MAX_SUGGESTIONS: usize = 3;

/// A function, a variable or a label.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol {
    /// Its name: for Rust, its path.
    pub name: String,
    /// Its name as the ELF file spells it.
    pub link_name: String,
    /// Where it starts, as a core sees it.
    pub address: u32,
    /// Its length in bytes, or 0 for a label.
    pub size: u32,
    /// Whether it names instructions.
    pub is_code: bool,
    /// What it is for, if it is eshmem's.
    #[doc(hidden)]
    pub roles: Roles,
}

impl Symbol {
    pub(crate) fn new(link_name: &str, address: u32, size: u32, is_code: bool) -> Self {
        let name = format!("{:#}", rustc_demangle::demangle(link_name));
        Self { name, link_name: link_name.to_owned(), address, size, is_code, roles: Roles::NONE }
    }

    /// Whether it is part of eshmem, and not of the program.
    pub fn is_runtimes(&self) -> bool {
        self.roles.has(Role::Runtime)
    }

    /// Whether it lies in shared DRAM, where all PEs share one copy unless it is among
    /// [`Program::symmetric_dram`].
    pub fn is_in_dram(&self) -> bool {
        Region::of(self.address) == Region::Dram
    }

    /// How well `name` fits it, 0 being best.
    fn fit(&self, name: &str) -> Option<usize> {
        let rest = self.name.strip_suffix(name);
        // Upstream GCC puts an underscore before C names.
        let fits = [
            self.link_name == name,
            rest == Some(""),
            rest.is_some_and(|rest| rest.ends_with("::") || rest == "_"),
        ];
        fits.iter().position(|&fits| fits)
    }
}

impl Program {
    /// Its symbols, by address.
    pub fn symbols(&self) -> &[Symbol] {
        &self.image.symbols
    }

    /// The variable called `name`. A Rust static goes by its name or by any end of its path.
    pub fn variable(&self, name: &str) -> Result<&Symbol, Error> {
        let variables = || self.symbols().iter().filter(|symbol| !symbol.is_code);
        let best = variables().filter_map(|symbol| symbol.fit(name)).min();
        let mut found: Vec<_> =
            variables().filter(|symbol| best.is_some() && symbol.fit(name) == best).collect();
        found.dedup_by_key(|symbol| symbol.address);
        let name = name.to_owned();
        match found[..] {
            [symbol] if symbol.size == 0 => Err(Error::NotAVariable { name }),
            [symbol] => Ok(symbol),
            [] => {
                let wanted = name.to_lowercase();
                let similar = variables()
                    .filter(|symbol| {
                        symbol.size > 0 && symbol.name.to_lowercase().contains(&wanted)
                    })
                    .map(|symbol| format!("`{}`", symbol.name));
                Err(Error::UnknownSymbol { name, similar: similar.take(MAX_SUGGESTIONS).collect() })
            }
            _ => {
                let is_shared = |path| found.iter().filter(|other| other.name == path).count() > 1;
                let paths = found.iter().map(|symbol| match is_shared(symbol.name.as_str()) {
                    true => symbol.link_name.clone(),
                    false => symbol.name.clone(),
                });
                Err(Error::AmbiguousSymbol { name, paths: paths.collect() })
            }
        }
    }

    /// Names the code at `pc`: the function around it, or else the label before it.
    pub fn locate(&self, pc: u32) -> Location {
        let section = self.sections().iter().find(|section| section.contains(pc));
        let before = &self.symbols()[..self.symbols().partition_point(|s| s.address <= pc)];
        let mut nearest_first = before
            .iter()
            .rev()
            .take_while(|symbol| section.is_some_and(|section| section.contains(symbol.address)))
            .filter(|symbol| symbol.is_code);
        let around = nearest_first.clone().find(|symbol| symbol.size > 0);
        let symbol = around
            .filter(|symbol| pc - symbol.address < symbol.size)
            .or_else(|| nearest_first.next().filter(|symbol| symbol.size == 0));
        Location {
            pc,
            symbol: symbol.map(|symbol| symbol.name.clone()),
            offset: symbol.map_or(0, |symbol| pc - symbol.address),
        }
    }
}

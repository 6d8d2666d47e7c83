//! What the runtime's lines and symbols are for. See [`eshmem_contract::role`].

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use eshmem_contract::role::{Role, Roles};
use serde::{Deserialize, Serialize};

use crate::{Location, Probe, SourceMap};

/// Stands for the folder of the runtime's source, wherever that lay.
const RUNTIME_FOLDER: &str = "eshmem/";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Table {
    /// For each of the map's places.
    places: Vec<u64>,
    /// For the runtime's functions and statics, by address.
    symbols: BTreeMap<u32, u64>,
}

impl Table {
    pub fn shift(&mut self, shift: impl Fn(&mut u32)) {
        for (mut address, roles) in std::mem::take(&mut self.symbols) {
            shift(&mut address);
            self.symbols.insert(address, roles);
        }
    }
}

impl SourceMap {
    /// Whether it has been told any. A map of version 1 has not.
    pub fn has_roles(&self) -> bool {
        self.roles.is_some()
    }

    /// Those of the function or static that starts at `address`.
    pub fn roles_of_symbol(&self, address: u32) -> Roles {
        Roles(self.roles.as_ref().and_then(|it| it.symbols.get(&address)).map_or(0, |&it| it))
    }

    /// The first function or static with `role`.
    pub fn symbol_with(&self, role: Role) -> Option<u32> {
        let mut symbols = self.roles.iter().flat_map(|table| &table.symbols);
        symbols.find(|(_, roles)| Roles(**roles).has(role)).map(|(&address, _)| address)
    }

    /// Whether any of the program's code has `role`.
    pub fn has_code_with(&self, role: Role) -> bool {
        // A probe has lines too, though it is no code.
        let code = self.rows.iter().take_while(|&&(address, _)| address < Probe::address(0));
        code.flat_map(|&(address, _)| self.locations(address)).any(|it| it.roles.has(role))
    }

    pub(crate) fn roles_of_place(&self, index: usize) -> Roles {
        Roles(self.roles.as_ref().and_then(|table| table.places.get(index)).map_or(0, |&it| it))
    }

    /// Puts `folder` before each file that is named from the folder of the program's source.
    pub fn put_source_in(&mut self, folder: &Path) {
        for index in self.places.iter().map(|place| place.file).collect::<BTreeSet<_>>() {
            let file = &mut self.texts[index as usize];
            if !file.is_empty() && !file.starts_with(RUNTIME_FOLDER) {
                *file = folder.join(&file).display().to_string();
            }
        }
    }

    /// Records the roles of all lines, and of the symbols at these addresses.
    ///
    /// `within_runtime` gives a file's path within the runtime's source, if it lies there. Such a
    /// file is renamed, and `roles_of` sees its lines with that path and with [`Role::Runtime`].
    pub fn assign_roles(
        &mut self,
        within_runtime: impl Fn(&str) -> Option<&str>,
        roles_of: impl Fn(Location) -> Roles,
        symbols: impl IntoIterator<Item = (u32, Roles)>,
    ) {
        let places = (0..self.places.len()).map(|index| {
            let mut location = self.location(index);
            if let Some(file) = within_runtime(location.file) {
                (location.file, location.roles) = (file, Role::Runtime.into());
            }
            (location.roles | roles_of(location)).0
        });
        let symbols = symbols.into_iter().filter(|&(_, roles)| roles != Roles::NONE);
        let symbols = symbols.map(|(address, roles)| (address, roles.0)).collect();
        self.roles = Some(Table { places: places.collect(), symbols });

        for index in self.places.iter().map(|place| place.file).collect::<BTreeSet<_>>() {
            let file = &mut self.texts[index as usize];
            if let Some(path) = within_runtime(file) {
                *file = format!("{RUNTIME_FOLDER}{path}");
            }
        }
    }
}

impl Location<'_> {
    /// The function's name without its path and its type arguments.
    pub fn short_name(&self) -> &str {
        short_name(self.function)
    }
}

/// A function's name without its path and its type arguments.
pub fn short_name(function: &str) -> &str {
    let mut depth = 0;
    let bare = function.split_inclusive(['<', '>']).filter(|part| {
        let was_outside = depth == 0;
        depth += i32::from(part.ends_with('<'));
        depth -= i32::from(part.ends_with('>') && !part.ends_with("->"));
        was_outside
    });
    let last = |part| {
        str::rsplit(part, "::").map(|name| name.trim_end_matches('<')).find(|name| !name.is_empty())
    };
    bare.filter_map(last).last().unwrap_or(function)
}

//! What an eshmem ELF file records of its source lines and its stack, at no cost to the cores.
//!
//! The unloaded section [`SECTION`] holds [`VERSION`] as a little-endian word, and then a
//! [`SourceMap`] in postcard's format. From version 2 on, the roles of the runtime's code and data
//! and the [`Probes`] follow it.
//! A new version may add more at the end, and [`SourceMap::decode`] must go on reading
//! the older ones.

pub mod debug;
pub mod heat;
mod probes;
mod roles;
mod shares;

use std::collections::BTreeMap;

use eshmem_contract::role::Roles;
pub use probes::{Local, Probe, Probes};
pub use roles::short_name;
use serde::{Deserialize, Serialize};
pub use shares::{STANDARD_FOLDERS, Share};

/// The name of the section.
pub const SECTION: &str = ".eshmem.map";

/// The format that this release writes, and the newest that it reads.
pub const VERSION: u32 = 2;

/// Source lines, frame sizes and the stack's bound, by address.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SourceMap {
    /// The deepest use of the stack.
    pub stack: Stack,
    /// Every function, by rising address.
    pub functions: Vec<Function>,
    texts: Vec<String>,
    places: Vec<Place>,
    /// From each address up to the next, the innermost place.
    rows: Vec<(u32, Option<u32>)>,
    /// Version 1 has none.
    #[serde(skip)]
    roles: Option<roles::Table>,
    /// What the checker is told of library calls. Version 1 tells nothing.
    #[serde(skip)]
    pub told: Probes,
}

/// A function in the ELF file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    /// Its demangled name.
    pub name: String,
    /// Its first byte.
    pub address: u32,
    /// Its length in bytes.
    pub size: u32,
    /// Bytes of stack that it takes itself. One whose frame has no fixed size takes more.
    pub frame_size: u32,
}

/// The worst case for the stack. Functions are named by their addresses.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stack {
    /// The bytes of the deepest chain in which no function repeats, and of the handlers.
    pub bytes: u32,
    /// That chain, from the entry on.
    pub chain: Vec<u32>,
    /// Why the stack may go deeper, if it may.
    pub unbounded: Option<Unbounded>,
}

/// What leaves the stack without a bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unbounded {
    /// This function may be called again before it returns, perhaps through a pointer.
    Recursion(u32),
    /// This function has a variable-length array or an over-aligned local.
    VariableFrame(u32),
}

/// A line in a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    /// The function's demangled name.
    pub function: &'a str,
    /// The file, as the compiler named it. Empty if it is unknown.
    pub file: &'a str,
    /// The line, from 1. It is 0 if it is unknown.
    pub line: u32,
    /// What the line is for, if it is the runtime's.
    pub roles: Roles,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Place {
    function: u32,
    file: u32,
    line: u32,
    /// The call that it was inlined at. That place comes earlier.
    caller: Option<u32>,
}

/// Why a section cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// A later release wrote it.
    #[error("its source map has version {0}, and this eshmem reads up to {VERSION}; update eshmem")]
    TooNew(u32),
    /// It is cut short or inconsistent.
    #[error("its source map is damaged; build the program again")]
    Damaged,
}

impl SourceMap {
    /// Reads the section's bytes.
    pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let (version, rest) = bytes.split_first_chunk().ok_or(DecodeError::Damaged)?;
        let version = u32::from_le_bytes(*version);
        if version > VERSION {
            return Err(DecodeError::TooNew(version));
        }
        let (mut map, rest): (Self, _) =
            postcard::take_from_bytes(rest).map_err(|_| DecodeError::Damaged)?;
        if version >= 2 {
            (map.roles, map.told) = postcard::from_bytes(rest).map_err(|_| DecodeError::Damaged)?;
        }
        let is_sound = |(index, place): (u32, &Place)| {
            (place.function.max(place.file) as usize) < map.texts.len()
                && place.caller < Some(index)
        };
        let rows_are_sound =
            map.rows.iter().all(|&(_, place)| place < Some(map.places.len() as u32));
        if rows_are_sound && (0..).zip(&map.places).all(is_sound) {
            Ok(map)
        } else {
            Err(DecodeError::Damaged)
        }
    }

    /// The section's bytes.
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_extend(&(self, &self.roles, &self.told), VERSION.to_le_bytes().to_vec())
            .expect("a vector has room")
    }

    /// Changes every address on the chip. They must keep their order.
    pub fn shift(&mut self, shift: impl Fn(&mut u32)) {
        let unbounded = self.stack.unbounded.iter_mut();
        let unbounded =
            unbounded.map(|(Unbounded::Recursion(at) | Unbounded::VariableFrame(at))| at);
        self.stack.chain.iter_mut().chain(unbounded).for_each(&shift);
        self.functions.iter_mut().for_each(|function| shift(&mut function.address));
        self.rows.iter_mut().for_each(|(address, _)| shift(address));
        self.roles.iter_mut().for_each(|table| table.shift(&shift));
        self.told.locals.iter_mut().flat_map(|local| &mut local.sites).for_each(&shift);
        for Probe { pc, bypasses, values, .. } in &mut self.told.probes {
            let constants = values.iter_mut().filter(|(register, _)| register.is_none());
            bypasses
                .iter_mut()
                .chain([pc])
                .chain(constants.map(|(_, value)| value))
                .for_each(&shift);
        }
    }

    /// The function that holds `address`.
    pub fn function_at(&self, address: u32) -> Option<&Function> {
        let address = self.instruction_of(address);
        let before = self.functions.partition_point(|function| function.address <= address);
        self.functions[..before]
            .last()
            .filter(|function| address - function.address < function.size)
    }

    /// Where the instruction at `address` comes from, and then each call that it was inlined at.
    /// There is nothing for assembly, or for code that was compiled without line tables.
    pub fn locations(&self, address: u32) -> impl Iterator<Item = Location<'_>> {
        let before = self.rows.partition_point(|&(start, _)| start <= address);
        let innermost = self.rows[..before].last().and_then(|&(_, place)| place);
        std::iter::successors(innermost, |&inner| self.places[inner as usize].caller)
            .map(|index| self.location(index as usize))
    }

    fn location(&self, index: usize) -> Location<'_> {
        let place = self.places[index];
        Location {
            function: &self.texts[place.function as usize],
            file: &self.texts[place.file as usize],
            line: place.line,
            roles: self.roles_of_place(index),
        }
    }
}

/// Collects a [`SourceMap`], storing each text and each place once.
#[derive(Default)]
pub struct Builder {
    map: SourceMap,
    texts: BTreeMap<String, u32>,
    places: BTreeMap<Place, u32>,
}

impl Builder {
    /// Says where the code from `address` on comes from, innermost first. Addresses must rise.
    /// Roles come afterwards, from [`SourceMap::assign_roles`].
    pub fn row(&mut self, address: u32, locations: &[Location]) {
        let innermost = locations.iter().rfold(None, |caller, location| {
            let [function, file] = [location.function, location.file]
                .map(|text| intern(&mut self.texts, &mut self.map.texts, text.to_owned()));
            let place = Place { function, file, line: location.line, caller };
            Some(intern(&mut self.places, &mut self.map.places, place))
        });
        if self.map.rows.last().and_then(|&(_, place)| place) != innermost {
            self.map.rows.push((address, innermost));
        }
    }

    /// The map, with these functions and this stack.
    pub fn finish(self, mut functions: Vec<Function>, stack: Stack) -> SourceMap {
        functions.sort_by_key(|function| function.address);
        SourceMap { functions, stack, ..self.map }
    }
}

fn intern<T: Clone + Ord>(known: &mut BTreeMap<T, u32>, list: &mut Vec<T>, value: T) -> u32 {
    *known.entry(value).or_insert_with_key(|value| {
        list.push(value.clone());
        list.len() as u32 - 1
    })
}

#[cfg(test)]
mod tests {
    use eshmem_contract::role::Role;

    use super::*;

    const INNER: Location = Location { function: "put", file: "a.rs", line: 7, roles: Roles::NONE };
    const OUTER: Location =
        Location { function: "main", file: "a.rs", line: 300, roles: Roles::NONE };

    /// What the first release writes. It must always open.
    const VERSION_1: &[u8] = b"\x01\0\0\0\x10\x01\x40\x01\0\x40\x01\x04main\x40\x08\x10\
        \x03\x04main\x04a.rs\x03put\x02\0\x01\xac\x02\0\x02\x01\x07\x01\0\x03\x40\x01\0\x44\x01\x01\x48\0";

    #[test]
    fn version_1_is_read() {
        let mut builder = Builder::default();
        for (address, locations) in
            [(64, &[OUTER][..]), (66, &[OUTER]), (68, &[INNER, OUTER]), (72, &[])]
        {
            builder.row(address, locations);
        }
        let main = Function { name: "main".into(), address: 64, size: 8, frame_size: 16 };
        let stack = Stack { bytes: 16, chain: vec![64], unbounded: Some(Unbounded::Recursion(64)) };

        let map = SourceMap::decode(VERSION_1).unwrap();
        assert_eq!(map, builder.finish(vec![main.clone()], stack));
        let found = [62, 66, 70, 72].map(|address| map.locations(address).collect::<Vec<_>>());
        assert_eq!(found, [vec![], vec![OUTER], vec![INNER, OUTER], vec![]]);
        assert_eq!([63, 71, 72].map(|address| map.function_at(address)), [None, Some(&main), None]);
    }

    #[test]
    fn version_2_adds_roles() {
        let mut map = SourceMap::decode(VERSION_1).unwrap();
        assert!(!map.has_roles());
        let roles = |it: Location| if it.line == 7 { Role::Wait.into() } else { Roles::NONE };
        map.assign_roles(|file| file.strip_prefix("a"), roles, [(64, Role::Start.into())]);

        let map = SourceMap::decode(&map.encode()).unwrap();
        let found: Vec<_> = map.locations(70).map(|it| (it.file, it.roles)).collect();
        let runtime = Roles::from(Role::Runtime);
        assert_eq!(found, [("eshmem/.rs", runtime | Role::Wait), ("eshmem/.rs", runtime)]);
        assert_eq!([64, 66].map(|at| map.roles_of_symbol(at)), [Role::Start.into(), Roles::NONE]);
    }

    #[test]
    fn damage_is_refused_or_harmless() {
        assert_eq!(SourceMap::decode(&[99, 0, 0, 0]), Err(DecodeError::TooNew(99)));
        for at in 0..VERSION_1.len() {
            assert_eq!(SourceMap::decode(&VERSION_1[..at]), Err(DecodeError::Damaged));
            for value in [0, 1, 2, 9, 255] {
                let mut bytes = VERSION_1.to_vec();
                bytes[at] = value;
                let Ok(map) = SourceMap::decode(&bytes) else { continue };
                assert!((60..80).all(|address| map.locations(address).count() <= 2));
            }
        }
    }
}

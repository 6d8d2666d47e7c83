//! Whose code a stretch of addresses holds, for those who ask what has moved to DRAM.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use eshmem_contract::role::{MAIN_SYMBOL, Role};

use crate::{Location, SourceMap, short_name};

/// What the paths of Rust's own crates and of C++'s library contain.
pub const STANDARD_FOLDERS: [&str; 4] =
    ["library/core/", "library/alloc/", "library/compiler-", "libc++/"];

/// One function's part of some code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Share<'a> {
    /// Its name, without a path.
    pub function: &'a str,
    /// Its file and the lines that the code comes from, if it is the program's own.
    pub lines: Option<(&'a str, RangeInclusive<u32>)>,
    /// How many bytes it has.
    pub bytes: u32,
}

impl Location<'_> {
    /// Whether it lies in Rust's own crates or in C++'s library.
    pub fn is_standard(&self) -> bool {
        STANDARD_FOLDERS.iter().any(|folder| self.file.contains(folder))
    }
}

impl SourceMap {
    /// The shares of the code at `addresses`, biggest first. Inlining can leave all of a program in
    /// `main`, so a function that was inlined straight into that has a share of its own.
    pub fn shares(&self, addresses: Range<u32>) -> Vec<Share<'_>> {
        let mut shares = BTreeMap::new();
        for whole in self.functions.iter().filter(|it| addresses.contains(&it.address)) {
            let mut owner = (short_name(&whole.name), None);
            for address in (whole.address..whole.address.saturating_add(whole.size)).step_by(2) {
                // An instruction with no line goes with the one before it.
                if let Some(own) = self.owner(address) {
                    owner = (short_name(own.function), Some((own.file, own.line)));
                }
                let (function, place) = owner;
                let share =
                    shares.entry(function).or_insert(Share { function, lines: None, bytes: 0 });
                share.bytes += 2;
                if let Some((file, line)) = place {
                    let (_, lines) = share.lines.get_or_insert((file, line..=line));
                    *lines = line.min(*lines.start())..=line.max(*lines.end());
                }
            }
        }
        let mut shares: Vec<_> = shares.into_values().collect();
        shares.sort_by_key(|share| std::cmp::Reverse(share.bytes));
        shares
    }

    fn owner(&self, address: u32) -> Option<Location<'_>> {
        let is_own = |it: &Location| {
            !it.roles.has(Role::Runtime) && !it.is_standard() && it.short_name() != MAIN_SYMBOL
        };
        let own: Vec<_> = self.locations(address).filter(is_own).collect();
        let is_main = |it: &Location| it.short_name() == "main";
        let inlined = own.iter().rev().nth(1).filter(|_| own.last().is_some_and(is_main));
        inlined.or(own.last()).copied().filter(|it| it.line != 0)
    }
}

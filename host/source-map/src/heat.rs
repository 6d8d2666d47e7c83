//! The record of how often a run passed each source line, from which a build learns what is hot.
//!
//! It is text. The first line is [`HEADING`] and [`VERSION`]. Each other line has a count and then
//! a chain of `function:line`, from a machine function down through its inlined calls, all parted by
//! tabs. The count is the most times that one PE ran one instruction there. It names no address, so
//! it serves any layout and any level of optimisation.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crate::Location;

/// What a record starts with.
pub const HEADING: &str = "eshmem heat";

/// The format that this release writes, and the newest that it reads.
pub const VERSION: u32 = 1;

/// Counts by chain of lines.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record(BTreeMap<String, u64>);

/// Why a text is no record.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RecordError {
    /// It does not start as one.
    #[error("it is no record of heat; `eshmem run --record-heat FILE` writes one")]
    Foreign,
    /// A later release wrote it.
    #[error("it has version {0}, and this eshmem reads up to {VERSION}; record the run again")]
    TooNew(u32),
    /// The line with this number has no count or no chain.
    #[error("its line {0} is damaged; record the run again")]
    Damaged(usize),
}

impl Record {
    /// Notes the runs of an instruction with these locations, innermost first. Each call that it
    /// was inlined at gets them too, since another build may not inline it.
    pub fn add<'a>(&mut self, locations: impl Iterator<Item = Location<'a>>, runs: u64) {
        for chain in chains(locations) {
            let most = self.0.entry(chain).or_default();
            *most = runs.max(*most);
        }
    }

    /// The runs of an instruction with these locations, if they are known.
    pub fn runs<'a>(&self, locations: impl Iterator<Item = Location<'a>>) -> Option<u64> {
        let locations: Vec<_> = locations.collect();
        // The compiler gives no line to what it has merged from several.
        let has_lines = locations.iter().all(|location| location.line != 0);
        self.0.get(&chains(locations.into_iter()).pop().filter(|_| has_lines)?).copied()
    }
}

/// The chain down to each location that has a line, outermost first.
fn chains<'a>(locations: impl Iterator<Item = Location<'a>>) -> Vec<String> {
    let locations: Vec<_> = locations.collect();
    let mut chain = String::new();
    let link = |Location { function, line, .. }: Location| {
        chain += &format!("\t{}:{line}", function.replace(char::is_control, " "));
        chain[1..].to_owned()
    };
    locations.into_iter().rev().take_while(|location| location.line != 0).map(link).collect()
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{HEADING} {VERSION}")?;
        self.0.iter().try_for_each(|(chain, runs)| writeln!(f, "{runs}\t{chain}"))
    }
}

impl FromStr for Record {
    type Err = RecordError;

    fn from_str(text: &str) -> Result<Self, RecordError> {
        let mut lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
        let version = lines.next().and_then(|(line, _)| line.strip_prefix(HEADING));
        match version.and_then(|it| it.trim().parse().ok()).ok_or(RecordError::Foreign)? {
            ..=VERSION => {}
            version => return Err(RecordError::TooNew(version)),
        }
        let entry = |(line, number): (&str, usize)| {
            let (runs, chain) = line.split_once('\t').ok_or(RecordError::Damaged(number))?;
            Ok((chain.to_owned(), runs.parse().map_err(|_| RecordError::Damaged(number))?))
        };
        lines.filter(|(line, _)| !line.is_empty()).map(entry).collect::<Result<_, _>>().map(Self)
    }
}

//! Puts a bad ending into words.

use std::collections::HashMap;
use std::fmt::{self, Display};

use crate::{Ending, Location, Outcome, PeOutcome, PeState};

/// What the PEs of a group share. Those in one polling loop are seldom at one instruction.
#[derive(PartialEq, Eq, Hash)]
enum Likeness<'a> {
    Ended(&'a PeState),
    In(&'a str),
}

impl Outcome {
    /// Lines that say what went wrong and where, with like PEs grouped. There are none when the
    /// program chose its own ending, whatever its status.
    pub fn diagnosis(&self) -> String {
        fmt::from_fn(|f| self.diagnose(f)).to_string()
    }

    fn diagnose(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let groups = self.groups();
        for group in &groups {
            match &group[0].state {
                PeState::Panicked { file, line, message } => {
                    writeln!(f, "{} panicked at {file}:{line}:\n{message}", name(group))?;
                }
                PeState::Faulted { location, cause } => {
                    writeln!(
                        f,
                        "{} ({}) faulted at {location}: {cause}",
                        name(group),
                        cores(group)
                    )?;
                }
                _ => {}
            }
        }
        let what = match self.ending {
            Ending::Stuck => "deadlock: no PE can go on",
            Ending::TimedOut => "timed out",
            Ending::OutOfCycles => "reached the cycle limit",
            _ => return Ok(()),
        };
        writeln!(f, "{what}, after {} cycles", self.cycles)?;
        for group in &groups {
            match &group[0].state {
                PeState::Exited(status) => {
                    writeln!(f, "  {}: exited with status {status}", name(group))?;
                }
                PeState::Unfinished(_) => writeln!(f, "  {}: at {}", name(group), span(group))?,
                _ => {}
            }
        }
        Ok(())
    }

    /// PEs that ended alike. The group that ended the run comes first.
    fn groups(&self) -> Vec<Vec<&PeOutcome>> {
        let mut groups: HashMap<_, Vec<_>> = HashMap::new();
        for pe in &self.pes {
            let likeness = match &pe.state {
                PeState::Unfinished(Location { symbol: Some(symbol), .. }) => Likeness::In(symbol),
                state => Likeness::Ended(state),
            };
            groups.entry(likeness).or_default().push(pe);
        }
        let first = match self.ending {
            Ending::Panic { pe } | Ending::Fault { pe } => Some(&self.pes[pe].state),
            _ => None,
        };
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort_by_key(|group| (Some(&group[0].state) != first, group[0].pe));
        groups
    }
}

/// Where a group of unfinished PEs is.
fn span(group: &[&PeOutcome]) -> String {
    let locations = group.iter().filter_map(|pe| match &pe.state {
        PeState::Unfinished(location) => Some(location),
        _ => None,
    });
    match (locations.clone().min_by_key(|at| at.pc), locations.max_by_key(|at| at.pc)) {
        (Some(first), Some(Location { pc, symbol: Some(symbol), .. })) if first.pc != *pc => {
            format!("PC {:#06x} to {pc:#06x} in {symbol}", first.pc)
        }
        (first, _) => first.map(Location::to_string).unwrap_or_default(),
    }
}

/// Such as `PE 3` or `PEs 0-2, 7`.
fn name(group: &[&PeOutcome]) -> String {
    list("PE", group.iter().map(|pe| pe.pe).collect(), |pe| pe)
}

fn cores(group: &[&PeOutcome]) -> String {
    list("core", group.iter().map(|pe| pe.core as usize).collect(), |id| format!("{id:#05x}"))
}

fn list<T: Display>(noun: &str, numbers: Vec<usize>, show: impl Fn(usize) -> T) -> String {
    let runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match *run {
        [first, .., last] => format!("{}-{}", show(first), show(last)),
        _ => show(run[0]).to_string(),
    });
    let plural = if numbers.len() == 1 { "" } else { "s" };
    format!("{noun}{plural} {}", runs.collect::<Vec<_>>().join(", "))
}

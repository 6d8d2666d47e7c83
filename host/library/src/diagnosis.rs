//! Puts a bad ending into words.

use std::collections::HashMap;
use std::fmt::{self, Display};

use crate::{Ending, Outcome, PeOutcome, PeState};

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
                PeState::Unfinished(location) => writeln!(f, "  {}: at {location}", name(group))?,
                _ => {}
            }
        }
        Ok(())
    }

    /// PEs that ended alike. The group that ended the run comes first.
    fn groups(&self) -> Vec<Vec<&PeOutcome>> {
        let mut groups: HashMap<_, Vec<_>> = HashMap::new();
        for pe in &self.pes {
            groups.entry(&pe.state).or_default().push(pe);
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

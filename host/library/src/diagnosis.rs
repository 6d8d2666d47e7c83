//! Puts a bad ending into words.

use std::collections::{BTreeSet, HashMap};
use std::fmt::{self, Display};

use eshmem_contract::role::Role;

use crate::outcome::{Polled, Wait};
use crate::{Backtrace, Ending, Frame, Location, Outcome, PeOutcome, PeState};

/// The most lines of one backtrace.
const MOST_FRAMES: usize = 40;
/// The longest round of mutual recursion that a backtrace folds.
const LONGEST_ROUND: usize = 8;

/// What the PEs of a group share. Those in one polling loop are seldom at one instruction.
#[derive(PartialEq, Eq, Hash)]
enum Likeness<'a> {
    Ended(&'a PeState),
    Panicked(&'a PeState, Vec<&'a Frame>),
    In(&'a str, Option<&'a Polled>),
    At(u32, Option<&'a Polled>),
    OnLine(Vec<&'a Frame>, Option<&'a str>, Option<&'a Option<Polled>>, &'a [String]),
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
            let backtrace = &group[0].backtrace;
            match &group[0].state {
                // The C library is built without its own source lines.
                PeState::Panicked { line: 0, message, .. } => {
                    writeln!(f, "{} stopped: {message}", name(group))?;
                }
                PeState::Panicked { file, line, message } => {
                    writeln!(f, "{} panicked at {file}:{line}:\n{message}", name(group))?;
                }
                PeState::Faulted { location, cause } => {
                    let place = match backtrace.own_frame() {
                        Some(frame) => format!("{} (PC {:#06x})", frame.place(), location.pc),
                        None => location.to_string(),
                    };
                    writeln!(f, "{} ({}) faulted at {place}: {cause}", name(group), cores(group))?;
                }
                _ => continue,
            }
            if backtrace.own_frame().is_some() || backtrace.outline().count() > 1 {
                write!(f, "  backtrace:\n{}", frame_lines(backtrace.outline(), "    "))?;
            }
        }
        let what = match self.ending {
            Ending::Stuck => "deadlock: no PE can go on",
            Ending::TimedOut => "timed out",
            Ending::OutOfCycles => "reached the cycle limit",
            Ending::Interrupted => "interrupted",
            _ => return Ok(()),
        };
        writeln!(f, "{what}, after {} cycles", self.cycles)?;
        for group in &groups {
            match &group[0].state {
                PeState::Exited(status) => {
                    writeln!(f, "  {}: exited with status {status}", name(group))?;
                }
                PeState::Unfinished(_) => self.write_unfinished(f, group)?,
                _ => {}
            }
        }
        self.hint().map_or(Ok(()), |hint| writeln!(f, "{hint}"))
    }

    fn write_unfinished(&self, f: &mut fmt::Formatter, group: &[&PeOutcome]) -> fmt::Result {
        let (backtrace, wait) = (&group[0].backtrace, &group[0].wait);
        write!(f, "  {}: ", name(group))?;
        let doing =
            if wait.is_some() || self.ending == Ending::Stuck { "waiting" } else { "running" };
        match (backtrace.own_frame(), backtrace.library_call()) {
            (None, _) => writeln!(f, "at {}", span(group))?,
            (Some(own), None) => writeln!(f, "{doing} in {own}")?,
            (Some(own), Some(call)) => {
                writeln!(f, "{doing} in {}, called from {own}", call.short_name())?
            }
        }
        let own = backtrace.outline().skip_while(|&frame| Some(frame) != backtrace.own_frame());
        write!(f, "{}", frame_lines(own.skip(1), "      called from "))?;
        group[0].messages.iter().try_for_each(|line| writeln!(f, "      {line}"))?;
        let Some(Wait { word: Some(word), owner, value }) = wait else { return Ok(()) };

        let waits = || group.iter().filter_map(|pe| Some((pe.pe, pe.wait.as_ref()?)));
        write!(f, "      polling {}", word.name)?;
        match owner {
            // Where a lock lies is the runtime's choice.
            _ if word.holder.is_some() || waits().all(|(pe, wait)| wait.owner == Some(pe)) => {}
            Some(owner) if waits().all(|(_, wait)| wait.owner == Some(*owner)) => {
                write!(f, " on PE {owner}")?
            }
            Some(_) => write!(f, " on other PEs")?,
            None => {}
        }
        match (word.holder, value.filter(|_| waits().all(|(_, wait)| wait.value == *value))) {
            (Some(holder), _) => {
                let has_exited = self.pes.get(holder).is_some_and(|pe| pe.exit().is_some());
                let remark = if has_exited { ", and it has exited" } else { "" };
                write!(f, ": PE {holder} holds this lock{remark}")?;
            }
            (None, Some(value)) => write!(f, ", which stays {value}")?,
            (None, None) => {}
        }
        match word.others {
            0 => writeln!(f),
            others => writeln!(f, ", and {others} more"),
        }
    }

    /// What a deadlock shows of the collectives, if it is in nothing else.
    fn hint(&self) -> Option<String> {
        let (exited, waiting): (Vec<_>, Vec<_>) =
            self.pes.iter().partition(|pe| pe.exit().is_some());
        let calls: Option<BTreeSet<_>> =
            waiting.iter().map(|pe| collective(&pe.backtrace)).collect();
        let calls: Vec<_> = calls.filter(|_| self.ending == Ending::Stuck)?.into_iter().collect();
        let problem = match calls[..] {
            [] => return None,
            [call] if exited.is_empty() => {
                return Some(format!(
                    "all PEs are in {call}, and still it does not end: check that they give it the same team and arguments"
                ));
            }
            [call] => format!("{} exited without joining this {call}", name(&exited)),
            _ => format!("PEs wait in {}", calls.join(" and in ")),
        };
        Some(format!(
            "mismatched collectives: {problem}; every member of a team must make the same collective calls in the same order"
        ))
    }

    /// PEs that ended alike. The group that ended the run comes first.
    fn groups(&self) -> Vec<Vec<&PeOutcome>> {
        let mut groups: HashMap<_, Vec<_>> = HashMap::new();
        for pe in self.pes.iter().filter(|pe| pe.has_program || pe.exit().is_none()) {
            let backtrace = &pe.backtrace;
            let own = || {
                backtrace.outline().filter(|frame| frame.author == crate::Author::Program).collect()
            };
            let polled = pe.wait.as_ref().and_then(|wait| wait.word.as_ref());
            let likeness = match &pe.state {
                PeState::Unfinished(_) if backtrace.own_frame().is_some() => {
                    let call = backtrace.library_call().map(Frame::short_name);
                    Likeness::OnLine(
                        own(),
                        call,
                        pe.wait.as_ref().map(|wait| &wait.word),
                        &pe.messages,
                    )
                }
                PeState::Unfinished(Location { symbol: Some(symbol), .. }) => {
                    Likeness::In(symbol, polled)
                }
                PeState::Panicked { .. } => Likeness::Panicked(&pe.state, own()),
                PeState::Unfinished(location) => Likeness::At(location.pc, polled),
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

/// The name of the collective that a PE is in.
fn collective(backtrace: &Backtrace) -> Option<&str> {
    let call = backtrace.library_call()?.short_name();
    backtrace.roles().has(Role::Collective).then_some(call)
}

/// A line for each frame, with recursion folded.
fn frame_lines<'a>(frames: impl Iterator<Item = &'a Frame>, prefix: &str) -> String {
    let frames: Vec<_> = frames.collect();
    let indent = &prefix[..prefix.len() - prefix.trim_start().len()];
    let (mut lines, mut rest) = (Vec::new(), &frames[..]);
    while !rest.is_empty() {
        let rounds = |length| {
            rest.chunks(length).take_while(|&next| Some(next) == rest.get(..length)).count()
        };
        let length = (1..=LONGEST_ROUND).find(|&length| rounds(length) > 2);
        let (length, rounds) = length.map_or((1, 1), |length| (length, rounds(length)));
        lines.extend(rest[..length].iter().map(|frame| format!("{prefix}{frame}\n")));
        match (length, rounds - 1) {
            (_, 0) => {}
            (1, more) => lines.push(format!("{indent}... {more} more times\n")),
            (_, more) => lines.push(format!("{indent}... these {length}, {more} more times\n")),
        }
        rest = &rest[length * rounds..];
    }
    if lines.len() > MOST_FRAMES {
        let middle = MOST_FRAMES / 2..lines.len() - MOST_FRAMES / 2;
        lines.splice(middle, [format!("{indent}...\n")]);
    }
    lines.concat()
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

/// Such as `PE 3` or `PEs 0-2, 7`, from rising numbers.
pub fn name_pes(pes: impl IntoIterator<Item = usize>) -> String {
    list("PE", pes.into_iter().collect(), |pe| pe)
}

fn name(group: &[&PeOutcome]) -> String {
    name_pes(group.iter().map(|pe| pe.pe))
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

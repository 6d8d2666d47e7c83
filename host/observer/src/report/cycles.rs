//! The tables of where the cycles went.

use std::cmp::Reverse;
use std::fmt::{self, Formatter};

use eshmem_emulator::Counters;

use super::{Run, count, percent, share, text};
use crate::figures::{Cause, ISSUES, STALLS};
use crate::profile::Place;
use crate::source_text::SourceText;

const MOST_ROWS: usize = 12;

struct Row {
    name: String,
    note: String,
    /// The class and the cycles of each part of its bar.
    parts: Vec<(&'static str, u64)>,
}

impl Row {
    fn cycles(&self) -> u64 {
        self.parts.iter().map(|part| part.1).sum()
    }
}

pub fn functions(f: &mut Formatter, run: &Run) -> fmt::Result {
    let labels = run.timeline.labels.iter().zip(&run.timeline.cycles);
    let rows = labels.map(|(label, &[worked, waited])| Row {
        name: label.name.clone(),
        note: label.called_at.clone().unwrap_or_default(),
        parts: vec![
            (if label.called_at.is_some() { "call" } else { "compute" }, worked),
            ("wait", waited),
        ],
    });
    table(f, &hottest(rows.collect()))
}

pub fn lines(f: &mut Formatter, run: &Run) -> fmt::Result {
    let mut source = SourceText::default();
    let lines = run.profile.rows(&run.profile.whole, Place::whole_line);
    let rows = lines.iter().map(|(place, counts)| {
        let counters = Counters::from(counts);
        let issuing = ISSUES.iter().map(|cause| (cause.cycles)(&counters)).sum();
        let class = if place.callee.is_some() { "call" } else { "compute" };
        Row {
            name: place.name(),
            note: source.line(&place.file, place.line),
            parts: vec![(class, issuing), ("other", counters.cycles - issuing)],
        }
    });
    table(f, &hottest(rows.collect()))
}

pub fn stalls(f: &mut Formatter, run: &Run) -> fmt::Result {
    let row = |cause: &Cause, class| Row {
        name: cause.name.into(),
        note: cause.hint.into(),
        parts: vec![(class, run.counters.iter().map(cause.cycles).sum())],
    };
    let mut rows: Vec<_> = STALLS.iter().map(|cause| row(cause, "other")).collect();
    rows.sort_by_key(|row| Reverse(row.cycles()));
    rows.splice(..0, ISSUES.iter().map(|cause| row(cause, "compute")));
    table(f, &rows)
}

/// The rows with the most cycles, and one for the rest.
fn hottest(mut rows: Vec<Row>) -> Vec<Row> {
    rows.sort_by_key(|row| Reverse(row.cycles()));
    let rest = rows.drain(MOST_ROWS.min(rows.len())..).map(|row| row.cycles()).sum();
    rows.push(Row { name: String::new(), note: "all others".into(), parts: vec![("other", rest)] });
    rows
}

fn table(f: &mut Formatter, rows: &[Row]) -> fmt::Result {
    let all = rows.iter().map(Row::cycles);
    let (total, greatest) = (all.clone().sum(), all.max().unwrap_or(0));
    writeln!(f, "<table>")?;
    for row in rows.iter().filter(|row| row.cycles() > 0) {
        write!(
            f,
            "<tr><th>{} <small>{}</small><td class='bar'>",
            text(&row.name),
            text(&row.note)
        )?;
        for &(class, cycles) in &row.parts {
            write!(
                f,
                "<i class='{class}' style='width:{:.1}%'></i>",
                99.8 * share(cycles, greatest)
            )?;
        }
        writeln!(f, "<td>{}<td>{}", count(row.cycles()), percent(row.cycles(), total))?;
    }
    writeln!(f, "</table>")
}

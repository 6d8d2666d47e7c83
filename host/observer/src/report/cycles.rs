//! The two tables of where the cycles went.

use std::cmp::Reverse;
use std::fmt::{self, Formatter};

use eshmem_emulator::Counters;

use super::{Run, count, percent, share, text};

const MOST_FUNCTIONS: usize = 12;

/// A cause's name, a hint at what it is, and its cycles.
type Cause = (&'static str, &'static str, fn(&Counters) -> u64);

const CAUSES: [Cause; 12] = [
    ("Branches", "taken ones, in polls too", |it| it.stalls.branch),
    ("Dependences", "on an earlier result", |it| it.stalls.dependence),
    ("Narrow loads", "bytes and halfwords", |it| it.stalls.narrow_load),
    ("Fetches", "of code from SRAM", |it| it.stalls.fetch),
    ("Bank conflicts", "with the mesh", |it| it.stalls.bank),
    ("Remote fetches", "of code from DRAM", |it| it.stalls.remote_fetch),
    ("Remote loads", "a round trip each", |it| it.stalls.remote_load),
    ("Remote stores", "into a full mesh", |it| it.stalls.remote_store),
    ("Interrupts", "on entry", |it| it.stalls.interrupt),
    ("Special registers", "in MOVFS and GID", |it| it.stalls.special_register),
    ("Idle", "asleep", |it| it.idle),
    ("Halted", "for the host, as in prints", |it| it.halted),
];

struct Row<'a> {
    name: &'a str,
    note: &'a str,
    /// The class and the cycles of each part of its bar.
    parts: Vec<(&'static str, u64)>,
}

impl Row<'_> {
    fn cycles(&self) -> u64 {
        self.parts.iter().map(|part| part.1).sum()
    }
}

pub fn functions(f: &mut Formatter, run: &Run) -> fmt::Result {
    let labels = run.timeline.labels.iter().zip(&run.timeline.cycles);
    let rows = labels.map(|(label, &[worked, waited])| Row {
        name: &label.name,
        note: label.called_at.as_deref().unwrap_or_default(),
        parts: vec![
            (if label.called_at.is_some() { "call" } else { "compute" }, worked),
            ("wait", waited),
        ],
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_key(|row| Reverse(row.cycles()));
    let rest = rows.drain(MOST_FUNCTIONS.min(rows.len())..).map(|row| row.cycles()).sum();
    rows.push(Row { name: "", note: "all others", parts: vec![("other", rest)] });
    table(f, &rows)
}

pub fn stalls(f: &mut Formatter, run: &Run) -> fmt::Result {
    let sum = |cycles: fn(&Counters) -> u64| run.counters.iter().map(cycles).sum();
    let lost =
        CAUSES.map(|(name, note, cycles)| Row { name, note, parts: vec![("other", sum(cycles))] });
    let mut rows = Vec::from(lost);
    rows.sort_by_key(|row| Reverse(row.cycles()));
    let issues = [
        ("one instruction", sum(|it| it.instructions - 2 * it.dual_issues)),
        ("two instructions", sum(|it| it.dual_issues)),
    ];
    rows.splice(
        ..0,
        issues.map(|(note, cycles)| Row {
            name: "Issuing",
            note,
            parts: vec![("compute", cycles)],
        }),
    );
    table(f, &rows)
}

fn table(f: &mut Formatter, rows: &[Row]) -> fmt::Result {
    let all = rows.iter().map(Row::cycles);
    let (total, greatest) = (all.clone().sum(), all.max().unwrap_or(0));
    writeln!(f, "<table>")?;
    for row in rows.iter().filter(|row| row.cycles() > 0) {
        write!(f, "<tr><th>{} <small>{}</small><td class='bar'>", text(row.name), text(row.note))?;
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

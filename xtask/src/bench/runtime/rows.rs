//! Runs the programs in `benchmarks`, and reads the rows that they print.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use eshmem_host::Job;

/// Each family of operations, and the programs that time it.
pub const FAMILIES: [(&str, &[&str]); 7] = [
    ("put", &["put"]),
    ("get", &["get"]),
    ("atomics", &["atomics", "bitwise"]),
    ("locks", &["locks"]),
    ("barrier", &["barrier"]),
    ("data collectives", &["broadcast", "collect", "fcollect", "alltoall"]),
    ("reductions", &["reduce", "reduce_float"]),
];
/// How often a program repeats each operation.
const REPEATS: f64 = 16.0;
/// Ends a build that hangs.
const MOST_CYCLES: u64 = 50_000_000;

/// One operation at one size and PE count.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Row {
    pub name: String,
    pub pes: usize,
    pub bytes: u32,
}

#[derive(Clone, Copy)]
pub struct Figure {
    /// For one operation, on the slowest PE.
    pub cycles: f64,
    /// Whether every PE found the data that it should.
    pub is_right: bool,
}

pub type Rows = BTreeMap<Row, Figure>;

/// Each PE prints `name;bytes;cycles;1` for a row, or ends the line in 0 if its data is wrong.
pub fn run(job: Job, pes: usize) -> Result<Rows> {
    let run = job.pes(pes).max_cycles(MOST_CYCLES).capture()?;
    ensure!(run.outcome.success(), "{}", run.outcome.diagnosis());
    let mut rows = Rows::new();
    for line in run.stdout.lines() {
        let fields: Vec<_> = line.split(';').collect();
        let [name, bytes, cycles, verdict] =
            fields.try_into().ok().with_context(|| format!("`{line}` is not a row"))?;
        let cycles = f64::from(cycles.parse::<u32>()?) / REPEATS;
        ensure!(cycles > 0.0, "the timer stood still in `{line}`");
        let row = Row { name: name.into(), pes, bytes: bytes.parse()? };
        let figure = rows.entry(row).or_insert(Figure { cycles, is_right: true });
        figure.cycles = figure.cycles.max(cycles);
        figure.is_right &= verdict == "1";
    }
    Ok(rows)
}

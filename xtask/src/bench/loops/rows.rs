//! The builds of the benchmark of loops, and the rows that they print.

/// Each build's name, source and flags. C is built by `eshmem cc`, and Rust by `eshmem build`.
pub const BUILDS: [(&str, &str, &[&str]); 4] = [
    ("C -O2", "benchmarks/c/loops.c", &["cc", "-O2"]),
    ("C -O3", "benchmarks/c/loops.c", &["cc", "-O3"]),
    ("C -O3 -ffast-math", "benchmarks/c/loops.c", &["cc", "-O3", "-ffast-math"]),
    ("Rust", "benchmarks/rust/src/bin/loops.rs", &["build"]),
];
/// How many rows every build has. Rust has one more.
pub const SHARED: usize = 9;

pub struct Row {
    pub name: String,
    /// For each step.
    pub cycles: f64,
    /// Of all results so far.
    pub checksum: u32,
}

pub fn parse(printed: &str) -> Option<Vec<Row>> {
    let row = |line: &str| {
        let [name, hundredths, checksum] = line.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let cycles = hundredths.parse::<f64>().ok()? / 100.0;
        Some(Row { name: name.into(), cycles, checksum: checksum.parse().ok()? })
    };
    printed.lines().map(row).collect::<Option<Vec<_>>>().filter(|rows| rows.len() >= SHARED)
}

pub fn geometric_mean(rows: &[Row]) -> f64 {
    (rows[..SHARED].iter().map(|row| row.cycles.ln()).sum::<f64>() / SHARED as f64).exp()
}

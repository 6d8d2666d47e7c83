//! Messages between neighbours, from Rust and through MPI, beside put.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use eshmem_host::{Job, Program};

use crate::process::{check, eshmem, root};

const LONGEST: u32 = 8192;

/// A program's size, and what it prints.
pub fn run(source: &str, pes: usize) -> Result<(u64, String)> {
    let elf = root().join("target/benchmark.elf");
    check(eshmem().arg("build").arg(root().join(source)).arg("-o").arg(&elf))?;
    let program = Program::open(&elf)?;
    let run = Job::new(&program).pes(pes).capture()?;
    ensure!(run.outcome.success(), "{source} failed: {}", run.outcome.diagnosis());
    Ok((program.footprint().total(), run.stdout))
}

/// A program's size, and the cycles that it prints for each length.
fn measure(source: &str) -> Result<(u64, BTreeMap<u32, u32>)> {
    let (size, printed) = run(source, 2)?;
    let row = |line: &str| {
        let mut numbers = line.split_whitespace().filter_map(|word| word.parse().ok());
        numbers.next().zip(numbers.next())
    };
    Ok((size, printed.lines().filter_map(row).collect()))
}

pub fn report() -> Result<()> {
    let (_, put) = measure("tests/programs/src/bin/put_stream.rs")?;
    let (rust_size, rust) = measure("device/examples/ping_pong.rs")?;
    let (mpi_size, mpi) = measure("device/examples/ping_pong.c")?;
    let longest = |rows: &BTreeMap<u32, u32>| rows.get(&LONGEST).copied().context("no 8 KiB row");
    let put = longest(&put)?;
    let share = |rows| anyhow::Ok(100.0 * f64::from(put) / f64::from(longest(rows)?));

    println!("| Between neighbours | Rust | MPI |\n|---|--:|--:|");
    for ((bytes, rust), mpi) in rust.iter().zip(mpi.values()) {
        println!("| {bytes} bytes one way, emulated cycles | {rust} | {mpi} |");
    }
    let (rust, mpi) = (share(&rust)?, share(&mpi)?);
    println!("| Share of put's bandwidth at 8 KiB ({put} cycles) | {rust:.1}% | {mpi:.1}% |");
    println!("| The program's code and data, bytes | {rust_size} | {mpi_size} |");

    println!("\n| MPI on 16 PEs | Emulated cycles |\n|---|--:|");
    for source in ["tests/mpi/timings.c", "tests/mpi/window_timings.c"] {
        for line in run(source, 16)?.1.lines() {
            println!("| {} |", line.replace(": ", " | "));
        }
    }
    Ok(())
}

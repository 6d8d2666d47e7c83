//! Ordinary numeric loops on one core, and Cannon's matrix product on 16.

mod rows;

use anyhow::{Context, Result, ensure};
use eshmem_host::{Job, Program};

use crate::process::{check, eshmem, root};

fn run(source: &str, arguments: &[&str], pes: usize) -> Result<String> {
    let elf = root().join("target/loop-benchmark.elf");
    check(eshmem().args(arguments).arg(root().join(source)).arg("-o").arg(&elf))?;
    let run = Job::new(&Program::open(&elf)?).pes(pes).capture()?;
    ensure!(run.outcome.success(), "{source} failed: {}", run.outcome.diagnosis());
    Ok(run.stdout)
}

pub fn report() -> Result<()> {
    let mut columns = Vec::new();
    for (name, source, arguments) in rows::BUILDS {
        columns.push(rows::parse(&run(source, arguments, 1)?).context(name)?);
    }
    let names = rows::BUILDS.map(|(name, ..)| name);
    println!(
        "| Emulated cycles a step | {} |\n|---|{}",
        names.join(" | "),
        "--:|".repeat(names.len())
    );
    for (index, first) in columns.last().context("no builds")?.iter().enumerate() {
        let found: Vec<_> = columns.iter().map(|rows| rows.get(index)).collect();
        let agree = found.iter().flatten().all(|row| row.checksum == first.checksum);
        ensure!(agree, "the builds disagree on the results of {}", first.name);
        let cell = |row: &Option<&rows::Row>| row.map(|row| format!("{:.2}", row.cycles));
        let cells: Vec<_> = found.iter().map(|row| cell(row).unwrap_or_default()).collect();
        println!("| {} | {} |", first.name, cells.join(" | "));
    }
    let means: Vec<_> =
        columns.iter().map(|it| format!("{:.2}", rows::geometric_mean(it))).collect();
    println!("| Geometric mean of the first {} | {} |", rows::SHARED, means.join(" | "));
    print!("\nCannon, {}", run("device/examples/cannon.rs", &["build"], 16)?);
    Ok(())
}

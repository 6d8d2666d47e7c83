//! Copies to and from DRAM, the matrix product that lives there, and calls on symmetric data there.

use anyhow::{Context, Result, ensure};
use eshmem_host::{Job, Program};

use crate::process::{check, eshmem, root};

fn build(source: &str, options: &[&str]) -> Result<Program> {
    let elf = root().join("target/benchmark.elf");
    check(eshmem().arg("build").args(options).arg(root().join(source)).arg("-o").arg(&elf))?;
    Ok(Program::open(&elf)?)
}

/// Each line that a job prints, cut at its colon.
fn rows(job: Job) -> Result<Vec<(String, String)>> {
    let run = job.capture()?;
    ensure!(run.outcome.success(), "a benchmark failed: {}", run.outcome.diagnosis());
    let rows = run.stdout.lines().filter_map(|line| line.split_once(": "));
    Ok(rows.map(|(name, figures)| (name.to_owned(), figures.to_owned())).collect())
}

pub fn report() -> Result<()> {
    println!("| 4 KiB, one PE, emulated cycles | Read | Write and quiet |\n|---|--:|--:|");
    let copies = build("tests/programs/src/bin/dram_speed.rs", &[])?;
    for (shape, cycles) in rows(Job::new(&copies).pes(1))? {
        println!("| {shape} | {} |", cycles.replace(' ', " | "));
    }

    let matmul = build("device/examples/matmul.rs", &[])?;
    let cycles = |arguments: &[&str]| -> Result<f64> {
        let printed = rows(Job::new(&matmul).arguments(arguments.iter().copied()))?;
        let (_, figure) = printed.first().context("matmul printed no cycles")?;
        Ok(figure.trim_end_matches(" cycles").parse()?)
    };
    let (whole, transfers) = (cycles(&[])?, cycles(&["transfers"])?);
    println!("\n| 512x512 product on 16 PEs | Emulated cycles |\n|---|--:|");
    println!("| In all | {whole} |\n| Its transfers alone | {transfers} |");
    println!("| Ratio | {:.3} |", whole / transfers);

    let calls = |options: &[&str]| rows(Job::new(&build("tests/dram/timings.c", options)?).pes(2));
    let columns = [&[][..], &["--symmetric-dram=4096"], &["--symmetric-dram=8"]].map(calls);
    let [plain, beside, in_dram] = columns;
    println!("\n| C on 2 PEs, emulated cycles | No flag | Data in SRAM | Data in DRAM |");
    println!("|---|--:|--:|--:|");
    for (((call, plain), (_, beside)), (_, in_dram)) in plain?.iter().zip(&beside?).zip(&in_dram?) {
        println!("| {call} | {plain} | {beside} | {in_dram} |");
    }
    Ok(())
}

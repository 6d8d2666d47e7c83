//! What watching a run costs. Each figure is a ratio of CPU times, taken in turns within one run.

use std::io;

use anyhow::{Result, ensure};
use cpu_time::ThreadTime;
use eshmem_host::{Chip, Console, Job};
use eshmem_observer::{Observer, Watch};

use super::runtime::build;
use crate::process::root;

const REPEATS: usize = 5;
const LIMIT: f64 = 5.0;
const PROGRAMS: [&str; 8] = [
    "device/examples/cannon.rs",
    "device/examples/heat.rs",
    "device/examples/sort.rs",
    "device/examples/ping_pong.rs",
    "benchmarks/c/put.c",
    "benchmarks/c/atomics.c",
    "benchmarks/c/barrier.c",
    "benchmarks/c/reduce.c",
];

/// The host's time for making a chip and running `job` on it, and the emulated cycles.
fn time<C: Chip>(job: &Job, chip: impl FnOnce() -> C) -> Result<(f64, u64)> {
    let start = ThreadTime::now();
    let console =
        Console { stdin: &mut io::empty(), stdout: &mut io::sink(), stderr: &mut io::sink() };
    let outcome = job.run_on(&mut chip(), console)?;
    ensure!(outcome.success(), "{}", outcome.diagnosis());
    Ok((start.elapsed().as_secs_f64(), outcome.cycles))
}

pub fn report() -> Result<()> {
    println!("| Program, on 16 PEs | `--check` (at most {LIMIT}) | Recording |\n|---|--:|--:|");
    for source in PROGRAMS {
        let job = &Job::new(&build(&root().join(source))?);
        let mut best = [f64::INFINITY; 3];
        for _ in 0..REPEATS {
            let runs = [
                time(job, || job.emulator())?,
                time(job, || Observer::new(job, Watch::default().check(true)))?,
                time(job, || Observer::new(job, Watch::default().record(true)))?,
            ];
            ensure!(
                runs.iter().all(|run| run.1 == runs[0].1),
                "watching changes the cycles of {source}"
            );
            best = std::array::from_fn(|index| best[index].min(runs[index].0));
        }
        let [plain, checked, recorded] = best;
        println!("| `{source}` | {:.1} | {:.1} |", checked / plain, recorded / plain);
    }
    Ok(())
}

//! Builds device programs with the real command, and runs them on the emulator.

// Each test crate uses only some of this.
#![allow(dead_code)]

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use eshmem_host::{Captured, Job, Mesh, Program};

/// Ends a program that hangs without the emulator noticing.
const MOST_CYCLES: u64 = 300_000_000;

/// A path in the repository.
pub fn repository(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The `eshmem` command, in the repository's top folder.
pub fn eshmem() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_eshmem"));
    command.current_dir(repository(""));
    command
}

/// Builds a source file or a project, or returns what the command said against it.
pub fn try_build(source: impl AsRef<Path>, options: &[&str]) -> Result<Program, String> {
    let folder = tempfile::tempdir().unwrap();
    let source = source.as_ref();
    let elf = folder.path().join(source.file_stem().unwrap()).with_extension("elf");
    let built =
        eshmem().arg("build").args(options).arg(source).arg("-o").arg(&elf).output().unwrap();
    if !built.status.success() {
        return Err(String::from_utf8_lossy(&built.stderr).into());
    }
    Ok(Program::open(elf).unwrap())
}

/// Builds a source file or a project with options of `eshmem build`.
pub fn build(source: impl AsRef<Path>, options: &[&str]) -> Program {
    try_build(source, options).unwrap_or_else(|errors| panic!("{errors}"))
}

/// Builds one of the Rust programs in `tests/programs`.
pub fn test_program(name: &str) -> Program {
    build(format!("tests/programs/src/bin/{name}.rs"), &[])
}

/// A job that cannot run for ever, and in which a read of DRAM passes the core's own writes.
pub fn job(program: &Program) -> Job {
    Job::new(program).max_cycles(MOST_CYCLES).weak_dram(true)
}

/// Runs a job that must succeed. `case` says which one it is if it does not.
pub fn succeed(job: &Job, case: &str) -> Captured {
    let run = job.capture().unwrap();
    assert!(
        run.outcome.success(),
        "{case}: {}\n{}{}",
        run.outcome.diagnosis(),
        run.stdout,
        run.stderr
    );
    run
}

/// Jobs on 1, 2, 3, 7 and 16 PEs and on 3×5 and 8×8 meshes, each with its description.
pub fn shapes(program: &Program) -> Vec<(String, Job)> {
    let counts = [1, 2, 3, 7, 16].map(|pes| (format!("-n {pes}"), job(program).pes(pes)));
    let meshes = [(3, 5), (8, 8)].map(|(rows, columns)| {
        (format!("--mesh {rows}x{columns}"), job(program).mesh(Mesh::new(rows, columns).unwrap()))
    });
    counts.into_iter().chain(meshes).collect()
}

/// A job under each chaos seed, on 16 PEs or on one of a few awkward counts.
pub fn under_chaos(program: &Program, seeds: Range<u64>) -> Vec<(String, Job)> {
    let case = |seed| {
        let pes = [16, 3, 7, 2][seed as usize % 4];
        (format!("-n {pes} --chaos {seed}"), job(program).pes(pes).chaos(seed))
    };
    seeds.map(case).collect()
}

/// Runs a program that checks its own results on every shape and under 20 chaos seeds.
pub fn succeed_everywhere(program: &Program) {
    for (case, job) in shapes(program).into_iter().chain(under_chaos(program, 0..20)) {
        succeed(&job, &case);
    }
}

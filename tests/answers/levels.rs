//! Builds the programs in `programs` in each way that gives the link stage other code.

use std::path::Path;

use eshmem_host::Program;

use crate::support::{eshmem, job, repository, succeed};

/// With LTO lld generates the code, and without it clang does.
pub const QUICK: &[&str] = &["-O0", "-O2", "-Oz", "-O2 -fno-lto"];
pub const OTHERS: &[&str] = &[
    "-O1",
    "-O3",
    "-Os",
    "-O0 -fno-lto",
    "-O1 -fno-lto",
    "-O3 -fno-lto",
    "-Os -fno-lto",
    "-Oz -fno-lto",
    "-O0 -fno-omit-frame-pointer",
    "-O2 -fno-omit-frame-pointer",
];

/// Builds C or C++ with `eshmem cc`, or returns what the command said against it.
pub fn try_cc(source: &Path, flags: &str) -> Result<Program, String> {
    let folder = tempfile::tempdir().unwrap();
    let elf = folder.path().join("program.elf");
    let mut command = eshmem();
    command.args(["cc", "-w"]).args(flags.split(' ')).arg(source).arg("-o").arg(&elf);
    let built = command.output().unwrap();
    if !built.status.success() {
        return Err(String::from_utf8_lossy(&built.stderr).into());
    }
    Ok(Program::open(elf).unwrap())
}

pub fn cc(name: &str, flags: &str) -> Program {
    let built = try_cc(&repository("tests/answers/programs").join(name), flags);
    built.unwrap_or_else(|errors| panic!("{name} {flags}: {errors}"))
}

pub fn assert_prints(program: &Program, expected: &str, case: &str) {
    assert_eq!(succeed(&job(program).pes(1), case).stdout, expected, "{case}");
}

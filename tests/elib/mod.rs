//! e-lib, GCC's handlers and GCC's layout of structs.

use std::fs;
use std::process::Command;

use eshmem_host::{Mesh, Program};

use crate::support::{build, eshmem, job, repository, succeed};

/// `eshmem cc`, for one of the sources here.
fn compile(flags: &str, name: &str) -> Program {
    let folder = tempfile::tempdir().unwrap();
    let elf = folder.path().join("program.elf");
    let mut cc = eshmem();
    cc.arg("cc").args(flags.split(' ')).arg(format!("tests/elib/{name}")).arg("-o").arg(&elf);
    let output = cc.output().unwrap();
    assert!(output.status.success(), "{flags}: {}", String::from_utf8_lossy(&output.stderr));
    Program::open(elf).unwrap()
}

#[test]
fn every_function_works() {
    for flags in ["-O2", "--esdk -O0", "--esdk -Os -xc++"] {
        let program = compile(flags, "functions.c");
        let on = |rows, columns| job(&program).mesh(Mesh::new(rows, columns).unwrap());
        for (case, job) in [("4x4", on(4, 4)), ("2x3", on(2, 3).chaos(1)), ("1x1", on(1, 1))] {
            succeed(&job, &format!("{flags} on {case}"));
        }
    }
}

#[test]
fn it_mixes_with_shmem_and_its_mistakes_are_explained() {
    let folder = tempfile::tempdir().unwrap();
    let (source, elf) = ("tests/elib/with_shmem.c", folder.path().join("program.elf"));
    assert!(eshmem().args(["build", source, "-o"]).arg(&elf).status().unwrap().success());
    let run = |options: &str| {
        let output = eshmem().args(["run", "--check"]).arg(&elf).args(options.split(' ')).output();
        let output = output.unwrap();
        (output.status.success(), String::from_utf8(output.stderr).unwrap())
    };
    for options in ["-n 16", "-n 4 --chaos 1", "-n 1"] {
        let (has_succeeded, said) = run(options);
        assert!(has_succeeded, "{options}: {said}");
    }

    let text = fs::read_to_string(repository(source)).unwrap();
    for (mistake, words) in [
        ("race", "e_write"),
        ("mutex", "PE 1 holds"),
        ("barrier", "in e_barrier"),
        ("timer", "E_CTIMER_1 has been the wall clock"),
    ] {
        let line =
            1 + text.lines().position(|it| it.ends_with(&format!("/* {mistake} */"))).unwrap();
        let (has_succeeded, said) = run(&format!("-n 4 -- {mistake}"));
        let names_it = said.contains(words) && said.contains(&format!("with_shmem.c:{line}"));
        assert!(!has_succeeded && names_it, "{mistake}: {said}");
    }
}

#[test]
fn structs_and_arrays_lie_as_under_gcc() {
    for flags in ["--esdk", "--esdk -O2 -xc++"] {
        succeed(&job(&compile(flags, "layout.c")).pes(1), flags);
    }
}

#[test]
#[ignore = "needs epiphany-elf-gcc"]
fn gcc_agrees_with_that_layout() {
    let mut gcc = Command::new("epiphany-elf-gcc");
    assert!(
        gcc.arg("-fsyntax-only").arg(repository("tests/elib/layout.c")).status().unwrap().success()
    );
}

#[test]
fn the_benchmark_runs() {
    let printed = succeed(&job(&build("benchmarks/e-lib/copies_and_barrier.c", &[])), "").stdout;
    assert_eq!(printed.lines().count(), 9, "{printed}");
}

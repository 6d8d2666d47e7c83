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
        ("mutex", "PE 1 holds this lock"),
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

/// The benchmark's figures with Adapteva's e-lib, as `docs/e-lib.md` has them.
const ADAPTEVAS: &str = "
    145 189 188 4220 5727 636 5738
    103 206 465 32721 16302 4049 16334
    203 303 443 20351 12883 2655 12908
    2205 4349 8577 543573 273962 68021 274498
    339 339 339 2544 2544 864 2544
    339 339 339 9264 16339 4080 16365
    337 337 442 8002 8002 2227 8002
    862 862 1072 27639 27639 7374 27639
    515";

#[test]
fn no_copy_or_barrier_takes_more_cycles_than_adaptevas() {
    let printed = succeed(&job(&build("benchmarks/e-lib/copies_and_barrier.c", &[])), "").stdout;
    let numbers = |text: &str| Vec::from_iter(text.split_whitespace().flat_map(str::parse::<u32>));
    let (ours, theirs) = (numbers(&printed), numbers(ADAPTEVAS));
    assert_eq!(ours.len(), theirs.len(), "{printed}");
    assert!(ours.iter().zip(&theirs).all(|(ours, theirs)| ours <= theirs), "{printed}");
}

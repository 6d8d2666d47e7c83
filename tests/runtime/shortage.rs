//! Running out of memory is explained once, with the line, the bytes, the users and a remedy.

use std::sync::LazyLock;

use eshmem_host::{Captured, Program};

use crate::support::{build, job, succeed, test_program};

static PROGRAM: LazyLock<Program> = LazyLock::new(|| test_program("shortage"));

fn run_out(heap: &str) -> Captured {
    job(&PROGRAM).arguments([heap]).capture().unwrap()
}

/// A symmetric block that lacks only a few bytes, and only on PE 2.
fn slightly_too_much() -> String {
    (run_out("copes").stdout.trim().parse::<u32>().unwrap() + 100).to_string()
}

fn assert_says_once(run: &Captured, parts: &[&str]) {
    for part in parts {
        assert_eq!(run.stderr.matches(part).count(), 1, "`{part}` in\n{}", run.stderr);
    }
}

#[test]
fn a_symmetric_block_is_explained_by_the_fullest_pe() {
    let bytes = slightly_too_much();
    let run = run_out(&bytes);
    assert_eq!(run.outcome.status(), 1);
    let free = run.stdout.trim();
    let asked = format!("{bytes} bytes of symmetric data, aligned to 8, do not fit in the {free} ");
    let users = ["PE 2's", "symmetric heap 12000", "private heap 6000", "TABLE` 4000"];
    assert_says_once(&run, &["Error: OutOfMemory", "at shortage.rs:27", &asked, "alloc_dram"]);
    assert_says_once(&run, &users);
}

#[test]
fn the_heap_that_the_remedy_names_is_enough() {
    let bytes = slightly_too_much();
    let remedy = run_out(&bytes).stderr;
    let heap = remedy.split_once("--heap ").unwrap().1.split_once(',').unwrap().0;
    let program = build("tests/programs/src/bin/shortage.rs", &["--heap", heap]);
    succeed(&job(&program).arguments([bytes]), heap);
}

#[test]
fn the_private_heap_and_dram_are_explained_too() {
    let run = run_out("private");
    assert_says_once(&run, &["at shortage.rs:28", "20000 bytes of private data"]);
    assert!(run.outcome.diagnosis().contains("memory allocation of 20000 bytes failed"));
    assert_says_once(&run_out("dram"), &["at shortage.rs:29", "41943040 bytes of shared DRAM"]);
}

#[test]
fn a_program_that_copes_hears_nothing() {
    assert_eq!(succeed(&job(&PROGRAM), "copes").stderr, "");
}

#[test]
fn each_null_pointer_in_c_is_explained_once_for_its_line() {
    let run = succeed(&job(&build("tests/c/shortage.c", &[])).pes(4), "shortage.c");
    assert_says_once(&run, &["shmem_malloc returns NULL at shortage.c:11", "--symmetric-dram"]);
    assert_says_once(&run, &["20000 bytes in DRAM at shortage.c:12"]);
    assert_says_once(&run, &[" malloc returns NULL at shortage.c:13", "5242880 bytes"]);
}

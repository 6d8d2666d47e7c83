//! ELF files from each released format still run, and the result file keeps its fields.
//!
//! The files were built once from the sources beside them. Never build them again: a new format
//! version adds new files. In `version_1_faulty.elf`, the building machine's folders were renamed.
//! `version_2_c.elf` is `version_1.c` with version 2 of the launch block.

#[path = "../support/mod.rs"]
mod support;

use std::fs::{self, File};
use std::process::Stdio;

use serde_json::{Value, json};
use tempfile::TempDir;

/// The status, standard output and standard error of `eshmem` in `folder`.
fn eshmem(folder: &TempDir, command: &str, file: &str, options: &str) -> (i32, String, String) {
    let input = File::open(folder.path().join("input")).map_or(Stdio::null(), Stdio::from);
    let mut eshmem = support::eshmem();
    eshmem.current_dir(folder).stdin(input).arg(command);
    eshmem.arg(support::repository("tests/released").join(file)).args(options.split_whitespace());
    let output = eshmem.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|s| String::from_utf8(s).unwrap());
    (output.status.code().unwrap(), stdout, stderr)
}

#[test]
fn a_rust_program_of_version_1_runs_and_is_explained() {
    const PROGRAM: &str = "version_1_rust.elf";
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("five"), 5u32.to_le_bytes()).unwrap();
    for (argument, expected_status, ending, said) in [
        ("word", 0, "exit", ""),
        ("panic", 101, "panic", "PE 1 panicked at version_1.rs:30:\nas asked"),
        ("exit", 9, "global_exit", ""),
        ("hang", 103, "deadlock", "PE 0: waiting in barrier_all, called from main at"),
        ("race", 104, "exit", "data race on `version_1::TOTAL` on PE 0"),
    ] {
        let options = "--mesh 2x3 --check --set INPUT=five --collect TOTAL --json result.json";
        let (status, stdout, stderr) =
            eshmem(&folder, "run", PROGRAM, &format!("{options} -- {argument}"));
        assert_eq!(status, expected_status, "{stderr}");
        let numbers = format!("    -7 {:#x} 1.50 {} [1, 2]", u64::MAX, u128::MAX);
        assert_eq!(stdout, format!("PE 5 at 1,2 got {argument}\n{numbers}\n  2.2|7  |\n"));
        assert!(stderr.starts_with("true é Some(6)\n") && stderr.contains(said), "{stderr}");

        let result = fs::read(folder.path().join("result.json")).unwrap();
        let result: Value = serde_json::from_slice(&result).unwrap();
        for (field, value) in [
            ("/version", json!(1)),
            ("/status", json!(status)),
            ("/ending", json!(ending)),
            ("/mesh", json!({ "columns": 3, "rows": 2 })),
            ("/pes/4/pe", json!(4)),
            ("/pes/4/core", json!(0x849)),
            ("/pes/4/symbols/TOTAL", json!("2d000000")),
        ] {
            assert_eq!(result.pointer(field), Some(&value), "{field} after {argument}");
        }
    }
    assert!(eshmem(&folder, "size", PROGRAM, "").1.contains("Worst-case stack"));
}

#[test]
fn a_c_program_of_each_version_gets_the_hosts_services() {
    for program in ["version_1_c.elf", "version_2_c.elf"] {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("input"), "100\n").unwrap();
        let (status, stdout, stderr) = eshmem(&folder, "run", program, "-n 2 --files . -- ff");
        assert_eq!((status, &*stdout), (3, "355 2.5 of 2\n"), "{program}: {stderr}");
        assert_eq!(fs::read_to_string(folder.path().join("out.txt")).unwrap(), "355 2.5");
    }
}

/// The SRAM that the programs in `fit` left for the PE tables and the heaps, as the first release
/// built them. Neither they nor these numbers ever change.
const FIRST_RELEASE_FREE: [(&str, u32); 3] =
    [("halo.rs", 31_776), ("tasks.rs", 30_736), ("counters.c", 29_808)];

#[test]
fn programs_leave_no_less_sram_than_in_the_first_release() {
    for (name, then) in FIRST_RELEASE_FREE {
        let program = support::build(support::repository("tests/released/fit").join(name), &[]);
        let now = program.footprint().heap.unwrap();
        assert!(now >= then, "{name} leaves {now} bytes, and left {then}");
        support::succeed(&support::job(&program), name);
    }
}

#[test]
fn a_c_program_of_version_1_gets_its_faults_explained() {
    let folder = TempDir::new().unwrap();
    for (case, expected_status, said) in [
        (0, 0, &[][..]),
        (1, 0, &["data race on `data` on PE 1", "shmem_int_p, called from main", "faulty.c:14"]),
        (2, 103, &["in shmem_set_lock", "faulty.c:23", "holds this lock, and it has exited"]),
        (3, 103, &["PE 0 exited without joining this shmem_finalize", "faulty.c:31"]),
        (4, 104, &["a block of 8 bytes", "shmem_putmem, called from main", "faulty.c:29"]),
    ] {
        let options = format!("-n 2 --check -- {case}");
        let (status, _, stderr) = eshmem(&folder, "run", "version_1_faulty.elf", &options);
        assert_eq!(status, expected_status, "{stderr}");
        assert!(said.iter().all(|part| stderr.contains(part)), "case {case}: {stderr}");
    }
}

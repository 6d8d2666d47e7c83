//! What the specification promises of allocation, start-up and waits.

use eshmem_host::Ending;

use crate::{
    levels::{OTHERS, QUICK, assert_prints, cc},
    support::{build, job, succeed},
};

fn check_c(levels: &[&str]) {
    let found =
        "two arrays: f f\nbeside a short one: f\ntwo masks: 7 d\ntwelve arrays: 7\nin turn: f\n";
    for flags in levels {
        assert_prints(&cc("fair_waits.c", flags), found, flags);
        for (name, line) in [("reinit.c", "6 6 6\n"), ("start_pes_twice.c", "done\n")] {
            let run = succeed(&job(&cc(name, flags)).pes(2), &format!("{name} {flags}"));
            assert_eq!(run.stdout, line.repeat(2), "{name} {flags}");
        }
    }
}

fn check_extra_barrier(levels: &[&str]) {
    for level in levels {
        let program = build("tests/answers/programs/extra_barrier.rs", &["--opt-level", level]);
        for seed in 0..8 {
            let job = job(&program).pes([16, 2][seed % 2]);
            let run = if seed < 2 { job } else { job.chaos(seed as u64) }.capture().unwrap();
            let diagnosis = run.outcome.diagnosis().to_string();
            assert!(matches!(run.outcome.ending, Ending::Panic { .. }), "{level}: {diagnosis}");
            assert!(diagnosis.contains("mismatched collective allocation"), "{level}: {diagnosis}");
            assert_eq!(run.stdout, "", "{level}");
        }
    }
}

#[test]
fn waits_are_fair_and_the_library_starts_and_ends_as_specified() {
    check_c(&QUICK[..2]);
}

#[test]
fn a_barrier_cannot_stand_in_for_an_allocation() {
    check_extra_barrier(&["3", "z"]);
}

#[test]
#[ignore = "forty more builds"]
fn the_runtime_is_right_at_other_levels() {
    check_c(&[&QUICK[2..], OTHERS].concat());
    check_extra_barrier(&["1", "2", "s"]);
}

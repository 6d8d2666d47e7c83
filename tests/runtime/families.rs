//! Each family of routines has a program that checks its own results.

use std::fs;

use eshmem_host::Program;

use crate::support::{self, job, repository, succeed, test_program, under_chaos};

macro_rules! families {
    ($($name:ident)*) => {
        pub const FAMILIES: &[&str] = &[$(stringify!($name)),*];
        $(
            #[test]
            fn $name() {
                support::succeed_everywhere(&family(stringify!($name)));
            }
        )*
    };
}

families!(atomics_float atomics_narrow atomics_wide atomics_word bulk collectives dram heaps locks
    ordering reductions teams transfers waits);

/// These programs are large, so they are built for size.
fn family(name: &str) -> Program {
    support::build(format!("tests/programs/src/bin/{name}.rs"), &["--opt-level", "s"])
}

#[test]
#[ignore = "takes minutes"]
fn a_thousand_chaos_seeds_find_nothing() {
    for name in FAMILIES {
        for (case, job) in under_chaos(&family(name), 20..1020) {
            succeed(&job, &format!("{name} {case}"));
        }
    }
}

#[test]
fn put_and_get_are_right_for_every_length_and_alignment() {
    let program = test_program("alignments");
    for routine in ["put", "get"] {
        succeed(&job(&program).pes(2).arguments([routine]), routine);
    }
}

#[test]
fn timers_count_and_wall_time_outlasts_them() {
    succeed(&job(&test_program("timers")).pes(1), "timers");
}

fn misses_a_put(program: &Program, argument: &str) -> bool {
    under_chaos(program, 0..20).into_iter().any(|(_, job)| {
        job.arguments([argument]).capture().unwrap().stderr.contains("did not deliver")
    })
}

#[test]
fn chaos_exposes_a_missing_quiet() {
    assert!(misses_a_put(&family("ordering"), "skip-quiet"));
}

#[test]
#[ignore = "builds a second runtime"]
fn a_quiet_that_does_not_wait_fails_the_ordering_test() {
    let copy = tempfile::tempdir().unwrap();
    for folder in ["device", "tests/programs"] {
        let entries = walkdir::WalkDir::new(repository(folder)).into_iter();
        for entry in entries.filter_entry(|entry| entry.file_name() != "target") {
            let path = entry.unwrap().into_path();
            let to = copy.path().join(path.strip_prefix(repository("")).unwrap());
            if path.is_dir() { fs::create_dir_all(to) } else { fs::copy(path, to).map(drop) }
                .unwrap();
        }
    }
    let delivery = copy.path().join("device/src/transport/mesh/confirm.rs");
    let source = fs::read_to_string(&delivery).unwrap();
    assert!(source.contains("blt await"));
    fs::write(delivery, source.replace("blt await", "nop")).unwrap();

    let options = ["--bin", "ordering", "--opt-level", "s"];
    assert!(misses_a_put(&support::build(copy.path().join("tests/programs"), &options), ""));
}

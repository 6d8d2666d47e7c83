//! Sound programs give no finding and no deadlock, and run the same whoever watches.

use std::io;

use eshmem_host::{Chip, Console, Ending, Job, Outcome, Program};
use eshmem_observer::{Observer, Watch};

use crate::support::{build, job};
use crate::{Built, sources};

/// These test what eshmem promises beyond the standard, and so get a note.
const BUFFERING: [&str; 2] = ["tests/mpi/crowd.c", "tests/mpi/messages.c"];

fn run(job: &Job, chip: &mut dyn Chip) -> (Outcome, Vec<u8>) {
    let mut stdout = Vec::new();
    let console = Console { stdin: &mut io::empty(), stdout: &mut stdout, stderr: &mut io::sink() };
    (job.run_on(chip, console).unwrap(), stdout)
}

fn assert_sound(job: &Job, watch: Watch, case: &str) {
    let figures = |outcome: &Outcome| {
        (
            outcome.ending,
            outcome.cycles,
            outcome.pes.iter().map(|pe| pe.counters).collect::<Vec<_>>(),
        )
    };
    let mut observer = Observer::new(job, watch.check(true));
    let (plain, watched) = (run(job, &mut job.emulator()), run(job, &mut observer));
    let findings: String = observer.findings().iter().map(|it| format!("{it}\n")).collect();
    assert!(findings.is_empty(), "{case}:\n{findings}");
    let notes: String = observer.notes().iter().map(|it| format!("{it}\n")).collect();
    assert_eq!(notes.is_empty(), !BUFFERING.contains(&case), "{case}:\n{notes}");
    let has_ended = matches!(plain.0.ending, Ending::Exited | Ending::GlobalExit { .. });
    assert!(has_ended, "{case}: {}", plain.0.diagnosis());
    assert_eq!((figures(&watched.0), watched.1), (figures(&plain.0), plain.1), "{case}");
}

fn program(path: &str) -> Program {
    // The runtime's tests are large.
    build(path, if path.starts_with("tests/programs") { &["--opt-level", "s"] } else { &[] })
}

#[test]
fn watching_finds_nothing_in_sound_programs_and_changes_no_cycle() {
    for path in
        ["device/examples/sort.rs", "tests/programs/src/bin/ordering.rs", "tests/c/collectives.c"]
    {
        let program = program(path);
        assert_sound(&job(&program), Watch::default(), path);
        assert_sound(&job(&program).pes(7).chaos(1), Watch::default().record(true), path);
    }
}

#[test]
#[ignore = "builds every program"]
fn no_example_or_test_program_gives_a_finding() {
    let folders = ["device/examples", "tests/programs/src/bin", "tests/c", "tests/mpi"];
    let files = tempfile::tempdir().unwrap();
    // Neither half of `mixed` is a program by itself.
    for path in folders.into_iter().flat_map(sources).filter(|path| !path.contains("/mixed.")) {
        let job = job(&program(&path));
        let jobs = match &path {
            path if path.ends_with("/alignments.rs") => {
                ["put", "get"].map(|routine| job.clone().pes(2).arguments([routine]))
            }
            path if path.ends_with("/flood.c") => {
                [job.clone(), job.chaos(1)].map(|job| job.pes(4).arguments(["200"]))
            }
            path if path.ends_with("/limits.c") => {
                [job.clone(), job.chaos(1)].map(|job| job.pes(2).max_cycles(11_000_000_000))
            }
            path if path.ends_with("/dram_speed.rs") => [job.clone().pes(1), job.pes(1).chaos(1)],
            path if path.ends_with("/matmul.rs") => {
                [job.clone(), job.chaos(1)].map(|job| job.max_cycles(3_000_000_000))
            }
            path if path.ends_with("/timings.c") => [job.clone(), job.chaos(1)],
            path if path.ends_with("/posix.c") => {
                [job.clone(), job.chaos(1)].map(|job| job.pes(1).files_in(files.path()))
            }
            path if path.starts_with("tests/mpi") => [job.clone().pes(4), job.pes(4).chaos(1)],
            _ => [job.clone(), job.pes(7).chaos(1)],
        };
        jobs.iter().for_each(|job| assert_sound(job, Watch::default(), &path));
    }
}

#[test]
fn a_long_wait_is_no_deadlock() {
    let program = Built::new("tests/debugging/programs/patient.rs");
    for way in ["computation", "timer", "sleep", "dma"] {
        let run =
            program.eshmem(&format!("run -n 3 --max-cycles 50000000 --json result.json -- {way}"));
        assert_eq!((run.status, &*run.stderr), (0, ""), "{way}");
        // The search for a deadlock comes about once in a million cycles.
        let cycles = program.json("result.json")["cycles"].as_u64().unwrap();
        assert!(cycles > 2_200_000, "{way} takes only {cycles} cycles");
    }
}

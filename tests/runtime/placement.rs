//! What leaves SRAM: all that only panics need, and the coldest parts of a program that is too big.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use eshmem_host::{Job, Mesh, PeState, Program};
use tempfile::TempDir;

use crate::support::{build, eshmem, job, repository, succeed, try_build};

const RUST_HEAD: &str = "#![no_std]\n#![no_main]\nuse eshmem::prelude::*;\n";

fn write(folder: &TempDir, name: &str, text: &str) -> PathBuf {
    let path = folder.path().join(name);
    fs::write(&path, text).unwrap();
    path
}

fn sram_with_stack(program: &Program) -> u64 {
    program.footprint().sram.total() + u64::from(program.footprint().stack.unwrap())
}

/// The messages of a run in which every PE panics.
fn messages(job: &Job) -> Vec<String> {
    let message = |state: PeState| match state {
        PeState::Panicked { message, .. } => message,
        other => panic!("{other:?}"),
    };
    job.capture().unwrap().outcome.pes.into_iter().map(|pe| message(pe.state)).collect()
}

/// What the command prints, to standard output and then to standard error.
fn said(subcommand: &str, arguments: &[&Path]) -> String {
    let output = eshmem().args(subcommand.split(' ')).args(arguments).output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{said}");
    said
}

#[test]
fn panics_take_next_to_no_sram_whatever_their_path() {
    let folder = tempfile::tempdir().unwrap();
    let source = RUST_HEAD.to_owned()
        + "symmetric! { static X: Sym<f32>; }
           #[track_caller] #[inline(never)] fn pick(from: &[u8], at: usize) -> u8 { from[at] }
           #[eshmem::main] fn main() {
               println!(\"{}\", pick(&[1, 2, 3], X.load() as usize));
               assert_eq!(X.load(), 0.5, \"in {}\", \"main\");
           }";
    let names = ["a.rs".to_owned(), "a".repeat(100) + ".rs"];
    let [short, long] = names.map(|name| build(write(&folder, &name, &source), &[]));
    assert!(sram_with_stack(&short) <= 1536, "{:?}", short.footprint());
    assert_eq!(short.footprint().sram, long.footprint().sram);

    let expected = "assertion `left == right` failed: in main\n  left: 0.0\n right: 0.5";
    assert_eq!(messages(&job(&long).pes(2)), [expected; 2]);
    let crowd = job(&short).mesh(Mesh::new(8, 8).unwrap());
    assert_eq!(messages(&crowd), [expected; 64]);
    // The limit passes while the message is being written.
    assert_eq!(messages(&job(&short).pes(1).max_cycles(20_000)), [expected]);
}

#[test]
fn a_panic_finds_a_stack_and_harms_no_data_however_full_sram_is() {
    let program = build("tests/placement/panics.rs", &[]);
    let expected = "assertion `left == right` failed\n  \
                    left: (Point { x: 1.5, name: \"here\" }, [7, 7, 7])\n \
                    right: (Point { x: 0.25, name: \"there\" }, [7, 7, 8])";
    // With SRAM full the stack lies in DRAM, where it relies on reads following writes.
    for job in [job(&program), Job::new(&program).arguments(["full"])] {
        let job = job.pes(3).collect("MARK");
        assert_eq!(messages(&job), [expected; 3]);
        for pe in job.capture().unwrap().outcome.pes {
            assert_eq!(pe.variables().next().unwrap().1, 0xfeed_u32.to_le_bytes());
            assert_eq!(pe.backtrace.own_frame().unwrap().line, 27);
        }
    }
    let checked = ["run", "-n", "2", "--check", "tests/placement/panics.rs", "full"];
    let checked = String::from_utf8(eshmem().args(checked).output().unwrap().stderr).unwrap();
    assert!(checked.starts_with("PEs 0-1 panicked"), "{checked}");
}

#[test]
fn the_text_of_a_failed_assertion_in_c_is_not_in_sram() {
    let (program, text) = (build("tests/placement/failures.c", &[]), "only of use to a program");
    let in_sram = program.sections().iter().filter(|section| !section.is_in_dram());
    let mut contents = in_sram.map(|section| String::from_utf8_lossy(program.bytes_of(section)));
    assert!(!contents.any(|contents| contents.contains(text)));
    succeed(&job(&program).pes(2), "failures.c");
    assert!(messages(&job(&program).pes(2).arguments(["x"]))[1].contains(text));
}

/// A program of `tests/placement` with this many lines of set-up code in each of its three places
/// for that, and the state that they leave.
fn with_set_up(name: &str, steps: u32) -> (String, u32) {
    let template = fs::read_to_string(repository("tests/placement").join(name)).unwrap();
    let (mut source, mut state) = (String::new(), 0_u32);
    for (place, piece) in (0..).zip(template.split("/* SET-UP */")) {
        source += piece;
        for step in (place * steps..(place + 1) * steps).filter(|_| place < 3) {
            let (mask, turn) = (step.wrapping_mul(0x9e37_79b9), step % 31 + 1);
            state = (state ^ mask).wrapping_add(state >> turn);
            let line = match name.ends_with(".c") {
                true => format!("sink = state = (state ^ {mask}u) + (state >> {turn});"),
                false => format!(
                    "state = (state ^ {mask}).wrapping_add(state >> {turn}); SINK.store(state);"
                ),
            };
            writeln!(source, "{line}").unwrap();
        }
    }
    (source, state)
}

/// The cycles, the results and the state that such a program prints.
fn timings(program: &Program) -> (Vec<u32>, String, u32) {
    let printed = succeed(&job(program).pes(1), program.name()).stdout;
    let lines: Vec<_> = printed.lines().collect();
    let cycles = lines[0].split(' ').map(|cycles| cycles.parse().unwrap()).collect();
    (cycles, lines[1].to_owned(), lines[2].parse().unwrap())
}

fn loops_keep_their_speed_beside_much_set_up_code(name: &str) {
    let folder = tempfile::tempdir().unwrap();
    let (small, results, _) = timings(&build(Path::new("tests/placement").join(name), &[]));
    let ((source, state), elf) = (with_set_up(name, STEPS), folder.path().join("big.elf"));
    let note = said("build -o", &[&elf, &write(&folder, name, &source)]);
    assert!(note.lines().count() == 1 && note.contains("moved to DRAM"), "{note}");
    assert!(note.contains("from `main`") && !note.contains("may be hot"), "{note}");

    let program = Program::open(&elf).unwrap();
    let footprint = program.footprint();
    assert!(footprint.sram.code + footprint.dram.code > 45_000, "{footprint:?}");
    assert!(footprint.heap.unwrap() < 2048, "SRAM is left empty: {footprint:?}");
    let (big, big_results, big_state) = timings(&program);
    assert_eq!((big_results, big_state), (results, state));
    assert!(big.iter().zip(&small).all(|(big, small)| 5 * big <= 6 * small), "{big:?} {small:?}");

    let listing = said("size", &[&elf]);
    let moved = listing.split_once("Moved to DRAM\n").unwrap().1;
    assert!(moved.lines().next().unwrap().contains("code  main ("), "{listing}");
}

/// The lines of set-up code that take over 15 KB.
const STEPS: u32 = 900;

#[test]
fn c_loops_keep_their_speed_beside_much_set_up_code() {
    loops_keep_their_speed_beside_much_set_up_code("loops.c");
}

#[test]
fn rust_loops_keep_their_speed_beside_much_set_up_code() {
    loops_keep_their_speed_beside_much_set_up_code("loops.rs");
}

#[test]
fn a_recorded_run_finds_what_the_estimate_cannot() {
    let folder = tempfile::tempdir().unwrap();
    // With most of SRAM asked for, a small program is too big.
    let source = write(&folder, "recorded.c", &with_set_up("recorded.c", 100).0);
    let record = folder.path().join("the record");
    let printed = said("run -n 1 --heap 29000 --record-heat", &[&record, &source]);
    let estimated: u32 = printed.lines().next().unwrap().parse().unwrap();
    assert!(printed.contains("some of it may be hot"), "{printed}");

    let options = ["--heap", "29000", "--heat", record.to_str().unwrap()];
    let program = build(&source, &options);
    assert!(program.footprint().heap.unwrap() >= 29000 + 192);
    let (recorded, _, state) = timings(&program);
    assert!(20 * recorded[0] < estimated, "{recorded:?} {estimated}");
    assert!(printed.contains(&format!("\n{state}\n")), "{printed}");

    let crlf = "\u{feff}".to_owned() + &fs::read_to_string(&record).unwrap().replace('\n', "\r\n");
    fs::write(&record, crlf).unwrap();
    assert_eq!(build(&source, &options).footprint(), program.footprint());
    for (text, words) in [
        ("cycles\n", "no record of heat"),
        ("eshmem heat 2\n", "version 2"),
        ("eshmem heat 1\n1\tmain:3\nmany\tmain:4\n", "line 3 is damaged"),
    ] {
        fs::write(&record, text).unwrap();
        let refusal = try_build(&source, &options).unwrap_err();
        assert!(refusal.contains(words), "{refusal}");
    }
}

#[test]
fn a_frame_that_cannot_fit_names_its_function() {
    let folder = tempfile::tempdir().unwrap();
    let c = "#include <stdio.h>\nint main(void) {\n  char line[100000];\n  \
             return !fgets(line, sizeof line, stdin);\n}";
    let rust = RUST_HEAD.to_owned()
        + "#[eshmem::main] fn main() {\n core::hint::black_box(&mut [0_u32; 25000]);\n}";
    for (name, source, words) in [("big.c", c, "`line`"), ("big.rs", &rust, "big.rs:5")] {
        let refusal = try_build(write(&folder, name, source), &[]).unwrap_err();
        for words in ["the frame of `main` takes 1000", words, "keep their data in DRAM"] {
            assert!(refusal.contains(words), "{refusal}");
        }
    }
}

#[test]
fn size_gives_the_heap_that_a_program_gets() {
    let folder = tempfile::tempdir().unwrap();
    let source = RUST_HEAD.to_owned()
        + "#[eshmem::main] fn main(shmem: Shmem) { println!(\"{}\", shmem.free_bytes()); }";
    let elf = folder.path().join("free.elf");
    said("build -o", &[&elf, &write(&folder, "free.rs", &source)]);
    for (option, pes) in [("", 16), (" -n 3", 3)] {
        let printed = succeed(&job(&Program::open(&elf).unwrap()).pes(pes), "free").stdout;
        let listing = said(&format!("size{option}"), &[&elf]);
        let heap = listing.lines().find_map(|line| line.strip_prefix("  heap")).unwrap();
        assert_eq!(heap.split_whitespace().next(), printed.lines().next(), "{listing}");
    }
}

#[test]
fn programs_that_were_built_apart_share_a_job() {
    let sources = ["tests/placement/panics.rs", "tests/placement/apart.c"];
    let [first, second] = [(sources[0], &[][..]), (sources[1], &["--heap", "31000"])]
        .map(|(source, options)| build(source, options));
    assert!(second.sections().iter().any(|section| section.name == ".dram.text"));
    for (first, second, moved) in [(&first, &second, 1), (&second, &first, 0)] {
        let job = job(first).pes(3).program_on(1, second).program_on(2, second);
        let run = job.capture().unwrap();
        let (c, rust) = (&run.outcome.pes[moved], &run.outcome.pes[1 - moved]);
        assert!(run.stdout.starts_with("one 8 two 27 three 64\n"), "{}", run.stdout);
        assert_eq!([c, rust].map(|pe| pe.backtrace.own_frame().unwrap().line), [19, 27]);
        let messages = messages(&job);
        assert!(messages[moved].ends_with("assertion `argc == 2` failed"), "{messages:?}");
        assert!(messages[1 - moved].ends_with("name: \"there\" }, [7, 7, 8])"), "{messages:?}");
    }
}

#[test]
fn a_loop_of_unknown_length_outranks_set_up_code_that_loops_too() {
    let folder = tempfile::tempdir().unwrap();
    let program = |stages: u32, options: &[&str]| {
        let stage = |number| format!("STAGE({number})\n");
        let stages: String = (0..stages).map(stage).collect();
        let template = fs::read_to_string(repository("tests/placement/stages.c")).unwrap();
        let source = write(&folder, "stages.c", &template.replace("/* SET-UP */", &stages));
        let printed = succeed(&job(&build(source, options)).pes(4), "stages.c").stdout;
        let (cycles, result) = printed.split_once(' ').unwrap();
        (cycles.parse::<u32>().unwrap(), result.to_owned())
    };
    let (small, big) = (program(0, &[]), program(40, &["--heap", "28500"]));
    assert!(5 * big.0 <= 6 * small.0 && big.1 == small.1, "{big:?} {small:?}");
}

//! The TRAP calls of programs built with GCC.

mod support;

use std::fs;
use std::process::Command;

use eshmem_host::{Console, Job, Program};
use support::{Elf, literal, trap};

const BUFFER: &str = "0x3000";
const CREATE_FOR_WRITING: &str = "0x601";

/// GCC's own layout is for its simulator. This one has vectors and stack in SRAM, the rest in DRAM.
const GCC_LAYOUT: [&str; 3] = [
    "-Wl,--section-start=IVT=0,--section-start=RESERVED_CRT0=0x100",
    "-Wl,--section-start=.init=0x8e000000,--no-warn-rwx-segments",
    "-Wl,--defsym=___stack=0x7ff0,--defsym=___heap_end=0x8f000000",
];

/// A program that keeps the result and `errno` of each of its calls.
fn calls(calls: &[String]) -> Job {
    let recorded = calls.iter().map(|call| format!("{call}str r0, [r20], 1 ` str r3, [r20], 1\n"));
    let elf = Elf::bare(&format!("mov r20, 0x2000\n{}trap 4", recorded.collect::<String>()))
        .variable("results", 0x2000, 8 * calls.len() as u32)
        .variable("buffer", 0x3000, 20);
    Job::new(&elf.program()).pes(1).collect("results").collect("buffer")
}

fn results(job: Job) -> Vec<[i32; 2]> {
    job.capture().unwrap().outcome.gather("results").unwrap()
}

fn open(path: &str, flags: &str) -> String {
    literal(path) + &trap(2, &["8b", flags])
}

#[test]
fn both_conventions_reach_the_standard_streams() {
    let job = calls(&[
        trap(1, &["0", BUFFER, "9"]),
        trap(0, &["1", BUFFER, "3"]),
        literal("bad\n") + &trap(7, &["2", "8b", "4", "5"]),
        trap(0, &["1", "0x7FFF", "2"]),
        trap(0, &["5", BUFFER, "1"]),
        trap(7, &["0", "0", "0", "99"]),
    ]);
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let console = Console { stdin: &mut &b"in\n"[..], stdout: &mut stdout, stderr: &mut stderr };
    let outcome = job.run_on(&mut job.emulator(), console).unwrap();
    assert_eq!((&stdout[..], &stderr[..]), (&b"in\n"[..], &b"bad\n"[..]));
    let expected = [[3, 0], [3, 0], [4, 0], [-1, 14], [-1, 9], [-1, 88]];
    assert_eq!(outcome.gather::<[i32; 2]>("results").unwrap(), expected);
}

#[test]
fn files_work_inside_the_folder() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in é.txt"), "abcdef").unwrap();
    fs::write(folder.path().join("old"), "").unwrap();
    let job = calls(&[
        open("in é.txt", "0"),
        trap(7, &["3", "-4", "2", "6"]),
        trap(1, &["3", BUFFER, "20"]),
        open("out", CREATE_FOR_WRITING),
        trap(0, &["4", BUFFER, "4"]),
        trap(7, &["4", BUFFER, "0", "10"]),
        trap(6, &["4"]),
        trap(6, &["4"]),
        literal("old") + &trap(7, &["8b", "0", "0", "7"]),
        open("old", "0"),
    ]);
    let outcome = job.files_in(folder.path()).capture().unwrap().outcome;
    let expected =
        [[3, 0], [2, 0], [4, 0], [4, 0], [4, 0], [0, 0], [0, 0], [-1, 9], [0, 0], [-1, 2]];
    assert_eq!(outcome.gather::<[i32; 2]>("results").unwrap(), expected);
    assert_eq!(outcome.gather::<u32>("buffer").unwrap(), [0, 0o100_644, 1, 0, 4]);
    assert_eq!(fs::read(folder.path().join("out")).unwrap(), b"cdef");
}

#[cfg(unix)]
#[test]
fn no_file_outside_the_folder_opens() {
    let root = tempfile::tempdir().unwrap();
    let (inside, outside) = (root.path().join("inside"), root.path().join("outside"));
    fs::create_dir(&inside).unwrap();
    fs::write(&outside, "kept").unwrap();
    std::os::unix::fs::symlink(&outside, inside.join("link")).unwrap();
    let paths = ["../outside", "link", outside.to_str().unwrap()];
    let job = calls(&paths.map(|path| open(path, CREATE_FOR_WRITING)));
    assert_eq!(results(job.clone().files_in(&inside)), [[-1, 13]; 3]);
    assert_eq!(results(job), [[-1, 13]; 3]);
    assert_eq!(fs::read(outside).unwrap(), b"kept");
}

#[test]
fn time_is_the_chips() {
    let delay = "mov r0, 60000 ` 1: sub r0, r0, 1 ` bne 1b\n".to_owned();
    let outcome = calls(&[delay + &trap(7, &[BUFFER, "0", "0", "19"])]).capture().unwrap().outcome;
    let time = outcome.gather::<u32>("buffer").unwrap();
    // Each pass takes five cycles, and 600 cycles are a microsecond.
    assert!(time[0] == 0 && (500..=outcome.cycles / 600).contains(&time[1].into()), "{time:?}");
}

#[test]
#[ignore = "needs GCC for the Epiphany"]
fn a_program_from_gcc_uses_its_c_library() {
    let folder = tempfile::tempdir().unwrap();
    let (source, elf) = (folder.path().join("main.c"), folder.path().join("main.elf"));
    fs::write(&source, include_str!("newlib.c")).unwrap();
    let mut gcc = Command::new("epiphany-elf-gcc");
    gcc.arg("-O2").arg(source).arg("-o").arg(&elf).args(GCC_LAYOUT);
    assert!(gcc.status().expect("epiphany-elf-gcc must be on PATH").success());

    let job = Job::new(&Program::open(elf).unwrap()).pes(1).files_in(folder.path());
    let captured = job.set("scale", &[7]).collect("result").capture().unwrap();
    assert_eq!(captured.stdout, "read 42 from 3 bytes, 2.50\ntime moves: 1\nno such file: 1\n");
    assert_eq!((captured.outcome.status(), &*captured.stderr), (3, "done\n"));
    assert_eq!(captured.outcome.pes[0].value::<i32>("result").unwrap(), 42);
}

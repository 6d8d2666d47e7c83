//! Whole programs through the board's code, with the emulator in the kernel's place.

#[path = "../host/board/tests/board/parallella.rs"]
mod parallella;
#[path = "../host/command/self_test.rs"]
mod self_test;
mod support;

use eshmem_host::{Job, Outcome};
use parallella::{FPGA_2015, Parallella};
use support::{build, eshmem, test_program};

/// Each PE's ending and the output's lines. Their order depends on when the host looks.
fn results(outcome: &Outcome, stdout: &str) -> (Vec<String>, Vec<String>) {
    let mut lines: Vec<_> = stdout.lines().map(str::to_owned).collect();
    lines.sort();
    (outcome.pes.iter().map(|pe| format!("{:?}", pe.state)).collect(), lines)
}

fn assert_same_as_emulated(parallella: Parallella, job: &Job) {
    let emulated = job.capture().unwrap();
    let (outcome, stdout) = parallella.run(job);
    assert_eq!(results(&outcome.unwrap(), &stdout), results(&emulated.outcome, &emulated.stdout));
    assert!(emulated.outcome.success() && parallella.is_all_halted());
}

#[test]
fn the_examples_give_the_emulators_results() {
    for example in ["hello", "cas_latency", "ring", "pi", "heat", "sort"] {
        let program = build(format!("device/examples/{example}.rs"), &[]);
        assert_same_as_emulated(Parallella::new(), &support::job(&program));
    }
}

#[test]
fn shared_dram_and_prints_work_on_the_old_driver() {
    for name in ["dram", "printing"] {
        let job = support::job(&test_program(name)).pes(3);
        assert_same_as_emulated(Parallella::with_old_driver(FPGA_2015), &job);
    }
}

#[test]
fn the_self_test_sets_the_chip_beside_the_emulator() {
    let programs = ["dram_order", "misuse"].map(test_program);
    let (mut board, mut report) = (Parallella::new().board().unwrap(), Vec::new());
    assert!(!self_test::run(&mut board, &programs, &Default::default(), &mut report).unwrap());
    let report = String::from_utf8(report).unwrap();
    let words = report.split_whitespace().collect::<Vec<_>>().join(" ");
    let parts =
        ["ok ok misuse", "FAILED FAILED Error: ", "1 passed, 1 failed", "X3 loads from DRAM"];
    assert!(parts.iter().all(|part| words.contains(part)), "{report}");
    // Here the chip is the emulator too, so only the way of driving it could make a difference.
    assert!(!report.contains("differs"), "{report}");
}

#[test]
fn options_that_only_the_emulator_can_serve_are_refused() {
    for option in
        ["--mesh=2x2", "--chaos=1", "--max-cycles=9", "--check", "--trace=t", "--report=r"]
    {
        let refused = eshmem().args(["run", "--board", option, "any.elf"]).output().unwrap();
        let message = String::from_utf8(refused.stderr).unwrap();
        assert!(message.contains("'--board' cannot be used with"), "{option}: {message}");
        assert_eq!(refused.status.code(), Some(2));
    }
}

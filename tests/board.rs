//! Whole programs through the board's code, with the emulator in the kernel's place.

#[path = "../host/board/tests/board/parallella.rs"]
mod parallella;
#[path = "../host/command/self_test/mod.rs"]
#[allow(dead_code)]
mod self_test;
#[path = "../xtask/src/board/self_test_programs.rs"]
mod self_test_programs;
mod support;

use std::time::Duration;

use eshmem_emulator::Emulator;
use eshmem_host::{Job, Outcome, Program};
use eshmem_isa::Special;
use parallella::{FPGA_2015, Fate, Parallella};
use self_test::PROBES;
use support::{build, eshmem, test_program};

/// How long a probe runs here: 180,000 cycles, where a board gives it a minute.
const PROBE_LENGTH: Duration = Duration::from_micros(300);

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
fn programs_of_the_first_release_survive_an_unreliable_link() {
    let program = Program::open(support::repository("tests/released/version_1_rust.elf")).unwrap();
    let job = Job::new(&program).arguments(["word"]).pes(6);
    assert_same_as_emulated(Parallella::new().unreliable(1, 50), &job);
}

#[test]
fn the_self_tests_programs_pass_through_the_board_code() {
    for (_, source, options) in self_test_programs::MORE_PROGRAMS {
        let job = Job::new(&build(source, options)).pes(2);
        assert_same_as_emulated(Parallella::new().unreliable(2, 1000), &job);
    }
}

/// The self-test's verdict, and its report with single spaces.
fn self_test(parallella: &Parallella, programs: &[Program]) -> (Option<bool>, String) {
    let (mut board, mut report) = (parallella.board().unwrap(), Vec::new());
    let verdict =
        self_test::run(&mut board, programs, PROBE_LENGTH, &Default::default(), &mut report);
    let report = String::from_utf8(report).unwrap();
    (verdict.ok(), report.split_whitespace().collect::<Vec<_>>().join(" "))
}

#[test]
fn the_self_test_sets_the_chip_beside_the_emulator() {
    let programs = ["conversions", "misuse"].map(test_program);
    let (verdict, report) = self_test(&Parallella::new(), &programs);
    let parts = [
        "ok ok misuse",
        "FAILED FAILED Error: ",
        "X3 loads from DRAM",
        "eSDK 2016.3 or later: FAILED device tests: 1 passed, 1 failed misuse.elf",
        "probes of 300µs each: 10 of 10 held",
        "host: 0 time-outs, 0 writes sent again",
    ];
    assert!(verdict == Some(false) && parts.iter().all(|part| report.contains(part)), "{report}");
    // Here the chip is the emulator too, so only the way of driving it could make a difference.
    assert!(!report.contains("differs"), "{report}");
}

#[test]
fn the_self_test_sums_up_a_board_that_is_lost() {
    let (verdict, report) = self_test(&Parallella::new().with(|it| it.hot_from = 1_000_000), &[]);
    assert!(verdict.is_none() && report.contains("STOPPED: the thermal daemon"), "{report}");
}

/// A board on which `change` keeps happening to a register of a running core 0, or to DRAM.
fn with_defect(address: u32, change: fn(u32) -> u32) -> Parallella {
    let word = |chip: &mut Emulator, address| {
        let mut word = [0; 4];
        chip.read(address, &mut word).unwrap();
        u32::from_le_bytes(word)
    };
    Parallella::new().with(|state| {
        state.defect = Some(Box::new(move |chip| {
            if word(chip, register(Special::STATUS)) & 1 == 1 {
                let changed = change(word(chip, address));
                chip.write(address, &changed.to_le_bytes()).unwrap();
            }
        }))
    })
}

fn register(special: Special) -> u32 {
    0x8080_0000 | special.offset()
}

#[test]
fn each_probe_finds_its_defect() {
    let mut options = eshmem_emulator::Options::default();
    options.weak_dram = true;
    let weak_dram =
        || Parallella::new().with(|it| it.chip = Emulator::new(it.chip.mesh(), options.clone()));
    let stopped_timer = || with_defect(register(Special::CONFIG), |_| 0);
    let missed_switch = || with_defect(register(Special::CONFIG), |config| config & !1);
    let mut fates = [Fate::Lands, Fate::Lands, Fate::Lost].into_iter().cycle();
    let lost_writes = Parallella::new().with(|state| {
        state.fate = Box::new(move |address| match address & 0xF_FFFF {
            0x1000 => fates.next().unwrap(),
            _ => Fate::Lands,
        })
    });
    let boards = [
        weak_dram(),
        weak_dram(),
        // A token that has passed the data.
        with_defect(0x8E00_0000, |word| word.wrapping_sub(1)),
        missed_switch(),
        missed_switch(),
        stopped_timer(),
        stopped_timer(),
        lost_writes,
        // A TRAP that the host never sees.
        with_defect(0x8080_1000, |count| count + 1),
        with_defect(register(Special::DMA0SRCADDR), |address| address.wrapping_sub(1)),
    ];
    for (probe, parallella) in PROBES.iter().zip(boards) {
        let tally = probe.run(&mut parallella.board().unwrap(), PROBE_LENGTH, &Default::default());
        assert!(tally.unwrap().failures > 0, "{}", probe.name);
    }
    let token = PROBES[2].run(&mut weak_dram().board().unwrap(), PROBE_LENGTH, &Default::default());
    assert!(matches!(token, Ok(self_test::Tally { tries: 100.., failures: 0 })), "{token:?}");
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

//! Output and endings, through the mailbox.

mod support;

use eshmem_contract::mailbox::{Kind, PRINT_SLICE, PRINT_VALUE, Request, Stream};
use eshmem_host::{Captured, Ending, Job, PeState};
use support::{Elf, literal, on_pe, panic, request, trap, write};

const WAIT: &str = "wait: idle ` b wait";
const SPIN: &str = "spin: add r1, r1, 1 ` b spin";

fn run(elf: Elf, pes: usize) -> Captured {
    Job::new(&elf.program()).pes(pes).max_cycles(50_000_000).capture().unwrap()
}

fn print(base: u32, kind: Kind, r2: &str, r3: &str) -> String {
    trap(16, &[&(base + kind as u32).to_string(), "0", r2, r3])
}

/// Each PE prints lines such as `<3><3>`, in three requests each.
fn flood(lines: u32, then: &str) -> Elf {
    let (number, end) = (print(PRINT_VALUE, Kind::U32, "r20", "0"), write(Stream::Out, "\n"));
    let text =
        format!("mov r21, {lines} ` 1: {number}{number}{end} sub r21, r21, 1 ` bne 1b\n{then}");
    Elf::ours(&text).piece("<", "", ">")
}

fn assert_flood_is_whole(stdout: &str, lines: usize) {
    assert_eq!(stdout.lines().count(), 16 * lines);
    for pe in 0..16 {
        let line = format!("<{pe}><{pe}>");
        assert_eq!(stdout.lines().filter(|found| *found == line).count(), lines);
    }
}

#[test]
fn values_are_formatted_on_the_host() {
    let counts = request(Request::SetCounts, "7", "2", "0");
    let data = literal("\u{1}\0\0\0\0\0\0\0\u{1}\0\0\0\0\0\0\0".replace('\u{1}', "A").as_str());
    let table = [
        ("", print(PRINT_VALUE, Kind::I8, "0x123456FE", "9"), "-2"),
        (":#x", print(PRINT_VALUE, Kind::U64, "1", "2"), "0x200000001"),
        (":x", data.clone() + &print(PRINT_VALUE, Kind::U128, "8b", "0"), "410000000000000041"),
        (":*>w$.*", counts + &print(PRINT_VALUE, Kind::F32, "0x3FC00000", "0"), "***1.50"),
        (":?", literal("é\n") + &print(PRINT_VALUE, Kind::Str, "8b", "3"), "\"é\\n\""),
        (":?", data + &print(PRINT_SLICE, Kind::U32, "8b", "3"), "[65, 0, 65]"),
        ("%+.1e", print(PRINT_VALUE, Kind::F64, "0", "0x40590000"), "+1.0e+02"),
        ("", request(Request::PrintText, "0", "0", "0"), ""),
    ];
    for (placeholder, code, expected) in table {
        let captured = run(Elf::ours(&code).piece("(", placeholder, ")"), 1);
        assert_eq!(captured.stdout, format!("({expected})"), "{}", captured.outcome.diagnosis());
    }
}

#[test]
fn flooding_pes_keep_their_lines_whole() {
    for seed in 0..3 {
        let captured = Job::new(&flood(50, "").program()).chaos(seed).capture().unwrap();
        assert_flood_is_whole(&captured.stdout, 50);
        assert_eq!(captured.outcome.ending, Ending::Exited);
    }
}

#[test]
fn a_fault_loses_no_output() {
    let fault = on_pe(0, "mov r1, 0x9000 ` bad: ldr r0, [r1]");
    let captured = run(flood(200, &format!("{fault}{WAIT}")), 16);
    assert_flood_is_whole(&captured.stdout, 200);
    assert_eq!(
        (captured.outcome.ending, captured.outcome.status()),
        (Ending::Fault { pe: 0 }, 102)
    );
    let diagnosis = captured.outcome.diagnosis();
    assert!(diagnosis.starts_with("PE 0 (core 0x808) faulted at PC 0x"), "{diagnosis}");
    assert!(diagnosis.contains(" in bad: ") && diagnosis.contains("0x9000"), "{diagnosis}");
}

#[test]
fn unfinished_lines_come_last_and_apart() {
    let text = write(Stream::Out, "whole\npart") + &write(Stream::Error, "error");
    let captured = run(Elf::ours(&text), 2);
    assert_eq!(captured.stdout, "whole\nwhole\npart\npart");
    assert_eq!(captured.stderr, "error\nerror");
}

#[test]
fn the_status_is_the_lowest_failing_pes() {
    let exit =
        |pe, status| on_pe(pe, &(request(Request::Exit, status, "0", "0") + "5: idle ` b 5b"));
    let outcome = run(Elf::ours(&(exit(3, "9") + &exit(1, "-2"))), 4).outcome;
    assert_eq!(outcome.pes.iter().map(|pe| pe.exit().unwrap()).collect::<Vec<_>>(), [0, -2, 0, 9]);
    assert_eq!(
        (outcome.ending, outcome.status(), &*outcome.diagnosis()),
        (Ending::Exited, 254, "")
    );
    assert_eq!(run(Elf::ours(&exit(0, "256")), 1).outcome.status(), 1);
}

#[test]
fn a_global_exit_ends_busy_pes_after_their_output() {
    let exit = on_pe(1, &request(Request::GlobalExit, "5", "0", "0"));
    let late =
        "mov r0, 5000 ` 1: sub r0, r0, 1 ` bne 1b\n".to_owned() + &write(Stream::Out, "late\n");
    let captured = run(Elf::ours(&(exit + &late + SPIN)), 2);
    assert_eq!(captured.outcome.ending, Ending::GlobalExit { pe: 1, status: 5 });
    assert_eq!((captured.outcome.status(), &*captured.stdout), (5, "late\n"));
}

#[test]
fn like_panics_are_grouped() {
    let outcome =
        run(Elf::ours(&(on_pe(2, &panic("first")) + "nop\n" + &panic("the rest"))), 6).outcome;
    let mut lines: Vec<_> = outcome.diagnosis().lines().map(String::from).collect();
    lines.sort();
    let headings = ["PE 2 panicked at main.rs:7:", "PEs 0-1, 3-5 panicked at main.rs:7:"];
    assert_eq!(lines, [headings[0], headings[1], "first", "the rest"]);
    assert_eq!(outcome.status(), 101);
}

#[test]
fn a_panic_ends_a_pe_that_prints_for_ever() {
    let endless = format!("1: {} b 1b", write(Stream::Out, "more\n"));
    let outcome = run(Elf::ours(&(on_pe(0, &panic("stop")) + &endless)), 2).outcome;
    assert_eq!(outcome.ending, Ending::Panic { pe: 0 });
    assert!(outcome.cycles < 10_000_000);
}

#[test]
fn a_deadlock_says_where_each_pe_is() {
    let outcome = run(Elf::ours(&on_pe(1, WAIT)), 3).outcome;
    assert_eq!((outcome.ending, outcome.status()), (Ending::Stuck, 103));
    let diagnosis = outcome.diagnosis();
    assert!(
        diagnosis.contains("\n  PEs 0, 2: exited with status 0\n  PE 1: at PC "),
        "{diagnosis}"
    );
    assert!(diagnosis.contains(" in wait"), "{diagnosis}");
}

#[test]
fn pes_in_one_function_are_grouped() {
    let text = "wait: sub r0, r20, 1 ` beq 2f ` 1: idle ` b 1b ` 2: idle ` b 2b";
    let diagnosis = run(Elf::ours(text), 3).outcome.diagnosis();
    assert!(diagnosis.ends_with("\n  PEs 0-2: at PC 0x011a to 0x011e in wait\n"), "{diagnosis}");
}

#[test]
fn pes_in_one_function_that_poll_different_addresses_are_not() {
    let text = "wait: mov r1, 0x400 ` sub r0, r20, 0 ` bne 1f ` mov r1, 0 ` movt r1, 0x8f00
        1: str r0, [r1] ` 2: ldr r2, [r1] ` sub r2, r2, r0 ` beq 2b";
    let diagnosis = run(Elf::ours(text).variable("FLAG", 0x400, 4), 4).outcome.diagnosis();
    let (first, others) = diagnosis.split_once("PEs 1-3").expect(&diagnosis);
    assert!(first.contains("8f000000") && !others.contains("8f000000"), "{diagnosis}");
    assert!(others.contains("polling `FLAG`"), "{diagnosis}");
}

#[test]
fn limits_end_an_endless_run() {
    let job = Job::new(&Elf::ours(SPIN).program()).pes(2);
    let outcome = job.clone().max_cycles(123_456).capture().unwrap().outcome;
    assert_eq!((outcome.ending, outcome.cycles), (Ending::OutOfCycles, 123_456));

    let outcome = job.timeout(std::time::Duration::from_millis(20)).capture().unwrap().outcome;
    assert_eq!((outcome.ending, outcome.status()), (Ending::TimedOut, 124));
    let PeState::Unfinished(location) = &outcome.pes[1].state else { panic!("{outcome:?}") };
    assert_eq!(location.symbol.as_deref(), Some("spin"));
}

#[test]
fn bad_requests_and_exceptions_are_faults() {
    let table = [
        (trap(16, &["31", "0", "0", "0"]), "the unknown number 0x1f"),
        (request(Request::Write, "1", "0x7FFF", "2"), "2 bytes at 0x7fff, outside memory"),
        (request(Request::Write, "1", "0x8E000000", "-1"), "outside memory"),
        (request(Request::Write, "9", "0", "0"), "names no stream"),
        (request(Request::PrintText, "-1", "0", "0"), "not in the ELF file"),
        (print(PRINT_SLICE, Kind::U128, "0", "-1"), "outside memory"),
        (print(PRINT_VALUE, Kind::Str, "0", "0"), "does not suit the placeholder `:x`"),
        ("trap 40".to_owned(), "TRAP 40"),
        ("bkpt".to_owned(), "breakpoint"),
        ("mov r1, 2 ` ldr r0, [r1]".to_owned(), "misaligned"),
    ];
    for (code, expected) in table {
        let outcome = run(Elf::ours(&code).piece("", ":x", ""), 1).outcome;
        assert_eq!(outcome.ending, Ending::Fault { pe: 0 }, "{code}");
        assert!(outcome.diagnosis().contains(expected), "{}", outcome.diagnosis());
    }
}

#[test]
fn a_job_gives_the_same_cycles_every_time() {
    let job = Job::new(&flood(3, "").program()).chaos(7);
    let [first, second] = [(); 2].map(|()| job.capture().unwrap());
    assert_eq!((first.stdout, first.outcome.cycles), (second.stdout, second.outcome.cycles));
    assert!(first.outcome.pes.iter().all(|pe| pe.counters.unwrap().instructions > 50));
}

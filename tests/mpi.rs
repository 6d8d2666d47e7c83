//! Tagged messages, from Rust and through MPI. Each `.out` file in `tests/mpi` is what Open MPI
//! prints for its program.

mod support;

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::{fs, io};

use eshmem_host::{Console, Job, Mesh, Program};
use eshmem_observer::{Observer, Watch};
use support::{build, job, repository, shapes, succeed, test_program, try_build, under_chaos};

/// Enough for every tree to be lopsided.
const RANKS: usize = 5;
const PORTABLE: [&str; 17] = [
    "messages",
    "datatypes",
    "collectives",
    "reductions",
    "communicators",
    "errors",
    "random_traffic",
    "random_types",
    "non_blocking",
    "non_blocking_reductions",
    "neighbours",
    "constants",
    "matched",
    "attributes",
    "windows",
    "accumulates",
    "window_memory",
];

/// The code and data that these took in the first release. No program may outgrow that.
const FIRST_RELEASE_BYTES: [(&str, u64); 4] = [
    ("messages", 17_942),
    ("datatypes", 19_347),
    ("reductions", 28_639),
    ("communicators", 16_593),
];

fn mpi_program(name: &str) -> Program {
    build(format!("tests/mpi/{name}.c"), &["--opt-level", "s"])
}

/// The lines of each rank, which start with its number, one rank after another.
fn by_rank(printed: &str) -> String {
    let mut lines: Vec<&str> = printed.lines().collect();
    lines.sort_by_key(|line| line.split(':').next());
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}

fn read(path: &str) -> String {
    fs::read_to_string(repository(path)).unwrap()
}

fn assert_no_findings(job: &Job) {
    let mut observer = Observer::new(job, Watch::default().check(true));
    let console =
        Console { stdin: &mut io::empty(), stdout: &mut io::sink(), stderr: &mut io::sink() };
    assert!(job.run_on(&mut observer, console).unwrap().success());
    let findings: Vec<_> = observer.findings().iter().map(ToString::to_string).collect();
    assert!(findings.is_empty(), "{}", findings.join("\n"));
}

fn prints_what_open_mpi_does(name: &str) -> Program {
    let program = prints_the_same(name);
    assert_no_findings(&job(&program).pes(RANKS));
    program
}

fn prints_the_same(name: &str) -> Program {
    let (program, expected) = (mpi_program(name), read(&format!("tests/mpi/{name}.out")));
    if let Some(&(_, most)) = FIRST_RELEASE_BYTES.iter().find(|(it, _)| *it == name) {
        let sram = program.footprint().sram;
        assert!(sram.code + sram.data + sram.zeroed <= most, "{name}: {sram:?}");
    }
    let plain = job(&program).pes(RANKS);
    assert_eq!(by_rank(&succeed(&plain, name).stdout), expected);
    for seed in 0..20 {
        let case = format!("{name} with --chaos {seed}");
        let run = succeed(&job(&program).pes(RANKS).chaos(seed), &case);
        assert_eq!(by_rank(&run.stdout), expected, "{case}");
    }
    program
}

fn failure(job: &Job) -> String {
    let run = job.capture().unwrap();
    assert!(!run.outcome.success());
    run.outcome.diagnosis().to_string()
}

#[test]
fn objects_and_early_messages_may_lie_in_dram() {
    let program = mpi_program("in_dram");
    for (pes, seed) in [(1, 0), (2, 1), (RANKS, 2)] {
        succeed(&job(&program).pes(pes), &format!("-n {pes}"));
        succeed(&job(&program).pes(pes).chaos(seed), &format!("-n {pes} --chaos {seed}"));
    }
}

#[test]
fn mpi_messages() {
    let program = prints_what_open_mpi_does("messages");
    succeed(&job(&program).mesh(Mesh::new(3, 6).unwrap()), "slots in the senders");
}

#[test]
fn mpi_datatypes() {
    prints_what_open_mpi_does("datatypes");
}

#[test]
fn mpi_collectives() {
    prints_what_open_mpi_does("collectives");
}

#[test]
fn mpi_reductions() {
    prints_what_open_mpi_does("reductions");
}

#[test]
fn mpi_communicators() {
    prints_what_open_mpi_does("communicators");
}

#[test]
fn mpi_random_traffic() {
    let program = prints_what_open_mpi_does("random_traffic");
    for (case, job) in shapes(&program) {
        succeed(&job, &case);
    }
}

#[test]
fn mpi_random_types() {
    prints_what_open_mpi_does("random_types");
}

#[test]
fn mpi_non_blocking_collectives() {
    prints_what_open_mpi_does("non_blocking");
    prints_what_open_mpi_does("non_blocking_reductions");
}

#[test]
fn mpi_matched_probes() {
    prints_what_open_mpi_does("matched");
}

#[test]
fn mpi_neighbours_and_copies_made_later() {
    prints_what_open_mpi_does("neighbours");
}

#[test]
fn every_constant_is_declared() {
    succeed(&job(&mpi_program("constants")).pes(1), "constants");
}

#[test]
fn a_send_is_cancelled_with_no_help_from_its_receiver() {
    let program = mpi_program("cancels");
    succeed(&job(&program).pes(1), "one PE");
    succeed(&job(&program).mesh(Mesh::new(3, 6).unwrap()), "slots in the senders");
    (0..20).for_each(|seed| _ = succeed(&job(&program).pes(2).chaos(seed), "chaos"));
    let winners = succeed(&job(&program).pes(2), "races").stdout;
    let goes_both_ways = |line: &&str| line.contains('C') && line.contains('R');
    assert_eq!(winners.lines().filter(goes_both_ways).count(), 2, "{winners}");
    assert_no_findings(&job(&program).pes(3));
}

#[test]
fn any_count_of_pes_meets_in_lockstep() {
    let program = mpi_program("promises");
    for (case, job) in shapes(&program).into_iter().chain(under_chaos(&program, 0..8)) {
        succeed(&job, &case);
    }
    (9..16).for_each(|pes| _ = succeed(&job(&program).pes(pes), &format!("-n {pes}")));
    assert_no_findings(&job(&program).pes(3));
    let message = failure(&job(&program).pes(2).arguments(["aliased"]));
    assert!(message.contains("the send and receive buffers are the same"), "{message}");
}

#[test]
fn mpi_attributes() {
    prints_what_open_mpi_does("attributes");
}

/// The program has to print the same when an argument puts its window in DRAM.
fn windows_work_anywhere(name: &str) {
    let program = prints_what_open_mpi_does(name);
    for seed in 0..3 {
        let run = succeed(&job(&program).pes(RANKS).arguments(["dram"]).chaos(seed), "in DRAM");
        assert_eq!(by_rank(&run.stdout), read(&format!("tests/mpi/{name}.out")), "seed {seed}");
    }
    succeed(&job(&program).pes(1), "one PE");
    succeed(&job(&program).mesh(Mesh::new(3, 6).unwrap()), "slots in the senders");
}

#[test]
fn mpi_windows() {
    windows_work_anywhere("windows");
}

#[test]
fn mpi_accumulates() {
    windows_work_anywhere("accumulates");
}

#[test]
fn mpi_window_memory() {
    let program = prints_what_open_mpi_does("window_memory");
    let message = failure(&job(&program).pes(2).arguments(["fatal"]));
    assert!(message.contains("MPI_Put: MPI_ERR_RMA_SYNC: the access is outside an"), "{message}");
    let message = failure(&job(&program).pes(2).arguments(["fatal", "later"]));
    assert!(message.contains("reach outside its window"), "{message}");
}

#[test]
#[ignore = "long"]
fn many_more_random_messages_and_types() {
    let program = mpi_program("random_traffic");
    for (case, job) in shapes(&program).into_iter().chain(under_chaos(&program, 20..40)) {
        succeed(&job.arguments(["1000"]), &case);
    }
    succeed(&job(&mpi_program("random_types")).pes(2).arguments(["1000"]), "types");
}

#[test]
fn mpi_errors() {
    let program = prints_what_open_mpi_does("errors");
    let message = failure(&job(&program).pes(2).arguments(["fatal"]));
    assert!(message.contains("MPI_Send: MPI_ERR_RANK: there is no such rank"), "{message}");
    let run = job(&program).pes(3).arguments(["and", "abort"]).capture().unwrap();
    assert_eq!(run.outcome.status(), 7);
    assert!(run.stderr.contains("PE 1 called MPI_Abort with the code 7"), "{}", run.stderr);
}

#[test]
#[ignore = "needs Open MPI's mpicc and mpirun"]
fn the_expected_output_is_open_mpis() {
    let folder = tempfile::tempdir().unwrap();
    for name in PORTABLE {
        let (source, native) =
            (repository(format!("tests/mpi/{name}.c")), folder.path().join(name));
        let built = Command::new("mpicc").arg(source).arg("-o").arg(&native).status();
        assert!(built.expect("mpicc is not on PATH").success());
        let mut mpirun = Command::new("mpirun");
        mpirun.args(["--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader"]);
        mpirun.args(["--mca", "osc", "sm,pt2pt"]);
        let run = mpirun.args(["-n", &RANKS.to_string()]).arg(&native).output().unwrap();
        assert!(run.status.success(), "{name}: {}", String::from_utf8_lossy(&run.stderr));
        let printed = by_rank(&String::from_utf8_lossy(&run.stdout));
        assert_eq!(printed, read(&format!("tests/mpi/{name}.out")), "{name}");
    }
}

#[test]
fn many_types_a_long_wait_and_shmem_beside_mpi() {
    // The program sleeps for 16 emulated seconds.
    succeed(&Job::new(&mpi_program("limits")).pes(2).max_cycles(11_000_000_000), "limits");
}

#[test]
fn a_missing_function_is_a_link_error_that_names_it() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("file.c");
    fs::write(&source, "#include <mpi.h>\nint main(void) { return MPI_File_sync(0); }").unwrap();
    let message = try_build(&source, &[]).map(drop).unwrap_err();
    assert!(message.contains("define `MPI_File_sync`"), "{message}");
}

/// The names that follow `before` in `text`.
fn names(text: &str, before: &str) -> BTreeSet<String> {
    let name = |rest: &str| rest.chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect();
    text.split(before).skip(1).map(name).filter(|name: &String| !name.is_empty()).collect()
}

#[test]
fn the_manual_lists_exactly_the_header_and_all_of_that_links() {
    let (header, manual) = (read("device/mpi/include/mpi.h"), read("docs/mpi.md"));
    let functions = &names(&header, "\nint MPI_") | &names(&header, "\ndouble MPI_");
    let table = manual.split("\n## ").find(|part| part.starts_with("Functions")).unwrap();
    let rows: String = table.lines().filter(|line| line.starts_with('|')).collect();
    assert_eq!(names(&rows, " `"), &functions | &names(&header, "\n#define MPI_"));

    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("all.c");
    let all: String = functions.iter().map(|name| format!("MPI_{name}, ")).collect();
    let main = "int main(int count, char **arguments) { return !all[count]; }";
    fs::write(&source, format!("#include <mpi.h>\nvoid *volatile all[] = {{{all}}};\n{main}"))
        .unwrap();
    build(&source, &["--layout", "all-in-dram", "--opt-level", "z"]);
}

#[test]
fn rust_messages() {
    let program = test_program("messages");
    for (case, job) in shapes(&program).into_iter().chain(under_chaos(&program, 0..8)) {
        succeed(&job, &case);
    }
    assert_no_findings(&job(&program).pes(3));
}

#[test]
fn rust_layouts() {
    let program = test_program("layouts");
    succeed(&job(&program).pes(1), "one PE");
    assert_no_findings(&job(&program).pes(2));
    succeed(&job(&program).mesh(Mesh::new(3, 6).unwrap()), "slots in the senders");
    (0..4).for_each(|seed| _ = succeed(&job(&program).pes(2).chaos(seed), "chaos"));
    for (misuse, message) in [
        ("outside", "this needs a slice of 13 elements, but it has 12"),
        ("rank", "there is no rank 2: the ranks are 0 to 1"),
        ("truncated", "a message of 8 bytes did not fit a buffer of 0"),
    ] {
        let diagnosis = failure(&job(&program).pes(2).arguments([misuse]));
        assert!(diagnosis.contains(message), "{diagnosis}");
    }
}

/// The cycles that a program prints for each length.
fn timings(job: Job) -> BTreeMap<u32, u32> {
    let row = |line: &str| {
        let mut numbers = line.split_whitespace().filter_map(|word| word.parse().ok());
        numbers.next().zip(numbers.next())
    };
    succeed(&job, "timings").stdout.lines().filter_map(row).collect()
}

#[test]
fn ping_pong_is_as_quick_and_small_as_the_docs_promise() {
    let put = timings(job(&test_program("put_stream")).pes(2))[&8192];
    for (example, most) in [("ping_pong.rs", 150), ("ping_pong.c", 250)] {
        let program = build(format!("device/examples/{example}"), &[]);
        let bytes = program.footprint().total();
        assert!(bytes <= 8192, "{example} takes {bytes} bytes");
        for pes in [2, 16] {
            let cycles = timings(job(&program).pes(pes));
            assert!(cycles[&8] <= most, "{example}: {cycles:?}");
            assert!(cycles[&8192] * 85 <= put * 100, "{example}: {cycles:?}, and a put {put}");
        }
        // The flags of this many PEs take the room of half the slots.
        let cycles = timings(job(&program).mesh(Mesh::new(9, 9).unwrap()));
        assert!(cycles.into_keys().eq([8, 32, 128, 512, 2048, 8192]));
    }
}

#[test]
fn requests_and_collectives_are_as_quick_as_promised() {
    let printed = succeed(&job(&build("tests/mpi/timings.c", &[])), "timings").stdout;
    let limits = [("`Isend`", 350), ("`Barrier`", 180), ("`Allreduce`", 400), ("`Allgather`", 800)];
    for (call, most) in limits {
        let line = printed.lines().find(|line| line.contains(call)).unwrap();
        assert!(line.rsplit(' ').next().unwrap().parse::<u32>().unwrap() <= most, "{line}");
    }
}

#[test]
fn messages_that_came_early_do_not_slow_later_ones() {
    let cycles = timings(job(&build("tests/mpi/crowd.c", &[])));
    assert!(cycles[&8] <= 250 && cycles[&512] <= 600, "{cycles:?}");
}

#[test]
fn a_flood_costs_the_same_for_each_message_and_loses_none() {
    let program = mpi_program("flood");
    let cycles = |each: u32| timings(job(&program).pes(4).arguments([each.to_string()]))[&each];
    // The second is more than may be held, so the senders have to wait.
    let (some, too_many) = (cycles(800), cycles(3200));
    assert!(too_many <= some * 3 / 2, "{some} and {too_many} cycles");
}

#[test]
fn a_buffer_in_flight_cannot_be_touched_or_dropped() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("misuse.rs");
    let mistakes = [
        ("world.scope(|s| { s.receive(&mut data, 0, 0); data[0] });", "E0503"),
        ("world.scope(|s| { s.send(&data, 0, 0); data[0] = 1; });", "E0506"),
        ("world.scope(|s| { forget(s.receive(&mut data, 0, 0)); data[0] = 1; });", "E0506"),
        ("world.scope(|s| { let gone = [1u8]; s.send(&gone, 0, 0); });", "E0597"),
        (
            "world.scope(|s| { let gone = Layout::column(2, 2); s.send(gone.of(&data), 0, 0); });",
            "E0597",
        ),
        ("world.scope(|s| s.send(&data, 0, 0));", "lifetime may not live long enough"),
        ("world.scope(|s| { s.broadcast(&mut data, 0); data[0] = 1; });", "E0506"),
    ];
    let function = |(index, (mistake, _))| {
        format!("fn f{index}(world: Communicator, mut data: [u8; 4]) {{ {mistake} }}\n")
    };
    let head = "#![no_std] #![no_main] #![allow(warnings)] #[eshmem::main] fn main() {} \
        use {core::mem::forget, eshmem::message::*};\n";
    let functions: String = mistakes.into_iter().enumerate().map(function).collect();
    fs::write(&source, format!("{head}{functions}")).unwrap();
    let errors = try_build(&source, &[]).map(drop).unwrap_err();
    for (line, (mistake, reason)) in (2..).zip(mistakes) {
        let place = format!("misuse.rs:{line}:");
        let mut errors_here = errors.split("error").filter(|error| error.contains(&place));
        assert!(errors_here.any(|error| error.contains(reason)), "{mistake}\n{errors}");
    }
}

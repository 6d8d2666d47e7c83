//! The same programs on Open MPI, through shared memory and through TCP on loopback.

#[path = "../support/mod.rs"]
mod support;

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{fs, thread};

use support::{build, eshmem, job, succeed};
use tempfile::TempDir;

/// Open MPI's settings for each network. `pt2pt` alone sends the heap's traffic through TCP too.
const NETWORKS: [&[(&str, &str)]; 2] =
    [&[("OMPI_MCA_btl", "self,vader")], &[("OMPI_MCA_btl", "self,tcp"), ("OMPI_MCA_osc", "pt2pt")]];
const BEYOND: &str = "tests/cluster/beyond.rs";

/// Keeps a job on this machine, whoever runs it.
fn confined(mut command: Command) -> Command {
    command.envs([
        ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
        ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
        ("OMPI_MCA_plm", "isolated"),
        ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
        ("OMPI_MCA_oob_tcp_if_include", "lo"),
        ("OMPI_MCA_btl_tcp_if_include", "lo"),
    ]);
    command.envs(NETWORKS[0].iter().copied());
    command
}

fn on_cluster(subcommand: &str, arguments: &[&str]) -> Command {
    let mut command = confined(eshmem());
    command.args([subcommand, "--cluster"]).args(arguments);
    command
}

/// Standard output and standard error, of a command that must end with `status`.
fn ends_with(status: i32, command: &mut Command) -> (String, String) {
    let Output { status: found, stdout, stderr } = command.output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(found.code(), Some(status), "{command:?}\n{stdout}{stderr}");
    (stdout, stderr)
}

struct Native(TempDir);

impl Native {
    fn build(source: &str) -> Self {
        let this = Self(tempfile::tempdir().unwrap());
        ends_with(0, on_cluster("build", &[source, "-o"]).arg(this.path()));
        this
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("program")
    }

    fn job(&self, pes: usize, network: &[(&str, &str)]) -> Command {
        let mut mpirun = confined(Command::new("mpirun"));
        mpirun.envs(network.iter().copied()).args(["--timeout", "300", "-n", &pes.to_string()]);
        mpirun.arg(self.path());
        mpirun
    }
}

/// The lines in order, less every number if some are timings.
fn lines(printed: &str, has_timings: bool) -> Vec<String> {
    let kept = |line: &str| line.replace(|c: char| has_timings && (c.is_numeric() || c == ' '), "");
    let mut lines: Vec<_> = printed.lines().map(kept).collect();
    lines.sort();
    lines
}

fn prints_as_on_the_emulator(
    source: &str,
    arguments: &[&str],
    counts: &[usize],
    has_timings: bool,
) {
    // The test programs are large, so they are built for size.
    let options: &[&str] = if source.starts_with("tests") { &["--opt-level", "s"] } else { &[] };
    let (native, on_chip) = (Native::build(source), build(source, options));
    for &pes in counts {
        let on_chip = job(&on_chip).pes(pes).arguments(arguments.iter().copied());
        let expected = lines(&succeed(&on_chip, source).stdout, has_timings);
        for network in NETWORKS {
            let (printed, _) = ends_with(0, native.job(pes, network).args(arguments));
            assert_eq!(lines(&printed, has_timings), expected, "{source} on {pes}, {network:?}");
        }
    }
}

macro_rules! portable {
    ($($folder:literal, $has_timings:literal: $($name:ident)*;)*) => {$($(
        #[test]
        #[ignore = "needs Open MPI"]
        fn $name() {
            let source = concat!($folder, "/", stringify!($name), ".rs");
            prints_as_on_the_emulator(source, &[], &[1, 2, 3, 7], $has_timings);
        }
    )*)*};
}

portable! {
    "tests/programs/src/bin", false: atomics_float atomics_narrow atomics_wide atomics_word bulk
        collectives dram dram_copies heaps layouts locks messages ordering reductions teams
        transfers waits;
    "device/examples", false: heat hello pi ring sort;
    "device/examples", true: cannon cas_latency ping_pong;
}

#[test]
#[ignore = "needs Open MPI"]
fn stencil() {
    prints_as_on_the_emulator("device/examples/stencil.rs", &["50", "4"], &[1, 2, 3, 7], false);
}

#[test]
#[ignore = "needs Open MPI and 1 GiB"]
fn a_stencil_of_a_gibibyte() {
    let run = |pes, heap| {
        let options = ["-n", pes, "--symmetric-size", heap, "device/examples/stencil.rs"];
        ends_with(0, on_cluster("run", &options).args(["--", "16384", "2"])).0
    };
    let printed = run("3", "350M");
    assert!(printed.starts_with("16384x16384 after 2 steps") && printed == run("1", "1.1G"));
}

#[test]
#[ignore = "needs Open MPI"]
fn prints() {
    for form in ["rust", "c"] {
        prints_as_on_the_emulator("tests/programs/src/bin/printing.rs", &[form], &[1], false);
    }
}

#[test]
#[ignore = "needs Open MPI"]
fn data_beyond_the_chips_sizes() {
    let program = Native::build(BEYOND);
    for (pes, network) in [1, 3].into_iter().flat_map(|pes| NETWORKS.map(|it| (pes, it))) {
        ends_with(0, program.job(pes, network).arg("big").env("SHMEM_SYMMETRIC_SIZE", "100M"));
    }
}

#[test]
#[ignore = "needs Open MPI"]
fn one_pe_ends_the_whole_job() {
    let program = Native::build(BEYOND);
    for (case, status, message) in [
        ("panic", 101, "PE 2 panicked at tests/cluster/beyond.rs:23:\nonly one does\n"),
        ("global-exit", 42, "unfinished\n"),
        ("give-up", 9, "PE 2 ended with status 9"),
        ("statuses", 3, ""),
        ("mismatch", 101, "mismatched collective allocation"),
        ("thread", 101, "only the thread that runs"),
    ] {
        let (stdout, stderr) = ends_with(status, program.job(3, &[]).arg(case));
        assert!((stdout + &stderr).contains(message), "{case}: {stderr}");
    }
}

#[test]
#[ignore = "needs Open MPI"]
fn a_timeout_and_a_signal_leave_no_process() {
    for (timeout, status) in [("10", 124), ("600", 130)] {
        let mut run = on_cluster("run", &["-n", "2", "--timeout", timeout, BEYOND, "hang"]);
        let mut run = run.stdout(Stdio::piped()).spawn().unwrap();
        let mut printed = BufReader::new(run.stdout.take().unwrap()).lines();
        let pes: Vec<_> = printed.by_ref().take(2).map(Result::unwrap).collect();
        if status == 130 {
            // SAFETY: the process is this test's child, and has not been waited for.
            unsafe { libc::kill(run.id() as i32, libc::SIGINT) };
        }
        assert_eq!(run.wait().unwrap().code(), Some(status));
        thread::sleep(std::time::Duration::from_millis(200));
        // One that has ended but is not yet reaped has no executable.
        let is_running = |pid: &String| Path::new("/proc").join(pid).join("exe").exists();
        assert!(pes.len() == 2 && !pes.iter().any(is_running), "{pes:?}");
    }
}

#[test]
#[ignore = "needs Open MPI"]
fn device_tests_pass_and_fail_as_on_the_emulator() {
    let options = ["-n", "3", "--skip", "deadlocks", "tests/device_tests/sample.rs"];
    let (printed, _) = ends_with(101, &mut on_cluster("test", &options));
    assert!(printed.contains("4 passed; 4 failed; 1 ignored"), "{printed}");
    assert!(printed.contains("seen on failure") && !printed.contains("not captured"), "{printed}");
    assert!(printed.lines().all(|line| !line.contains("good::") || !line.contains("FAILED")));
}

#[test]
#[ignore = "needs Open MPI, and builds the macros again"]
fn a_new_project_runs_and_tests() {
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path().join("ring");
    ends_with(0, eshmem().arg("new").arg(&project));
    let (printed, _) = ends_with(0, on_cluster("run", &["-n", "2"]).arg(&project));
    assert_eq!(lines(&printed, false), ["PE 0 heard from PE 1", "PE 1 heard from PE 0"]);
    let (printed, _) = ends_with(0, on_cluster("test", &["-n", "2"]).current_dir(&project));
    assert!(printed.contains("1 passed; 0 failed"), "{printed}");
}

#[test]
#[ignore = "needs Open MPI"]
fn what_only_the_chip_has_says_why_it_does_not_compile() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("chip.rs");
    for (item, reason) in [
        ("queues! { static IN: ToMesh<u8>; }", "a cluster has none"),
        ("fn f(cell: &Sym<u8>, pe: Pe) { cell.global_address(pe); }", "no address on a cluster"),
    ] {
        fs::write(&source, format!("#![no_std] #![no_main] use eshmem::prelude::*; {item}"))
            .unwrap();
        let (_, errors) = ends_with(1, on_cluster("run", &[]).arg(&source));
        assert!(errors.contains(reason), "{errors}");
    }
}

#[test]
fn with_no_library_the_message_names_the_package() {
    let mut run = on_cluster("run", &["device/examples/hello.rs"]);
    let (_, errors) = ends_with(1, run.env("MPICC", "no-such-mpicc"));
    assert!(errors.contains("libopenmpi-dev and openmpi-bin"), "{errors}");
}

#[test]
fn what_needs_the_chip_is_refused() {
    for option in ["--check", "--chaos=1", "--mesh=2x2", "--board", "--layout=sram", ":"] {
        let (_, errors) = ends_with(2, &mut on_cluster("run", &["hello.rs", option, "other.rs"]));
        assert!(errors.contains("is for the emulator or the board"), "{errors}");
    }
    let (_, errors) = ends_with(1, &mut on_cluster("run", &["device/examples/histogram.c"]));
    assert!(errors.contains("oshcc"), "{errors}");
}

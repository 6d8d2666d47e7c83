//! C and C++ programs, built by the real command and run on the emulator.

mod elib;
mod gcc;
mod support;

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use support::{build, eshmem, job, repository, shapes, succeed, under_chaos};

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

/// `eshmem cc` in `folder`. The arguments are split at `|`, so that they can hold spaces.
fn cc(folder: &Path, arguments: &str) -> Output {
    eshmem().current_dir(folder).arg("cc").args(arguments.split('|')).output().unwrap()
}

fn cc_succeeds(folder: &Path, arguments: &str) -> String {
    let output = cc(folder, arguments);
    assert!(output.status.success(), "{arguments}: {}", stderr(&output));
    stderr(&output)
}

fn open(elf: &Path) -> eshmem_host::Program {
    eshmem_host::Program::open(elf).unwrap()
}

#[test]
fn the_interface_works_on_every_shape_and_under_chaos() {
    for name in ["transfers.c", "collectives.c", "spellings.cpp"] {
        let program = build(format!("tests/c/{name}"), &[]);
        for (case, job) in shapes(&program).into_iter().chain(under_chaos(&program, 0..4)) {
            succeed(&job, &format!("{name} {case}"));
        }
    }
}

#[test]
fn the_library_does_not_rely_on_the_order_of_dram() {
    for level in ["2", "z"] {
        let program = build("tests/c/dram.c", &["--opt-level", level]);
        succeed(&job(&program).pes(1), level);
        succeed(&job(&program).pes(3).chaos(1), level);
    }
}

#[test]
fn a_sleep_takes_its_time() {
    succeed(&job(&build("tests/c/clocks.c", &[])).pes(2), "clocks.c");
}

#[test]
fn waiting_for_a_sleeping_pe_takes_the_emulator_next_to_no_work() {
    let job = job(&build("tests/c/sleep_with_lock.c", &[])).pes(4).max_cycles(3_000_000_000);
    for job in [job.clone(), job.chaos(1)] {
        let mut chip = job.emulator();
        let outcome = job.run_with_stdin(&mut chip, &mut std::io::sink(), &mut std::io::sink());
        assert!(outcome.unwrap().success() && chip.now() > 4 * 600_000_000);
        // Polls of a PE's own memory never take work. Those over the mesh must have been skipped.
        // Two PEs can poll a lock's home at once, and one skip serves both.
        let polling = (0..4).map(|pe| chip.counters(pe).stalls.remote_load).max().unwrap();
        assert!(
            polling <= chip.skipped_cycles() + 1_000_000,
            "{polling} {}",
            chip.skipped_cycles()
        );
    }
}

#[test]
fn char_may_be_signed() {
    let folder = tempfile::tempdir().unwrap();
    let source = repository("tests/c/signed_char.c");
    cc_succeeds(folder.path(), &format!("-fsigned-char|-Oz|{}", source.display()));
    succeed(&job(&open(&folder.path().join("a.out"))).pes(3), "signed_char.c");
}

#[test]
fn the_example_counts_every_sample() {
    let run = succeed(&job(&build("device/examples/histogram.c", &[])), "histogram.c");
    assert!(run.stdout.ends_with("16000 samples from 16 PEs\n"), "{}", run.stdout);
}

#[test]
fn what_does_not_fit_moves_to_dram() {
    let folder = tempfile::tempdir().unwrap();
    let said = cc_succeeds(folder.path(), repository("tests/c/big.c").to_str().unwrap());
    assert!(said.contains("of constants moved to DRAM") && said.contains("`table`"), "{said}");
    succeed(&job(&open(&folder.path().join("a.out"))), "big.c");
}

#[test]
fn the_host_reaches_plain_globals() {
    let folder = tempfile::tempdir().unwrap();
    let source = "int input[2], total; int main(void) { total = input[0] + input[1]; }";
    fs::write(folder.path().join("sum.c"), source).unwrap();
    fs::write(folder.path().join("input"), [3, 0, 0, 0, 4, 0, 0, 0]).unwrap();
    cc_succeeds(folder.path(), "sum.c|-u|input|-u|total");
    for program in ["sum.c", "a.out"] {
        let mut run = eshmem();
        run.current_dir(folder.path()).args(["run", "-n1", "--set=input=input", "--collect=total"]);
        assert_eq!(stderr(&run.arg(program).output().unwrap()), "PE 0 total: 07000000\n");
    }
}

#[test]
fn c_and_rust_call_each_other() {
    let folder = tempfile::tempdir().unwrap();
    let elf = folder.path().join("mixed");
    cc_succeeds(&repository("tests/c"), &format!("mixed.c|mixed.rs|-o|{}", elf.display()));
    succeed(&job(&open(&elf)), "mixed.c");
}

#[test]
#[ignore = "builds the macros and the cc crate afresh"]
fn a_cargo_projects_build_script_compiles_c() {
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path().join("with-c");
    assert!(eshmem().arg("new").arg(&project).output().unwrap().status.success());
    let manifest = fs::read_to_string(project.join("Cargo.toml")).unwrap();
    for (name, text) in [
        ("Cargo.toml", &*format!("{manifest}\n[build-dependencies]\ncc = \"1\"\n")),
        ("build.rs", r#"fn main() { cc::Build::new().file("half.c").compile("half") }"#),
        ("half.c", "#include <stdio.h>\nvoid half(float x) { printf(\"%g\\n\", x / 2); }"),
        (
            "src/main.rs",
            "#![no_std] #![no_main] unsafe extern \"C\" { safe fn half(x: f32); }
             #[eshmem::main] fn main(shmem: eshmem::Shmem) { half(shmem.n_pes() as f32) }",
        ),
    ] {
        fs::write(project.join(name), text).unwrap();
    }
    assert_eq!(succeed(&job(&build(&project, &[])).pes(1), "with-c").stdout, "0.5\n");
}

#[test]
fn a_makefiles_commands_work() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::create_dir(folder.join("my headers")).unwrap();
    for (name, text) in [
        ("my headers/twice.h", "int twice(int);\r\n"),
        ("twice é.c", "\u{feff}#include <twice.h>\r\nint twice(int x) { return FACTOR * x; }\r\n"),
        ("own.c", "int rand(void) { return 21; }\n"),
        (
            "main.c",
            "#include <stdio.h>\n#include <stdlib.h>\n#include \"twice.h\"\n\
             int main(void) { printf(\"%d\\n\", twice(rand() + atoi(\"0\"))); return 0; }\n",
        ),
    ] {
        fs::write(folder.join(name), text).unwrap();
    }
    let flags = "-I|my headers|-std=c99|-Wall|-Wextra|-pedantic|-Werror|-g|-fPIC|-march=native|-p";
    assert!(cc_succeeds(folder, "-v").contains("clang version"));
    cc_succeeds(folder, &format!("{flags}|-O3|-DFACTOR=2|-MMD|-c|twice é.c|-o|twice.o"));
    assert!(fs::read_to_string(folder.join("twice.d")).unwrap().contains("twice.h"));
    let mut archiver = Command::new("ar");
    assert!(
        archiver
            .current_dir(folder)
            .args(["rcS", "libtwice.a", "twice.o"])
            .status()
            .unwrap()
            .success()
    );
    cc_succeeds(
        folder,
        &format!("{flags}|-O0|main.c|own.c|-L.|-ltwice|-lm|-Wl,-rpath|-Wl,/lib|-o|my program"),
    );
    assert_eq!(succeed(&job(&open(&folder.join("my program"))).pes(1), "make").stdout, "42\n");
}

#[test]
fn a_build_that_fails_says_why() {
    let folder = tempfile::tempdir().unwrap();
    for (source, expected) in [
        ("int main(void) { return x; }", "bad.c:1:25: error: use of undeclared identifier 'x'"),
        ("int fork(void); int main(void) { return fork(); }", "libraries define `fork`"),
        ("#include <pthread.h>\nint main(void) { pthread_create(0, 0, 0, 0); }", "one thread"),
        ("#include <pthread.h>\nint main(void) { pthread_barrier_wait(0); }", "one thread"),
        ("#include <threads.h>", "one thread"),
        ("int main(int n, char **v) { return __sync_fetch_and_add(*v, 1); }", "shmem_atomic_*"),
        ("int main(int n, char **v) { volatile int huge[9000]; return huge[n]; }", "`huge`"),
    ] {
        fs::write(folder.path().join("bad.c"), source).unwrap();
        let output = cc(folder.path(), "bad.c");
        assert!(
            !output.status.success() && stderr(&output).contains(expected),
            "{}",
            stderr(&output)
        );
        assert!(!folder.path().join("a.out").exists());
    }
    assert!(stderr(&cc(folder.path(), "bad.c|-o|bad.c")).contains("bad.c is an input"));
    let mut for_host = Command::new("cc");
    assert!(for_host.current_dir(folder.path()).args(["-c", "bad.c"]).status().unwrap().success());
    assert_eq!(
        stderr(&cc(folder.path(), "bad.o")),
        "error: bad.o is for another machine: compile it again with `eshmem cc`\n"
    );
    for name in ["no-such-clang", "gcc"] {
        let mut without_clang = eshmem();
        without_clang.args(["cc", "-c", "tests/c/big.c"]).env("ESHMEM_CLANG", name);
        assert!(stderr(&without_clang.output().unwrap()).contains("apt install clang-19"));
    }
}

#[test]
fn a_misuse_stops_the_run_and_says_why() {
    let program = build("tests/c/misuse.c", &[]);
    for (mistake, expected) in [
        ("pe", "there is no PE 2: the PEs are 0 to 1"),
        ("free", "has been freed already"),
        ("assert", "misuse.c:14: assertion `argc == 9` failed"),
        ("set", "PE_size 99 do not make an active set"),
        ("comparison", "42 is no comparison"),
        ("destination", "is not symmetric"),
        ("null file", "--files"),
        ("heap", "1048576 bytes of symmetric data, aligned to 8, do not fit"),
        ("heap", "heap: Cannot allocate memory"),
        ("boundary", "8 bytes of symmetric data, aligned to 65536, do not fit"),
    ] {
        let run = job(&program).pes(2).arguments([mistake]).capture().unwrap();
        let said = run.stderr + &run.outcome.diagnosis();
        assert!(!run.outcome.success() && said.contains(expected), "{mistake}: {said}");
    }
}

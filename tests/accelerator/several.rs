//! Several programs in one job.

use std::fs;
use std::path::Path;

use eshmem_host::{Error, Job, Program};

use crate::parallella::Parallella;
use crate::support::{build, eshmem, job, repository, succeed};

const KERNELS: &str = "tests/accelerator/kernels";

/// The status, standard output and standard error of a command in `folder`.
fn typed(folder: impl AsRef<Path>, line: &str) -> (i32, String, String) {
    let output = eshmem().current_dir(repository(folder)).args(line.split(' ')).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    (output.status.code().unwrap(), stdout, stderr)
}

/// Builds files together, each with its options.
fn together<const N: usize>(parts: [(&str, &str); N]) -> [Program; N] {
    let folder = tempfile::tempdir().unwrap();
    let elf = |name| folder.path().join(name).with_extension("elf");
    let words = parts.map(|(name, options)| format!("{options} -o {} {name}", elf(name).display()));
    let (status, _, stderr) = typed(KERNELS, &format!("build {}", words.join(" : ")));
    assert_eq!(status, 0, "{stderr}");
    parts.map(|(name, _)| Program::open(elf(name)).unwrap())
}

#[test]
fn a_producer_reaches_a_consumer_in_either_language() {
    for (line, expected) in [
        ("run producer.rs : consumer.rs", "got 56\n"),
        ("run -n 1 producer.rs unused : -np 1 consumer.c -- : x", ": 56\n"),
    ] {
        let (status, stdout, stderr) = typed(KERNELS, line);
        assert_eq!((status, &*stdout), (0, expected), "{stderr}");
    }
}

#[test]
fn the_variables_of_c_and_cpp_programs_are_symmetric_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, variables: &str, work: &str| {
        let text = format!(
            "#include <shmem.h>\n static int plain = 5; {variables}
             int main(void) {{ shmem_init(); {work} shmem_finalize(); }}"
        );
        fs::write(folder.path().join(name), text).unwrap();
    };
    let in_namespace = "namespace n { int x; }";
    write("a.c", "", "shmem_int_wait_until(&plain, SHMEM_CMP_EQ, 6);");
    write("b.cpp", in_namespace, "shmem_int_atomic_inc(&plain, 0); shmem_int_p(&n::x, 1, 2);");
    write("c.cpp", in_namespace, "shmem_int_wait_until(&n::x, SHMEM_CMP_EQ, 1);");
    let (status, _, stderr) = typed(folder.path(), "run a.c : b.cpp : c.cpp");
    assert_eq!(status, 0, "{stderr}");
}

#[test]
fn the_pipeline_example_counts_primes() {
    let words = include_str!("../../device/examples/pipeline/job").trim_end();
    let (status, stdout, stderr) =
        typed("device/examples/pipeline", &format!("run --chaos 1 {words}"));
    assert_eq!((status, &*stdout), (0, "303 primes up to 2000\n"), "{stderr}");
}

#[test]
fn all_of_shmem_works_between_programs_that_each_hold_only_their_own_code() {
    for layout in ["--layout=sram", "--layout=cold-in-dram"] {
        let [passive, active] = together([("passive.rs", layout), ("active.rs", layout)]);
        assert!(passive.symbols().iter().all(|symbol| !symbol.name.contains("active")));
        let job = job(&active).program_on(0, &passive);
        for seed in 0..3 {
            assert_eq!(succeed(&job.clone().chaos(seed), layout).stdout, "15 15 15 120\n");
        }
        assert_eq!(Parallella::new().run(&job.pes(3)).1, "2 2 2 3\n");
    }
}

#[test]
fn programs_that_disagree_are_refused_and_independent_ones_are_not() {
    let [producer, consumer] =
        ["producer", "consumer"].map(|it| build(format!("{KERNELS}/{it}.rs"), &[]));
    let pair = |first, second| Job::new(first).pes(2).program_on(1, second).capture();
    let error = pair(&producer, &consumer).unwrap_err();
    assert!(matches!(error, Error::ProgramsDisagree { .. }));
    assert!(error.to_string().contains("lies at") && error.to_string().contains("a.rs : b.rs"));

    let [hello, moody] =
        ["device/examples/hello.rs", "tests/accelerator/kernels/moody.rs"].map(|it| build(it, &[]));
    assert!(pair(&hello, &moody).unwrap().outcome.success());
    let ring = || build("device/examples/ring.rs", &[]);
    assert!(Job::new(&ring()).program_on(1, &ring()).capture().unwrap().outcome.success());
}

#[test]
fn mistakes_in_a_job_of_several_programs_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let source = |length| {
        format!(
            "#![no_std] #![no_main] eshmem::symmetric! {{ static X: [eshmem::Sym<u32>; {length}]; }} #[eshmem::main] fn main() {{}}"
        )
    };
    fs::write(folder.path().join("a.rs"), source(1)).unwrap();
    fs::write(folder.path().join("b.rs"), source(2)).unwrap();
    for (line, expected) in [
        ("run a.rs : b.rs", "`X` has 4 bytes in a.rs and 8 in b.rs"),
        ("run -n 9 a.rs : -n 8 a.rs", "17 PEs do not fit"),
        ("run a.rs : -n 2", "<PROGRAM>"),
        ("run a.rs : --check b.rs", "before the first colon"),
        ("build a.rs : a.rs", "give each its own -o"),
    ] {
        let (status, _, stderr) = typed(folder.path(), line);
        assert!(status != 0 && stderr.contains(expected), "{line}: {stderr}");
    }
}

//! Copies to and from DRAM, and symmetric data there. Every job lets reads of DRAM pass writes.

use eshmem_host::{Job, Program};
use eshmem_observer::{Observer, Watch};

use crate::support::{self, build, eshmem, job, shapes, succeed, test_program, under_chaos};

/// What a run says on standard error, with its diagnosis and what `--check` finds.
fn complaints(job: &Job) -> String {
    let (mut observer, mut said) = (Observer::new(job, Watch::default().check(true)), Vec::new());
    let outcome = job.run_with_stdin(&mut observer, &mut std::io::sink(), &mut said).unwrap();
    let findings: String = observer.findings().iter().map(|it| format!("{it}\n")).collect();
    String::from_utf8(said).unwrap() + &findings + &outcome.diagnosis()
}

fn assert_sound(job: &Job, case: &str) {
    let mut observer = Observer::new(job, Watch::default().check(true));
    let outcome = job.run_with_stdin(&mut observer, &mut std::io::sink(), &mut std::io::sink());
    let findings: String = observer.findings().iter().map(|it| format!("{it}\n")).collect();
    assert!(outcome.unwrap().success() && findings.is_empty(), "{case}: {findings}");
}

#[test]
fn copies_are_right_in_every_shape() {
    let program = test_program("dram_copies");
    succeed(&job(&program).pes(1), "one PE");
    for (case, job) in under_chaos(&program, 0..3) {
        succeed(&job, &case);
    }
}

#[test]
fn odd_offsets_and_rows_cost_little_more_than_aligned_copies() {
    let printed = succeed(&Job::new(&test_program("dram_speed")).pes(1), "dram_speed").stdout;
    let cycles = |line: &str| -> [u32; 2] {
        let (read, write) = line.split_once(": ").unwrap().1.split_once(' ').unwrap();
        [read, write].map(|figure| figure.parse().unwrap())
    };
    let rows: Vec<_> = printed.lines().map(cycles).collect();
    let [read, write] = rows[0].map(|aligned| aligned * 6 / 5);
    assert!(rows[1..4].iter().all(|row| row[0] <= read && row[1] <= write), "{printed}");
    assert!(rows[5][0] <= read, "{printed}");
}

#[test]
#[ignore = "emulates 80 million cycles of a busy chip"]
fn the_matrix_product_hides_its_computing_behind_its_transfers() {
    let program = build("device/examples/matmul.rs", &[]);
    let cycles = |arguments: &[&str]| -> u64 {
        let job = Job::new(&program).arguments(arguments.iter().copied());
        let printed = succeed(&job, "matmul").stdout;
        printed.split(' ').nth(4).unwrap().parse().unwrap()
    };
    assert!(cycles(&[]) * 10 <= cycles(&["transfers"]) * 11);
}

#[test]
fn a_c_build_moves_statics_that_cannot_fit_and_every_call_works_on_them() {
    let folder = tempfile::tempdir().unwrap();
    let elf = folder.path().join("calls");
    let built = eshmem().args(["cc", "tests/dram/calls.c", "-o"]).arg(&elf).output().unwrap();
    let said = String::from_utf8_lossy(&built.stderr);
    assert!(built.status.success() && said.contains("as with --symmetric-dram"), "{said}");
    let program = Program::open(elf).unwrap();
    assert!(program.variable("seeded").unwrap().is_in_dram());
    assert!(!program.variable("near").unwrap().is_in_dram());
    succeed(&job(&program).pes(1), "one PE");
    for (case, job) in under_chaos(&program, 0..3) {
        succeed(&job, &case);
    }
    assert_sound(&job(&program).pes(2), "calls.c");
    let crowded = job(&program).mesh(eshmem_host::Mesh::new(16, 16).unwrap()).capture();
    assert!(crowded.unwrap_err().to_string().contains("use fewer PEs"));
}

#[test]
fn the_host_and_mpi_understand_symmetric_data_in_dram() {
    let program = build("tests/dram/cases.c", &["--symmetric-dram"]);
    let case = |letter| job(&program).pes(2).arguments([letter]);
    let run = succeed(&case("s").set("table", &[40_i32]).collect("table"), "set and collect");
    for (pe, outcome) in (0..).zip(&run.outcome.pes) {
        assert_eq!(outcome.values::<i32>("table").unwrap()[..2], [40, 40 + pe]);
    }
    assert_sound(&case("m"), "MPI");
    for (letter, expected) in [
        ("w", "polling byte 12 of `flags`, which stays 0"),
        ("l", "polling byte 16 of `flags`: PE 1 holds this lock"),
        ("r", "data race on byte 36 of `table` on PE "),
        ("o", "The call overruns it by 4 bytes"),
        ("p", "is not symmetric"),
        ("f", "has been freed already"),
        ("n", "shmem_malloc returns NULL"),
    ] {
        let said = complaints(&case(letter));
        assert!(said.contains(expected) && said.contains("cases.c:"), "{letter}: {said}");
    }
}

#[test]
fn the_heap_goes_on_in_dram() {
    let program = build("tests/dram/heap.rs", &["--symmetric-dram", "--opt-level", "s"]);
    succeed(&job(&program).pes(3).chaos(1), "heap.rs");
    let said = complaints(&job(&program).pes(1).arguments(["into_local"]));
    assert!(said.contains("this block lies in DRAM"), "{said}");
}

/// With a size of 0 all symmetric data is in DRAM, and with 64 flags and locks stay in SRAM.
#[test]
#[ignore = "builds every family twice more"]
fn the_families_pass_on_data_in_dram() {
    // The heaps' family counts on running out of SRAM, and `heap.rs` stands in for it.
    let families = crate::families::FAMILIES.iter().filter(|&&name| name != "heaps");
    let in_rust = families.chain(&["dram_copies", "layouts", "messages"]);
    let in_rust = in_rust.map(|name| (format!("tests/programs/src/bin/{name}.rs"), [0, 64]));
    for (source, sizes) in in_rust.chain([("tests/dram/heap.rs".to_owned(), [0, 64])]) {
        for size in sizes {
            let flag = format!("--symmetric-dram={size}");
            let program = support::build(&source, &[&flag, "--opt-level", "s"]);
            let jobs = shapes(&program).into_iter().take(5).chain(under_chaos(&program, 0..8));
            for (case, job) in jobs {
                succeed(&job.max_cycles(5_000_000_000), &format!("{source} {flag} {case}"));
            }
        }
    }
}

//! The public `chip` module.

use std::sync::LazyLock;

use eshmem_host::{Mesh, Program};
use eshmem_observer::{Observer, Watch};

use crate::examples::example;
use crate::support::{job, succeed, test_program, under_chaos};

static PROGRAM: LazyLock<Program> = LazyLock::new(|| test_program("chip"));

#[test]
fn it_works_beside_shmem() {
    // The hardware barrier needs every core of the mesh.
    for (rows, columns) in [(4, 4), (1, 1), (1, 2), (3, 5)] {
        let job = job(&PROGRAM).mesh(Mesh::new(rows, columns).unwrap());
        succeed(&job, &format!("{rows}x{columns}"));
        for seed in 0..2 {
            succeed(&job.clone().chaos(seed), &format!("{rows}x{columns} --chaos {seed}"));
        }
    }
}

#[test]
fn interrupts_and_the_hardware_barrier_order_accesses_for_the_checker() {
    let job = job(&PROGRAM).mesh(Mesh::new(2, 2).unwrap());
    let mut observer = Observer::new(&job, Watch::default().check(true));
    let outcome = job.run_with_stdin(&mut observer, &mut std::io::sink(), &mut std::io::sink());
    let findings: String = observer.findings().iter().map(|it| format!("{it}\n")).collect();
    assert!(outcome.unwrap().success() && findings.is_empty(), "{findings}");
}

#[test]
fn mistakes_name_their_cause() {
    for (mistake, cause) in [
        ("beyond", "reaches cell 96, and the slice has only 96"),
        ("ends", "exactly one end"),
        ("stuck", "those of its destination not 0"),
        ("sender", "PE 1 cannot multicast"),
        ("clock", "a `Countdown` has it"),
        // Two PEs leave fourteen cores out.
        ("none", "hardware_barrier"),
    ] {
        let run = job(&PROGRAM).pes(2).arguments([mistake]).capture().unwrap();
        let diagnosis = run.outcome.diagnosis().to_string();
        assert!(diagnosis.contains(cause), "{mistake}: {diagnosis}");
    }
}

#[test]
fn the_example_transposes() {
    let program = example("transpose");
    for (case, job) in under_chaos(&program, 0..4) {
        succeed(&job, &case);
    }
    assert!(succeed(&job(&program), "16 PEs").stdout.starts_with("transposed 128x128 in "));
}

//! Mistakes that types cannot catch stop the program with the PE, the line and the cause.

use std::fs;
use std::sync::LazyLock;

use eshmem_host::{Captured, Ending, PeState, Program};

use crate::support::{job, repository, test_program};

static PROGRAM: LazyLock<Program> = LazyLock::new(|| test_program("misuse"));

fn make(mistake: &str) -> Captured {
    job(&PROGRAM).pes(4).arguments([mistake]).capture().unwrap()
}

/// The PEs that panicked with `cause`, each in the last match arm that names `arm`'s mistake.
fn panics(run: &Captured, arm: &str, cause: &str) -> Vec<usize> {
    let source = fs::read_to_string(repository("tests/programs/src/bin/misuse.rs")).unwrap();
    let line = 1 + source.lines().position(|line| line.contains(arm)).unwrap() as u32;
    let is_there = |state: &PeState| match state {
        PeState::Panicked { file, line: at, message } => {
            file.ends_with("misuse.rs") && *at == line && message.contains(cause)
        }
        _ => false,
    };
    run.outcome.pes.iter().filter(|pe| is_there(&pe.state)).map(|pe| pe.pe).collect()
}

#[test]
fn a_bad_argument_names_its_pe_and_line() {
    for (mistake, cause) in [
        ("pe", "there is no PE 4: the PEs are 0 to 3"),
        ("rank", "no PE of rank 4"),
        ("range", "range end index 5 out of range for slice of length 4"),
        ("length", "holds 3 elements, but 4 are sent"),
        ("stride", "needs a slice of 5 elements, but it has 4"),
        ("index", "needs a slice of 5 elements, but it has 4"),
        ("split", "a team of 4 has no 4 members from rank 1 in steps of 2"),
        ("bank", "there is no bank 4"),
        ("panic", "Some(4) went wrong"),
    ] {
        let run = make(mistake);
        let found = panics(&run, &format!("\"{mistake}\" =>"), cause);
        assert_eq!(found, [3], "{mistake}: {}", run.outcome.diagnosis());
    }
}

#[test]
fn a_mismatched_collective_lets_no_pe_go_on() {
    for (mistake, arm) in
        [("sizes", "\"sizes\""), ("types", "| \"missing\""), ("missing", "| \"missing\"")]
    {
        let run = make(mistake);
        let found = panics(&run, arm, "mismatched collective allocation: PE 3 ");
        assert_eq!(found, [2], "{mistake}: {}", run.outcome.diagnosis());
        assert!(run.outcome.pes[..3].iter().all(|pe| pe.exit().is_none()));
    }
    let cause = "this PE passes 8 bytes where another passes 12";
    assert_eq!(panics(&make("lengths"), "\"lengths\"", cause), [2]);
}

#[test]
fn division_by_zero_leaves_no_lock_held() {
    let run = make("divide");
    assert_eq!(panics(&run, "\"divide\" =>", "divide an atomic by zero"), [3]);
    assert_eq!(run.stdout, "10\n10\n10\n");
}

#[test]
fn exit_statuses_reach_the_host() {
    assert_eq!(make("statuses").outcome.status(), 42);
    assert_eq!(make("global").outcome.ending, Ending::GlobalExit { pe: 3, status: 7 });
    let run = make("error");
    assert_eq!((run.outcome.status(), run.stderr.as_str()), (1, "Error: \"no luck\"\n"));
}

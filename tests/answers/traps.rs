//! Code that must never run stops the core, and the fault gives the line.

use crate::{
    levels::{OTHERS, QUICK, cc},
    support::{build, job},
};

/// Runs a case, which must fault on the line of `source` that ends in `// mark`.
fn assert_faults(program: &eshmem_host::Program, source: (&str, &str), case: usize, mark: &str) {
    let (name, text) = source;
    let line = 1 + text.lines().position(|line| line.ends_with(&format!("// {mark}"))).unwrap();
    let run = job(program).pes(1).arguments([case.to_string()]).capture().unwrap();
    let diagnosis = run.outcome.diagnosis().to_string();
    assert_eq!(run.outcome.status(), 102, "{mark}: {}{diagnosis}", run.stdout);
    assert!(diagnosis.contains("unreachable code was reached"), "{mark}: {diagnosis}");
    assert!(diagnosis.contains(&format!("{name}:{line}")), "{mark}: {diagnosis}");
    assert!(!run.stdout.contains("after"), "{mark}: {}", run.stdout);
}

fn check_cpp(levels: &[&str]) {
    let source = ("unreachable.cpp", include_str!("programs/unreachable.cpp"));
    for flags in levels {
        println!("{flags}");
        let program = cc(source.0, flags);
        let marks = ["null", "missing", "sometimes", "promised", "returned"];
        marks
            .iter()
            .enumerate()
            .for_each(|(case, mark)| assert_faults(&program, source, case, mark));
    }
}

#[test]
fn undefined_behaviour_that_clang_sees_traps() {
    check_cpp(QUICK);
}

#[test]
#[ignore = "ten more builds"]
fn undefined_behaviour_that_clang_sees_traps_at_other_levels() {
    check_cpp(OTHERS);
}

#[test]
fn unreachable_rust_traps() {
    let source = ("unreachable.rs", include_str!("programs/unreachable.rs"));
    for level in ["1", "3", "z"] {
        let program = build("tests/answers/programs/unreachable.rs", &["--opt-level", level]);
        assert_faults(&program, source, 0, "promised");
    }
}

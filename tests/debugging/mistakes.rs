//! Programs with one mistake for each argument, which a second argument mends.
//!
//! A case starts at a comment `// case NAME: STATUS; PHRASE; ...`. Its report must have that status,
//! each phrase, and each of its lines that ends in `// here`.

use crate::Built;
use crate::support::repository;

fn diagnose_cases(name: &str, least: usize) {
    let path = format!("tests/debugging/programs/{name}");
    let source = std::fs::read_to_string(repository(&path)).unwrap();
    let mut cases: Vec<(&str, i32, Vec<String>)> = Vec::new();
    for (number, line) in (1..).zip(source.lines()) {
        if let Some((case, rest)) = line.strip_prefix("// case ").and_then(|it| it.split_once(": "))
        {
            let mut parts = rest.split("; ");
            cases.push((
                case,
                parts.next().unwrap().parse().unwrap(),
                parts.map(Into::into).collect(),
            ));
        } else if line.ends_with("// here") {
            cases.last_mut().unwrap().2.push(format!("{name}:{number}"));
        }
    }
    assert!(cases.len() >= least);

    let program = Built::new(&path);
    let mut failures = String::new();
    for (case, status, expected) in cases {
        assert!(expected.iter().any(|it| it.starts_with(name)), "{case} marks no line");
        let run = |rest| program.eshmem(&format!("run -n 4 --max-cycles 20000000 --check {rest}"));
        let wrong = run(format!("-- {case}"));
        let missing: Vec<_> = expected.iter().filter(|&it| !wrong.stderr.contains(it)).collect();
        if wrong.status != status || !missing.is_empty() {
            failures +=
                &format!("{case}: status {}, without {missing:?}\n{}", wrong.status, wrong.stderr);
        }
        for chaos in ["", "--chaos 1"] {
            let mended = run(format!("{chaos} -- {case} mended"));
            if (mended.status, &*mended.stderr) != (0, "") {
                failures +=
                    &format!("{case}, mended {chaos}: status {}\n{}", mended.status, mended.stderr);
            }
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn mistakes_in_shmem() {
    diagnose_cases("shmem_mistakes.c", 20);
}

#[test]
fn mistakes_in_messages() {
    diagnose_cases("message_mistakes.c", 15);
}

#[test]
fn mistakes_with_windows() {
    diagnose_cases("window_mistakes.c", 8);
}

#[test]
fn mistakes_in_collectives() {
    diagnose_cases("collective_mistakes.c", 10);
}

//! Each program in `tests/buggy` says in comments what its diagnosis must be: `status`, what it
//! `says`, and `here` on each line that it must name. An argument mends the program.

use std::fs;

use crate::support::{eshmem, repository};
use crate::{Built, sources};

const RUN: &str = "run -n 4 --max-cycles 20000000";
const FINDINGS_STATUS: i32 = 104;

fn diagnose(path: &str) {
    let source = fs::read_to_string(repository(path)).unwrap();
    let notes = |start| source.lines().filter_map(move |line| line.strip_prefix(start));
    let status: i32 = notes("// status ").next().unwrap().parse().unwrap();
    let lines = (1..).zip(source.lines()).filter(|(_, line)| line.ends_with("// here"));
    let name = path.trim_start_matches("tests/buggy/");
    let places: Vec<_> = lines.map(|(number, _)| format!(" {name}:{number}")).collect();
    assert!(!places.is_empty(), "{path} marks no line");

    let program = Built::new(path);
    // Only findings and notes need the option.
    let option = if [0, FINDINGS_STATUS].contains(&status) { "--check" } else { "" };
    let run = program.eshmem(&format!("{RUN} {option}"));
    assert_eq!(run.status, status, "{path}: {}", run.stderr);
    for expected in notes("// says ").chain(places.iter().map(String::as_str)) {
        assert!(run.stderr.contains(expected), "{path} should say {expected:?}:\n{}", run.stderr);
    }
    assert!(!run.stderr.contains(" /"), "{path} shows an absolute path:\n{}", run.stderr);

    for chaos in ["", "--chaos 1", "--chaos 2"] {
        let run = program.eshmem(&format!("{RUN} --check {chaos} -- mended"));
        assert_eq!((run.status, &*run.stderr), (0, ""), "{path}, mended {chaos}");
    }
}

fn diagnose_all(extension: &str) {
    let mut paths = sources("tests/buggy");
    paths.retain(|path| path.ends_with(extension));
    assert!(paths.len() >= 10);
    paths.iter().for_each(|path| diagnose(path));
}

#[test]
fn rust_bugs_get_their_diagnoses_and_none_once_mended() {
    diagnose_all(".rs");
}

#[test]
fn c_bugs_get_their_diagnoses_and_none_once_mended() {
    diagnose_all(".c");
}

#[test]
fn findings_reach_the_result_file_and_the_report() {
    let program = Built::new("tests/buggy/sync_is_no_barrier.rs");
    let run = program.eshmem(&format!("{RUN} --check --json result.json --report report.html"));
    let result = program.json("result.json");
    assert_eq!(result["status"], FINDINGS_STATUS);
    assert_eq!(result["findings"][0]["kind"], "race");
    assert_eq!(result["findings"][0]["message"], run.stderr.trim_end());
    assert!(program.read("report.html").contains(&run.stderr));

    let program = Built::new("tests/buggy/missing_fence.rs");
    program.eshmem(&format!("{RUN} --check --json result.json"));
    let result = program.json("result.json");
    assert_eq!((&result["status"], &result["findings"]), (&0.into(), &serde_json::json!([])));
    assert_eq!(result["notes"][0]["kind"], "unfenced");
}

#[test]
fn a_finding_fails_a_device_test() {
    let test = |option| {
        eshmem().args(["test", "tests/debugging/programs/racy_test.rs", option]).output().unwrap()
    };
    assert!(test("-n16").status.success());
    let checked = test("--check");
    let said = String::from_utf8(checked.stdout).unwrap();
    assert!(
        said.contains("data race on `racy_test::") && said.contains("1 passed; 1 failed"),
        "{said}"
    );
    assert!(!checked.status.success());
}

#[test]
fn size_bounds_the_stack_or_says_why_not() {
    for (name, reason) in [
        ("runaway_recursion.rs", "unbounded, since `runaway_recursion::sum_down` may call itself"),
        ("huge_local.c", "unbounded, since `first` has a variable-length array"),
    ] {
        let said = Built::new(format!("tests/buggy/{name}")).eshmem("size").stdout;
        assert!(said.contains(reason), "{said}");
    }

    // This program takes its deepest chain, so the bound is what the emulator measures.
    let program = Built::new("tests/debugging/programs/deep.c");
    let said = program.eshmem("size").stdout;
    let (bound, rest) =
        said.split_once("Worst-case stack: ").unwrap().1.split_once(" bytes\n").unwrap();
    let chain = rest.lines().map_while(|line| line.trim().split_once("  "));
    let (sizes, names): (Vec<_>, Vec<_>) =
        chain.map(|(size, name)| (size.parse::<u32>().unwrap(), name)).unzip();
    assert!(names.ends_with(&["main", "outer", "inner"]), "{said}");
    assert_eq!(sizes.iter().sum::<u32>().to_string(), bound);
    assert_eq!(program.eshmem(&format!("{RUN} --report report.html")).status, 0);
    assert!(
        program.read("report.html").contains(&format!("high-water mark is <b>{bound} bytes")),
        "{said}"
    );
}

//! Holds the programs in `benchmarks` to the cycles and sizes in `pins.txt`.

#[path = "../../xtask/src/bench/runtime/rows.rs"]
mod rows;

use std::collections::BTreeMap;
use std::{env, fs};

use eshmem_host::Job;

use crate::support::{build, job, repository, succeed};

const PINS: &str = "tests/runtime/pins.txt";
const REPIN: &str = "ESHMEM_REPIN=1 cargo test --workspace --test runtime pins";

/// How far a figure may move either way. Another clang shifts them all a little, and one
/// instruction can change who wins each race in a contended row.
fn slack(name: &str, pinned: f64) -> f64 {
    let is_contended = name.contains("on one PE") || name.contains("contended");
    if is_contended { pinned * 0.2 } else { pinned * 0.05 + 2.0 }
}

fn measure() -> BTreeMap<String, f64> {
    let mut figures = BTreeMap::new();
    for name in rows::FAMILIES.iter().flat_map(|(_, programs)| *programs) {
        let sources = [("C", format!("c/{name}.c")), ("Rust", format!("rust/src/bin/{name}.rs"))];
        for (language, source) in sources {
            let program = build(format!("benchmarks/{source}"), &["--opt-level", "3"]);
            let size = program.footprint().total() as f64;
            figures.insert(format!("{language}: bytes of {name}"), size);
            for (row, figure) in rows::run(Job::new(&program), 16).unwrap() {
                let name = format!("{language}: cycles of {}, {} B", row.name, row.bytes);
                assert!(figure.is_right, "{name}: wrong data");
                figures.insert(name, figure.cycles.round());
            }
        }
    }
    figures
}

#[test]
fn cycles_and_sizes_are_as_pinned() {
    let figures = measure();
    if env::var_os("ESHMEM_REPIN").is_some() {
        let lines = figures.iter().map(|(name, figure)| format!("{name} = {figure}\n"));
        fs::write(repository(PINS), String::from_iter(lines)).unwrap();
    }
    let text = fs::read_to_string(repository(PINS)).unwrap();
    let pins: BTreeMap<&str, f64> = (text.lines().map(|line| line.split_once(" = ").unwrap()))
        .map(|(name, figure)| (name, figure.parse().unwrap()))
        .collect();
    assert!(figures.keys().eq(pins.keys()), "the rows have changed: run `{REPIN}`");
    let moved: String = (figures.values().zip(pins))
        .filter(|&(now, (name, pinned))| (now - pinned).abs() > slack(name, pinned))
        .map(|(now, (name, pinned))| format!("{name}: {now}, pinned at {pinned}\n"))
        .collect();
    assert!(moved.is_empty(), "{moved}If that is meant, run `{REPIN}`");
}

#[test]
fn the_promises_that_slow_some_rows_are_kept() {
    let program = build("benchmarks/c/promises.c", &[]);
    for job in [job(&program).pes(4), job(&program).pes(4).chaos(1)] {
        assert_eq!(succeed(&job, "promises").stdout, "");
    }
}

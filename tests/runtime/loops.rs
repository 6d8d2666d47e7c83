//! Unrolled loops: their speed, what they must leave alone, and the bytes that they may take.

#[path = "../../xtask/src/bench/loops/rows.rs"]
mod rows;

use std::{env, fs};

use eshmem_host::Program;

use crate::support::{eshmem, job, repository, succeed};

const PINS: &str = "tests/runtime/loops.txt";

/// A program, or why there is none, and what the build said.
fn try_build(arguments: &[&str], source: &str) -> (Option<Program>, String) {
    let folder = tempfile::tempdir().unwrap();
    let elf = folder.path().join("program.elf");
    let built = eshmem().args(arguments).arg(source).arg("-o").arg(&elf).output().unwrap();
    (Program::open(elf).ok(), String::from_utf8(built.stderr).unwrap())
}

fn build(arguments: &[&str], source: &str) -> (Program, String) {
    let (program, log) = try_build(arguments, source);
    (program.unwrap_or_else(|| panic!("{log}")), log)
}

fn printed(program: &Program) -> String {
    succeed(&job(program).pes(1), program.name()).stdout
}

/// What became of the loop on the line that has `mark`.
fn fate<'a>(log: &'a str, source: &str, mark: &str) -> Option<&'a str> {
    let text = fs::read_to_string(repository(source)).unwrap();
    let place = format!(":{} ", 1 + text.lines().position(|line| line.contains(mark)).unwrap());
    log.lines().find_map(|line| Some(line.split_once(&place)?.1))
}

#[test]
fn the_benchmark_keeps_its_cycles_and_every_build_has_the_same_results() {
    let run = |(_, source, arguments)| rows::parse(&printed(&build(arguments, source).0)).unwrap();
    let builds = rows::BUILDS.map(run);
    let mut figures = Vec::new();
    for ((name, ..), rows) in rows::BUILDS.iter().zip(&builds) {
        assert!(rows.iter().zip(&builds[0]).all(|(a, b)| a.checksum == b.checksum), "{name}");
        figures.extend(rows.iter().map(|row| (format!("{name}: {}", row.name), row.cycles)));
    }
    assert!(rows::geometric_mean(&builds[1]) <= 4.0);

    if env::var_os("ESHMEM_REPIN").is_some() {
        let lines = figures.iter().map(|(name, cycles)| format!("{name} = {cycles}\n"));
        fs::write(repository(PINS), String::from_iter(lines)).unwrap();
    }
    let pins = fs::read_to_string(repository(PINS)).unwrap();
    assert_eq!(pins.lines().count(), figures.len());
    for ((name, cycles), pin) in figures.iter().zip(pins.lines()) {
        let pinned: f64 = pin.strip_prefix(&format!("{name} = ")).unwrap().parse().unwrap();
        let is_near = (cycles - pinned).abs() <= 0.05 * pinned;
        assert!(is_near, "{cycles} for `{pin}`; if that is meant, ESHMEM_REPIN=1 rewrites {PINS}");
    }
}

#[test]
fn volatile_accesses_pragmas_and_flags_keep_a_loop_as_it_is() {
    let source = "tests/c/loops.c";
    let (program, log) = build(&["cc", "-v", "-O3"], source);
    assert_eq!(printed(&program), "ok\n");
    for mark in ["/* plain */", "/* comparisons */", "/* maximum */"] {
        assert_eq!(fate(&log, source, mark), Some("is unrolled"), "{log}");
    }
    assert_eq!(fate(&log, source, "/* volatile */"), None);
    assert_eq!(fate(&log, source, "/* pragma */"), None);
    for (flags, unrolls) in
        [("-O2", false), ("-O2 -funroll-loops", true), ("-O3 -fno-unroll-loops", false)]
    {
        let arguments: Vec<_> = ["cc", "-v"].into_iter().chain(flags.split(' ')).collect();
        assert_eq!(build(&arguments, source).1.contains("is unrolled"), unrolls, "{flags}");
    }
}

#[test]
fn a_heap_keeps_every_byte_unless_the_build_is_told_what_it_needs() {
    let source = "tests/c/loops.c";
    let with = |flags: &[&str]| {
        try_build(&[&["cc", "-v", "-DHEAP", "--layout=sram"], flags].concat(), source)
    };
    let heap = |program: &Option<Program>| {
        let layout = program.as_ref().unwrap().layout(16).unwrap();
        layout.stack.start - layout.pe_state.end
    };
    let (rolled, _) = with(&["-O3", "-fno-unroll-loops"]);
    let (untold, log) = with(&["-O3"]);
    assert!(heap(&untold) + 16 >= heap(&rolled));
    assert!(fate(&log, source, "/* plain */").unwrap().contains("`--heap BYTES`"), "{log}");

    for (spare, fate_of_loop) in [(4000, "is unrolled"), (120, "is not unrolled")] {
        let needed = heap(&untold) - spare;
        let (told, log) = with(&["-O3", &format!("--heap={needed}")]);
        assert!(heap(&told) >= needed);
        assert_eq!(printed(&told.unwrap()), "ok\n");
        assert!(fate(&log, source, "/* plain */").unwrap().starts_with(fate_of_loop), "{log}");
    }
    let (none, log) = with(&["-O3", "--heap", "32000"]);
    assert!(none.is_none() && log.contains("`--heap` asks for"), "{log}");
}

#[test]
fn a_bounds_check_fails_at_its_own_index() {
    let source = "tests/programs/src/bin/short_slice.rs";
    let (program, log) = build(&["-v", "build"], source);
    assert!(log.contains("is unrolled"), "{log}");
    let run = job(&program).pes(1).capture().unwrap();
    let said = format!("{}{}", run.stderr, run.outcome.diagnosis());
    assert!(said.contains("the len is 37 but the index is 37"), "{said}");
}

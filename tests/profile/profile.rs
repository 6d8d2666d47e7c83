//! The profile's figures, its regions and its file.

use std::collections::BTreeMap;
use std::{fs, io};

use eshmem_emulator::Counters;
use eshmem_emulator::timing::{FPU_LATENCY, HOST_SERVICE, NARROW_LOAD};
use eshmem_host::{Chip, Console, Ending, Job, Program};
use eshmem_observer::{Observer, Watch};

use crate::elf::Elf;
use crate::support::{build, job, repository, succeed};
use crate::{eshmem, place, refusal};

const REGIONS: &str = "tests/profile/programs/regions.c";
const FFT: &str = "device/examples/fft.rs";

/// A row's figures by their headings, and its name.
type Row = (BTreeMap<String, u64>, String);

fn number(text: &str) -> u64 {
    if text == "." { 0 } else { text.replace(',', "").parse().unwrap() }
}

/// The first table by `kind`.
fn table(profile: &str, kind: &str) -> Vec<Row> {
    let is_it = |table: &&str| table.lines().next().unwrap().ends_with(&format!("  {kind}"));
    let mut lines = profile.split("\n\n").find(is_it).expect(profile).lines();
    let headings: Vec<_> = lines.next().unwrap().split_whitespace().collect();
    let row = |line: &str| {
        let mut cells = line.split("  ").map(str::trim).filter(|cell| !cell.is_empty());
        let figures = headings[..headings.len() - 1].iter().zip(&mut cells);
        let figures = figures.filter(|(heading, _)| **heading != "share");
        let figures = figures.map(|(heading, cell)| (heading.to_string(), number(cell))).collect();
        (figures, cells.next().unwrap().to_owned())
    };
    lines.map(row).collect()
}

fn figure(rows: &[Row], name: &str, heading: &str) -> u64 {
    rows.iter().find(|row| row.1 == name).unwrap_or_else(|| panic!("{name}: {rows:?}")).0[heading]
}

/// Holds a whole run's profile to the counters of a run that nobody watched.
fn profile_of(job: &Job) -> String {
    let (mut plain, mut observer) =
        (job.emulator(), Observer::new(job, Watch::default().profile(true)));
    let run = |chip: &mut dyn Chip| {
        let (stdin, stdout, stderr) = (&mut io::empty(), &mut io::sink(), &mut io::sink());
        job.run_on(chip, Console { stdin, stdout, stderr }).unwrap()
    };
    let (expected, outcome) = (run(&mut plain), run(&mut observer));
    let mut text = Vec::new();
    observer.write_profile(&mut text).unwrap();
    let text = String::from_utf8(text).unwrap();

    let pes = 0..outcome.pes.len();
    let counters: Vec<_> =
        pes.clone().map(|pe| observer.as_emulator().unwrap().counters(pe)).collect();
    // A deadlock is noticed some turns of its spins sooner or later.
    if outcome.ending != Ending::Stuck {
        assert_eq!(outcome.cycles, expected.cycles);
        assert!(pes.map(|pe| plain.counters(pe)).eq(counters.iter().copied()));
    }
    let sum = |of: fn(&Counters) -> u64| counters.iter().map(of).sum::<u64>();
    let stated = text.split_once(": ").unwrap().1.split(' ').next().unwrap();
    assert_eq!(number(stated), sum(|it| it.cycles), "{text}");
    if text.contains("\nRegion at ") {
        return text;
    }
    let causes = BTreeMap::from([
        ("single", sum(|it| it.instructions - 2 * it.dual_issues)),
        ("dual", sum(|it| it.dual_issues)),
        ("branch", sum(|it| it.stalls.branch)),
        ("depend", sum(|it| it.stalls.dependence)),
        ("narrow", sum(|it| it.stalls.narrow_load)),
        ("fetch", sum(|it| it.stalls.fetch)),
        ("bank", sum(|it| it.stalls.bank)),
        ("r-fetch", sum(|it| it.stalls.remote_fetch)),
        ("r-load", sum(|it| it.stalls.remote_load)),
        ("r-store", sum(|it| it.stalls.remote_store)),
        ("interrupt", sum(|it| it.stalls.interrupt)),
        ("special", sum(|it| it.stalls.special_register)),
        ("idle", sum(|it| it.idle)),
        ("halted", sum(|it| it.halted)),
        ("cycles", sum(|it| it.cycles)),
    ]);
    for (figures, cause) in table(&text, "cause") {
        assert_eq!(figures["cycles"], causes[cause.as_str()], "{cause}: {text}");
    }
    for kind in ["function", "line"].iter().filter(|kind| text.contains(&format!("  {kind}\n"))) {
        let rows = table(&text, kind);
        assert!(
            rows.iter().all(|(row, _)| row.values().sum::<u64>() == 2 * row["cycles"]),
            "{text}"
        );
        for heading in rows[0].0.keys().filter(|&heading| heading != "other") {
            let column: u64 = rows.iter().map(|row| row.0[heading]).sum();
            assert_eq!(column, causes[heading.as_str()], "{heading} by {kind}: {text}");
        }
    }
    text
}

/// Builds a file of the repository with some text replaced.
fn build_changed(file: &str, from: &str, to: &str) -> Program {
    let folder = tempfile::tempdir().unwrap();
    let (path, text) = (repository(file), fs::read_to_string(repository(file)).unwrap());
    let copy = folder.path().join(path.file_name().unwrap());
    assert!(text.contains(from));
    fs::write(&copy, text.replace(from, to)).unwrap();
    build(copy, &[])
}

fn unmarked() -> Program {
    build_changed(REGIONS, "#ifdef UNMARKED", "#if 1")
}

#[test]
fn the_totals_are_the_emulators_however_a_run_goes() {
    let in_dram = build("device/examples/histogram.c", &["--layout", "all-in-dram"]);
    profile_of(&job(&in_dram).pes(2).max_cycles(300_000));
    let program = unmarked();
    for job in [job(&program), job(&program).pes(3).chaos(1), job(&program).max_cycles(3001)] {
        profile_of(&job);
    }
    for faulty in ["both_receive_first.c", "wild_pointer.c"] {
        profile_of(&job(&build(format!("tests/buggy/{faulty}"), &[])).pes(2));
    }
}

#[test]
fn each_stall_is_under_the_line_that_has_it() {
    let text = profile_of(&job(&unmarked()).pes(2));
    let (lines, functions) = (table(&text, "line"), table(&text, "function"));
    let line = |comment, heading| figure(&lines, &place(REGIONS, comment), heading);
    // Two PEs run four chains of 200 products. The loop's own cycles hide every other wait.
    assert!(line("inlined", "depend") >= 2 * 4 * 100 * u64::from(FPU_LATENCY - 1), "{text}");
    assert!(line("caller", "depend") < 100, "{text}");
    assert_eq!(figure(&functions, "square (regions.c)", "cycles"), line("inlined", "cycles"));
    let print = format!("{} in printf", place(REGIONS, "/* print"));
    // One of those cycles is the trap's own.
    assert_eq!(figure(&lines, &print, "halted"), HOST_SERVICE - 1, "{text}");
    // The emulator skips most turns of a spin, and they still count.
    assert!(line("/* spin", "cycles") >= HOST_SERVICE, "{text}");
    // That column also has fetches, of which each of the four calls may lose one.
    let narrow = 2 * 2 * 3 * u64::from(NARROW_LOAD);
    assert!((narrow..=narrow + 4).contains(&line("/* narrow", "other")), "{text}");
}

#[test]
fn regions_nest_recurse_and_are_reported_alone() {
    let text = profile_of(&job(&build(REGIONS, &[])).pes(2));
    let [_, outer, inner] = text.split("\nRegion at ").collect::<Vec<_>>()[..] else {
        panic!("{text}")
    };
    for (region, mark, entries) in [(outer, "/* outer", 2), (inner, "/* recursive", 6)] {
        let heading = region.lines().next().unwrap();
        assert!(heading.starts_with(&place(REGIONS, mark)), "{text}");
        assert!(heading.ends_with(&format!("entered {entries} times")), "{text}");
    }
    let square = |text| figure(&table(text, "function"), "square (regions.c)", "cycles");
    // Three of the four chains are inside both.
    let whole = profile_of(&job(&unmarked()).pes(2));
    assert_eq!([4 * square(outer), 4 * square(inner)], [3 * square(&whole); 2]);
    assert!(
        outer.contains("narrow (regions.c)") && !inner.contains("narrow (regions.c)"),
        "{text}"
    );
    assert!(!text.contains("printf"), "{text}");
}

#[test]
fn marks_are_no_instructions() {
    let rust =
        build_changed(FFT, "timer::profile(|| transform_columns(rows))", "transform_columns(rows)");
    let measure = |program: Program| {
        (program.footprint().total(), succeed(&job(&program).pes(2), "marks").outcome.cycles)
    };
    for pair in [[build(REGIONS, &[]), unmarked()], [build(FFT, &[]), rust]] {
        let [marked, unmarked] = pair.map(measure);
        // The instructions beside a mark may come in another order.
        assert!(
            marked.0 == unmarked.0 && marked.1.abs_diff(unmarked.1) <= 4,
            "{marked:?}, {unmarked:?}"
        );
    }
}

#[test]
fn rust_has_its_own_lines_with_their_text() {
    let [stdout, text] = eshmem(&["run", "-n", "2", "--profile", "-", FFT]);
    assert!(stdout.starts_with("16x16") && !repository("-").exists());
    assert!(text.contains(&format!("Region at {}", place(FFT, "timer::profile"))), "{text}");
    let product = "re: self.re * other.re - self.im * other.im,";
    let row = text.lines().find(|line| line.ends_with(product)).expect(&text);
    assert!(row.contains(&place(FFT, product)) && text.contains("mul (fft.rs)"), "{text}");
}

#[test]
fn a_program_with_no_lines_is_profiled_by_symbol() {
    let code = "bl wait\n mov r0, #0\n trap 3
        wait: mov r1, #100\n 1: sub r1, r1, #1\n bne 1b\n rts";
    let text = profile_of(&job(&Elf::bare(code).program()).pes(1));
    // 202 instructions, 99 taken branches and the return.
    assert_eq!(figure(&table(&text, "function"), "wait", "cycles"), 202 + 3 * 100, "{text}");
    assert!(!text.contains("  line\n"), "{text}");
}

#[test]
fn the_file_replaces_no_input_and_the_report_keeps_lines_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let [source, profile, report] = ["café menu.c", "profile.txt", "report.html"]
        .map(|name| folder.path().join(name).display().to_string());
    let saved = fs::read_to_string(repository(REGIONS)).unwrap().replace('\n', "\r\n");
    fs::write(&source, format!("\u{feff}{saved}")).unwrap();
    assert!(refusal(&["run", "--profile", &source, &source]).contains("give --profile another"));
    let twice = refusal(&["run", "--json", &profile, "--profile", &profile, &source]);
    assert!(twice.contains("give --profile another"));

    eshmem(&["run", "-n", "1", "--profile", &profile, "--report", &report, &source]);
    let [profile, report] = [profile, report].map(|path| fs::read_to_string(path).unwrap());
    assert!(
        profile.contains("café menu.c:") && profile.contains("/* <b>inlined</b> */\n"),
        "{profile}"
    );
    assert!(report.contains("&lt;b&gt;inlined") && !report.contains("<b>inlined"));
}

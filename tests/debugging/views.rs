//! The trace and the report.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::Built;

const PROGRAM: &str = "tests/debugging/programs/markup.c";
const VARIABLE: &str = "<img src=x onerror='document.title=1'>&amp;";
/// The sizes that `docs/debugging.md` states.
const MOST_TRACE_BYTES: usize = 10_000_000;
const MOST_REPORT_BYTES: usize = 1_500_000;

/// Runs with both views. The program has a race, so that its names reach a finding too.
fn observe(program: &Built, options: &str, rounds: u32) -> (Vec<Value>, String) {
    let run = program.eshmem(&format!(
        "run {options} --max-cycles 50000000 --check --trace trace.json --report report.html -- {rounds}"
    ));
    assert!(run.status == 104 && run.stderr.contains(VARIABLE), "{}", run.stderr);
    let Value::Array(events) = program.json("trace.json")["traceEvents"].take() else { panic!() };
    (events, program.read("report.html"))
}

fn slices<'a>(events: &'a [Value], track: &str) -> Vec<&'a Value> {
    let named = events.iter().find(|it| it["name"] == "thread_name" && it["args"]["name"] == track);
    let id = &named.unwrap_or_else(|| panic!("there is no track {track}"))["tid"];
    events.iter().filter(|it| it["ph"] == "X" && it["tid"] == *id).collect()
}

/// Perfetto drops a slice that overlaps another without lying inside it.
fn assert_nested(slices: &[&Value]) {
    let (mut open, mut latest) = (Vec::new(), 0);
    for slice in slices {
        let [start, length] =
            ["ts", "dur"].map(|key| (slice[key].as_f64().unwrap() * 1e3).round() as u64);
        open.retain(|&end| end > start);
        assert!(start >= latest && open.iter().all(|&end| start + length <= end), "{slice}");
        open.push(start + length);
        latest = start;
    }
}

/// The figure in the report's tooltip that starts with `ends`.
fn figure(report: &str, ends: &str) -> u64 {
    let rest = report.split_once(&format!("<title>{ends}: ")).unwrap().1;
    rest.split_once(' ').unwrap().0.replace(',', "").parse().unwrap()
}

#[test]
fn the_views_show_calls_waits_and_traffic() {
    let (events, report) = observe(&Built::new(PROGRAM), "", 10);
    for pe in 0..16 {
        let slices = slices(&events, &format!("PE {pe}"));
        assert_nested(&slices);
        let barriers = slices.iter().filter(|it| it["name"] == "shmem_barrier_all");
        assert!(barriers.map(|it| &it["args"]["at"]).eq([&json!("markup.c:20"); 10]), "PE {pe}");
        assert!(slices.iter().filter(|it| it["cat"] == "wait").count() >= 10, "PE {pe}");
    }
    // A channel moves at most 8 bytes a cycle.
    let transfers = slices(&events, "PE 0 DMA 0");
    assert_eq!(
        transfers.iter().filter(|it| it["args"]["cycles"].as_u64() >= Some(128)).count(),
        10
    );

    // The rest is the barriers' own few bytes.
    assert!((10_240..10_400).contains(&figure(&report, "PE 0 to PE 5")));
    let packets = ["0 to 1", "1 to 5", "0 to 4", "4 to 5"].map(|link| figure(&report, link) / 1280);
    assert_eq!(packets, [1, 1, 0, 0]);
    assert!(
        report.contains("&lt;img src=x") && !report.contains("<img") && !report.contains("<script")
    );
}

#[test]
fn a_run_ten_times_as_long_stays_within_the_stated_sizes() {
    let program = Built::new(PROGRAM);
    for rounds in [400, 4000] {
        let (events, report) = observe(&program, "", rounds);
        assert!(
            program.read("trace.json").len() < MOST_TRACE_BYTES && report.len() < MOST_REPORT_BYTES
        );
        let slices = slices(&events, "PE 3");
        assert_nested(&slices);
        // Merging loses no call.
        let calls = slices.iter().filter(|it| it["cat"] == "call");
        let calls: u64 = calls.map(|it| it["args"]["merged"].as_u64().unwrap_or(1)).sum();
        assert!((0..10).contains(&(calls - u64::from(rounds))), "{calls} calls in {rounds} rounds");
    }
    assert!(program.json("trace.json")["otherData"]["merged_within_cycles"].as_u64() > Some(0));
}

/// Replaces the page with what the browser has made of it.
const PROBE: &str = "<script>
    const all = selector => [...document.querySelectorAll(selector)];
    const isInside = (part, whole) => {
        const [a, b] = [part, whole].map(it => it.getBoundingClientRect());
        return a.left >= b.left - 1 && a.right <= b.right + 1 && a.top >= b.top - 1 && a.bottom <= b.bottom + 1;
    };
    document.documentElement.textContent = JSON.stringify({
        title: document.title,
        foreign: all('img, script, link').length - 1,
        sections: all('section').filter(it => it.offsetHeight > 60).map(it => it.id),
        cores: all('#mesh rect.core').length - 1,
        clipped: all('svg text').filter(it => !isInside(it, it.ownerSVGElement)).map(it => it.textContent),
        overflows: document.documentElement.scrollWidth > innerWidth,
        named: ['#problems', '#memory'].map(id => all(id)[0].textContent.includes(VARIABLE)),
    });
</script>";

fn chromium(page: &Path, action: &str) -> String {
    let profile = tempfile::tempdir().unwrap();
    let output = Command::new("chromium")
        .args(["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"])
        .arg(format!("--user-data-dir={}", profile.path().display()))
        .args(["--window-size=1320,2700", action])
        .arg(page)
        .output()
        .expect("chromium should be on the path");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// It leaves `report-16.png` and `report-256.png` in `target/tmp`.
#[test]
#[ignore = "needs Chromium"]
fn a_browser_shows_the_report_and_keeps_names_as_text() {
    let program = Built::new(PROGRAM);
    let page = program.folder.path().join("report.html");
    for (cores, mesh) in [(16, "--mesh 4x4"), (256, "--mesh 16x16")] {
        let (_, report) = observe(&program, mesh, 10);
        assert!(report.len() < MOST_REPORT_BYTES);
        chromium(
            &page,
            &format!("--screenshot={}/report-{cores}.png", env!("CARGO_TARGET_TMPDIR")),
        );

        fs::write(&page, report + &PROBE.replace("VARIABLE", &json!(VARIABLE).to_string()))
            .unwrap();
        let dom = chromium(&page, "--dump-dom");
        let found: Value =
            serde_json::from_str(&dom[dom.find('{').unwrap()..=dom.rfind('}').unwrap()]).unwrap();
        let expected = json!({
            "title": "program.elf: eshmem report",
            "foreign": 0,
            "sections": ["problems", "mesh", "matrix", "timeline", "functions", "stalls", "lines", "memory"],
            "cores": cores,
            "clipped": [],
            "overflows": false,
            "named": [true, true],
        });
        assert_eq!(found, expected);
    }
}

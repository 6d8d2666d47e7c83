//! The examples check their own results; these tests run them and pin what they print.

use eshmem_host::Program;

use crate::support::{build, job, succeed, under_chaos};

#[allow(dead_code)]
#[path = "../../examples/blur.rs"]
mod blur;

pub fn example(name: &str) -> Program {
    build(format!("device/examples/{name}.rs"), &[])
}

/// What the example prints on 16 PEs, after it has also passed on one and under chaos.
fn output(name: &str) -> String {
    let program = example(name);
    succeed(&job(&program).pes(1), "one PE");
    for (case, job) in under_chaos(&program, 0..4) {
        succeed(&job, &case);
    }
    succeed(&job(&program), "16 PEs").stdout
}

#[test]
fn hello() {
    let printed = output("hello");
    assert_eq!(printed.lines().count(), 16);
    assert!(printed.contains("Hello from PE 14 of 16, in row 3 and column 2\n"));
}

#[test]
fn cas_latency() {
    let printed = output("cas_latency");
    let rows = printed.lines().filter(|line| !line.starts_with('#'));
    let rows: Vec<Vec<u32>> = rows
        .map(|row| row.split_whitespace().map(|cell| cell.parse().unwrap()).collect())
        .collect();
    assert!(rows.iter().map(|row| row[0]).eq(1..=16));
    // A remote read alone takes 30 ns.
    assert!(rows[1..].iter().all(|row| (30..100).contains(&row[1])), "{printed}");
}

#[test]
fn ring() {
    assert_eq!(output("ring"), "3 laps: 48 hops, sum 360\n");
}

#[test]
fn pi() {
    assert!(output("pi").starts_with("pi is about 3.1"));
}

#[test]
fn heat() {
    assert!(output("heat").starts_with("after 40 steps: 1000.0 in all"));
}

#[test]
fn cannon() {
    const CYCLES_AT_16_GFLOPS: u64 = 2 * 128 * 128 * 128 * 600 / 16_000;
    let printed = output("cannon");
    let cycles = printed.strip_prefix("128x128 on 4x4 PEs: ").unwrap().split(' ').next().unwrap();
    assert!(cycles.parse::<u64>().unwrap() <= CYCLES_AT_16_GFLOPS, "{printed}");
}

/// The cycles that an example prints after `start`, which must be within 5% of those pinned.
fn pinned_cycles(name: &str, start: &str, pinned: u64) -> u64 {
    let printed = output(name);
    let cycles = printed.strip_prefix(start).expect(&printed).split(' ').next().unwrap();
    let cycles: u64 = cycles.parse().unwrap();
    assert!(cycles.abs_diff(pinned) <= pinned / 20, "pinned at {pinned}: {printed}");
    cycles
}

#[test]
fn fft() {
    assert!(pinned_cycles("fft", "128x128 on 16 PEs: ", 121_300) <= 150_000);
}

#[test]
fn nbody() {
    pinned_cycles("nbody", "512 bodies on 16 PEs: ", 474_500);
}

#[test]
fn sort() {
    assert!(output("sort").starts_with("sorted 4096 keys"));
}

#[test]
fn blur() {
    let (program, image) = (example("blur"), blur::chessboard());
    for (case, job) in under_chaos(&program, 0..2) {
        assert!(blur::blur_on_mesh(job, &image).unwrap().0 == blur::blur_here(&image), "{case}");
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    image.save(file.path()).unwrap();
    assert!(blur::Image::open(file.path()).unwrap() == image);
}

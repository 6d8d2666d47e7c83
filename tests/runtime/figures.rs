//! Sizes and emulated cycles that the docs promise.

use crate::examples::example;
use crate::support::{self, job, succeed, test_program};

#[test]
fn hello_world_fits_in_two_kib() {
    assert!(example("hello").footprint().total() <= 2048);
}

#[test]
fn only_a_program_that_puts_and_wants_speed_has_the_long_barrier() {
    let barriers = |source: &str, level| {
        let program = support::build(source, &["--opt-level", level]);
        let has = |name| program.symbols().iter().any(|it| it.name.ends_with(name));
        (has("barrier::meet"), has("barrier::confirm_and_meet"))
    };
    assert_eq!(barriers("benchmarks/c/broadcast.c", "2"), (true, false));
    assert_eq!(barriers("benchmarks/c/barrier.c", "2"), (false, true));
    assert_eq!(barriers("benchmarks/c/barrier.c", "s"), (true, false));
}

#[test]
fn a_small_program_leaves_room_for_big_buffers_and_puts_them_fast() {
    let program = test_program("small");
    assert!(program.footprint().total() <= 4096, "{} bytes", program.footprint().total());
    let cycles: u32 = succeed(&job(&program), "small").stdout.trim().parse().unwrap();
    assert!((2048..=2200).contains(&cycles), "an 8 KiB put takes {cycles} cycles");
}

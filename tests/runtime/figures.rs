//! Sizes and emulated cycles that the docs promise.

use crate::examples::example;
use crate::support::{job, succeed, test_program};

#[test]
fn hello_world_fits_in_two_kib() {
    assert!(example("hello").footprint().total() <= 2048);
}

#[test]
fn a_small_program_leaves_room_for_big_buffers_and_puts_them_fast() {
    let program = test_program("small");
    assert!(program.footprint().total() <= 4096, "{} bytes", program.footprint().total());
    let cycles: u32 = succeed(&job(&program), "small").stdout.trim().parse().unwrap();
    assert!((2048..=2200).contains(&cycles), "an 8 KiB put takes {cycles} cycles");
}

//! Frames that vary, or that pointers tie to the caller's, in functions that run out of registers.

use crate::levels::{OTHERS, QUICK, assert_prints, cc};

/// What `frames.c` prints when GCC builds it for the host.
const PRINTED: &str = "9 1\n916119\n1645159\n516519\n";

fn check(levels: &[&str]) {
    levels.iter().for_each(|flags| assert_prints(&cc("frames.c", flags), PRINTED, flags));
}

#[test]
fn every_kind_of_frame_has_room() {
    check(&QUICK[..2]);
}

#[test]
#[ignore = "twelve more builds"]
fn every_kind_of_frame_has_room_at_other_levels() {
    check(&[&QUICK[2..], OTHERS].concat());
}

//! Arithmetic that LLVM gets wrong with its default options.

use crate::{levels::assert_prints, support::build};

#[test]
fn a_wide_constant_factor_keeps_its_high_word() {
    let product = (0..3).fold(7u64, |wide, _| wide.wrapping_sub(wide << 42));
    let program = build("tests/answers/programs/wide_product.rs", &["--opt-level", "1"]);
    assert_prints(&program, &format!("{product:x}\n"), "level 1");
}

//! Jumps through registers, and the addresses of code.

use std::{fs, process::Command};

use crate::{
    levels::{OTHERS, QUICK, assert_prints, cc, try_cc},
    support::{build, repository},
};

/// What `jumps.c` prints when GCC builds it for the host.
const PRINTED: &str = "36\n26 10\na 17 9 2\n-15\n1 -12\n 9 -7 36 7 -5 12\n0 -8\n";

fn check_c(levels: &[&str]) {
    levels.iter().for_each(|flags| assert_prints(&cc("jumps.c", flags), PRINTED, flags));
}

#[test]
fn switches_gotos_and_tail_calls_go_where_they_should() {
    check_c(QUICK);
}

#[test]
#[ignore = "ten more builds"]
fn switches_gotos_and_tail_calls_go_where_they_should_at_other_levels() {
    check_c(OTHERS);
}

#[test]
fn a_match_in_a_loop_after_another_match() {
    for level in ["1", "2", "3", "s", "z"] {
        let program = build("tests/answers/programs/matches.rs", &["--opt-level", level]);
        assert_prints(&program, "935287111\n", level);
    }
}

#[test]
fn a_sum_with_a_label_that_cannot_be_followed_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("offsets.c");
    let text = "
        volatile int one = 1;
        __attribute__((noinline)) int narrow(int k) {
          static const short offsets[] = {&&a - &&a, &&b - &&a};
          void *volatile base = &&a;
          goto *(base + offsets[k]);
          a: one++;
          b: return one;
        }
        int main(void) { return narrow(one); }";
    fs::write(&source, text).unwrap();
    for flags in ["-O0", "-O2"] {
        let errors = try_cc(&source, flags).expect_err(flags);
        assert!(errors.contains("`narrow`: it jumps to a label plus an offset"), "{errors}");
    }
}

/// The first release did not have clang trap unreachable code, and users keep their objects.
#[test]
fn objects_made_with_the_first_releases_flags_link() {
    const FLAGS: &str = "--target=riscv32 -march=rv32imf_zicond -mabi=ilp32f -mno-relax \
        -nostdlibinc -ffunction-sections -fdata-sections -O2 -fno-lto -c";
    let folder = tempfile::tempdir().unwrap();
    let object = folder.path().join("jumps.o");
    let names = std::env::var("ESHMEM_CLANG").into_iter();
    let names = names.chain((18..=22).rev().map(|n| format!("clang-{n}"))).chain(["clang".into()]);
    let compile = |name: String| {
        let mut clang = Command::new(name);
        clang.args(FLAGS.split_whitespace()).arg("-I").arg(repository("device/libc/include"));
        clang.arg(repository("tests/answers/programs/jumps.c")).arg("-o").arg(&object).status().ok()
    };
    assert!(names.into_iter().find_map(compile).expect("there is no clang").success());
    assert_prints(&try_cc(&object, "-O2").unwrap(), PRINTED, "an old object");
}

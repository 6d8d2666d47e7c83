//! Csmith's programs, which are rich in the pointers, unions and bit-fields that ours lack.

use std::process::Command;

use crate::c::C;
use crate::compare::{Source, ready_made_test, seeds_or};
use crate::language::Language;

/// Small programs whose results do not depend on the size of a pointer or on aligned fields.
const OPTIONS: &str = "--no-argc --max-funcs 4 --no-packed-struct --no-longlong";
/// A plain `char` is signed on the usual hosts.
const FLAGS: [&str; 2] = ["-I/usr/include/csmith", "-funsigned-char"];

#[test]
#[ignore = "needs Debian's csmith and libcsmith-dev"]
fn csmiths_programs_print_their_native_checksums() {
    let (seeds, mut compared) = (seeds_or(0..100), 0);
    // Csmith leaves a file in the folder in which it runs.
    let folder = tempfile::tempdir().unwrap();
    for seed in seeds.clone() {
        let mut csmith = Command::new("csmith");
        csmith.current_dir(&folder).args(OPTIONS.split(' ')).args(["--seed", &seed.to_string()]);
        let text = csmith.output().expect("csmith is on the path").stdout;
        let source = Source::new(&String::from_utf8(text).unwrap(), "c");
        let native = source.compile(C::native_build(&source.path).args(FLAGS), "native").unwrap();
        // Some of its programs never end.
        let output = Command::new("timeout").arg("0.2").arg(native).output().unwrap();
        if !output.status.success() {
            continue;
        }
        let expected = String::from_utf8(output.stdout).unwrap();
        for level in C::LEVELS {
            let printed = source.emulate(C::device_build(&source.path, level).args(FLAGS));
            assert!(
                printed.as_ref() == Ok(&expected),
                "seed {seed} at level {level}: {printed:?}\n\n{}",
                ready_made_test(&format!("csmith_{seed}.c"), &source.path, &expected)
            );
        }
        compared += 1;
    }
    assert!(compared >= seeds.count() / 2, "only {compared} programs end");
}

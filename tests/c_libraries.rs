//! The C and C++ libraries, beside the host's own.

mod support;

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Output};

use eshmem_host::Program;
use support::{eshmem, job, repository, succeed};

const LEVELS: [&str; 6] = ["-O0", "-O1", "-O2", "-O3", "-Os", "-Oz"];

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

fn cc(folder: &Path) -> Command {
    let mut cc = eshmem();
    cc.current_dir(folder).arg("cc");
    cc
}

fn compile(compiler: &mut Command) {
    let output = compiler.output().unwrap();
    assert!(output.status.success(), "{compiler:?}: {}", stderr(&output));
}

/// Checks that a file in `tests/c` prints the same, and ends alike, at these levels as natively.
/// It reads the `.in` file of its name, if there is one.
fn compare_with_native(name: &str, levels: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    let (folder, source) = (folder.path(), repository("tests/c").join(name));
    let input = fs::read(source.with_extension("in")).unwrap_or(b"12 -3\r\n4 and more\n".into());
    fs::write(folder.join("input"), input).unwrap();
    let run = |command: &mut Command| {
        command.current_dir(folder).stdin(File::open(folder.join("input")).unwrap());
        command.args(["-vqn5", "-n", "6", "--si=7", "--size", "8", "-x", "file", "-v"]);
        command.env("GREETING", "hi").output().unwrap()
    };
    let mut native = Command::new(if name.ends_with(".c") { "cc" } else { "c++" });
    compile(native.arg(&source).args(["-w", "-lm", "-o"]).arg(folder.join("native")));
    let expected = run(&mut Command::new(folder.join("native")));
    assert!(!expected.stdout.is_empty());
    for level in levels {
        compile(cc(folder).arg(level).arg(&source));
        let found = run(eshmem().args(["run", "-n1", "--timeout=120", "--files=.", "a.out", "--"]));
        assert_eq!(found.status, expected.status, "{name} {level}: {}", stderr(&found));
        let texts = [&found, &expected].map(|output| String::from_utf8_lossy(&output.stdout));
        let difference = texts[0].lines().zip(texts[1].lines()).find(|(ours, its)| ours != its);
        assert!(texts[0] == texts[1], "{name} {level}: {difference:?}");
    }
}

#[test]
fn the_c_library_agrees_with_the_hosts() {
    let formats = ["formats/printing.c", "formats/scanning.c", "formats/numbers.c"];
    for name in ["library.c", "posix.c"].into_iter().chain(formats) {
        compare_with_native(name, &["-O2"]);
    }
    compare_with_native("formats/hex_and_positional.c", &LEVELS);
}

const CXX_PROGRAMS: [&str; 5] =
    ["library.cpp", "cxx/containers.cpp", "cxx/input.cpp", "cxx/numerics.cpp", "cxx/streams.cpp"];

#[test]
fn the_cxx_library_agrees_with_the_hosts() {
    for name in CXX_PROGRAMS {
        compare_with_native(name, &["-Os"]);
    }
    compare_with_native("cxx/string_with_nul.cpp", &LEVELS);
}

#[test]
#[ignore = "builds large C++ programs many times"]
fn the_cxx_library_agrees_at_every_level() {
    for name in CXX_PROGRAMS {
        compare_with_native(name, &LEVELS);
    }
}

#[test]
fn an_impossible_format_stops_the_run_and_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let source = r#"#include <stdio.h>
        int main(int n, char **v) { return n == 2 ? printf(v[1], 1, 2) : sscanf(v[2], v[1], v); }"#;
    fs::write(folder.path().join("format.c"), source).unwrap();
    compile(cc(folder.path()).arg("format.c"));
    let program = Program::open(folder.path().join("a.out")).unwrap();
    for (arguments, expected) in [
        (&["%1$d %d"][..], "numbers some arguments"),
        (&["%2$d"], "skips argument 1"),
        (&["%0$d"], "names argument 0"),
        (&["%1$d %1$f"], "two types"),
        (&["%m"], "strerror"),
        (&["%ms", "text"], "string constants"),
    ] {
        let run = job(&program).pes(1).arguments(arguments.iter().copied()).capture().unwrap();
        assert!(run.outcome.diagnosis().contains(expected), "{}", run.outcome.diagnosis());
        assert_eq!(run.stdout, "");
    }
}

#[test]
fn a_program_that_only_prints_carries_no_stream_buffers() {
    let folder = tempfile::tempdir().unwrap();
    let source = "#include <iostream>
        int main() { std::cout << std::hex << \"Hello \" << 42 << ' ' << 0.5f << std::endl; }";
    fs::write(folder.path().join("hello.cpp"), source).unwrap();
    compile(cc(folder.path()).arg("hello.cpp"));
    let program = Program::open(folder.path().join("a.out")).unwrap();
    assert_eq!(succeed(&job(&program).pes(1), "hello.cpp").stdout, "Hello 2a 0.5\n");
    let bytes = program.footprint().total();
    assert!(bytes < 400, "it takes {bytes} bytes");
}

#[test]
fn cxx_objects_link_and_what_would_throw_stops_the_run() {
    let folder = tempfile::tempdir().unwrap();
    let source = "#include <iostream>
        volatile char most_of_sram[29000];
        int main(int, char **words) { std::cout << most_of_sram[0] + std::stoi(words[1]); }";
    fs::write(folder.path().join("number.cpp"), source).unwrap();
    compile(cc(folder.path()).args(["-std=c++11", "-c", "number.cpp"]));
    compile(cc(folder.path()).arg("number.o"));
    let job = job(&Program::open(folder.path().join("a.out")).unwrap()).pes(1);
    assert_eq!(succeed(&job.clone().arguments(["7"]), "number.cpp").stdout, "7");
    let run = job.arguments(["x"]).capture().unwrap();
    assert_eq!((run.outcome.status(), &*run.stderr), (101, "stoi: \"x\" is no number\n"));
}

#[test]
fn without_libcxx_the_build_says_what_to_install() {
    let folder = tempfile::tempdir().unwrap();
    let without = |name: &str| {
        let source = repository("tests/c").join(name);
        cc(folder.path()).env("ESHMEM_LIBCXX", "nowhere").arg(source).output().unwrap()
    };
    let refused = without("library.cpp");
    assert!(!refused.status.success() && stderr(&refused).contains("apt install libc++-"));
    // This one uses C's headers alone.
    assert!(without("spellings.cpp").status.success());
}

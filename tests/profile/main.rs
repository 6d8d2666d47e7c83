//! `run --profile` and `disasm --function`, against the emulator's own counters.

#[path = "../../host/library/tests/support/mod.rs"]
mod elf;
mod listing;
mod profile;
#[path = "../support/mod.rs"]
mod support;

/// Runs the command, which must succeed, and gives its standard output and error.
fn eshmem(words: &[&str]) -> [String; 2] {
    let output = support::eshmem().args(words).output().unwrap();
    let printed = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success(), "{words:?}: {}", printed[1]);
    printed
}

/// Runs the command, which must refuse, and gives its reason.
fn refusal(words: &[&str]) -> String {
    let output = support::eshmem().args(words).output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{words:?}");
    String::from_utf8(output.stderr).unwrap()
}

/// Such as `main.c:12`, for the first line of a file that holds `text`.
fn place(file: &str, text: &str) -> String {
    let source = std::fs::read_to_string(support::repository(file)).unwrap();
    let line = 1 + source.lines().position(|line| line.contains(text)).unwrap();
    format!("{}:{line}", file.rsplit('/').next().unwrap())
}

//! Diagnoses, `--check`, `--trace`, `--report` and `size`, on programs built by the real command.

mod buggy;
mod mistakes;
mod sound;
#[path = "../support/mod.rs"]
mod support;
mod terminal;
mod views;

use std::path::{Path, PathBuf};

use tempfile::TempDir;

/// A program's ELF file, in a folder of its own that also takes the files that runs write.
struct Built {
    folder: TempDir,
    elf: PathBuf,
}

struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Built {
    fn new(source: impl AsRef<Path>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let elf = folder.path().join("program.elf");
        let built = support::eshmem()
            .arg("build")
            .arg(source.as_ref())
            .arg("-o")
            .arg(&elf)
            .output()
            .unwrap();
        assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
        Self { folder, elf }
    }

    fn command(&self, words: &str) -> std::process::Command {
        let (subcommand, options) = words.split_once(' ').unwrap_or((words, ""));
        let mut command = support::eshmem();
        command.arg(subcommand).arg(&self.elf).args(options.split_whitespace().map(|word| {
            if word.ends_with(".json") || word.ends_with(".html") {
                self.folder.path().join(word)
            } else {
                word.into()
            }
        }));
        command
    }

    fn eshmem(&self, words: &str) -> Run {
        let output = self.command(words).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Run { status: output.status.code().unwrap(), stdout, stderr }
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }
}

/// The Rust, C and C++ files in a folder of the repository, as paths from its top.
fn sources(folder: &str) -> Vec<String> {
    let names = std::fs::read_dir(support::repository(folder)).unwrap();
    let paths = names.map(|entry| format!("{folder}/{}", entry.unwrap().file_name().display()));
    let mut paths: Vec<_> =
        paths.filter(|path| [".rs", ".c", ".cpp"].iter().any(|end| path.ends_with(end))).collect();
    paths.sort();
    paths
}

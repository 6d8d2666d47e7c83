//! Builds a program for the host and for the chip, and compares what the two print.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use eshmem_host::Program;
use tempfile::TempDir;

use crate::generator;
use crate::language::Language;
use crate::support::job;

/// Unoptimised code in DRAM takes hundreds of cycles an instruction.
const MOST_CYCLES: u64 = 5_000_000_000;

/// A source file in a folder of its own.
pub struct Source {
    pub path: PathBuf,
    folder: TempDir,
}

impl Source {
    pub fn new(text: &str, extension: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("generated").with_extension(extension);
        fs::write(&path, text).unwrap();
        Self { path, folder }
    }

    /// Has a compiler write its output into the folder, or returns what it said against that.
    pub fn compile(&self, compiler: &mut Command, name: &str) -> Result<PathBuf, String> {
        self.compile_with_log(compiler, name).map(|(path, _)| path)
    }

    fn compile_with_log(
        &self,
        compiler: &mut Command,
        name: &str,
    ) -> Result<(PathBuf, String), String> {
        let path = self.folder.path().join(name);
        let output = compiler.arg("-o").arg(&path).output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        if output.status.success() { Ok((path, log)) } else { Err(log) }
    }

    /// What the program prints on the emulator, or how it fails to build or to end well.
    pub fn emulate(&self, build: &mut Command) -> Result<String, String> {
        self.emulate_with_log(build).0
    }

    /// The same, and what the build said.
    pub fn emulate_with_log(&self, build: &mut Command) -> (Result<String, String>, String) {
        match self.compile_with_log(build, "device.elf") {
            Ok((elf, log)) => (Self::run(&Program::open(elf).unwrap()), log),
            Err(log) => (Err(log), String::new()),
        }
    }

    fn run(program: &Program) -> Result<String, String> {
        let run = job(program).pes(1).max_cycles(MOST_CYCLES).capture().unwrap();
        if run.outcome.success() {
            Ok(run.stdout)
        } else {
            Err(run.outcome.diagnosis().to_string())
        }
    }
}

/// The functions of some seeds as one program, and what it prints natively.
struct Batch {
    source: Source,
    expected: String,
    function_count: usize,
}

impl Batch {
    fn new<L: Language>(seeds: Range<u64>) -> Self {
        let cases: Vec<_> = seeds.clone().map(generator::case::<L>).collect();
        let function_count = cases.iter().map(|case| case.function_count).sum();
        let (functions, entries): (String, Vec<_>) =
            cases.into_iter().map(|case| (case.source, case.entry)).unzip();
        let source = Source::new(&L::program(&functions, &entries), L::EXTENSION);
        let native = source.compile(&mut L::native_build(&source.path), "native");
        let native = native.unwrap_or_else(|errors| panic!("seeds {seeds:?}: {errors}"));
        let output = Command::new(native).output().unwrap();
        assert!(output.status.success(), "seeds {seeds:?} fail natively");
        let expected = String::from_utf8(output.stdout).unwrap();
        assert_eq!(expected.lines().count(), entries.len());
        Self { source, expected, function_count }
    }

    fn difference<L: Language>(&self, level: &str, layout: &str) -> Option<String> {
        let mut build = L::device_build(&self.source.path, level);
        match self.source.emulate(build.args(["--layout", layout])) {
            Ok(printed) if printed == self.expected => None,
            Ok(printed) => Some(format!("it prints {}", printed.trim())),
            Err(failure) => Some(failure),
        }
    }
}

/// Compares the functions of `seeds` at each of `levels`, and returns how many there are.
pub fn compare<L: Language>(seeds: Range<u64>, layout: &str, levels: &[&str]) -> usize {
    let batch = Batch::new::<L>(seeds.clone());
    for level in levels {
        if let Some(difference) = batch.difference::<L>(level, layout) {
            report::<L>(seeds, level, layout, &batch, &difference);
        }
    }
    batch.function_count
}

/// Halves a batch that differs for as long as one half still does, and fails with that as a test.
fn report<L: Language>(
    seeds: Range<u64>,
    level: &str,
    layout: &str,
    batch: &Batch,
    difference: &str,
) -> ! {
    let middle = seeds.start.midpoint(seeds.end);
    if middle > seeds.start {
        for half in [seeds.start..middle, middle..seeds.end] {
            let batch = Batch::new::<L>(half.clone());
            if let Some(difference) = batch.difference::<L>(level, layout) {
                report::<L>(half, level, layout, &batch, &difference);
            }
        }
    }
    let name = format!("seed_{}.{}", seeds.start, L::EXTENSION);
    let test = ready_made_test(&name, &batch.source.path, &batch.expected);
    panic!("seeds {seeds:?} at level {level} with layout {layout}: {difference}\n\n{test}");
}

/// Keeps a program, headed by what it must print, and returns its place and text.
pub fn ready_made_test(name: &str, source: &Path, expected: &str) -> String {
    let heading: String = expected.lines().map(|line| format!("// Prints: {line}\n")).collect();
    let text = heading + &fs::read_to_string(source).unwrap();
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(&kept, &text).unwrap();
    format!("{text}\nThis test is kept as {}", kept.display())
}

/// `ESHMEM_SEEDS=FIRST..END` replaces the usual seeds.
pub fn seeds_or(usual: Range<u64>) -> Range<u64> {
    let Ok(range) = env::var("ESHMEM_SEEDS") else { return usual };
    let (first, end) = range.split_once("..").expect("ESHMEM_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

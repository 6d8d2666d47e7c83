//! The real `eshmem` binary, from a Rust source file to its results.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

const SOURCE: &str = r#"#![no_std]
#![no_main]

use eshmem::prelude::*;

symmetric! {
    static INPUT: [Sym<u32>; 2];
    static TOTAL: Sym<u32>;
}

#[eshmem::main]
fn main(shmem: Shmem) {
    let me = shmem.my_pe().number();
    TOTAL.store(shmem.world().sum(INPUT[0].load() * me as u32 + INPUT[1].load()));
    for argument in shmem.args().filter(|_| me == 0) {
        println!("{argument:?} {:>6.2}", TOTAL.load() as f32);
    }
    assert!(INPUT[0].load() != 0, "no input");
}
"#;

fn folder() -> TempDir {
    let folder = TempDir::with_prefix("déjà vu ").unwrap();
    fs::write(folder.path().join("total.rs"), SOURCE).unwrap();
    folder
}

/// The status, standard output and standard error.
fn run(program: &str, folder: &TempDir, arguments: &str) -> (i32, String, String) {
    let output = Command::new(program).current_dir(folder).args(arguments.split(' ')).output();
    let output = output.unwrap_or_else(|error| panic!("cannot start {program}: {error}"));
    let [stdout, stderr] = [output.stdout, output.stderr].map(|s| String::from_utf8(s).unwrap());
    (output.status.code().unwrap(), stdout, stderr)
}

fn eshmem(folder: &TempDir, arguments: &str) -> (i32, String, String) {
    run(env!("CARGO_BIN_EXE_eshmem"), folder, arguments)
}

#[test]
fn a_source_file_takes_data_and_arguments() {
    let folder = folder();
    fs::write(folder.path().join("in.bin"), [10, 0, 0, 0, 1, 0, 0, 0]).unwrap();
    let arguments = "run -n 3 total.rs --set INPUT=in.bin --collect TOTAL --json out.json -- -é";
    let (status, stdout, stderr) = eshmem(&folder, arguments);
    assert_eq!((status, &*stdout), (0, "\"total\"  33.00\n\"-é\"  33.00\n"), "{stderr}");
    let result = fs::read(folder.path().join("out.json")).unwrap();
    let result: Value = serde_json::from_slice(&result).unwrap();
    assert_eq!(result["pes"][2]["symbols"], json!({ "TOTAL": "21000000" }));
}

#[test]
fn a_built_file_runs_and_reports_its_panic() {
    let folder = folder();
    assert_eq!(eshmem(&folder, "build total.rs").0, 0);
    let (status, stdout, stderr) = eshmem(&folder, "run total.elf");
    assert_eq!((status, &*stdout), (101, "\"total.elf\"   0.00\n"), "{stderr}");
    assert!(stderr.starts_with("PEs 0-15 panicked at "), "{stderr}");
    assert!(stderr.contains("total.rs:18:\nno input\n  backtrace:\n"), "{stderr}");
    assert!(stderr.ends_with("    main at total.rs:18\n"), "{stderr}");
}

#[test]
fn building_never_overwrites_the_source() {
    let folder = folder();
    let (status, _, stderr) = eshmem(&folder, "build total.rs -o ./total.rs");
    assert!(status == 1 && stderr.contains("is an input"), "{stderr}");
    assert_eq!(fs::read_to_string(folder.path().join("total.rs")).unwrap(), SOURCE);
}

/// Each instruction's address, bits and mnemonic.
fn instructions(listing: &str) -> Vec<String> {
    let instruction = |line: &str| {
        let (address, rest) = line.split_once(':')?;
        let address = u32::from_str_radix(address.trim(), 16).ok()?;
        let is_bits = |word: &&str| word.len() == 4 && u16::from_str_radix(word, 16).is_ok();
        let count = rest.split_whitespace().take_while(is_bits).count();
        let words: Vec<_> = rest.split_whitespace().take(count + 1).collect();
        Some(format!("{address:x} {}", words.join(" ")))
    };
    listing.lines().filter_map(instruction).collect()
}

#[test]
#[ignore = "needs GNU binutils for the Epiphany"]
fn gnu_objdump_reads_our_files_as_we_do() {
    let folder = folder();
    for layout in ["sram", "cold-in-dram", "all-in-dram"] {
        assert_eq!(eshmem(&folder, &format!("build total.rs --layout {layout} -o out.elf")).0, 0);
        let (status, theirs, warnings) = run("epiphany-elf-objdump", &folder, "-d -z out.elf");
        assert_eq!((status, &*warnings), (0, ""));
        assert!(
            theirs.contains("file format elf32-epiphany") && theirs.contains("<__eshmem_start>:")
        );
        let [mut ours, mut theirs] =
            [eshmem(&folder, "disasm out.elf").1, theirs].map(|l| instructions(&l));
        ours.sort();
        theirs.sort();
        assert!(ours.len() > 100);
        assert_eq!(ours, theirs, "{layout}");
    }
}

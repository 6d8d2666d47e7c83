//! GNU's assembler and objdump as the judges of this crate.

mod samples;

use std::fs;
use std::path::Path;
use std::process::Command;

use eshmem_isa::{Disassembled, Encoded, Instruction, Width};
use eshmem_isa::{assemble, disassemble};

const LONG_SAMPLES: usize = 400_000;

fn gnu(tool: &str, folder: &Path, arguments: &str) -> String {
    let tool = format!("epiphany-elf-{tool}");
    let output = Command::new(&tool).current_dir(folder).args(arguments.split(' ')).output();
    let output = output.unwrap_or_else(|error| panic!("{tool} must be on PATH: {error}"));
    assert!(output.status.success(), "{:.2000}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn gnu_assemble(text: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.s"), text).unwrap();
    gnu("as", folder.path(), "in.s -o in.o");
    gnu("ld", folder.path(), "-Ttext=0x100 -e 0 in.o -o in.elf");
    gnu("objcopy", folder.path(), "-O binary -j .text in.elf out.bin");
    fs::read(folder.path().join("out.bin")).unwrap()
}

/// Ours and objdump's text for each encoding. NOPs between them keep objdump in step.
fn listings(encodings: impl Iterator<Item = Encoded>) -> Vec<(Disassembled, String)> {
    let nops = [0xA2, 0x01].repeat(3);
    let slot = |encoded: Encoded| encoded.bytes().chain(nops.clone()).take(8);
    let bytes: Vec<u8> = encodings.flat_map(slot).collect();
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.bin"), &bytes).unwrap();
    let listing = gnu("objdump", folder.path(), "-D -z -EL -b binary -m epiphany32 in.bin");
    let pairs = listing.lines().filter_map(|line| {
        let [address, _, text] = line.split('\t').collect::<Vec<_>>()[..] else { return None };
        let address = u32::from_str_radix(address.trim().strip_suffix(':')?, 16).ok()?;
        let ours = disassemble(&bytes[address as usize..], address).next()?;
        address.is_multiple_of(8).then(|| (ours, text.to_owned()))
    });
    let pairs: Vec<_> = pairs.collect();
    assert_eq!(pairs.len(), bytes.len() / 8, "objdump lost its place");
    pairs
}

/// Whether objdump's other text for an encoding is one of the known differences.
fn is_known_difference(ours: &Disassembled, theirs: &str) -> bool {
    let (text, bits) = (ours.to_string(), ours.encoded.bits);
    match ours.instruction {
        // GNU knows instructions that the Epiphany-III's manual does not have.
        None => {
            let others = ["snop", "swi 0x", "fext", "fdep", "lfsr", "frecip", "fsqrt"];
            others.iter().any(|mnemonic| theirs.starts_with(mnemonic))
        }
        // The chip ignores these four bits, and objdump knows only the value that `as` writes.
        Some(Instruction::MoveImmediate { .. } | Instruction::MoveTop { .. }) => {
            ours.encoded.width == Width::Long && bits >> 16 & 0xF != 2 && theirs == "*unknown*"
        }
        // objdump has three ways to write an offset of zero.
        Some(Instruction::Load { .. } | Instruction::Store { .. }) => {
            text == theirs.replace("-0x0", "+0x0") || text.replace(",+0x0]", "]") == theirs
        }
        // objdump leaves out the registers of the 16-bit FABS.
        Some(Instruction::FpuUnary { .. }) => text.starts_with("fabs") && theirs == "fabs rd,rn",
        Some(_) => text.contains("debugcmd") && text == theirs.replace("???", "debugcmd"),
    }
}

fn assert_objdump_agrees(encodings: impl Iterator<Item = Encoded>) {
    let differences: Vec<_> = listings(encodings)
        .into_iter()
        .filter(|(ours, theirs)| ours.to_string() != *theirs && !is_known_difference(ours, theirs))
        .map(|(ours, theirs)| format!("{:08x}: `{ours}`, objdump `{theirs}`", ours.encoded.bits))
        .collect();
    assert!(
        differences.is_empty(),
        "{} differ:\n{:.2000}",
        differences.len(),
        differences.join("\n")
    );
}

#[test]
#[ignore = "needs GNU binutils for the Epiphany"]
fn objdump_agrees_on_every_short_encoding() {
    assert_objdump_agrees(samples::short());
}

#[test]
#[ignore = "needs GNU binutils for the Epiphany"]
fn objdump_agrees_on_long_encodings() {
    assert_objdump_agrees(samples::long(LONG_SAMPLES));
}

#[test]
#[ignore = "needs GNU binutils for the Epiphany"]
fn gnu_as_agrees_on_every_short_and_many_long_instructions() {
    let lines: Vec<_> = samples::short()
        .chain(samples::long(LONG_SAMPLES))
        .filter_map(|encoded| Instruction::decode(encoded.bits))
        .filter(|&instruction| samples::has_text(instruction))
        // GNU never chooses the 16-bit FABS.
        .map(|instruction| instruction.to_string().replace("fabs", "fabs.l"))
        .filter(|text| !text.contains("debugcmd"))
        .collect();
    assert!(lines.len() > 150_000);
    let theirs = gnu_assemble(&(lines.join("\n") + "\n"));
    let mut rest = &theirs[..];
    let mut differences = Vec::new();
    for line in lines {
        let (ours, theirs) =
            (assemble(&line, 0, |_| None).unwrap().bytes, Encoded::read(rest).unwrap());
        if Encoded::read(&ours) != Some(theirs) {
            differences.push(format!("`{line}`: {ours:02x?}, GNU {:08x}", theirs.bits));
        }
        rest = &rest[if theirs.width == Width::Short { 2 } else { 4 }..];
    }
    assert!(
        differences.is_empty(),
        "{} differ:\n{:.2000}",
        differences.len(),
        differences.join("\n")
    );
}

#[test]
#[ignore = "needs GNU binutils for the Epiphany"]
fn gnu_as_agrees_on_the_syntax() {
    assert_gnu_as_agrees(include_str!("syntax.s"));
}

#[test]
#[ignore = "needs GNU binutils for the Epiphany"]
fn gnu_as_agrees_on_macros() {
    assert_gnu_as_agrees(include_str!("macros.s"));
}

fn assert_gnu_as_agrees(text: &str) {
    let list = |bytes: &[u8]| -> Vec<_> {
        disassemble(bytes, 0x100).map(|line| (line.encoded.bits, line.to_string())).collect()
    };
    let (ours, theirs) = (assemble(text, 0x100, |_| None).unwrap().bytes, gnu_assemble(text));
    list(&ours).into_iter().zip(list(&theirs)).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
    assert_eq!(ours.len(), theirs.len());
}

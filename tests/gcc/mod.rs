//! `eshmem cc` in the place of the eSDK's `e-gcc`.

use std::fs;
use std::path::Path;

use eshmem_host::{PeState, Program};

use crate::support::{job, repository};
use crate::{cc, cc_succeeds, open, stderr};

/// Builds programs of this folder, and returns the result with what the command has said.
fn built(arguments: &str) -> (Program, String) {
    let folder = tempfile::tempdir().unwrap();
    let elf = folder.path().join("program");
    let said = cc_succeeds(&repository("tests/gcc"), &format!("{arguments}|-o|{}", elf.display()));
    (open(&elf), said)
}

fn assert_ends_with(status: i32, job: eshmem_host::Job, case: &str) {
    let outcome = job.pes(1).capture().unwrap().outcome;
    assert_eq!(outcome.pes[0].state, PeState::Exited(status), "{case}: {}", outcome.diagnosis());
}

#[test]
fn assembly_works_beside_c() {
    for case in [
        "--esdk|inline.c",
        "-O2|inline.c",
        "--esdk|--layout|all-in-dram|-Os|inline.c",
        "--esdk|calls.c|calls.S",
        "-O3|calls.c|calls.S",
    ] {
        assert_ends_with(0, job(&built(case).0), case);
    }
}

#[test]
fn a_program_may_be_all_assembly() {
    assert_ends_with(42, job(&built("-Tinternal.ldf|-nostartfiles|alone.s").0), "alone.s");
}

#[test]
fn memory_is_laid_out_as_under_the_esdk() {
    for script in ["internal", "fast", "legacy"] {
        let flags = "-O2|-mlong-calls|-mfp-mode=round-nearest|-le-lib|sections.c|sections_too.c";
        let (program, said) = built(&format!("-Wl,-T,bsps/current/{script}.ldf|{flags}"));
        assert!(!said.contains("warning"), "{said}");
        assert_ends_with(0, job(&program).set("only_the_host_writes", &[5]), script);
        let address = program.variable("only_the_host_reads").unwrap().address;
        assert_eq!(address >> 24 == 0x8e, script == "legacy", "{address:#x}");
        assert!(program.sections().iter().all(|it| !(0x40..0x100).contains(&it.address)));
    }
    assert_ends_with(0, job(&built("sections.c|sections_too.c").0), "with no script");
}

#[test]
fn objects_and_archives_keep_what_the_link_needs() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let sources = ["calls.c", "calls.S"].map(|name| repository("tests/gcc").join(name));
    cc_succeeds(folder, &format!("--esdk|-O2|-MMD|-c|{}", sources[0].display()));
    cc_succeeds(folder, &format!("--esdk|-c|{}|-o|assembly.o", sources[1].display()));
    assert!(fs::read_to_string(folder.join("calls.d")).unwrap().contains("check.h"));
    let mut ar = std::process::Command::new("ar");
    assert!(
        ar.current_dir(folder)
            .args(["rcS", "libcalls.a", "assembly.o"])
            .status()
            .unwrap()
            .success()
    );
    cc_succeeds(folder, "calls.o|-L.|-lcalls");
    assert_ends_with(0, job(&open(&folder.join("a.out"))), "from objects");
}

/// What `eshmem cc` says of a file, and whether it succeeds.
fn verdict(folder: &Path, name: &str, text: &[u8], flags: &str) -> (bool, String) {
    fs::write(folder.join(name), text).unwrap();
    let output = cc(folder, flags);
    (output.status.success(), stderr(&output))
}

#[test]
fn what_is_not_supported_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let mut gcc_object = *b"\x7fELF\x01\x01\x01\0\0\0\0\0\0\0\0\0\x01\0..";
    gcc_object[18..].copy_from_slice(&eshmem_isa::ELF_MACHINE.to_le_bytes());
    let table: &[(&str, &[u8], &str, &str)] = &[
        ("own.ld", b"SECTIONS {}", "-T|own.ld|a.c", "own.ld:1: a linker script of one's own"),
        ("fast.ldf", b"\n .mine 0x7000 : {}", "-Tfast.ldf|a.c", "fast.ldf:2: a linker script of"),
        ("own.ld", b"\n OVERLAY 0x2000 :", "-T|own.ld|a.c", "own.ld:2: overlays are not"),
        ("a.c", b"", "-Ttext=0x300|a.c", "-Ttext=0x300 asks for a layout of one's own"),
        (
            "a.c",
            b"\n#include <coprthr2.h>",
            "a.c",
            "a.c:2:10: coprthr2.h is missing, since COPRTHR",
        ),
        ("a.c", b"void f() {\n#pragma omp target\n;}", "--esdk|a.c", "a.c:2: OpenMP offload"),
        ("a.c", b"#include <shmem.h>", "-Tlegacy.ldf|a.c", "with legacy.ldf all share one copy"),
        ("a.o", &gcc_object, "a.o", "a.o was built by GCC for the Epiphany"),
        ("a.s", b"nop\n frob r0", "a.s", "a.s:2: `frob` is not an instruction"),
        ("a.S", b"#define N 2000\nadd r0, r0, #N", "-c|a.S", "a.S:2: the constant 2000 is outside"),
        ("a.c", b"void f() {\nasm(\"nop\\n frob\"); }", "--esdk|-c|a.c", "a.c:3: `frob` is not an"),
        ("a.c", b"int main() {\nasm(\"movfz r0, pc\"); }", "a.c", "a.c:2: `movfz` is not an"),
        ("a.c", b"void f() { asm(\"gie %1\" :: \"r\"(0)); }", "a.c", "a.c:1: the assembly has no"),
        ("a.c", b"void f() { asm(\"gie\" :: \"Rct\"(0)); }", "a.c", "a.c:1: the constraint `Rct`"),
        ("a.c", b"void f() { a: asm goto(\"b %l0\" :::: a); }", "a.c", "a.c:1: `asm goto`"),
        ("a.c", b"int main() { asm(\"a:\"); asm(\"b a\"); }", "--esdk|a.c", "a.c:1: the label `a`"),
        ("a.c", b"register int x asm(\"r32\");", "a.c", "a.c:1: a global variable cannot have"),
        (
            "a.c",
            b"char a[9000], b __attribute__((section(\".data_bank1\"))); int main() {}",
            "--esdk|a.c",
            "the section `.data_bank1` starts at 0x2000, and what lies below it runs to",
        ),
    ];
    for &(name, text, flags, message) in table {
        let (succeeded, said) = verdict(folder.path(), name, text, flags);
        assert!(
            !succeeded && said.contains(message) && !said.contains("RV32"),
            "{message}: {said}"
        );
    }
}

#[test]
fn what_is_doubtful_draws_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let text = b"char big[9000];\nint x __attribute__((section(\"mine\")));\n\
        int main() { return *(int *)0x2000 + x; }";
    let (succeeded, said) = verdict(folder.path(), "a.c", text, "--esdk|-fno-tree-pre|a.c");
    assert!(succeeded, "{said}");
    for message in [
        "-fno-tree-pre is ignored",
        "a.c:2: no layout places the section `mine`",
        "a.c:3: the fixed address 0x2000 is byte",
    ] {
        assert!(said.contains(message), "{message}: {said}");
    }
    assert!(open(&folder.path().join("a.out")).variable("x").unwrap().address < 0x8000);
}

#[test]
fn multiplications_are_fused_only_where_gcc_fuses_them() {
    let folder = tempfile::tempdir().unwrap();
    // The product's last bit survives only if it is not rounded before the subtraction.
    let text = b"volatile float a = 4097, b = 16785408; int main() { return a * a - b; }";
    for (level, status) in [("-O1", 0), ("-O2", 1)] {
        assert!(verdict(folder.path(), "a.c", text, &format!("--esdk|-ffast-math|{level}|a.c")).0);
        assert_ends_with(status, job(&open(&folder.path().join("a.out"))), level);
    }
}

#[test]
fn rv32_assembly_still_builds() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("f.s"), ".globl f\nf: addi a0, a0, 1 # one more\n ret").unwrap();
    let text = b"int f(int); int main() { register int x asm(\"a1\") = 4;\
        asm(\"slli %0, %0, 1; nop\" : \"+r\"(x)); return f(x); }";
    let (succeeded, said) = verdict(folder.path(), "a.c", text, "a.c|f.s");
    assert!(succeeded, "{said}");
    assert_ends_with(9, job(&open(&folder.path().join("a.out"))), "RV32");
}

/// So the programs' own expectations are GCC's, and not only ours.
#[test]
#[ignore = "needs GCC for the Epiphany"]
fn gcc_agrees() {
    let folder = tempfile::tempdir().unwrap();
    let elf = folder.path().join("program");
    let layout = "-Wl,--section-start=IVT=0,--section-start=RESERVED_CRT0=0x100,\
        --section-start=.init=0x400,--no-warn-rwx-segments,--defsym=___stack=0x7ff0";
    for sources in [&["inline.c"][..], &["calls.c", "calls.S"]] {
        let mut gcc = std::process::Command::new("epiphany-elf-gcc");
        gcc.current_dir(repository("tests/gcc")).args(["-O1", layout]).args(sources);
        assert!(gcc.arg("-o").arg(&elf).status().unwrap().success());
        assert_ends_with(0, job(&open(&elf)), sources[0]);
    }
}

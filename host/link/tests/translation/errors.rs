//! What the link stage refuses, and how it says so.

use eshmem_link::{Layout, LinkError, Options};
use object::elf;

use crate::{
    assembler::{A0, Part, Program, RA},
    harness::{self, LLD},
};

/// The message for a program whose `main` calls a Rust function with this code.
fn refusal(code: impl FnOnce(&mut Part)) -> String {
    const NAME: &str = "_ZN4demo6broken17h0123456789abcdefE";
    let (mut main, mut broken) = (Part::function("main"), Part::function(NAME));
    main.call(0, NAME);
    broken.addi(A0, A0, 1);
    code(&mut broken);
    broken.ret();
    let error = harness::link(&Program::new(vec![main, broken]), Layout::Sram, false).unwrap_err();
    assert!(
        matches!(&error, LinkError::Untranslatable { function, .. } if function == "demo::broken"),
        "{error}"
    );
    error.to_string()
}

#[test]
fn an_unknown_instruction_names_its_function() {
    const AMOADD: u32 = 0x00b5_252f;
    assert_eq!(
        refusal(|code| code.words.push(AMOADD)),
        "cannot translate `demo::broken`: the RV32 instruction 0x00b5252f has no Epiphany form, at offset 0x4"
    );
    assert!(refusal(|code| code.words.push(0x0001_0001)).contains("compile it for rv32imf_zicond"));
    assert!(refusal(|code| code.words.push(0x0000_0517)).contains("reads the program counter"));
    assert!(refusal(|code| code.float(0x00, 1, A0, A0, A0)).contains("no Epiphany form"));
    assert!(refusal(|code| code.jalr(7, A0)).contains("links through x7"));
}

#[test]
fn an_unknown_relocation_names_its_function() {
    let message = refusal(|code| {
        code.relocate(elf::R_RISCV_GOT_HI20, "main", 0);
        code.words.push(0x0000_0517);
    });
    assert!(message.contains("relocation of type 20"), "{message}");
}

#[test]
fn bad_assembly_names_its_routine_and_line() {
    let routine = Part::routine("main", &[], "nop\nfrobnicate r0");
    let error = harness::link(&Program::new(vec![routine]), Layout::Sram, false).unwrap_err();
    assert_eq!(
        error.to_string(),
        "cannot translate `main`: in its assembly, line 2: `frobnicate` is not an instruction"
    );
}

#[test]
fn lld_speaks_for_itself() {
    let mut main = Part::function("main");
    main.call(RA, "missing");
    let error = harness::link(&Program::new(vec![main]), Layout::Sram, false).unwrap_err();
    assert!(
        matches!(&error, LinkError::Lld(text) if text.contains("undefined symbol: missing")),
        "{error}"
    );

    let error =
        harness::link(&Program(vec![Part::function("main")]), Layout::Sram, false).unwrap_err();
    assert!(error.to_string().contains("no entry point"), "{error}");
}

#[test]
fn a_missing_lld_or_argument_file_is_named() {
    let error = eshmem_link::link(&[], &Options::new("no-such-lld")).unwrap_err();
    assert!(error.to_string().starts_with("cannot run no-such-lld"), "{error}");
    let error = eshmem_link::link(&["@no-such-file".into()], &Options::new(&*LLD)).unwrap_err();
    assert!(error.to_string().starts_with("cannot read no-such-file"), "{error}");
}

#[test]
fn argument_files_may_name_paths_with_spaces() {
    let folder = tempfile::Builder::new().prefix("é ").tempdir().unwrap();
    let [object, elf, list] =
        ["my program.o", "my program.elf", "list"].map(|name| folder.path().join(name));
    let mut main = Part::function("main");
    main.ret();
    std::fs::write(&object, Program::new(vec![main]).object()).unwrap();
    let escaped = object.to_str().unwrap().replace(' ', "\\ ");
    std::fs::write(&list, format!("{escaped}\r\n--strip-all\r\n-o\r\n\"{}\"\r\n", elf.display()))
        .unwrap();
    let report =
        eshmem_link::link(&[format!("@{}", list.display()).into()], &Options::new(&*LLD)).unwrap();
    assert_eq!(report.output, elf);
    assert!(elf.exists());
}

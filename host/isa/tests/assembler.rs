//! Layout, symbols and errors of the assembler.

use eshmem_isa::assembler::{Item, Module, Program};
use eshmem_isa::{assemble, disassemble};

const SYNTAX: &str = include_str!("syntax.s");
const MACROS: &str = include_str!("macros.s");

fn listing(text: &str, origin: u32) -> Vec<String> {
    let assembly = assemble(text, origin, |name| (name == "outside").then_some(0x8E00_0010));
    disassemble(&assembly.unwrap().bytes, origin).map(|line| line.to_string()).collect()
}

fn size(text: &str) -> usize {
    assemble(text, 0, |_| Some(2)).unwrap().bytes.len()
}

#[test]
fn branches_are_as_short_as_they_can_be() {
    assert_eq!(size("b 1f ` .space 252 ` 1:"), 2 + 252);
    assert_eq!(size("b 1f ` .space 254 ` 1:"), 4 + 254);
    assert_eq!(size("1: .space 256 ` b 1b"), 256 + 2);
    assert_eq!(size("1: .space 258 ` b 1b"), 258 + 4);
    // The second branch's growth puts the first out of reach.
    assert_eq!(size("b 1f ` b 2f ` .space 250 ` 1: .space 4 ` 2:"), 8 + 254);
    assert_eq!(size("b outside"), 4);
}

#[test]
fn symbols_count_from_the_origin() {
    let text = "here: mov r0,%low(outside+4) ` movt r0,%high(outside) ` bl outside ` b here";
    let expected = ["mov r0,0x14", "movt r0,0x8e00", "bl 0x8e000010", "b 0x8e000100"];
    assert_eq!(listing(text, 0x8E00_0100), expected);
}

#[test]
fn alignment_pads_with_nops() {
    assert_eq!(listing("gid ` .balign 8 ` gie", 0x102), ["gid", "nop", "nop", "gie"]);
    assert_eq!(assemble(".byte 7 ` .align 2", 0, |_| None).unwrap().bytes, [7, 0, 0xA2, 1]);
}

#[test]
fn repetition_sees_each_value_of_a_constant() {
    let text =
        "n = 1 ` .rept 2 ` trap n ` n = n * LATER ` .endr ` .rept 0 ` nonsense ` .endr ` LATER = 5";
    assert_eq!(listing(text, 0), ["trap 0x1", "trap 0x5"]);
}

#[test]
fn macros_expand_as_their_comments_say() {
    let expected: Vec<_> = MACROS.lines().filter_map(|line| line.split_once("; gives ")).collect();
    let expected = Vec::from_iter(expected.iter().map(|(_, text)| *text)).join(" ` ");
    assert_eq!(listing(MACROS, 0x100), listing(&expected, 0x100));
}

#[test]
fn statements_assemble_alike_from_their_own_text() {
    for text in [SYNTAX, MACROS, "ldr r0, [r1, #outside >> 28] ` str r0, [r1], #outside >> 28"] {
        let statements = Program::parse(text).unwrap().statements;
        let mut spell = |name: &str| match name.contains(' ') {
            true => format!("at_{}", name.replace(' ', "_")),
            false => name.into(),
        };
        let lines: Vec<_> = statements.iter().map(|it| it.text(&mut spell)).collect();
        assert_eq!(listing(&lines.join("\n"), 0x100), listing(text, 0x100));
    }
}

#[test]
fn a_file_has_sections_and_places_of_its_own() {
    let text = "# 7 \"a.S\"\n.data\n.include \"b.s\"\n.previous\n.global f\nf: b x";
    let read = |name: &str| (name == "b.s").then(|| b"\nx: .word f".to_vec());
    let module = Module::parse(text, "-", &read).unwrap();
    let last = |index: usize| {
        let section = &module.sections[index];
        let statement = section.program.statements.last().unwrap();
        format!("{} {} {}", section.name, statement.place, statement.text(&mut str::to_owned))
    };
    assert_eq!([last(0), last(1)], [".text a.S:11 b.l x", ".data b.s:2 .4byte f"]);
    assert!(module.globals.keys().eq(["f"]));
}

#[test]
fn parsed_statements_keep_their_symbols() {
    let program = Program::parse("nop\nbl outside - 2 + 6").unwrap();
    let statement = &program.statements[1];
    let Item::Instruction { operand: Some(operand), .. } = &statement.item else { panic!() };
    assert_eq!((statement.place.line, operand.as_symbol()), (2, Some(("outside", 4))));
}

#[test]
fn files_saved_on_windows_assemble_alike() {
    let saved = format!("\u{feff}{}", SYNTAX.replace('\n', "\r\n"));
    assert_eq!(listing(&saved, 0x100), listing(SYNTAX, 0x100));
}

#[test]
fn errors_name_the_line_and_the_cause() {
    let nested = format!(".word {}", "(".repeat(100_000));
    let table = [
        ("frob r0", "`frob` is not an instruction"),
        ("add r0, r64, r1", "expected a register, found `r64, r1`"),
        ("and r0, r1, #1", "expected a register, found `#1`"),
        ("nop nop", "expected the end of the statement, found `nop`"),
        ("[r0]", "expected the end of the statement, found `[r0]`"),
        ("ldr r0, [r1", "expected `,`, found nothing"),
        ("add r0, r1, #1024", "the constant 1024 is outside -1024 to 1023"),
        ("mov r0, #-1", "the constant -1 is outside 0 to 65535"),
        ("ldr r0, [r1, #2048]", "the offset 2048 is outside -2047 to 2047"),
        ("ldrd r1, [r2]", "a doubleword needs an even register, not r1"),
        ("ldr r1, [r1], #1", "r1 cannot be both loaded and post-modified"),
        ("b 3", "the branch distance 3 is not a multiple of 2"),
        ("add.s r8, r0, r0", "this instruction has no 16-bit form with these operands"),
        ("nop.l", "this instruction has no 32-bit form with these operands"),
        (".byte 256", "the value 256 is outside -128 to 255"),
        ("b nowhere", "`nowhere` is not defined"),
        ("b 1f", "`1f` is not defined"),
        ("b 1b", "`1b` is not defined"),
        ("a: a:", "`a` is defined twice"),
        (".word 1 / 0", "division by zero"),
        (".rept 2", "`.rept` and `.endr` must come in pairs"),
        (".space a ` a:", "this needs a constant that is known by now"),
        (".org 0", "`.org` cannot move backwards"),
        (".altmacro", "the directive `.altmacro` is not supported"),
        (".macro m", "`.macro` and `.endm` must come in pairs"),
        (".macro m a:req ` .endm ` m", "expected a value for `a`, found nothing"),
        (".macro m a ` .endm ` m 1, 2", "expected no more arguments, found `2`"),
        (".macro m ` m ` .endm ` m", "this passes the limit of 256 nested macros and files"),
        (".if 1", "`.if` and `.endif` must come in pairs"),
        (".else", "`.if` and `.endif` must come in pairs"),
        (".error \"no\"", "the text stops with an error: no"),
        (".include \"none.s\"", "cannot read none.s"),
        (".data", "only a file can have a section such as `.data`"),
        (".byte 0 ` nop", "an instruction cannot lie at an odd address; put `.balign 2` before it"),
        (".rept 9 ` .space 1 << 24 ` .endr", "this passes the limit of 33554432 bytes"),
        (".rept 9999 ` .rept 9999 ` .endr ` .endr", "this passes the limit of 1048576 statements"),
        ("a = a ` .word a", "this passes the limit of 16 constants defined by later ones"),
        (&nested, "this passes the limit of 128 terms in an expression"),
    ];
    for (text, message) in table {
        let error = assemble(&format!("nop\n{text}"), 0, |_| None).expect_err(text);
        assert_eq!(error.to_string(), format!("line 2: {message}"));
    }
}

#[test]
fn damaged_text_never_panics() {
    let mut random = fastrand::Rng::with_seed(2);
    let letters: Vec<char> = SYNTAX.chars().chain("é\"'\\".chars()).collect();
    let accepted = (0..1000).filter(|_| {
        let mut text = letters[..letters.len() - 4].to_vec();
        let place = random.usize(..text.len());
        text[place] = letters[random.usize(..letters.len())];
        text.insert(random.usize(..text.len()), letters[letters.len() - random.usize(1..=8)]);
        assemble(&String::from_iter(text), random.u32(..), |_| Some(0)).is_ok()
    });
    assert!(accepted.count() < 1000);
}

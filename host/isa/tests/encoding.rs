//! Encoding, decoding and text, each against the others and against known bits.

mod samples;

use eshmem_isa::{Encoded, Flags, Instruction, IssueClass, Register, RegisterSet, Special, Width};
use eshmem_isa::{assemble, disassemble};

fn parse(text: &str) -> Encoded {
    let assembly = assemble(text, 0, |_| None).unwrap_or_else(|error| panic!("`{text}`: {error}"));
    Encoded::read(&assembly.bytes).unwrap()
}

#[test]
fn known_instructions_have_their_bits() {
    let known = [
        ("add r1,r2,-4", 0x2A13),
        ("ldr r1,[r2],-0x1", 0x0300_28CC),
        ("movt r1,0xffff", 0x1FF2_3FEB),
        ("testset r1,[r2,+r3]", 0x0020_29C9),
        ("movfs r1,coreid", 0x0032_251F),
        ("lsl r9,r2,0x1f", 0x2006_2BFF),
        ("str r10,[fp],+r12", 0x2480_4E5D),
        ("fmul r0,r1,r12", 0x0087_062F),
        ("rts", 0x0402_194F),
        ("trap 0x3", 0x0FE2),
        ("nop", 0x01A2),
        ("unimpl", 0x000F_000F),
    ];
    for (text, bits) in known {
        assert_eq!(parse(text).bits, bits, "{text}");
        assert_eq!(disassemble(&bits.to_le_bytes(), 0).next().unwrap().to_string(), text);
    }
}

#[test]
fn instructions_survive_encoding_and_text() {
    let mut checked = 0;
    for encoded in samples::short().chain(samples::long(40_000)) {
        let decoded = Instruction::decode(encoded.bits);
        let Some(instruction) = decoded.filter(|&found| samples::has_text(found)) else { continue };
        let again = instruction.encode_as(encoded.width).unwrap();
        assert_eq!(Instruction::decode(again.bits), decoded);
        assert_eq!(Width::of(again.bits as u16), encoded.width);
        assert!(instruction.encode().unwrap().width <= encoded.width);
        assert_eq!(Instruction::decode(parse(&instruction.to_string()).bits), decoded);
        checked += 1;
    }
    assert!(checked > 40_000, "only {checked} were defined");
}

#[test]
fn special_registers_have_their_offsets() {
    let known =
        [("ilatst", 0xF042C), ("debugcmd", 0xF0448), ("dma1config", 0xF0520), ("coreid", 0xF0704)];
    for (name, offset) in known {
        assert_eq!(Special::from_name(name).map(Special::offset), Some(offset));
        assert_eq!(Special::from_offset(offset).and_then(Special::name), Some(name));
    }
    assert_eq!([0xF03FC, 0xF0402, 0xF0800].map(Special::from_offset), [None; 3]);
}

#[test]
fn effects_name_what_is_read_and_written() {
    use IssueClass::*;
    let (none, integer, float) = (Flags::NONE, Flags::INTEGER, Flags::FLOAT);
    let table: [(_, &[u8], &[u8], _); 10] = [
        ("add r0,r1,r2", &[1, 2], &[0], (none, integer, Integer)),
        ("ldrd r2,[r4],r5", &[4, 5], &[2, 3, 4], (none, none, Load)),
        ("strd r2,[r4,#1]", &[2, 3, 4], &[], (none, none, Store)),
        ("testset r0,[r1,r2]", &[0, 1, 2], &[0], (none, none, Load)),
        ("movt r9,#1", &[9], &[9], (none, none, Integer)),
        ("movblt r0,r1", &[0, 1], &[0], (float, none, Integer)),
        ("fmadd r0,r1,r2", &[0, 1, 2], &[0], (none, float, Fpu)),
        ("jalr r3", &[3], &[14], (none, none, Branch)),
        ("bgt 2", &[], &[], (integer, none, Branch)),
        ("movts status,r1", &[1], &[], (none, Flags::ALL, Control)),
    ];
    let numbers = |set: RegisterSet| set.iter().map(Register::number).collect::<Vec<_>>();
    for (text, reads, writes, rest) in table {
        let found = Instruction::decode(parse(text).bits).unwrap();
        assert_eq!(numbers(found.reads()), reads, "{text}");
        assert_eq!(numbers(found.writes()), writes, "{text}");
        assert_eq!(
            (found.flags_read(), found.flags_written(), found.issue_class()),
            rest,
            "{text}"
        );
    }
}

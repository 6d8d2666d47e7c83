//! Instructions as text, in the syntax of GNU's objdump.

use std::fmt;

use crate::{Address, Encoded, Instruction, Register, Width};

/// One instruction of a listing. It displays as objdump's text for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Disassembled {
    /// Where it lies.
    pub address: u32,
    /// Its bits.
    pub encoded: Encoded,
    /// What they mean, if anything.
    pub instruction: Option<Instruction>,
}

/// The instructions in `bytes`, which lie at `origin`. An undefined or unfinished one counts as
/// a single halfword, so that a listing finds its feet again after data.
pub fn disassemble(mut bytes: &[u8], origin: u32) -> impl Iterator<Item = Disassembled> {
    let mut next = origin;
    std::iter::from_fn(move || {
        let bits = u16::from_le_bytes(*bytes.first_chunk()?).into();
        let (encoded, instruction) = Encoded::read(bytes)
            .and_then(|encoded| Some((encoded, Some(Instruction::decode(encoded.bits)?))))
            .unwrap_or((Encoded { bits, width: Width::Short }, None));
        let address = next;
        bytes = &bytes[encoded.width.bytes() as usize..];
        next = next.wrapping_add(encoded.width.bytes());
        Some(Disassembled { address, encoded, instruction })
    })
}

impl Disassembled {
    /// Where it branches to, if it is a branch.
    pub fn target(&self) -> Option<u32> {
        match self.instruction? {
            Instruction::Branch { offset, .. } | Instruction::BranchAndLink { offset } => {
                Some(self.address.wrapping_add_signed(offset))
            }
            _ => None,
        }
    }
}

impl fmt::Display for Disassembled {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.instruction {
            Some(instruction) => write(f, instruction, self.encoded.width, self.target()),
            None => f.write_str("*unknown*"),
        }
    }
}

/// Assembly text for the shortest encoding, with a branch's target relative to `.`.
impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write(f, *self, self.encode().map_or(Width::Long, |encoded| encoded.width), None)
    }
}

fn write(
    f: &mut fmt::Formatter,
    instruction: Instruction,
    width: Width,
    target: Option<u32>,
) -> fmt::Result {
    use Instruction::*;
    let destination = |offset: i32| {
        fmt::from_fn(move |f| match target {
            Some(target) => write!(f, "{target:#x}"),
            None => write!(f, ".{offset:+}"),
        })
    };
    let place = |address, bytes| fmt::from_fn(move |f| write_address(f, address, bytes, width));
    match instruction {
        Branch { condition, offset } => write!(f, "b{} {}", condition.name(), destination(offset)),
        BranchAndLink { offset } => write!(f, "bl {}", destination(offset)),
        Jump { rn: Register::LR } => write!(f, "rts"),
        Jump { rn } => write!(f, "jr {rn}"),
        JumpAndLink { rn } => write!(f, "jalr {rn}"),
        Load { size, rd, address } => {
            write!(f, "ldr{} {rd},{}", size.name(), place(address, size.bytes()))
        }
        Store { size, rd, address } => {
            write!(f, "str{} {rd},{}", size.name(), place(address, size.bytes()))
        }
        TestSet { size, rd, base, index, subtract } => {
            let address = Address::Index { base, index, subtract };
            write!(f, "testset{} {rd},{}", size.name(), place(address, size.bytes()))
        }
        MoveImmediate { rd, value } => write!(f, "mov {rd},{value:#x}"),
        MoveTop { rd, value } => write!(f, "movt {rd},{value:#x}"),
        Move { condition, rd, rn } => write!(f, "mov{} {rd},{rn}", condition.name()),
        MoveToSpecial { special, rn } => write!(f, "movts {special},{rn}"),
        MoveFromSpecial { rd, special } => write!(f, "movfs {rd},{special}"),
        AddImmediate { rd, rn, value } => write!(f, "add {rd},{rn},{value}"),
        SubImmediate { rd, rn, value } => write!(f, "sub {rd},{rn},{value}"),
        ShiftImmediate { op, rd, rn, count } => write!(f, "{} {rd},{rn},{count:#x}", op.name()),
        BitReverse { rd, rn } => write!(f, "bitr {rd},{rn}"),
        Alu { op, rd, rn, rm } => write!(f, "{} {rd},{rn},{rm}", op.name()),
        Fpu { op, rd, rn, rm } => write!(f, "f{} {rd},{rn},{rm}", op.name()),
        FpuUnary { op, rd, rn } => write!(f, "{} {rd},{rn}", op.name()),
        Trap { number } => write!(f, "trap {number:#x}"),
        Control(control) => f.write_str(control.name()),
    }
}

/// Text counts offsets in elements, and only the 32-bit forms show a sign.
fn write_address(
    f: &mut fmt::Formatter,
    address: Address,
    element_bytes: u32,
    width: Width,
) -> fmt::Result {
    let sign = |is_negative| match width {
        _ if is_negative => "-",
        Width::Short => "",
        Width::Long => "+",
    };
    let elements =
        |offset: i32| format!("{}{:#x}", sign(offset < 0), offset.unsigned_abs() / element_bytes);
    match address {
        Address::Offset { base, offset: 0 } if width == Width::Short => write!(f, "[{base}]"),
        Address::Offset { base, offset } => write!(f, "[{base},{}]", elements(offset)),
        Address::PostOffset { base, offset } => write!(f, "[{base}],{}", elements(offset)),
        Address::Index { base, index, subtract } => write!(f, "[{base},{}{index}]", sign(subtract)),
        Address::PostIndex { base, index, subtract } => {
            write!(f, "[{base}],{}{index}", sign(subtract))
        }
    }
}

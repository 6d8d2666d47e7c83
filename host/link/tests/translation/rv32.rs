//! A plain interpreter of RV32IMF with Zicond, and of eshmem's doubleword instructions.

use crate::harness::{Event, Memory};

const RETURN_TO_HOST: u32 = 4;

pub fn run(memory: &mut Memory, mut pc: u32) {
    let (mut x, mut f) = ([0x5EED_5EEDu32; 32], [0x7EED_5EEDu32; 32]);
    (x[1], x[2]) = (RETURN_TO_HOST, 0x10000);
    while pc != RETURN_TO_HOST {
        x[0] = 0;
        let word = memory.fetch(pc);
        let field = |low: u32, count: u32| word >> low & ((1 << count) - 1);
        let [rd, rs1, rs2] = [7, 15, 20].map(|low| field(low, 5) as usize);
        let (funct3, funct7, a, b) = (field(12, 3), field(25, 7), x[rs1], x[rs2]);
        let (immediate, sign) = ((word as i32 >> 20) as u32, (word as i32 >> 31) as u32);
        let store_address = a.wrapping_add(immediate & !31 | rd as u32);
        let mut next = pc + 4;
        match field(0, 7) {
            0x37 => x[rd] = word & !0xfff,
            0x17 => x[rd] = pc.wrapping_add(word & !0xfff),
            0x6f => {
                let offset =
                    sign << 20 | field(12, 8) << 12 | field(20, 1) << 11 | field(21, 10) << 1;
                (x[rd], next) = (next, pc.wrapping_add(offset));
            }
            0x67 => (x[rd], next) = (next, a.wrapping_add(immediate)),
            0x63 => {
                let holds = [a == b, false, (a as i32) < b as i32, a < b][funct3 as usize / 2];
                if holds == (funct3 % 2 == 0) {
                    next = pc.wrapping_add(
                        sign << 12 | field(7, 1) << 11 | field(25, 6) << 5 | field(8, 4) << 1,
                    );
                }
            }
            0x03 => {
                let value = memory.load(a.wrapping_add(immediate), 1 << (funct3 % 4)) as u32;
                x[rd] = [value as i8 as u32, value as i16 as u32, value][funct3.min(2) as usize];
            }
            0x07 => f[rd] = memory.load(a.wrapping_add(immediate), 4) as u32,
            0x23 => memory.store(store_address, 1 << funct3, b.into()),
            0x27 => memory.store(store_address, 4, f[rs2].into()),
            0x13 => x[rd] = integer(if funct3 == 5 { funct7 } else { 0 }, funct3, a, immediate),
            0x33 => x[rd] = integer(funct7, funct3, a, b),
            0x0f => {}
            0x73 => memory.events.push(Event::Request([x[10], x[11], x[12], x[13]])),
            0x0b if funct3 == 4 => {
                let value = memory.load(a, 8);
                (x[rd], x[rs2]) = (value as u32, (value >> 32) as u32);
            }
            0x0b if funct3 == 5 => memory.store(a, 8, u64::from(b) << 32 | u64::from(x[rd])),
            opcode @ (0x43 | 0x47 | 0x4b | 0x4f) => {
                let [p, q, addend] =
                    [rs1, rs2, field(27, 5) as usize].map(|r| f32::from_bits(f[r]));
                let p = if opcode & 8 == 0 { p } else { -p };
                f[rd] = p.mul_add(q, if opcode & 4 == 0 { addend } else { -addend }).to_bits();
            }
            0x53 => match funct7 {
                0x50 | 0x60 | 0x70 => x[rd] = from_float(funct7, funct3, rs2, f[rs1], f[rs2]),
                0x68 => f[rd] = if rs2 == 0 { a as i32 as f32 } else { a as f32 }.to_bits(),
                0x78 => f[rd] = a,
                _ => f[rd] = float(funct7, funct3, f[rs1], f[rs2]),
            },
            _ => panic!("unknown instruction {word:#x}"),
        }
        pc = next;
    }
}

fn integer(funct7: u32, funct3: u32, a: u32, b: u32) -> u32 {
    let (signed_a, signed_b) = (i64::from(a as i32), i64::from(b as i32));
    match (funct7, funct3) {
        (0, 0) => a.wrapping_add(b),
        (0x20, 0) => a.wrapping_sub(b),
        (0, 1) => a.wrapping_shl(b),
        (0, 2) => (signed_a < signed_b).into(),
        (0, 3) => (a < b).into(),
        (0, 4) => a ^ b,
        (0, 5) => a.wrapping_shr(b),
        (0x20, 5) => (a as i32).wrapping_shr(b) as u32,
        (0, 6) => a | b,
        (0, 7) => a & b,
        (1, 0) => a.wrapping_mul(b),
        (1, 1) => ((signed_a * signed_b) >> 32) as u32,
        (1, 2) => ((signed_a * i64::from(b)) >> 32) as u32,
        (1, 3) => ((u64::from(a) * u64::from(b)) >> 32) as u32,
        (1, 4) => (signed_a / signed_b) as u32,
        (1, 5) => a / b,
        (1, 6) => (signed_a % signed_b) as u32,
        (1, 7) => a % b,
        (7, 5) => a * u32::from(b != 0),
        (7, 7) => a * u32::from(b == 0),
        _ => panic!("unknown operation {funct7}, {funct3}"),
    }
}

fn float(funct7: u32, funct3: u32, a: u32, b: u32) -> u32 {
    const SIGN: u32 = 1 << 31;
    let (p, q) = (f32::from_bits(a), f32::from_bits(b));
    let result = match funct7 {
        0x00 => p + q,
        0x04 => p - q,
        0x08 => p * q,
        0x0c => p / q,
        0x2c => p.sqrt(),
        0x10 => return a & !SIGN | [b, !b, a ^ b][funct3 as usize] & SIGN,
        // Which NaN comes of two is not promised.
        0x14 if q.is_nan() => return a,
        0x14 => return if p.is_nan() || p.total_cmp(&q).is_gt() == (funct3 == 0) { b } else { a },
        _ => panic!("unknown float operation {funct7}"),
    };
    if result.is_nan() { 0x7fc0_0000 } else { result.to_bits() }
}

fn from_float(funct7: u32, funct3: u32, rs2: usize, a: u32, b: u32) -> u32 {
    use std::num::FpCategory::*;
    let (p, q) = (f32::from_bits(a), f32::from_bits(b));
    match (funct7, funct3) {
        (0x50, _) => [p <= q, p < q, p == q][funct3 as usize].into(),
        (0x60, _) => {
            let whole = [p.round_ties_even(), p.trunc(), p.floor(), p.ceil(), p.round()]
                [funct3 as usize % 7];
            if rs2 == 0 { whole as i32 as u32 } else { whole as u32 }
        }
        (0x70, 0) => a,
        _ => {
            match [Zero, Subnormal, Normal, Infinite].iter().position(|&kind| kind == p.classify())
            {
                Some(rank) => 1 << if p.is_sign_negative() { 3 - rank } else { 4 + rank },
                None => 1 << (8 + (a >> 22 & 1)),
            }
        }
    }
}

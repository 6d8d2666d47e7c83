//! Straight code: single instructions, and the idioms that the link stage looks for.

use eshmem_contract::opcode::{CUSTOM, Operation};

use super::{ARENA_BYTES, Frame, Generator, LOCALS, T0, T1, interesting};
use crate::assembler::{ARENA, ZERO};

impl Generator<'_> {
    pub(super) fn computation(&mut self) {
        match self.rng.u32(..if self.floats.is_empty() { 16 } else { 22 }) {
            0..5 => self.arithmetic(),
            5..9 => self.idiom(),
            9..12 => self.arena_access(),
            12 | 13 => self.frame_access(),
            14 => self.multiplication(),
            15 => self.code.words.push(0x0ff0_000f),
            16..19 => self.float_arithmetic(),
            _ => self.exact_float_operation(),
        }
    }

    fn small(&mut self) -> i32 {
        (interesting(self.rng) as i32) << 20 >> 20
    }

    pub(super) fn arithmetic(&mut self) {
        let (d, a, b, funct3) = (self.integer(), self.source(), self.source(), self.rng.u32(..8));
        let alternate = if matches!(funct3, 0 | 5) && self.rng.bool() { 0x20 } else { 0 };
        match self.rng.u32(..8) {
            0 => self.code.constant(d, interesting(self.rng)),
            1 => self.code.copy(d, a),
            2..5 => self.code.op(alternate, funct3, d, a, b),
            _ if matches!(funct3, 1 | 5) => {
                self.code.r(0x13, alternate, funct3, d, a, self.rng.u32(..32))
            }
            _ => {
                let value = self.small();
                self.code.immediate(funct3, d, a, value);
            }
        }
    }

    /// Sets `d` to 0 or 1.
    pub(super) fn flag(&mut self, d: u32) -> u32 {
        let (a, b, value) = (self.source(), self.source(), self.small());
        match self.rng.u32(..5) {
            0 => self.code.op(0, self.rng.u32(2..4), d, a, b),
            1 => self.code.immediate(self.rng.u32(2..4), d, a, value),
            kind => {
                match self.rng.u32(..3) {
                    0 => self.code.addi(d, a, value),
                    1 => self.code.op(0x20, 0, d, a, b),
                    _ => self.code.op(0, 4, d, a, b),
                }
                if kind == 2 {
                    self.code.immediate(3, d, d, 1)
                } else {
                    self.code.op(0, 3, d, ZERO, d)
                }
            }
        }
        if self.rng.u32(..4) == 0 {
            self.code.immediate(4, d, d, 1);
        }
        d
    }

    fn idiom(&mut self) {
        let (d, e, a, b) = (self.integer(), self.integer(), self.source(), self.source());
        match self.rng.u32(..10) {
            0 => {
                let test = if self.rng.bool() { self.flag(T0) } else { self.integer() };
                self.code.op(7, 5, T1, a, test);
                self.code.op(7, 7, T0, b, test);
                self.code.op(0, 6, d, T0, T1);
            }
            1 => {
                self.flag(T0);
                match self.rng.u32(..4) {
                    0 => self.code.op(0x20, 0, T0, ZERO, T0),
                    1 => self.code.addi(T0, T0, -1),
                    2 => self.code.op(7, 5, T0, b, T0),
                    _ => {}
                }
                let (x, y) = if self.rng.bool() { (a, T0) } else { (T0, a) };
                let (funct7, funct3) = [(0, 0), (0x20, 0), (0, 1), (0, 4), (0, 5), (0, 6), (0, 7)]
                    [self.rng.usize(..7)];
                self.code.op(funct7, funct3, d, x, y);
            }
            2 => {
                self.code.op(0, 0, d, a, b);
                self.code.op(0, 3, T0, d, a);
                self.code.op(0, 0, e, e, b);
                self.code.op(0, 0, e, e, T0);
            }
            3 => {
                self.code.op(0, 3, T0, a, b);
                self.code.op(0x20, 0, e, e, T0);
                self.code.op(0x20, 0, d, a, b);
            }
            4 => {
                let count = self.rng.u32(..32);
                self.code.r(0x13, 0, 1, T0, a, count);
                self.code.r(0x13, 0x20 * self.rng.u32(..2), 5, d, T0, count);
            }
            // Compares two doublewords.
            5 if ![a, b].contains(&d) => {
                let (low, other_low) = (self.source(), self.source());
                self.code.op(0, 3, T0, low, other_low);
                self.code.op(0, self.rng.u32(2..4), T1, a, b);
                self.code.op(0, 4, d, a, b);
                self.code.op(7, 7, T0, T0, d);
                self.code.op(7, 5, T1, T1, d);
                self.code.op(0, 6, d, T0, T1);
            }
            6 => {
                let funct3 = [0, 4, 6, 7][self.rng.usize(..4)];
                let (first, second) = (self.small(), self.small());
                self.code.immediate(funct3, T0, a, first);
                self.code.immediate(funct3, d, T0, second);
            }
            // Steps a register by way of another, while its old value is still in use.
            7 => {
                let step = self.small();
                self.code.addi(T0, d, step);
                for _ in 0..self.rng.u32(..4) {
                    let [to, from] = [e, a].map(|other| [other, other, d, T0][self.rng.usize(..4)]);
                    self.code.op(0, 4, to, from, d);
                }
                self.code.copy(d, T0);
            }
            _ => {
                self.code.constant(T0, interesting(self.rng));
                self.code.op(0, self.rng.u32(..8), d, a, T0);
            }
        }
    }

    fn multiplication(&mut self) {
        let (d, a, mut b, funct3) =
            (self.integer(), self.source(), self.source(), self.rng.u32(..12));
        if self.rng.u32(..3) == 0 {
            self.code.constant(T1, interesting(self.rng));
            b = T1;
        }
        match funct3 {
            0..4 => self.code.op(1, funct3, d, a, b),
            4..8 => {
                self.code.immediate(6, T0, b, 1 << self.rng.u32(..4));
                self.code.op(1, funct3, d, a, T0);
                if self.rng.bool() && d != a {
                    let other = self.integer();
                    self.code.op(1, funct3 ^ 2, other, a, T0);
                }
            }
            _ => {
                let addend = self.source();
                self.code.op(1, 0, T0, a, b);
                self.code.op(0x20 * (funct3 % 2), 0, d, addend, T0);
            }
        }
    }

    /// Any load or store of up to a word, at an address that is aligned for a word.
    pub(super) fn access(&mut self, base: u32, offset: i32) {
        let register = self.any();
        let size = if register < 32 { self.rng.u32(..4).min(2) } else { 2 };
        let offset = offset + if self.rng.bool() { self.rng.i32(0..4) >> size << size } else { 0 };
        match self.rng.u32(..5) {
            0 | 1 => self.code.store(size, register, base, offset),
            2 if size < 2 => self.code.load(size + 4, register, base, offset),
            3 if register < 32 && self.rng.bool() => self.code.load(size, ZERO, base, offset),
            _ => self.code.load(size, register, base, offset),
        }
    }

    fn arena_access(&mut self) {
        let (index, place) = (self.integer(), 8 * self.rng.i32(0..ARENA_BYTES / 16));
        // An access may add up to 3 to it.
        let offset = if self.rng.bool() { 0 } else { self.small().min(2044) };
        self.code.address(T0, ARENA, place - offset);
        if self.rng.bool() {
            self.code.immediate(7, T1, index, 0x1f8);
            self.code.op(0, 0, T0, T0, T1);
        }
        if self.rng.u32(..4) > 0 {
            return (0..self.rng.u32(..4).max(1)).for_each(|_| self.access(T0, offset));
        }
        let (low, high) = (self.integer(), self.integer());
        let operation = if low != high && self.rng.bool() {
            Operation::LoadDouble
        } else {
            Operation::StoreDouble
        };
        self.code.addi(T0, T0, offset);
        self.code.r(CUSTOM, 0, operation as u32, low, T0, high);
    }

    fn frame_access(&mut self) {
        let (base, start) = (self.locals.0, self.locals.1 + LOCALS.start);
        if self.frame == Frame::Plain || self.rng.bool() {
            let offset = start + 4 * self.rng.i32(0..LOCALS.len() as i32 / 4);
            return self.access(base, offset);
        }
        let index = self.integer();
        self.code.addi(T0, base, start);
        self.code.immediate(7, T1, index, 0x3c);
        self.code.op(0, 0, T0, T0, T1);
        self.access(T0, 0);
    }

    fn float(&mut self) -> u32 {
        self.floats[self.rng.usize(..self.floats.len())]
    }

    /// On floats made from integers, so that no result is denormal or NaN.
    fn float_arithmetic(&mut self) {
        let (d, factors) = (self.float(), [self.float(), self.float(), self.float()]);
        for factor in factors {
            let from = self.integer();
            self.code.float(0x68, 7, factor, from, self.rng.u32(..2));
        }
        let [a, b, c] = factors;
        match self.rng.u32(..7) {
            kind @ 0..3 => self.code.float(4 * kind, 7, d, a, b),
            kind => self.code.r(0x43 + 4 * (kind - 3), (c % 32) << 2, 7, d, a, b),
        }
    }

    /// Those that take any bits at all.
    fn exact_float_operation(&mut self) {
        let (d, integer, mut operands) =
            (self.float(), self.integer(), [self.float(), self.float()]);
        if self.rng.bool() {
            self.code.constant(T0, interesting(self.rng));
            self.code.copy(operands[self.rng.usize(..2)], T0);
        }
        if self.rng.u32(..6) == 0 {
            operands[1] = operands[0];
        }
        let [a, b] = operands;
        match self.rng.u32(..12) {
            0 => self.code.float(0x0c, 7, d, a, b),
            1 => self.code.float(0x2c, 7, d, a, 0),
            2 | 3 => self.code.float(0x10, self.rng.u32(..3), d, a, b),
            4 => self.code.float(0x14, self.rng.u32(..2), d, a, b),
            5 => self.code.float(0x70, self.rng.u32(..2), integer, a, 0),
            6 | 7 => {
                // As LLVM casts: NaN gives 0.
                let rounding = self.rng.u32(..8) % 5;
                self.code.float(0x60, rounding, T0, a, u32::from(rounding == 1 && self.rng.bool()));
                self.code.float(0x50, 2, T1, a, a);
                self.code.op(7, 5, integer, T0, T1);
            }
            _ => self.code.float(0x50, self.rng.u32(..3), integer, a, b),
        }
    }
}

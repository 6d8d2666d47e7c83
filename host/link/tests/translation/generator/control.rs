//! Branches, loops, jump tables and calls.

use super::{ARENA_BYTES, Generator, Signature, T0, T1, interesting, is_callee_saved};
use crate::assembler::{A0, ARENA, Part, RA, SP, ZERO};

/// A function calls another only while it runs fewer statements than this.
const MOST_COST: u32 = 1500;

impl Generator<'_> {
    pub(super) fn statements(&mut self, count: u32, depth: u32) {
        for _ in 0..count {
            self.cost += self.repeats;
            match self.rng.u32(..if depth < 3 { 40 } else { 30 }) {
                0..27 => self.computation(),
                27 | 28 if !self.callees.is_empty() => {
                    let callee = &self.callees[self.rng.usize(..self.callees.len())];
                    if self.cost + self.repeats * callee.cost < MOST_COST {
                        self.call(callee);
                    }
                }
                29 => self.request(),
                30..35 => self.choice(depth),
                35 => self.switch(depth),
                36..39 => self.repetition(depth),
                _ => self.outlined(),
            }
        }
    }

    fn short_block(&mut self, depth: u32) {
        match self.rng.u32(..3) {
            0 => (0..self.rng.u32(..4)).for_each(|_| self.arithmetic()),
            _ => {
                let count = self.rng.u32(..4);
                self.statements(count, depth + 1);
            }
        }
    }

    fn choice(&mut self, depth: u32) {
        let (otherwise, end) = (self.new_label(), self.new_label());
        let (mut a, mut b) = (self.source(), self.source());
        match self.rng.u32(..6) {
            0 => (a, b) = (self.flag(T0), ZERO),
            1 => {
                self.code.constant(T0, interesting(self.rng));
                b = T0;
            }
            2 => {
                self.code.constant(T0, interesting(self.rng));
                self.code.op(0, [0, 4, 7, 7][self.rng.usize(..4)], T0, a, T0);
                (a, b) = (T0, ZERO);
            }
            3 => {
                self.code.address(T0, ARENA, 2 * self.rng.i32(0..ARENA_BYTES / 2));
                self.code.load(self.rng.u32(..2), T0, T0, 0);
                self.code.constant(T1, [0, 0, 1, u32::MAX, 0x80, 0xffff][self.rng.usize(..6)]);
                (a, b) = (T0, T1);
            }
            _ => {}
        }
        self.code.branch([0, 1, 4, 5, 6, 7][self.rng.usize(..6)], a, b, &otherwise);
        self.short_block(depth);
        let has_else = self.rng.bool();
        if has_else {
            self.code.jump(&end);
        }
        self.code.label(&otherwise);
        if has_else {
            self.short_block(depth);
        }
        self.code.label(&end);
    }

    fn switch(&mut self, depth: u32) {
        // LLVM's name makes it a jump table. Under any other it is data that points to labels.
        let label = self.new_label();
        let name = if self.labels.is_multiple_of(3) { label } else { label.replace(".L", ".LJTI") };
        let (mut table, end) = (Part::new(".rodata", &name), self.new_label());
        let cases: Vec<String> = (0..3).map(|_| self.new_label()).collect();
        cases.iter().chain([&end]).for_each(|case| table.pointer(case));
        let index = self.integer();
        self.code.immediate(7, T1, index, 12);
        self.code.address(T0, &table.name, 0);
        self.code.op(0, 0, T1, T1, T0);
        self.code.load(2, T1, T1, 0);
        self.code.jalr(ZERO, T1);
        for case in cases {
            self.code.label(&case);
            self.short_block(depth + 1);
            if self.rng.bool() {
                self.code.jump(&end);
            }
        }
        self.code.label(&end);
        self.extras.push(table);
    }

    /// Counts down, counts up, or walks a pointer through the arena.
    fn repetition(&mut self, depth: u32) {
        let Some(counter) = self.counters.pop() else { return };
        let top = self.new_label();
        let passes = if self.repeats == 1 && self.rng.u32(..4) == 0 {
            self.rng.i32(5..24)
        } else {
            self.rng.i32(1..5)
        };
        let step = [4, 8, 12, -4, -8][self.rng.usize(..5)];
        let (kind, first) = (self.rng.u32(..4), ARENA_BYTES / 2);
        match kind {
            0 => self.code.constant(counter, passes as u32),
            1 => self.code.constant(counter, 0),
            _ => self.code.address(counter, ARENA, first),
        }
        // The count is not always there for the link stage to see.
        if kind == 0 && self.rng.bool() {
            let from = self.integer();
            self.code.immediate(7, T0, from, 7);
            self.code.op(0, 0, counter, counter, T0);
        }
        self.code.label(&top);
        self.repeats *= passes as u32 + 3;
        let is_straight = self.rng.bool();
        for is_before_step in [true, false] {
            for _ in 0..self.rng.u32(..4) {
                match self.rng.u32(..3) {
                    0 if kind >= 2 => {
                        let offset = [0, 0, -step, 4, -8][self.rng.usize(..5)];
                        self.access(counter, offset);
                    }
                    _ if is_straight => self.computation(),
                    _ => self.short_block(depth),
                }
            }
            if is_before_step {
                self.code.addi(counter, counter, [-1, 1, step, step][kind as usize]);
            }
        }
        self.repeats /= passes as u32 + 3;
        match kind {
            0 => self.code.constant(T0, 0),
            1 => self.code.constant(T0, passes as u32),
            _ => self.code.address(T0, ARENA, first + passes * step),
        }
        let condition = if kind == 1 { [1, 4, 6][self.rng.usize(..3)] } else { 1 };
        self.code.branch(condition, counter, T0, &top);
        if self.rng.bool() {
            self.show(counter);
        }
        self.counters.push(counter);
    }

    /// A sequence that LLVM's outliner has shared, which is called through t0.
    fn outlined(&mut self) {
        let name = format!("OUTLINED_FUNCTION_{}", &self.new_label()[2..]);
        let mut shared = Part::function(&name);
        shared.op(0, 4, self.integer(), self.integer(), self.integer());
        shared.jalr(ZERO, T0);
        self.code.call(T0, &name);
        self.extras.push(shared);
    }

    fn request(&mut self) {
        self.pass(&[A0, A0 + 1, A0 + 2, A0 + 3]);
        self.code.words.push(0x73);
    }

    pub(super) fn call(&mut self, callee: &Signature) {
        self.cost += self.repeats * callee.cost;
        for word in 0..callee.stack_words {
            let register = self.any();
            self.code.store(2, register, SP, 4 * word);
        }
        self.pass(&callee.arguments);
        self.transfer(RA, callee);
        for register in self.pool() {
            if !is_callee_saved(register) && !callee.results.contains(&register) {
                match callee.results.first().filter(|_| self.rng.bool()) {
                    Some(&result) => self.code.copy(register, result),
                    None => self.fill(register),
                }
            }
        }
    }

    /// Goes to `callee` by name, through its address, or through a pointer in data.
    pub(super) fn transfer(&mut self, link: u32, callee: &Signature) {
        match self.rng.u32(..if callee.is_fast { 3 } else { 5 }) {
            0..3 => return self.code.call(link, &callee.name),
            3 => self.code.address(T1, &callee.name, 0),
            _ => {
                let mut pointer = Part::new(".rodata", &self.new_label());
                pointer.pointer(&callee.name);
                self.code.address(T1, &pointer.name, 0);
                self.code.load(2, T1, T1, 0);
                self.extras.push(pointer);
            }
        }
        self.code.jalr(link, T1);
    }
}

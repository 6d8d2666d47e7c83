//! Seeded random RV32 programs that keep the calling convention, and always end.
//!
//! A function computes on a pool of registers that always hold plain numbers, and shows them by
//! storing to the arena. Functions call only those before them, or themselves a bounded number of
//! times. Addresses of code and of the stack never enter the pool, since they may differ.

mod control;
mod data;

use fastrand::Rng;

use crate::assembler::{A0, A1, ARENA, Part, Program, RA, SP, ZERO};

const ARENA_BYTES: i32 = 1024;
/// Short-lived: never in a pool.
const T0: u32 = 5;
const T1: u32 = 6;
const FRAME_POINTER: u32 = 8;
const FA0: u32 = 42;
/// Stack arguments lie below the locals.
const LOCALS: std::ops::Range<i32> = 16..80;

fn is_callee_saved(register: u32) -> bool {
    matches!(register % 32, 8 | 9 | 18..=27)
}

/// A number that is often at the edge of something.
pub fn interesting(rng: &mut Rng) -> u32 {
    let near = |rng: &mut Rng, value: u32| value.wrapping_add_signed(rng.i32(-1..=1));
    let edge = match rng.u32(..9) {
        0 => rng.u32(..6),
        1 => 1 << rng.u32(..32),
        2 => u32::MAX << rng.u32(..32),
        3 => rng.i32(-1100..1100) as u32,
        4 => {
            [0, 1, 126, 127, 128, 150, 157, 158, 159, 254, 255][rng.usize(..11)] << 23
                | rng.u32(..4) << 22
                | rng.u32(..2) << 31
        }
        5 => (rng.i32(-40..40) as f32 / 4.0).to_bits(),
        6 => rng.u32(..) >> rng.u32(..32),
        _ => rng.u32(..),
    };
    if rng.bool() { near(rng, edge) } else { edge }
}

#[derive(Clone)]
struct Signature {
    name: String,
    arguments: Vec<u32>,
    stack_words: i32,
    results: Vec<u32>,
    /// Whether it takes arguments in temporaries, as only direct calls do.
    is_fast: bool,
    /// A bound on the statements that one call runs.
    cost: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Frame {
    Plain,
    /// Its locals' addresses are taken.
    Addressed,
    /// Too big for one immediate.
    Big,
    /// It is realigned and grows at run time, so locals are found from the frame pointer.
    Dynamic,
    /// It stores argument registers next to the stack arguments, and walks across both.
    Variadic,
}

struct Generator<'a> {
    rng: &'a mut Rng,
    code: Part,
    /// Jump tables and shared sequences.
    extras: Vec<Part>,
    callees: &'a [Signature],
    integers: Vec<u32>,
    floats: Vec<u32>,
    /// Callee-saved registers that are free to count loops.
    counters: Vec<u32>,
    frame: Frame,
    /// The register and offset at which `LOCALS` count from 0.
    locals: (u32, i32),
    labels: u32,
    /// How often the current statement may run, and how many statements have so far.
    repeats: u32,
    cost: u32,
}

pub fn program(seed: u64) -> Program {
    let rng = &mut Rng::with_seed(seed);
    let mut arena = Part::new(".data", ARENA);
    arena.words = (0..ARENA_BYTES / 4).map(|_| interesting(rng)).collect();
    let (mut parts, mut signatures) = (vec![arena], Vec::new());
    let (count, uses_floats) = (rng.usize(1..8), rng.bool());
    for index in 0..count {
        let mut signature = signature(rng, format!("f{index}"), uses_floats);
        if index == count - 1 {
            signature =
                Signature { name: "main".into(), arguments: vec![], stack_words: 0, ..signature };
        }
        let mut generator = Generator::new(rng, &signature, &signatures, uses_floats);
        generator.function(&signature);
        signature.cost = generator.cost;
        parts.extend(generator.extras);
        parts.push(generator.code);
        signatures.push(signature);
    }
    Program::new(parts)
}

fn signature(rng: &mut Rng, name: String, uses_floats: bool) -> Signature {
    let mut arguments: Vec<u32> = (A0..A0 + rng.u32(..11).min(8)).collect();
    let stack_words = if arguments.len() == 8 { rng.i32(0..=4) } else { 0 };
    let is_fast = rng.u32(..5) == 0;
    arguments.extend((FA0..FA0 + rng.u32(..=8)).filter(|_| uses_floats));
    arguments
        .extend([7, 28, 29, 30, 31, 32, 39, 60, 63].into_iter().filter(|_| is_fast && rng.bool()));
    let results = [A0, A1, FA0, FA0 + 1].into_iter().filter(|_| rng.bool()).collect();
    Signature { name, arguments, stack_words, results, is_fast, cost: 0 }
}

impl<'a> Generator<'a> {
    fn new(
        rng: &'a mut Rng,
        signature: &Signature,
        callees: &'a [Signature],
        uses_floats: bool,
    ) -> Self {
        let frames = [
            Frame::Plain,
            Frame::Plain,
            Frame::Plain,
            Frame::Addressed,
            Frame::Addressed,
            Frame::Big,
            Frame::Dynamic,
        ];
        let frame = if signature.stack_words > 0 && rng.bool() {
            Frame::Variadic
        } else {
            frames[rng.usize(..frames.len())]
        };
        let share = [2, 4, 7, 10][rng.usize(..4)];
        let mut integers: Vec<u32> =
            (10..26).chain([7, 9, 28, 29, 30, 31]).filter(|_| rng.u32(..10) < share).collect();
        integers
            .extend([A0, A1, 12].into_iter().filter(|r| !integers.contains(r)).collect::<Vec<_>>());
        let floats =
            (32..64).filter(|&r| uses_floats && (r < 35 || rng.u32(..10) < share)).collect();
        let section = if rng.u32(..4) == 0 { ".text.unlikely" } else { ".text" };
        let code = Part::new(section, &signature.name);
        let (extras, counters) = (Vec::new(), vec![26, 27]);
        Self {
            rng,
            code,
            extras,
            callees,
            integers,
            floats,
            counters,
            frame,
            locals: (SP, 0),
            labels: 0,
            repeats: 1,
            cost: 0,
        }
    }

    fn pool(&self) -> Vec<u32> {
        [&self.integers[..], &self.floats].concat()
    }

    fn integer(&mut self) -> u32 {
        self.integers[self.rng.usize(..self.integers.len())]
    }

    fn source(&mut self) -> u32 {
        if self.rng.u32(..10) == 0 { ZERO } else { self.integer() }
    }

    fn any(&mut self) -> u32 {
        let pool = self.pool();
        pool[self.rng.usize(..pool.len())]
    }

    fn new_label(&mut self) -> String {
        self.labels += 1;
        format!(".L{}_{}", self.code.name, self.labels)
    }

    /// Gives a register a value that owes nothing to other registers.
    fn fill(&mut self, register: u32) {
        if self.rng.bool() {
            self.code.constant(T0, interesting(self.rng));
            self.code.copy(register, T0);
        } else {
            self.code.upper(
                T0,
                ARENA,
                4 * self.rng.i32(0..ARENA_BYTES / 4),
                object::elf::R_RISCV_LO12_I,
            );
            self.code.load(2, register, T0, 0);
        }
    }

    fn show(&mut self, register: u32) {
        self.code.upper(
            T0,
            ARENA,
            4 * self.rng.i32(0..ARENA_BYTES / 4),
            object::elf::R_RISCV_LO12_S,
        );
        self.code.store(2, register, T0, 0);
    }

    /// Sets each of `registers` from the pool.
    fn pass(&mut self, registers: &[u32]) {
        for &register in registers {
            if !self.pool().contains(&register) || self.rng.bool() {
                let from = self.any();
                self.code.copy(register, from);
            }
        }
    }

    fn function(&mut self, signature: &Signature) {
        // A way out before the frame opens, as shrink-wrapping makes.
        if let Some(&tested) =
            signature.arguments.first().filter(|&&r| r < 32 && self.rng.u32(..3) == 0)
        {
            let rest = self.new_label();
            self.code.immediate(7, T0, tested, 3);
            self.code.branch(1, T0, ZERO, &rest);
            signature.results.iter().for_each(|&result| self.fill(result));
            self.code.ret();
            self.code.label(&rest);
        }

        let mut saved = vec![RA, FRAME_POINTER, 26, 27];
        saved.extend(self.pool().into_iter().filter(|&register| is_callee_saved(register)));
        let top = if self.frame == Frame::Variadic { 16 } else { 0 };
        let size = (top + 4 * saved.len() as i32 + LOCALS.end + 15) & !15;
        let slot = |index: usize| size - top - 4 - 4 * index as i32;
        self.code.addi(SP, SP, -size);
        saved
            .iter()
            .enumerate()
            .for_each(|(index, &register)| self.code.store(2, register, SP, slot(index)));
        self.open_rest_of_frame(size, signature);
        self.pool()
            .into_iter()
            .filter(|r| !signature.arguments.contains(r))
            .for_each(|r| self.fill(r));
        for offset in LOCALS.step_by(4) {
            let register = self.any();
            self.code.store(2, register, self.locals.0, self.locals.1 + offset);
        }

        let length = self.rng.u32(4..40);
        self.statements(length, 0);
        for callee in self.callees.iter().filter(|_| signature.name == "main") {
            self.call(callee);
        }
        let share = self.rng.u32(2..12);
        self.pool().into_iter().for_each(|register| {
            if self.rng.u32(..10) < share {
                self.show(register)
            }
        });

        let gives_enough = |callee: &&Signature| {
            callee.stack_words == 0 && signature.results.iter().all(|r| callee.results.contains(r))
        };
        let tail = self.callees.iter().rfind(gives_enough).filter(|_| self.rng.bool());
        self.pass(tail.map_or(&signature.results, |callee| &callee.arguments));
        match self.frame {
            Frame::Dynamic => self.code.addi(SP, FRAME_POINTER, -size),
            Frame::Big => {
                self.code.constant(T0, 2304);
                self.code.op(0, 0, SP, SP, T0);
            }
            _ => {}
        }
        saved
            .iter()
            .enumerate()
            .for_each(|(index, &register)| self.code.load(2, register, SP, slot(index)));
        self.code.addi(SP, SP, size);
        self.cost += tail.map_or(0, |callee| callee.cost);
        match tail {
            Some(callee) => self.transfer(ZERO, callee),
            None => self.code.ret(),
        }
    }

    /// Shows the arguments too, so that they need not be in the pool.
    fn open_rest_of_frame(&mut self, size: i32, signature: &Signature) {
        let mut arguments = (SP, size);
        match self.frame {
            Frame::Big => {
                self.code.addi(SP, SP, -2048);
                self.code.addi(SP, SP, -256);
                self.code.constant(T1, 2304);
                self.code.op(0, 0, T1, SP, T1);
                arguments.0 = T1;
            }
            Frame::Dynamic => {
                self.code.addi(FRAME_POINTER, SP, size);
                self.code.addi(SP, SP, -32);
                self.code.immediate(7, SP, SP, -32);
                (arguments, self.locals) = ((FRAME_POINTER, 0), (FRAME_POINTER, -size));
            }
            Frame::Variadic => {
                (0..4).for_each(|index| {
                    self.code.store(2, 14 + index, SP, size - 16 + 4 * index as i32)
                });
                self.code.immediate(7, T1, A0, 4);
                self.code.addi(T0, SP, size - 4);
                self.code.op(0, 0, T1, T1, T0);
                self.code.load(2, T1, T1, 0);
                self.show(T1);
            }
            Frame::Plain | Frame::Addressed => {}
        }
        for word in 0..signature.stack_words {
            self.code.load(2, RA, arguments.0, arguments.1 + 4 * word);
            self.show(RA);
        }
        signature.arguments.iter().for_each(|&register| {
            if self.rng.u32(..4) > 0 {
                self.show(register)
            }
        });
    }
}

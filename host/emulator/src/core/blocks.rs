//! Runs of common instructions, decoded once and timed once for each way of entering them.
//!
//! A block's timing depends only on the pipeline's state at its start, on which of its accesses
//! share the code's bank, and on where it ends. The plain stepper's own rules work it out the first
//! time, and later runs reuse the answer. Cores that hold the same code share its blocks.

use std::collections::HashMap;

use eshmem_contract::memory::{BANK_SIZE, SRAM_SIZE};
use eshmem_isa::IssueClass;

use super::Core;
use crate::counters::{Count, Counts, LOCAL_COUNTS};
use crate::cpu::{Accesses, Clock, Decoded, Decoder, Flow, Kind, Op, Pipeline, config};
use crate::memory::{Sram, is_local};

/// No more than the bits of [`Accesses::in_code_bank`].
const LONGEST_BLOCK: usize = 32;
const MOST_BLOCKS: usize = 16_384;
const MOST_TIMINGS: usize = 12;

/// Everything that decides how long a block takes.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Passage {
    in_code_bank: u32,
    executed: u8,
    jumped: bool,
    entry: Pipeline,
}

struct Timing {
    passage: Passage,
    exit: Pipeline,
    cycles: u64,
    counts: [u64; LOCAL_COUNTS],
}

struct Block {
    ops: Box<[Op]>,
    timings: Vec<Timing>,
    /// How many of the first instructions are 32 bits long, as a hardware loop's are.
    long_prefix: usize,
    decoded: Box<[Decoded]>,
    evictions: usize,
}

/// The predecoded code of all cores.
pub(crate) struct Code {
    pub decoder: Decoder,
    blocks: Vec<Block>,
    /// Blocks by their start and their instructions' bits.
    numbers: HashMap<(u32, Vec<u32>), u16>,
    /// Rises when all blocks are dropped.
    generation: u64,
}

/// For each halfword of one core's SRAM, 1 + the number of the block that starts there, or 0.
#[derive(Default)]
pub(super) struct Index {
    blocks: Vec<u16>,
    generation: u64,
}

impl Code {
    pub fn new() -> Self {
        Self { decoder: Decoder::new(), blocks: Vec::new(), numbers: HashMap::new(), generation: 1 }
    }

    /// The number of the block at `start`, which ends at a branch, a rare instruction or a bank.
    fn find(&mut self, sram: &mut Sram, start: u32) -> u16 {
        let bank_end = (start / BANK_SIZE + 1) * BANK_SIZE;
        let mut decoded = Vec::with_capacity(LONGEST_BLOCK);
        let mut pc = start;
        while decoded.len() < LONGEST_BLOCK && pc + 4 <= bank_end {
            let next = *self.decoder.decode(sram.instruction(pc));
            if next.op.kind == Kind::Other {
                break;
            }
            decoded.push(Decoded { op: Op { place: (pc - start) as u8, ..next.op }, ..next });
            pc += u32::from(next.op.bytes);
            if next.demand.class == IssueClass::Branch {
                break;
            }
        }
        sram.mark_code(start, pc);
        let bits = decoded.iter().map(|decoded| decoded.bits).collect();
        *self.numbers.entry((start, bits)).or_insert_with(|| {
            self.blocks.push(Block {
                ops: decoded.iter().map(|decoded| decoded.op).collect(),
                timings: Vec::new(),
                long_prefix: decoded.iter().take_while(|decoded| decoded.op.bytes == 4).count(),
                decoded: decoded.into(),
                evictions: 0,
            });
            (self.blocks.len() - 1) as u16
        })
    }
}

impl Block {
    #[inline(always)]
    fn timing(&mut self, start: u32, passage: Passage) -> &Timing {
        let known = self.timings.iter().position(|timing| timing.passage == passage);
        let index = known.unwrap_or_else(|| self.learn(start, passage));
        &self.timings[index]
    }

    #[cold]
    fn learn(&mut self, start: u32, passage: Passage) -> usize {
        let mut clock = Clock { pipeline: passage.entry, cycle: 0, counts: Counts::default() };
        let executed = &self.decoded[..passage.executed.into()];
        let mut accesses = executed.iter().filter(|decoded| decoded.op.access_bytes != 0).count();
        for Decoded { op, demand, .. } in executed {
            let lines = clock.lines_needed(start + u32::from(op.place), op.bytes.into());
            let uses_code_bank = op.access_bytes != 0 && {
                accesses -= 1;
                passage.in_code_bank >> accesses & 1 != 0
            };
            clock.issue(demand, clock.plan(demand, lines), uses_code_bank);
        }
        if passage.jumped {
            clock.jump(Count::Branch);
        }
        let counts = std::array::from_fn(|count| clock.counts.0[count]);
        let timing = Timing { passage, exit: clock.pipeline, cycles: clock.cycle, counts };
        if self.timings.len() < MOST_TIMINGS {
            self.timings.push(timing);
            return self.timings.len() - 1;
        }
        self.evictions = (self.evictions + 1) % MOST_TIMINGS;
        self.timings[self.evictions] = timing;
        self.evictions
    }
}

impl Core {
    /// Whether blocks behave as the plain stepper would. Running a block never changes this.
    #[inline(always)]
    pub(super) fn may_run_blocks(&self) -> bool {
        self.cpu.takeable(self.cpu.ilat) == 0
            && self.cpu.config & config::FPU_EXCEPTIONS == 0
            && self.protected_pages == 0
    }

    #[inline(always)]
    fn block_at(&mut self, code: &mut Code, pc: u32) -> usize {
        let is_current = self.index.generation == code.generation && !self.sram.code_changed();
        match self.index.blocks.get(pc as usize / 2) {
            Some(&entry) if entry != 0 && is_current => usize::from(entry - 1),
            _ => self.index_block(code, pc),
        }
    }

    #[cold]
    fn index_block(&mut self, code: &mut Code, pc: u32) -> usize {
        if code.blocks.len() == MOST_BLOCKS {
            code.blocks.clear();
            code.numbers.clear();
            code.generation += 1;
        }
        if self.index.generation != code.generation || self.sram.code_changed() {
            self.index.blocks.clear();
            self.index.generation = code.generation;
            self.sram.restart_code();
        }
        let halfword = pc as usize / 2;
        if self.index.blocks.len() <= halfword {
            self.index.blocks.resize((halfword + 1).next_power_of_two(), 0);
        }
        let number = code.find(&mut self.sram, pc);
        self.index.blocks[halfword] = number + 1;
        number.into()
    }

    /// Runs as much of the block at PC as it can, unless that could reach cycle `limit`. Gives
    /// `false` if the next instruction needs the plain stepper.
    #[inline(always)]
    pub(super) fn run_block(&mut self, code: &mut Code, limit: u64) -> bool {
        let start = self.cpu.pc;
        if !is_local(start, 2) {
            return false;
        }
        let number = self.block_at(code, start);
        let block = &mut code.blocks[number];
        let mut ops = &block.ops[..];
        if self.cpu.loop_count != 0 {
            let distance = self.cpu.loop_end.wrapping_sub(start);
            if distance < SRAM_SIZE && (distance as usize) < 4 * ops.len() {
                let length = distance as usize / 4 + 1;
                let is_sound = self.cpu.loop_checked && self.has_interrupts_off();
                if !is_sound || length > block.long_prefix {
                    return false;
                }
                ops = &ops[..length];
            }
        }
        if self.clock.latest_issue(ops.len()) >= limit {
            return false;
        }

        let mut accesses = Accesses::near(start);
        let mut rest = ops.iter();
        let (executed, jump) = loop {
            let Some(op) = rest.next() else { break (ops.len(), None) };
            match self.cpu.execute(op, start, &mut self.sram, &mut accesses) {
                Flow::Next => {}
                Flow::Jump(target) => break (ops.len(), Some(target)),
                Flow::Refused => break (ops.len() - rest.len() - 1, None),
            }
        };
        let Some(last) = ops[..executed].last() else { return false };
        self.cpu.move_on(start + u32::from(last.place), last.bytes.into(), jump);
        self.ahead.banks |= accesses.banks;
        let is_whole = executed == ops.len();

        let passage = Passage {
            in_code_bank: accesses.in_code_bank,
            executed: executed as u8,
            jumped: jump.is_some(),
            entry: self.clock.pipeline,
        };
        let timing = block.timing(start, passage);
        self.clock.pipeline = timing.exit;
        self.clock.cycle += timing.cycles;
        for (total, count) in self.clock.counts.0.iter_mut().zip(timing.counts) {
            *total += count;
        }
        is_whole
    }
}

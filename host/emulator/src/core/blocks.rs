//! Runs of common instructions, decoded once and timed once for each way of entering them.
//!
//! A block's timing depends only on the pipeline's state at its start, on which of its accesses
//! share the code's bank, and on where it ends. The plain stepper's own rules work it out the first
//! time, and later runs reuse the answer. Cores that hold the same code share its blocks.

use std::collections::HashMap;

use eshmem_contract::memory::BANK_SIZE;
use eshmem_isa::IssueClass;

use super::Core;
use super::probes::Probes;
use super::stride::Strides;
use super::thread::{self, Run, Threaded};
use crate::Detail;
use crate::agenda::NEVER;
use crate::counters::{Count, Counts, LOCAL_COUNTS};
use crate::cpu::{Accesses, Clock, Decoded, Decoder, Kind, Op, PackedPipeline, config};
use crate::memory::{Sram, is_local};

/// No more than the bits of [`Accesses::in_code_bank`].
pub(super) const LONGEST_BLOCK: usize = 32;
const MOST_BLOCKS: usize = 16_384;
const MOST_TIMINGS: usize = 12;

/// Everything that decides how long a block takes.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Passage {
    in_code_bank: u32,
    /// Twice the instructions executed, plus one if the last jumped.
    end: u32,
    entry: PackedPipeline,
}

impl Passage {
    #[inline(always)]
    fn new(entry: PackedPipeline, in_code_bank: u32, executed: usize, jumped: bool) -> Self {
        Self { in_code_bank, end: 2 * executed as u32 + u32::from(jumped), entry }
    }
}

struct Timing {
    passage: Passage,
    exit: PackedPipeline,
    cycles: u64,
    counts: [u32; LOCAL_COUNTS],
}

struct Block {
    ops: Box<[Threaded]>,
    timings: Vec<Timing>,
    /// How many of the first instructions are 32 bits long, as a hardware loop's are.
    long_prefix: usize,
    /// Whether it [can only spin](only_polls) once it has jumped.
    only_polls: bool,
    decoded: Box<[Decoded]>,
    evictions: usize,
}

/// The predecoded code of all cores.
pub(crate) struct Code {
    pub decoder: Decoder,
    pub strides: Strides,
    blocks: Vec<Block>,
    /// Blocks by their start and their instructions' bits.
    numbers: HashMap<(u32, Vec<u32>), u16>,
    /// Rises when all blocks are dropped.
    generation: u64,
    /// Whether blocks note their loads and stores.
    is_observed: bool,
}

/// For each halfword of one core's SRAM, 1 + the number of the block that starts there, or 0.
#[derive(Clone, Default)]
pub(super) struct Index {
    blocks: Vec<u16>,
    generation: u64,
}

/// It is only a cache, so a copy starts empty.
impl Clone for Code {
    fn clone(&self) -> Self {
        let strides = self.strides.afresh([]);
        Self { strides, generation: self.generation + 1, ..Self::new(self.is_observed) }
    }
}

impl Code {
    pub fn new(is_observed: bool) -> Self {
        let (blocks, numbers) = Default::default();
        Self {
            decoder: Decoder::new(),
            strides: Strides::new(Default::default()),
            blocks,
            numbers,
            generation: 1,
            is_observed,
        }
    }

    /// The number of the block at `start`, which ends at a branch, a rare instruction, a probe or a bank.
    fn find(&mut self, sram: &mut Sram, probes: &Probes, start: u32) -> u16 {
        let bank_end = (start / BANK_SIZE + 1) * BANK_SIZE;
        let mut decoded = Vec::with_capacity(LONGEST_BLOCK);
        let mut pc = start;
        while decoded.len() < LONGEST_BLOCK && pc + 4 <= bank_end {
            let next = *self.decoder.decode(sram.instruction(pc));
            if next.op.kind == Kind::Other || probes.at(pc).next().is_some() {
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
                ops: decoded.iter().map(|it| Threaded::new(it.op, self.is_observed)).collect(),
                timings: Vec::new(),
                long_prefix: decoded.iter().take_while(|decoded| decoded.op.bytes == 4).count(),
                only_polls: !self.is_observed && only_polls(&decoded),
                decoded: decoded.into(),
                evictions: 0,
            });
            (self.blocks.len() - 1) as u16
        })
    }
}

/// Whether a block branches to its own start, and a second pass would only repeat the first.
fn only_polls(block: &[Decoded]) -> bool {
    let (mut inputs, mut written) = (0, 0);
    for Decoded { op, instruction, demand, .. } in block {
        let Some(instruction) = instruction else { return false };
        if matches!(demand.class, IssueClass::Store | IssueClass::Fpu) || op.kind == Kind::MoveIf {
            return false;
        }
        inputs |= instruction.reads().0 & !written;
        written |= instruction.writes().0;
    }
    let turns_back = |op: &Op| op.immediate.wrapping_add(op.place.into()) == 0;
    inputs & written == 0
        && block.last().is_some_and(|last| last.op.kind == Kind::Branch && turns_back(&last.op))
}

/// Why a run of blocks has ended.
#[derive(PartialEq, Eq)]
pub(super) enum Pause {
    Asked,
    /// The plain stepper is needed.
    Stepper,
    /// The core would repeat its last block for ever, as its `spin` now says.
    Spin,
}

impl Block {
    #[inline(always)]
    fn timing(&mut self, start: u32, passage: Passage) -> &Timing {
        let mut index = 0;
        while self.timings.get(index).is_some_and(|timing| timing.passage != passage) {
            index += 1;
        }
        if index == self.timings.len() {
            index = self.learn(start, passage);
        }
        &self.timings[index]
    }

    #[cold]
    fn learn(&mut self, start: u32, passage: Passage) -> usize {
        let mut clock =
            Clock { pipeline: passage.entry.unpack(), cycle: 0, counts: Counts::default() };
        let executed = &self.decoded[..passage.end as usize / 2];
        let mut accesses = executed.iter().filter(|decoded| decoded.op.access_bytes != 0).count();
        for Decoded { op, demand, .. } in executed {
            let lines = clock.lines_needed(start + u32::from(op.place), op.bytes.into());
            let uses_code_bank = op.access_bytes != 0 && {
                accesses -= 1;
                passage.in_code_bank >> accesses & 1 != 0
            };
            clock.issue(demand, clock.plan(demand, lines), uses_code_bank);
        }
        if passage.end % 2 == 1 {
            clock.jump(Count::Branch);
        }
        let counts = std::array::from_fn(|count| clock.counts.0[count] as u32);
        let timing = Timing { passage, exit: clock.pipeline.pack(), cycles: clock.cycle, counts };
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
            && self.trail.detail != Detail::Instructions
    }

    #[inline(always)]
    fn block_at(&mut self, code: &mut Code, pc: u32) -> usize {
        match self.index.blocks.get(pc as usize / 2) {
            Some(&entry) if entry != 0 => usize::from(entry - 1),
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
        let number = code.find(&mut self.sram, &self.probes, pc);
        self.index.blocks[halfword] = number + 1;
        number.into()
    }

    /// Runs blocks for as long as `goes_on`, which is asked after each, and none that could reach
    /// cycle `limit`. With no limit, it also stops at a spin.
    #[inline(always)]
    pub(super) fn run_blocks(
        &mut self,
        code: &mut Code,
        limit: u64,
        mut goes_on: impl FnMut(&Self, bool) -> bool,
    ) -> Pause {
        if !is_local(self.cpu.pc, 2) || !self.may_run_blocks() {
            return Pause::Stepper;
        }
        // No block can make the index stale, since a store over code is left to the plain stepper.
        if self.index.generation != code.generation || self.sram.code_changed() {
            self.index.blocks.clear();
        }
        let mut pipeline = self.clock.pipeline.pack();
        let mut counts = [0u32; LOCAL_COUNTS];
        let pause = loop {
            let start = self.cpu.pc;
            if !is_local(start, 2) {
                break Pause::Stepper;
            }
            let number = self.block_at(code, start);
            let block = &mut code.blocks[number];
            let Some(length) = self.runnable_length(block) else { break Pause::Stepper };
            if limit != NEVER && self.clock.cycle + pipeline.longest_run(length) >= limit {
                break Pause::Stepper;
            }

            let mut run =
                Run { start, accesses: Accesses::near(start), jump: None, trail: &mut self.trail };
            let left = thread::run(&mut self.cpu, &mut self.sram, &mut run, &block.ops[..length]);
            let executed = length - left;
            let Some(last) = block.ops[..executed].last() else { break Pause::Stepper };
            self.cpu.move_on(start + u32::from(last.op.place), last.op.bytes.into(), run.jump);
            let banks = run.accesses.banks;
            self.ahead.banks |= banks;

            let passage =
                Passage::new(pipeline, run.accesses.in_code_bank, executed, run.jump.is_some());
            let timing = block.timing(start, passage);
            pipeline = timing.exit;
            self.clock.cycle += timing.cycles;
            counts = std::array::from_fn(|count| counts[count].wrapping_add(timing.counts[count]));
            if left != 0 {
                break Pause::Stepper;
            }
            let jumped = run.jump.is_some();
            if limit == NEVER && block.only_polls && jumped && self.cpu.loop_count == 0 {
                let again = block.timing(start, Passage { entry: pipeline, ..passage });
                if again.exit == pipeline {
                    let spin = &mut self.spin;
                    (spin.period, spin.banks, spin.counts) =
                        (again.cycles, banks, Counts::default());
                    spin.counts.0[..LOCAL_COUNTS].copy_from_slice(&again.counts.map(u64::from));
                    break Pause::Spin;
                }
            }
            if !goes_on(self, jumped) {
                break Pause::Asked;
            }
        };
        self.clock.pipeline = pipeline.unpack();
        for (total, count) in self.clock.counts.0.iter_mut().zip(counts) {
            *total += u64::from(count);
        }
        pause
    }

    /// How many of the instructions of the block at PC come before a hardware loop turns back.
    #[inline(always)]
    fn runnable_length(&self, block: &Block) -> Option<usize> {
        let before_end = self.cpu.loop_end.wrapping_sub(self.cpu.pc) as usize / 4;
        if self.cpu.loop_count == 0 || before_end >= block.ops.len() {
            return Some(block.ops.len());
        }
        let is_sound = self.cpu.loop_checked && self.has_interrupts_off();
        (is_sound && before_end < block.long_prefix).then_some(before_end + 1)
    }
}

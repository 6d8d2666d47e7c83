//! Single instructions, timed once for each state in which the pipeline meets them.
//!
//! Unlike a block, a run of these can stop at any cycle and can lie in DRAM, so they serve a core
//! that the mesh keeps interrupting. Each is checked against memory as it runs, and so never goes
//! stale. The plain stepper's own rules work out the timing.

use std::collections::BTreeSet;

use eshmem_contract::memory::SRAM_SIZE;

use super::{Code, Core, Public, Step};
use crate::Detail;
use crate::agenda::NEVER;
use crate::counters::{Count, Counts, LOCAL_COUNTS};
use crate::cpu::{Accesses, Clock, Decoder, Flow, Issue, Kind, Op, PackedPipeline, Pipeline};
use crate::memory::{bank, is_local};

/// So many strides' counts can be summed in bytes.
const LONGEST_RUN: u32 = 15;
const LAST_WORD: u32 = SRAM_SIZE - 4;
const MOST_STRIDES: usize = 1 << 15;
const NONE: u16 = u16::MAX;
const INDEX_BITS: u32 = 12;

/// An instruction in one state of the pipeline. It has two exits: the second is for when it jumps,
/// or accesses the bank that it lies in. What the middle of a run needs fills one cache line.
#[repr(C, align(64))]
struct Stride {
    pc: u32,
    /// The 32 bits at `pc`, or as many of them as have been fetched.
    bits: u32,
    op: Op,
    issue: Issue,
    /// For each exit, the number of the stride that came next last time.
    next: [u16; 2],
    /// For each exit, a byte for each of the local counts.
    counts: [u64; 2],
    /// A bit for each bank that it lies in.
    banks: u8,
    code_bank: u8,
    is_probed: bool,
    /// The number of an earlier stride with the same hash.
    earlier: u16,
    entry: PackedPipeline,
    exits: [PackedPipeline; 2],
}

/// The strides of all cores.
pub(crate) struct Strides {
    all: Vec<Stride>,
    /// The number of the latest stride, by a hash of their place and entry.
    index: Box<[u16; 1 << INDEX_BITS]>,
    /// Where any core has a probe.
    probed: BTreeSet<u32>,
}

impl Strides {
    pub fn new(probed: BTreeSet<u32>) -> Self {
        Self { all: Vec::new(), index: Box::new([NONE; _]), probed }
    }

    /// An empty set that knows the same probes, and these too.
    pub fn afresh(&self, probes: impl IntoIterator<Item = u32>) -> Self {
        Self::new(self.probed.iter().copied().chain(probes).collect())
    }

    #[cold]
    #[inline(never)]
    fn clear(&mut self) {
        *self = self.afresh([]);
    }

    #[inline(always)]
    fn find(&mut self, decoder: &mut Decoder, pc: u32, bits: u32, pipeline: &Pipeline) -> usize {
        let entry = pipeline.pack();
        let place = (entry.hash(pc) >> (64 - INDEX_BITS)) as usize;
        let mut number = usize::from(self.index[place]);
        while let Some(stride) = self.all.get(number) {
            if (stride.pc, stride.bits, stride.entry) == (pc, bits, entry) {
                return number;
            }
            number = stride.earlier.into();
        }
        self.add(decoder, pc, bits, entry, place)
    }

    #[cold]
    #[inline(never)]
    fn add(
        &mut self,
        decoder: &mut Decoder,
        pc: u32,
        bits: u32,
        entry: PackedPipeline,
        place: usize,
    ) -> usize {
        let earlier = std::mem::replace(&mut self.index[place], self.all.len() as u16);
        let mut stride = Stride::new(decoder, pc, bits, entry, earlier);
        // Only the plain stepper checks the stack and passes probes.
        stride.is_probed = self.probed.contains(&pc);
        if stride.is_probed || stride.op.moves_stack() {
            stride.op.kind = Kind::Other;
        }
        self.all.push(stride);
        self.all.len() - 1
    }
}

impl Stride {
    #[cold]
    fn new(decoder: &mut Decoder, pc: u32, bits: u32, entry: PackedPipeline, earlier: u16) -> Self {
        let decoded = decoder.decode(bits);
        let (op, is_in_sram) = (decoded.op, pc < SRAM_SIZE);
        let clock = Clock { pipeline: entry.unpack(), cycle: 0, counts: Counts::default() };
        let lines = if is_in_sram { clock.lines_needed(pc, op.bytes.into()) } else { 0 };
        let issue = clock.plan(&decoded.demand, lines);
        let exits = [false, true].map(|is_second| {
            let (mut clock, is_access) = (clock, op.access_bytes != 0);
            clock.issue(&decoded.demand, issue, is_second && is_access && is_in_sram);
            if is_second && !is_access {
                clock.jump(Count::Branch);
            }
            clock
        });
        let bytes = |clock: Clock| -> [u8; LOCAL_COUNTS] {
            std::array::from_fn(|it| clock.counts.0[it] as u8)
        };
        Self {
            pc,
            bits,
            op,
            issue,
            next: [NONE; 2],
            counts: exits.map(bytes).map(u64::from_le_bytes),
            banks: super::code_banks(pc),
            code_bank: bank(pc) as u8,
            is_probed: false,
            earlier,
            entry,
            exits: exits.map(|clock| clock.pipeline.pack()),
        }
    }
}

impl Core {
    /// Like [`step`](Self::step), but does several instructions. With no limit it stops at a loop.
    pub fn stride(&mut self, code: &mut Code, limit: u64) -> Step {
        let is_watched = self.trail.detail != Detail::Nothing || self.may_have_dma;
        if is_watched || self.cpu.loop_count != 0 || !self.may_run_blocks() {
            return self.step(&mut code.decoder, limit);
        }
        let Code { strides, decoder, .. } = code;
        if strides.all.len() >= MOST_STRIDES {
            strides.clear();
        }
        let bits = match self.fetch() {
            Ok(bits) => bits,
            Err(public) => return Step::Public(self.earliest(), public),
        };
        let mut head = self.cpu.pc;
        let mut number = strides.find(decoder, self.cpu.pc, bits, &self.clock.pipeline);
        let mut stride = &strides.all[number];
        let Some(mut exit) = self.take(stride, limit) else {
            return self.stop_at(stride, decoder, limit);
        };
        let mut counts = 0;
        let mut left = LONGEST_RUN;
        let obstacle = loop {
            let next = usize::from(stride.next[exit]);
            counts += stride.counts[exit];
            left -= 1;
            if exit == 1 && limit == NEVER && stride.op.access_bytes == 0 {
                left *= u32::from(std::mem::replace(&mut head, self.cpu.pc) != self.cpu.pc);
            }
            if left == 0 {
                break None;
            }
            let Some(known) = strides.all.get(next).filter(|it| self.is_at(it)) else {
                break None;
            };
            let Some(taken) = self.take(known, limit) else { break Some(known) };
            (number, stride, exit) = (next, known, taken);
        };
        self.clock.pipeline = stride.exits[exit].unpack();
        for (total, count) in self.clock.counts.0.iter_mut().zip(counts.to_le_bytes()) {
            *total += u64::from(count);
        }
        if let Some(obstacle) = obstacle {
            return self.stop_at(obstacle, decoder, limit);
        }
        match self.fetch() {
            Ok(bits) if left != 0 => {
                let next = strides.find(decoder, self.cpu.pc, bits, &self.clock.pipeline);
                strides.all[number].next[exit] = next as u16;
                Step::Done
            }
            Ok(_) => Step::Done,
            Err(public) => Step::Public(self.earliest(), public),
        }
    }

    #[inline(always)]
    fn is_at(&self, stride: &Stride) -> bool {
        stride.pc == self.cpu.pc
            && match stride.pc {
                ..=LAST_WORD => self.sram.instruction(stride.pc) == stride.bits,
                _ => self.fetch().is_ok_and(|bits| bits == stride.bits),
            }
    }

    /// Runs a stride if it is a common one before `limit`, and gives the number of its exit.
    #[inline(always)]
    fn take(&mut self, stride: &Stride, limit: u64) -> Option<usize> {
        let (pc, op) = (stride.pc, &stride.op);
        let cycle = self.clock.cycle + u64::from(stride.issue.delay);
        if cycle >= limit || cycle <= self.ahead.started_at && self.may_be_held(op, cycle) {
            return None;
        }
        let mut accesses =
            Accesses { code_bank: stride.code_bank.into(), banks: stride.banks, in_code_bank: 0 };
        let exit = match self.cpu.execute(op, pc, &mut self.sram, &mut accesses) {
            Flow::Refused => return None,
            Flow::Next => {
                self.cpu.pc = pc.wrapping_add(op.bytes.into());
                accesses.in_code_bank as usize & 1
            }
            Flow::Jump(target) => {
                self.trail.note_jump(&self.cpu, op, pc, target);
                self.cpu.move_on(pc, op.bytes.into(), Some(target));
                1
            }
        };
        self.ahead.banks |= accesses.banks;
        self.clock.cycle = cycle;
        Some(exit)
    }

    /// Whether the mesh may keep `op` from issuing in `cycle`.
    #[inline(always)]
    fn may_be_held(&self, op: &Op, cycle: u64) -> bool {
        cycle < self.changed_at
            || op.access_bytes != 0 && self.is_bank_taken(self.cpu.address(op), cycle)
    }

    /// Does what the plain stepper would with a stride that could not be taken.
    #[inline(always)]
    fn stop_at(&mut self, stride: &Stride, decoder: &mut Decoder, limit: u64) -> Step {
        let Stride { bits, op, issue, .. } = stride;
        let cycle = self.clock.cycle + u64::from(issue.delay);
        self.ahead.banks |= stride.banks;
        if cycle >= self.changed_at && !stride.is_probed {
            if op.access_bytes != 0 && !is_local(self.cpu.address(op), op.access_bytes.into()) {
                return Step::Public(cycle, Public::Instruction(*bits, *issue));
            } else if cycle >= limit {
                return Step::Later(cycle);
            }
        }
        self.step(decoder, limit)
    }
}

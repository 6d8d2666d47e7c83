//! When each instruction issues: dual issue, interlocks, branch penalties and instruction fetch.
//!
//! Two instructions are paired before their operands are looked up, so a pair stalls as one.
//!
//! An instruction's time is the cycle of its first execute stage. The state is relative to the
//! latest issue, so equal states behave alike at any time. The fast paths rest on that.

use eshmem_isa::IssueClass;

use super::fetch::{FETCH_LEAD, Fetch};
use super::results::{Pending, Results};
use crate::counters::{Count, Counts};
use crate::timing::{FPU_LATENCY, INTEGER_TO_FPU, LOAD_TO_FPU, NARROW_LOAD};
use crate::timing::{PREFETCH_LINES, ROUNDING, TAKEN_BRANCH};

/// What the pipeline needs to know of an instruction.
#[derive(Clone, Copy)]
pub(crate) struct Demand {
    /// What it reads or writes, besides `stored`.
    pub registers: u64,
    /// What it stores, which it needs a cycle later.
    pub stored: u64,
    pub class: IssueClass,
    pub reads_float_flags: bool,
    pub is_narrow_load: bool,
    /// Cycles that a MOVFS or a GID loses before it acts, and after.
    pub lead: u8,
    pub trail: u8,
    /// The [tag](super::results::tag) of what it loads or has the FPU compute, or 0.
    pub slow_result: u8,
    /// The [tag](super::results::tag) of what it has the integer unit compute, or 0.
    pub integer_result: u8,
}

/// One of the two places in a dual issue.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Slot {
    Neither,
    /// The integer unit, loads and stores.
    Integer,
    Fpu,
}

impl Slot {
    /// The slot that an instruction takes, and the one that it leaves.
    #[inline(always)]
    fn of(class: IssueClass) -> (Self, Self) {
        match class {
            IssueClass::Integer | IssueClass::Load | IssueClass::Store => {
                (Self::Integer, Self::Fpu)
            }
            IssueClass::Fpu => (Self::Fpu, Self::Integer),
            IssueClass::Branch | IssueClass::Control => (Self::Neither, Self::Neither),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Pipeline {
    pending: Pending,
    fetch: Fetch,
    /// Cycles until an instruction can issue alone.
    gap: u8,
    /// The slot that the latest cycle has left empty.
    slot: Slot,
    /// Whether the next instruction is a jump's target.
    pub jumped: bool,
    pub truncates: bool,
}

/// A [`Pipeline`] in a form that is quick to compare and copy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct PackedPipeline {
    results: u64,
    rest: u64,
}

const _: () = assert!(FPU_LATENCY + ROUNDING <= 5 && LOAD_TO_FPU <= 3 && INTEGER_TO_FPU <= 2);

impl Pipeline {
    #[inline(always)]
    fn fpu_latency(&self) -> u32 {
        FPU_LATENCY + if self.truncates { 0 } else { ROUNDING }
    }

    /// Whether an instruction can share a cycle with the latest one, which it must not depend on.
    #[inline(always)]
    fn pairs_with(&self, demand: &Demand) -> bool {
        self.slot != Slot::Neither && self.slot == Slot::of(demand.class).0 && { self.pending }
            .take_latest(self.fpu_latency())
            .wait_for(demand)
            .1
            == 0
    }

    #[inline(always)]
    pub fn pack(&self) -> PackedPipeline {
        let flags = self.slot as u8 | u8::from(self.jumped) << 2 | u8::from(self.truncates) << 3;
        let Pending { fpu, loads, integers } = self.pending;
        let small = integers.0 | u64::from(self.gap) << 16 | u64::from(flags) << 24;
        PackedPipeline {
            results: fpu.0 << 24 | loads.0,
            rest: small | u64::from(self.fetch.lines) << 32 | u64::from(self.fetch.lost) << 48,
        }
    }
}

impl PackedPipeline {
    /// Its high bits are the best.
    #[inline(always)]
    pub fn hash(self, pc: u32) -> u64 {
        let [first, second] = [0x9E37_79B9_7F4A_7C15, 0xBF58_476D_1CE4_E5B9];
        (self.results << 16 ^ pc as u64).wrapping_mul(first) ^ self.rest.wrapping_mul(second)
    }

    #[inline(always)]
    pub fn unpack(self) -> Pipeline {
        let flags = self.rest >> 24;
        Pipeline {
            pending: Pending {
                fpu: Results(self.results >> 24),
                loads: Results(self.results & 0xFF_FFFF),
                integers: Results(self.rest & 0xFFFF),
            },
            fetch: Fetch { lines: (self.rest >> 32) as u8, lost: (self.rest >> 48) as u16 },
            gap: (self.rest >> 16) as u8,
            slot: [Slot::Neither, Slot::Integer, Slot::Fpu, Slot::Neither][flags as usize & 3],
            jumped: flags & 4 != 0,
            truncates: flags & 8 != 0,
        }
    }

    /// The most cycles that `count` local instructions can take, if the mesh leaves them alone.
    #[inline(always)]
    pub fn longest_run(self, count: usize) -> u64 {
        const LONGEST_DELAY: u64 = (FPU_LATENCY + ROUNDING) as u64;
        LONGEST_DELAY * count as u64
            + u64::from(u16::BITS - self.unpack().fetch.lost.leading_zeros())
    }
}

/// When an instruction can issue, in cycles after the latest one, and what it waits for.
#[derive(Clone, Copy)]
pub(crate) struct Issue {
    pub delay: u32,
    dependence_stall: u8,
    /// The part of `dependence_stall` that is for loads.
    load_stall: u8,
    fetch_stall: u8,
    lines: u8,
    /// Whether it issues together with the latest one, which then shares its delay.
    is_paired: bool,
}

/// A pipeline, with the cycle of its latest issue and what it has counted.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Clock {
    pub pipeline: Pipeline,
    pub cycle: u64,
    pub counts: Counts,
}

impl Clock {
    pub fn new() -> Self {
        let pipeline = Pipeline {
            pending: Pending::default(),
            fetch: Fetch::default(),
            gap: 1,
            slot: Slot::Neither,
            jumped: false,
            truncates: false,
        };
        Self { pipeline, cycle: 0, counts: Counts::default() }
    }

    /// The first cycle in which an instruction can issue alone.
    #[inline(always)]
    pub fn next_free(&self) -> u64 {
        self.cycle + u64::from(self.pipeline.gap)
    }

    /// How many new lines the instruction of `bytes` at `pc` needs from SRAM.
    #[inline(always)]
    pub fn lines_needed(&self, pc: u32, bytes: u32) -> u8 {
        let enters_line = self.pipeline.jumped || pc.is_multiple_of(8);
        u8::from(enters_line) + u8::from(pc % 8 + bytes > 8)
    }

    #[inline(always)]
    pub fn plan(&self, demand: &Demand, lines: u8) -> Issue {
        let pipeline = &self.pipeline;
        let (loads, operands) = pipeline.pending.wait_for(demand);
        let fetch = pipeline.fetch.wait_for(lines);
        let is_paired = fetch == 0 && pipeline.pairs_with(demand);
        let gap = if is_paired { 0 } else { u32::from(pipeline.gap) };
        let ready = gap.max(operands);
        Issue {
            delay: ready.max(fetch) + u32::from(demand.lead),
            dependence_stall: (ready - gap) as u8,
            load_stall: loads.saturating_sub(gap) as u8,
            fetch_stall: fetch.saturating_sub(ready) as u8,
            lines,
            is_paired,
        }
    }

    /// Issues an instruction as planned. An access to the code's own bank takes a cycle from fetch.
    #[inline(always)]
    pub fn issue(&mut self, demand: &Demand, issue: Issue, uses_code_bank: bool) {
        self.reach(issue);
        let (pipeline, counts) = (&mut self.pipeline, &mut self.counts);
        pipeline.fetch.lines -= issue.lines;
        if uses_code_bank {
            pipeline.fetch.lose(0);
        }
        pipeline.jumped = false;
        counts[Count::Instructions] += 1;
        if issue.is_paired {
            counts[Count::DualIssue] += 1;
        } else {
            pipeline.slot = Slot::of(demand.class).1;
        }
        if demand.integer_result != 0 {
            pipeline.pending.integers.add(demand.integer_result, INTEGER_TO_FPU);
        }
        match demand.class {
            IssueClass::Integer => counts[Count::Integer] += 1,
            IssueClass::Fpu => {
                counts[Count::Fpu] += 1;
                pipeline.pending.fpu.add(demand.slow_result, pipeline.fpu_latency());
            }
            IssueClass::Load => {
                pipeline.pending.loads.add(demand.slow_result, LOAD_TO_FPU);
                if demand.is_narrow_load {
                    counts[Count::NarrowLoad] += u64::from(NARROW_LOAD);
                    pipeline.gap += NARROW_LOAD as u8;
                    pipeline.slot = Slot::Neither;
                }
            }
            _ => counts[Count::SpecialRegister] += u64::from(demand.lead),
        }
    }

    /// Lets the cycles go by that the instruction just issued loses after it has acted.
    #[inline(always)]
    pub fn finish(&mut self, demand: &Demand) {
        if demand.trail != 0 {
            self.wait_until(self.next_free() + u64::from(demand.trail), Count::SpecialRegister);
        }
    }

    /// Empties the pipeline behind the instruction just issued.
    #[inline(always)]
    pub fn jump(&mut self, cause: Count) {
        self.counts[cause] += u64::from(TAKEN_BRANCH);
        self.pipeline.gap += TAKEN_BRANCH as u8;
        self.pipeline.fetch.restart();
        self.pipeline.slot = Slot::Neither;
        self.pipeline.jumped = true;
    }

    /// Lets the cycle that `issue` names go by unused.
    pub fn miss(&mut self, issue: Issue, cause: Count) {
        self.reach(issue);
        self.counts[cause] += u64::from(!issue.is_paired);
    }

    /// Issues nothing before `cycle`.
    pub fn wait_until(&mut self, cycle: u64, cause: Count) {
        if cycle > self.next_free() {
            self.counts[cause] += cycle - self.next_free();
            self.advance(cycle - 1 - self.cycle);
        }
        if cycle > self.cycle {
            self.pipeline.slot = Slot::Neither;
        }
    }

    /// The mesh takes the code's bank in `cycle`, before which all that could issue has.
    pub fn lose_fetch(&mut self, cycle: u64) {
        if cycle > self.cycle + u64::from(u16::BITS - FETCH_LEAD) {
            self.wait_until(cycle, Count::Fetch);
        }
        if let Some(ahead) = cycle.checked_sub(self.cycle) {
            self.pipeline.fetch.lose(ahead as u32);
        }
    }

    /// Whether fetch uses the code's bank in `cycle`, all instructions up to which have issued.
    pub fn is_fetching(&self, cycle: u64) -> bool {
        let mut fetch = self.pipeline.fetch;
        fetch.advance(cycle.saturating_sub(self.cycle));
        fetch.lines < PREFETCH_LINES && fetch.lost & 1 == 0
    }

    #[inline(always)]
    fn reach(&mut self, issue: Issue) {
        self.counts[Count::Dependence] += u64::from(issue.dependence_stall);
        self.counts[Count::Fetch] += u64::from(issue.fetch_stall);
        self.counts[Count::LoadUse] += u64::from(issue.load_stall);
        if !issue.is_paired {
            return self.advance(issue.delay.into());
        }
        // The first of a pair has acted already, so only its results are held back.
        let partner = self.pipeline.pending.take_latest(self.pipeline.fpu_latency());
        self.advance(issue.delay.into());
        self.pipeline.pending.put_back(partner);
    }

    #[inline(always)]
    fn advance(&mut self, cycles: u64) {
        self.cycle += cycles;
        let pipeline = &mut self.pipeline;
        pipeline.pending.fpu.advance(cycles);
        pipeline.pending.loads.advance(cycles);
        pipeline.pending.integers.advance(cycles);
        pipeline.fetch.advance(cycles);
        pipeline.gap = 1;
        pipeline.slot = Slot::Neither;
    }
}

//! Running a core ahead of the chip, and skipping it while it spins.
//!
//! A core runs private instructions ahead of time from a checkpoint. If something then reaches it
//! at an earlier cycle, it goes back to the checkpoint and replays up to that cycle. An access to a
//! bank that it has not used changes nothing for it, and needs no replay.
//!
//! A core that comes back to the very same state, with memory unchanged, will do so for ever. It
//! sleeps, and when something reaches it, whole periods are added by multiplication.

use super::blocks::{LONGEST_BLOCK, Pause};
use super::{Code, Core, Public, Step};
use crate::agenda::NEVER;
use crate::calendar::Calendar;
use crate::counters::Counts;
use crate::cpu::{Clock, Cpu};
use crate::memory::{Sram, bank};

/// A core runs ahead as far as it has been left alone, within these bounds, so that the work
/// thrown away is no more than the work kept.
const SHORTEST_LEAD: u64 = 48;
const LONGEST_LEAD: u64 = 1 << 15;
/// Shorter runs are not searched for spins, beyond those of a single block.
const FEWEST_JUMPS: u32 = 4;
/// A core that was reached unexpectedly less than this long ago is likely to be reached again at once.
const CALM: u64 = 3;
/// Blocks seldom fit into fewer cycles.
const SHORTEST_BLOCK_RUN: u64 = 48;
/// Leaves room to undo the stores of one more block and the steps that follow it.
const MOST_CHANGES: usize = Sram::MOST_CHANGES - 2 * LONGEST_BLOCK;

/// The state to go back to.
#[derive(Clone)]
pub(super) struct Checkpoint {
    pub cpu: Cpu,
    pub clock: Clock,
    pub last_access: (u64, usize),
}

/// One period of a spin.
#[derive(Clone, Default)]
pub(super) struct Spin {
    pub period: u64,
    pub counts: Counts,
    pub banks: u8,
}

#[derive(Clone, Default)]
pub(super) struct Ahead {
    /// A bit for each bank that the core has used since it was last in step with the chip.
    pub banks: u8,
    /// Whether the core is ahead of the checkpoint.
    is_ahead: bool,
    /// The last cycle at which the core had to be brought into step.
    disturbed_at: u64,
    /// Until this cycle it is likely to be again, with no warning.
    calm_from: u64,
    /// The core has to go back to be brought to this cycle, or to an earlier one.
    frontier: u64,
    is_spinning: bool,
    /// When packets that are on their way will take a bank that the core uses.
    expected: Calendar,
    /// The cycle of the latest turn.
    pub started_at: u64,
    /// What the next turn is for.
    planned: Option<Public>,
}

/// Looks for a spin by comparing the state after each jump with a sample, taken ever more rarely.
#[derive(Default)]
struct Probe {
    jumps: u32,
    sampled_at: u32,
    sample: Option<(Cpu, Clock)>,
    /// The sample's count of memory changes.
    changes: usize,
    /// The register that differed last time, and so is likely to differ again.
    suspect: u8,
    /// The banks used before the sample.
    earlier_banks: u8,
}

impl Probe {
    #[inline(always)]
    fn is_due(&self) -> bool {
        self.jumps >= 3 * self.sampled_at + FEWEST_JUMPS
    }

    #[inline(always)]
    fn may_match(&self, core: &Core) -> bool {
        self.changes == core.sram.changes()
            && self.sample.as_ref().is_some_and(|(cpu, _)| {
                cpu.pc == core.cpu.pc && cpu.get(self.suspect) == core.cpu.get(self.suspect)
            })
    }

    /// Counts a jump, and tells whether [`look`](Self::look) has anything to do after it.
    #[inline(always)]
    fn needs_a_look(&mut self, core: &Core) -> bool {
        self.jumps += 1;
        self.is_due() || self.may_match(core)
    }

    fn look(&mut self, core: &mut Core) -> Option<Spin> {
        if self.may_match(core)
            && let Some((cpu, clock)) = &self.sample
        {
            let registers = cpu.registers.iter().zip(&core.cpu.registers);
            if cpu.registers != core.cpu.registers {
                self.suspect = registers.take_while(|(then, now)| then == now).count() as u8;
            } else if *cpu == core.cpu && clock.pipeline == core.clock.pipeline {
                let period = core.clock.cycle - clock.cycle;
                let counts = core.clock.counts.since(&clock.counts);
                return Some(Spin { period, counts, banks: core.ahead.banks });
            }
        }
        if self.is_due() {
            self.sampled_at = self.jumps;
            self.sample = Some((core.cpu, core.clock));
            self.changes = core.sram.changes();
            self.earlier_banks |= std::mem::take(&mut core.ahead.banks);
        }
        None
    }
}

impl Core {
    pub fn is_ahead(&self) -> bool {
        self.ahead.is_ahead
    }

    /// Makes final all that the core has done, once the chip has caught up with it. Gives `false`
    /// if it spins, and so needs no turn until something reaches it.
    #[inline]
    pub fn commit(&mut self) -> bool {
        self.ahead.is_ahead = false;
        self.sram.commit();
        if self.ahead.is_spinning {
            self.ahead.banks = self.spin.banks;
        }
        !self.ahead.is_spinning
    }

    /// Takes a turn in cycle `now`. Gives what the chip must do in it, or the cycle of the next.
    #[inline(always)]
    pub fn take_turn(&mut self, code: &mut Code, now: u64) -> Step {
        if self.ahead.planned.is_none() {
            if !self.may_run_ahead(now) {
                self.sram.commit();
                self.ahead.started_at = now;
                return self.run_until(code, now + 1);
            }
            let turn = self.run_ahead(code, now);
            if turn > now {
                return Step::Later(turn);
            }
            self.commit();
        }
        self.ahead.planned.take().map_or(Step::Done, |public| Step::Public(now, public))
    }

    /// Whether a checkpoint is likely to pay.
    #[inline(always)]
    pub fn may_run_ahead(&self, now: u64) -> bool {
        now >= self.ahead.calm_from && self.ahead.expected.from(now) & 2 == 0
    }

    /// Runs on from the start of cycle `now`, and gives the cycle of the next turn.
    pub fn run_ahead(&mut self, code: &mut Code, now: u64) -> u64 {
        self.sram.commit();
        self.ahead.started_at = now;
        let calm = now.saturating_sub(self.ahead.disturbed_at);
        self.checkpoint.cpu = self.cpu;
        self.checkpoint.clock = self.clock;
        self.checkpoint.last_access = self.last_access;
        self.trail.checkpoint();
        self.ahead.is_ahead = true;

        // DMA has yet to act in this cycle, and yields to an access made in it.
        self.ahead.banks = u8::from(self.last_access.0 == now) << self.last_access.1;

        let step = match self.ahead.expected.from(now) >> 1 {
            0 => self.run_freely(
                code,
                self.clock.cycle.max(now) + calm.clamp(SHORTEST_LEAD, LONGEST_LEAD),
            ),
            later => self.run_until(code, now + 1 + u64::from(later.trailing_zeros())),
        };
        // Blocks do not record their last access, which DMA asks for in the cycle after.
        self.ahead.frontier = self.clock.cycle + u64::from(self.may_have_dma);
        match step {
            Step::Public(cycle, public) => {
                self.ahead.planned = Some(public);
                cycle
            }
            Step::Later(cycle) => cycle,
            Step::Done => now,
        }
    }

    /// Runs to a public instruction, into a spin, or to about cycle `until`.
    #[inline(always)]
    fn run_freely(&mut self, code: &mut Code, until: u64) -> Step {
        // Blocks are best entered at jumps' targets, where the pipeline has few states.
        loop {
            match self.stride(code, NEVER) {
                Step::Done if self.is_past_the_mesh() => break,
                Step::Done => {}
                public => return public,
            }
        }
        let mut probe = Probe::default();
        let is_far_enough =
            |core: &Self| core.clock.cycle >= until || core.sram.changes() >= MOST_CHANGES;
        let step = loop {
            if is_far_enough(self) {
                break self.run_until(code, self.clock.cycle + 1);
            }
            let goes_on =
                |core: &Self, jumped| !(jumped && probe.needs_a_look(core) || is_far_enough(core));
            match self.run_blocks(code, NEVER, goes_on) {
                Pause::Asked => {}
                Pause::Spin => break self.start_spinning(),
                Pause::Stepper => match self.stride(code, NEVER) {
                    Step::Done => probe.jumps += u32::from(self.clock.pipeline.jumped),
                    public => break public,
                },
            }
            if self.clock.pipeline.jumped
                && let Some(spin) = probe.look(self)
            {
                self.spin = spin;
                break self.start_spinning();
            }
        };
        self.ahead.banks |= probe.earlier_banks;
        step
    }

    /// Whether the core has left the last cycle in which the mesh can have taken a bank from it.
    #[inline(always)]
    fn is_past_the_mesh(&self) -> bool {
        self.clock.cycle > self.ahead.started_at
    }

    fn start_spinning(&mut self) -> Step {
        self.ahead.is_spinning = true;
        Step::Later(self.clock.cycle + 1)
    }

    /// Notes that a packet for `address` will arrive in `cycle`, so as not to run past it.
    #[inline(always)]
    pub fn expect(&mut self, address: u32, now: u64, cycle: u64) {
        if self.depends_on(address) {
            self.ahead.expected.add(now, 1 << (cycle - now));
        }
    }

    /// Whether an access to `address` from outside could change what the core does, or has done.
    #[inline]
    pub fn depends_on(&self, address: u32) -> bool {
        (self.ahead.banks | self.code_banks()) >> bank(address) & 1 != 0
    }

    /// Leaves the core having done exactly what happens before `cycle`. It then needs a turn.
    pub fn bring_to(&mut self, code: &mut Code, cycle: u64) {
        self.ahead.disturbed_at = cycle;
        if self.ahead.expected.from(cycle) & 1 == 0 {
            self.ahead.calm_from = cycle + CALM;
        }
        self.ahead.planned = None;
        let was_spinning = std::mem::take(&mut self.ahead.is_spinning);
        if self.ahead.is_ahead && cycle <= self.ahead.frontier {
            self.cpu = self.checkpoint.cpu;
            self.clock = self.checkpoint.clock;
            self.last_access = self.checkpoint.last_access;
            self.sram.roll_back();
            self.trail.roll_back();
            self.run_until(code, cycle);
        } else if was_spinning {
            let spin = &self.spin;
            let periods = cycle.saturating_sub(self.clock.cycle + 1) / spin.period;
            self.clock.cycle += periods * spin.period;
            self.clock.counts.add(&spin.counts, periods);
            self.run_until(code, cycle);
        }
        self.ahead.banks = 0;
        self.ahead.is_ahead = false;
        self.sram.commit();
    }

    /// Does what is private before cycle `limit`, and gives what comes next.
    #[inline(always)]
    fn run_until(&mut self, code: &mut Code, limit: u64) -> Step {
        loop {
            if self.clock.cycle + SHORTEST_BLOCK_RUN < limit && self.is_past_the_mesh() {
                self.run_blocks_until(code, limit);
            }
            match self.stride(code, limit) {
                Step::Done => {}
                next => return next,
            }
        }
    }

    /// The last cycle is left to the plain stepper, which records its access for `uses_bank`.
    #[inline(never)]
    fn run_blocks_until(&mut self, code: &mut Code, limit: u64) {
        self.run_blocks(code, limit - 1, |_, _| true);
    }
}

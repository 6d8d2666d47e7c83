//! Running a core ahead of the chip, and skipping it while it spins.
//!
//! A core runs private instructions ahead of time from a checkpoint. If something then reaches it
//! at an earlier cycle, it goes back to the checkpoint and replays up to that cycle. An access to a
//! bank that it has not used changes nothing for it, and needs no replay.
//!
//! A core that comes back to the very same state, with memory unchanged, will do so for ever. It
//! sleeps, and when something reaches it, whole periods are added by multiplication.

use super::blocks::LONGEST_BLOCK;
use super::{Code, Core, Step};
use crate::agenda::NEVER;
use crate::counters::Counts;
use crate::cpu::{Clock, Cpu};
use crate::memory::{Sram, bank};

/// A core runs ahead as far as it has been left alone, within these bounds, so that the work
/// thrown away is no more than the work kept.
const SHORTEST_LEAD: u64 = 48;
const LONGEST_LEAD: u64 = 1 << 15;
/// A core that was reached less than this long ago is likely to be reached again at once.
const CALM: u64 = 3;
/// A checkpoint does not pay when public instructions come no further apart than this.
const BRIEF: u64 = 3;
/// Leaves room to undo the stores of one more block and the steps that follow it.
const MOST_CHANGES: usize = Sram::MOST_CHANGES - 2 * LONGEST_BLOCK;

/// The state to go back to, with the core's `last_access`.
pub(super) type Checkpoint = (Cpu, Clock, (u64, usize));

/// One period of a spin.
#[derive(Default)]
pub(super) struct Spin {
    period: u64,
    counts: Counts,
    banks: u8,
}

#[derive(Default)]
pub(super) struct Ahead {
    /// A bit for each bank that the core has used since it was last in step with the chip.
    pub banks: u8,
    /// Whether the core is ahead of the checkpoint.
    is_ahead: bool,
    /// The last cycle at which the core had to be brought into step.
    disturbed_at: u64,

    /// The cycle of the latest public instruction.
    pub public_at: u64,
    /// Whether the latest run ahead lay between two public instructions close together.
    was_brief: bool,
    /// The core's steps all begin before this cycle.
    frontier: u64,
    is_spinning: bool,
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
        self.jumps > 3 * self.sampled_at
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
                let gained = |count: usize| core.clock.counts.0[count] - clock.counts.0[count];
                let (period, counts) =
                    (core.clock.cycle - clock.cycle, Counts(std::array::from_fn(gained)));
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

    /// Runs on from cycle `now`, which the core has finished, and gives the cycle of its next turn.
    /// Nothing happens before `next`.
    pub fn run_ahead(&mut self, code: &mut Code, now: u64, next: u64) -> u64 {
        let calm = now.saturating_sub(self.ahead.disturbed_at);
        if calm < CALM || self.ahead.was_brief && now < self.ahead.public_at + BRIEF {
            return next;
        }
        let until = next + calm.clamp(SHORTEST_LEAD, LONGEST_LEAD);
        self.sram.commit();
        self.checkpoint = (self.cpu, self.clock, self.last_access);
        self.trail.checkpoint();
        self.ahead.is_ahead = true;

        // DMA has yet to act in this cycle, and yields to an access made in it.
        self.ahead.banks = u8::from(self.last_access.0 == now) << self.last_access.1;

        let mut probe = Probe::default();
        let is_far_enough =
            |core: &Self| core.clock.cycle >= until || core.sram.changes() >= MOST_CHANGES;
        let turn = loop {
            let goes_on =
                |core: &Self, jumped| !(jumped && probe.needs_a_look(core) || is_far_enough(core));
            if !self.run_blocks(code, NEVER, goes_on) {
                if let Step::Public(cycle, _) = self.step(&mut code.decoder, NEVER) {
                    break cycle;
                }
                probe.jumps += u32::from(self.clock.pipeline.jumped);
            }
            if self.clock.pipeline.jumped
                && let Some(spin) = probe.look(self)
            {
                (self.spin, self.ahead.is_spinning) = (spin, true);
                break self.clock.cycle + 1;
            }
            if is_far_enough(self) {
                break self.finish_cycle(code);
            }
        };
        self.ahead.banks |= probe.earlier_banks;
        self.ahead.frontier = self.clock.cycle + 1;
        self.ahead.was_brief = turn <= self.ahead.public_at + BRIEF;
        turn
    }

    /// Issues whatever pairs with the latest instruction, and gives the cycle of the next.
    fn finish_cycle(&mut self, code: &mut Code) -> u64 {
        let limit = self.clock.cycle + 1;
        loop {
            if let Step::Later(cycle) | Step::Public(cycle, _) = self.step(&mut code.decoder, limit)
            {
                return cycle;
            }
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
        let was_spinning = std::mem::take(&mut self.ahead.is_spinning);
        if self.ahead.is_ahead && cycle <= self.ahead.frontier {
            (self.cpu, self.clock, self.last_access) = self.checkpoint;
            self.sram.roll_back();
            self.trail.roll_back();
            self.replay(code, cycle);
        } else if was_spinning {
            let spin = &self.spin;
            let periods = cycle.saturating_sub(self.clock.cycle + 1) / spin.period;
            self.clock.cycle += periods * spin.period;
            for (total, count) in self.clock.counts.0.iter_mut().zip(spin.counts.0) {
                *total += periods * count;
            }
            self.replay(code, cycle);
        }
        self.ahead.banks = 0;
        self.ahead.is_ahead = false;
        self.sram.commit();
    }

    fn replay(&mut self, code: &mut Code, limit: u64) {
        loop {
            // The last cycle is left to the plain stepper, which records its access for `uses_bank`.
            self.run_blocks(code, limit.saturating_sub(1), |_, _| true);
            if !matches!(self.step(&mut code.decoder, limit), Step::Done) {
                return;
            }
        }
    }
}

//! Running a core ahead of the chip, and skipping it while it spins.
//!
//! A core runs private instructions ahead of time from a checkpoint. If something then reaches it
//! at an earlier cycle, it goes back to the checkpoint and replays up to that cycle. An access to a
//! bank that it has not used changes nothing for it, and needs no replay.
//!
//! A core that comes back to the very same state, with memory unchanged, will do so for ever. It
//! sleeps, and when something reaches it, whole periods are added by multiplication.

use super::{Code, Core, Step};
use crate::agenda::NEVER;
use crate::counters::Counts;
use crate::cpu::{Clock, Cpu};
use crate::memory::bank;

/// A core runs ahead as far as it has been left alone, within these bounds, so that the work
/// thrown away is no more than the work kept.
const SHORTEST_LEAD: u64 = 48;
const LONGEST_LEAD: u64 = 1 << 15;
/// A core that was reached less than this long ago is likely to be reached again at once.
const CALM: u64 = 3;
/// Bounds the memory for undoing stores.
const MOST_CHANGES: usize = 1000;

struct Spin {
    period: u64,
    counts: Counts,
    banks: u8,
}

pub(super) struct Ahead {
    /// A bit for each bank that the core has used since it was last in step with the chip.
    pub banks: u8,
    /// Whether the core is ahead of the checkpoint.
    is_ahead: bool,
    /// The last cycle at which the core had to be brought into step.
    disturbed_at: u64,

    /// The core's steps all begin before this cycle.
    frontier: u64,
    spin: Option<Spin>,
    checkpoint: (Cpu, Clock, (u64, usize)),
}

impl Ahead {
    pub fn new(cpu: Cpu) -> Self {
        Self {
            banks: 0,
            is_ahead: false,
            disturbed_at: 0,

            frontier: 0,
            spin: None,
            checkpoint: (cpu, Clock::new(), (NEVER, 0)),
        }
    }
}

/// A state to compare later ones with.
struct Probe {
    cpu: Cpu,
    clock: Clock,
    changes: usize,
    /// The register that differed last time, and so is likely to differ again.
    suspect: usize,
}

impl Probe {
    #[inline(always)]
    fn matches(&mut self, core: &Core) -> bool {
        let (then, now) = (&self.cpu.registers, &core.cpu.registers);
        if self.cpu.pc != core.cpu.pc
            || self.changes != core.sram.changes()
            || then[self.suspect % 64] != now[self.suspect % 64]
        {
            return false;
        }
        if then != now {
            self.suspect = then.iter().zip(now).take_while(|(then, now)| then == now).count();
            return false;
        }
        self.cpu == core.cpu && self.clock.pipeline == core.clock.pipeline
    }
}

impl Core {
    /// Makes final all that the core has done, once the chip has caught up with it. Gives `false`
    /// if it spins, and so needs no turn until something reaches it.
    #[inline]
    pub fn commit(&mut self) -> bool {
        self.ahead.is_ahead = false;
        self.sram.commit();
        if let Some(spin) = &self.ahead.spin {
            self.ahead.banks = spin.banks;
        }
        self.ahead.spin.is_none()
    }

    /// Runs on from cycle `now`, which the core has finished, and gives the cycle of its next turn.
    /// Nothing happens before `next`.
    pub fn run_ahead(&mut self, code: &mut Code, now: u64, next: u64) -> u64 {
        let calm = now.saturating_sub(self.ahead.disturbed_at);
        if calm < CALM {
            return next;
        }
        let until = next + calm.clamp(SHORTEST_LEAD, LONGEST_LEAD);
        self.sram.commit();
        self.ahead.checkpoint = (self.cpu, self.clock, self.last_access);
        self.ahead.is_ahead = true;

        // DMA has yet to act in this cycle, and yields to an access made in it.
        self.ahead.banks = u8::from(self.last_access.0 == now) << self.last_access.1;

        let mut probe: Option<Probe> = None;
        let mut banks_before_probe = 0;
        let (mut jumps, mut next_probe) = (0u32, 1);
        let mut may_run_blocks = false;
        let turn = loop {
            if !may_run_blocks {
                may_run_blocks = self.may_run_blocks();
            }
            if !(may_run_blocks && self.run_block(code, NEVER)) {
                may_run_blocks = false;
                if let Step::Public(cycle, _) = self.step(&mut code.decoder, NEVER) {
                    break cycle;
                }
            }
            if self.clock.pipeline.jumped {
                if let Some(probe) = &mut probe
                    && probe.matches(self)
                {
                    let gained =
                        |count: usize| self.clock.counts.0[count] - probe.clock.counts.0[count];
                    self.ahead.spin = Some(Spin {
                        period: self.clock.cycle - probe.clock.cycle,
                        counts: Counts(std::array::from_fn(gained)),
                        banks: self.ahead.banks,
                    });
                    break self.clock.cycle + 1;
                }
                jumps += 1;
                if jumps == next_probe {
                    next_probe *= 3;
                    let changes = self.sram.changes();
                    probe = Some(Probe { cpu: self.cpu, clock: self.clock, changes, suspect: 0 });
                    banks_before_probe |= std::mem::take(&mut self.ahead.banks);
                }
            }
            if self.clock.cycle >= until || self.sram.changes() >= MOST_CHANGES {
                break self.finish_cycle(code);
            }
        };
        self.ahead.banks |= banks_before_probe;
        self.ahead.frontier = self.clock.cycle + 1;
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
        let spin = self.ahead.spin.take();
        if self.ahead.is_ahead && cycle <= self.ahead.frontier {
            (self.cpu, self.clock, self.last_access) = self.ahead.checkpoint;
            self.sram.roll_back();
            self.replay(code, cycle);
        } else if let Some(spin) = spin {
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
        // The last cycle is left to the plain stepper, which records its access for `uses_bank`.
        let block_limit = limit.saturating_sub(1);
        loop {
            let ran_block = self.may_run_blocks() && self.run_block(code, block_limit);
            if !ran_block && !matches!(self.step(&mut code.decoder, limit), Step::Done) {
                return;
            }
        }
    }
}

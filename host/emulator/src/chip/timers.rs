//! The two timers of each core, and the mesh monitors that they can count.
//!
//! A timer is not ticked. It is settled against the count of its event when someone looks.

use super::router::{EAST, NODE, NORTH, SOUTH, WEST};
use super::{Chip, Part};
use crate::agenda::NEVER;
use crate::core::Wait;
use crate::counters::Count;
use crate::cpu::{Cpu, interrupt};
use crate::timing::TIMER_RESTART;

const OFF: u32 = 0;
const CLOCK: u32 = 1;
const IDLE: u32 = 2;

#[derive(Clone, Copy, Default)]
pub(super) struct Timer {
    pub value: u32,
    /// The count of its event when it had that value.
    settled: u64,
    /// The cycle and value of a write that nothing has followed yet.
    loaded: Option<(u64, u32)>,
}

/// On a board a written timer seems to stand still until CONFIG is written. Programs that never do
/// that must go on running here, so the timer counts, and goes back if that write comes at once.
impl Timer {
    pub fn load(&mut self, value: u32, now: u64) {
        (self.value, self.loaded) = (value, Some((now, value)));
    }

    pub fn read(&mut self) -> u32 {
        self.loaded = None;
        self.value
    }

    /// CONFIG is written.
    pub fn release(&mut self, now: u64) {
        if let Some((cycle, value)) = self.loaded.take()
            && now - cycle <= TIMER_RESTART
            && self.value != 0
        {
            self.value = value;
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Monitors {
    /// MESHCONFIG.
    pub config: u32,
    counts: [u64; 2],
}

impl Monitors {
    #[inline(always)]
    pub fn is_on(&self) -> bool {
        self.config & 0xFF0 != 0
    }
}

pub(super) fn mode(cpu: &Cpu, timer: usize) -> u32 {
    cpu.config >> (4 + 4 * timer) & 0xF
}

/// Whether a timer counts anything but cycles, so that the core must keep in step with the chip.
#[inline(always)]
pub(super) fn counts_events(cpu: &Cpu) -> bool {
    cpu.config & 0xEE0 != 0
}

impl Chip {
    /// How often the event of timer mode `mode` has happened.
    fn events_of(&self, node: usize, mode: u32) -> u64 {
        let core = &self.nodes[node].core;
        let counts = &core.clock.counts;
        match mode {
            CLOCK => self.now,
            IDLE if core.wait == Wait::Interrupt => {
                counts[Count::Idle] + self.now.saturating_sub(core.clock.next_free())
            }
            IDLE => counts[Count::Idle],
            4 => counts[Count::Integer],
            5 => counts[Count::Fpu],
            6 => counts[Count::DualIssue],
            7 => counts[Count::LoadUse] + counts[Count::NarrowLoad],
            // Whatever holds a later stage holds this one, as Adapteva's `cpu/ctimer` shows.
            8 => counts[Count::Dependence] + counts[Count::NarrowLoad] + counts[Count::RemoteLoad],
            10 => counts[Count::Fetch],
            11 => counts[Count::Bank],
            12 => counts[Count::RemoteFetch],
            13 => counts[Count::RemoteLoad],
            14 | 15 => self.monitors[node].counts[mode as usize - 14],
            _ => 0,
        }
    }

    /// Brings both timers up to now, raising the interrupt of one that reaches zero.
    pub(super) fn settle_timers(&mut self, node: usize) {
        for number in 0..2 {
            let events = self.events_of(node, mode(&self.nodes[node].core.cpu, number));
            let timer = &mut self.nodes[node].timers[number];
            let elapsed = events.saturating_sub(std::mem::replace(&mut timer.settled, events));
            let expires = timer.value != 0 && elapsed >= timer.value.into();
            timer.value = u64::from(timer.value).saturating_sub(elapsed) as u32;
            if expires {
                self.interrupt(node, interrupt::TIMER0 << number, self.now);
            }
        }
    }

    /// Starts counting afresh after a change to the settled timers or their modes.
    pub(super) fn restart_timers(&mut self, node: usize) {
        let mut expiry = NEVER;
        for number in 0..2 {
            let core = &self.nodes[node].core;
            let mode = mode(&core.cpu, number);
            let follows_clock = mode == CLOCK || mode == IDLE && core.wait == Wait::Interrupt;
            let settled = self.events_of(node, mode);
            let timer = &mut self.nodes[node].timers[number];
            timer.settled = settled;
            if follows_clock && timer.value != 0 {
                expiry = expiry.min(self.now + u64::from(timer.value));
            }
        }
        let number = self.number(Part::Timers(node));
        self.ticking -= usize::from(self.agenda.is_scheduled(number));
        self.ticking += usize::from(expiry != NEVER);
        self.agenda.set(number, expiry);
    }

    pub(super) fn run_timers(&mut self, node: usize) {
        self.settle_timers(node);
        self.restart_timers(node);
    }

    /// Counts `cycles` that the chip's clock leaves out, and in which no timer runs out.
    pub(super) fn skip_timers(&mut self, node: usize, cycles: u64) {
        self.settle_timers(node);
        let this = &mut self.nodes[node];
        for (number, timer) in this.timers.iter_mut().enumerate() {
            timer.loaded = None;
            if mode(&this.core.cpu, number) == CLOCK && timer.value != 0 {
                timer.value -= cycles as u32;
            }
        }
        self.restart_timers(node);
    }

    /// Whether a running timer's interrupt is unmasked on a core that could take it.
    pub(super) fn may_timer_interrupt(&self) -> bool {
        let may_interrupt = |node: usize| {
            let (core, timers) = (&self.nodes[node].core, &self.nodes[node].timers);
            let is_live = |timer: usize| {
                let is_unmasked = core.cpu.imask & interrupt::TIMER0 << timer == 0;
                mode(&core.cpu, timer) != OFF && timers[timer].value != 0 && is_unmasked
            };
            let is_ticking = self.agenda.is_scheduled(self.number(Part::Timers(node)));
            is_ticking && !core.halted && (is_live(0) || is_live(1))
        };
        self.ticking != 0 && (0..self.nodes.len()).any(may_interrupt)
    }

    /// Counts a packet that has waited for `waited` cycles in `input` of one of a node's routers.
    pub(super) fn monitor(&mut self, node: usize, input: usize, waited: u64) {
        let side = input.min(NODE);
        let monitors = &mut self.monitors[node];
        for (count, shift) in monitors.counts.iter_mut().zip([8, 4]) {
            *count += match (monitors.config >> shift & 0xF, side) {
                (2, _) | (3, NODE) | (4, SOUTH) | (5, NORTH) | (6, WEST) | (7, EAST) => waited,
                (8, SOUTH | EAST) | (9, NORTH | WEST) => waited,
                (10, SOUTH) | (11, NORTH) | (12, WEST) | (13, EAST) | (14, NODE) => 1,
                _ => 0,
            };
        }
        if counts_events(&self.nodes[node].core.cpu) {
            self.run_timers(node);
        }
    }
}

//! Skipping the time in which cores only poll each other, while one of them sleeps.
//!
//! If the whole chip but for its timers comes back to the very same state, it will do so until a
//! timer runs out or the host steps in. Whole periods are then added by multiplication. The chip's
//! own clock does not move for them: [`Chip::skipped`] keeps the difference.

use super::packet::Packet;
use super::timers::counts_events;
use super::{Chip, Node, Part};
use crate::Detail;
use crate::core::Wait;
use crate::counters::Counts;
use crate::cpu::{Cpu, Pipeline};

/// Remote reads for each core before the first sample, which is dear. Later ones grow ever rarer.
const FIRST_SAMPLE: u64 = 64;

/// What decides a core's future, besides memory. Times are relative to the present.
type CoreState = (Cpu, Pipeline, Wait, bool, [u64; 3]);

/// The same for the mesh and the eLink.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct MeshState {
    now: u64,
    numbers: Vec<u64>,
    packets: Vec<Packet>,
}

impl MeshState {
    pub fn add(&mut self, number: u64) {
        self.numbers.push(number);
    }

    pub fn add_cycle(&mut self, cycle: u64) {
        self.add(cycle.saturating_sub(self.now));
    }

    /// Adds a packet, which is at the place with this number.
    pub fn add_packet(&mut self, place: u64, packet: Packet) {
        self.numbers.extend([place, self.packets.len() as u64]);
        self.packets.push(Packet { ready: packet.ready.saturating_sub(2 * self.now), ..packet });
    }
}

#[derive(Clone)]
struct Sample {
    cycle: u64,
    cores: Vec<(CoreState, Counts, Vec<u8>)>,
    mesh: MeshState,
}

#[derive(Clone, Default)]
pub(super) struct Repeat {
    /// Remote reads since something last happened that does not repeat.
    reads: u64,
    sampled_at: u64,
    /// The core after whose reads the chip is compared with the sample.
    watched: usize,
    sample: Option<Sample>,
    /// The period once it is known, and what each core counts in it.
    period: Option<(u64, Vec<Counts>)>,
    /// Whether there is something to do at the end of this cycle.
    pub is_due: bool,
}

impl Repeat {
    /// Something happens that does not repeat, or whose effects a sample does not show.
    #[inline(always)]
    pub fn forget(&mut self) {
        if self.sampled_at != 0 {
            *self = Self::default();
        }
        self.reads = 0;
    }

    #[inline(always)]
    pub fn note_read(&mut self, node: usize, cores: usize) {
        self.reads += 1;
        if self.period.is_none() && self.reads > 4 * self.sampled_at + FIRST_SAMPLE * cores as u64 {
            (self.sampled_at, self.watched) = (self.reads, node);
            (self.sample, self.is_due) = (None, true);
        } else if self.sample.is_some() && node == self.watched {
            self.is_due |= self.reads < self.sampled_at + self.sampled_at / 4;
        }
    }
}

impl Node {
    fn state(&self, now: u64) -> CoreState {
        let core = &self.core;
        let cycle = match core.is_resting() {
            true => core.clock.next_free().saturating_sub(now),
            false => core.clock.cycle.wrapping_sub(now),
        };
        let numbers = [cycle, self.replied_at.saturating_sub(now), core.trail.calls.depth() as u64];
        (core.cpu, core.clock.pipeline, core.wait, core.halted, numbers)
    }
}

impl Chip {
    /// Takes a sample between two cycles, or compares the chip with it.
    #[cold]
    pub(super) fn look_for_repeat(&mut self) {
        self.repeat.is_due = false;
        let Some(sample) = self.repeat.sample.take() else {
            self.repeat.sample = self.may_skip().then(|| self.sample());
            return;
        };
        if self.matches(&sample) {
            let cores = self.nodes.iter().zip(&sample.cores);
            let gains = cores.map(|(node, (_, counts, _))| node.core.clock.counts.since(counts));
            self.repeat.period = Some((self.now - sample.cycle, gains.collect()));
        } else {
            self.repeat.sample = Some(sample);
        }
    }

    /// Skips as many periods as end before cycle `end` and any timer, and gives their cycles.
    pub(super) fn skip_periods(&mut self, end: u64) -> u64 {
        let Some((period, gains)) = self.repeat.period.take() else { return 0 };
        let timers =
            (0..self.nodes.len()).map(|node| self.agenda.due(self.number(Part::Timers(node))));
        let periods = timers.fold(end, u64::min).saturating_sub(self.now + 1) / period;
        let cycles = periods * period;
        for (node, gain) in gains.iter().enumerate().filter(|_| periods != 0) {
            self.reach(node, self.now);
            self.skip_timers(node, cycles);
            let this = &mut self.nodes[node];
            this.resumable_at = this.resumable_at.saturating_sub(cycles);
            this.core.clock.counts.add(gain, periods);
            if this.core.is_resting() && this.core.wait != Wait::Start {
                this.core.uncounted += cycles;
            }
        }
        self.skipped += cycles;
        self.repeat.period = Some((period, gains));
        cycles
    }

    fn may_skip(&self) -> bool {
        let sleeps = |node: usize| {
            self.nodes[node].core.wait == Wait::Interrupt
                && self.agenda.is_scheduled(self.number(Part::Timers(node)))
        };
        let is_simple = |node: &Node| {
            !counts_events(&node.core.cpu)
                && node.core.trail.detail != Detail::Instructions
                && !node.channels.iter().any(|channel| channel.is_busy())
        };
        !self.plain_stepper
            && !self.has_monitors
            && !self.events.has_effects()
            && (0..self.nodes.len()).any(sleeps)
            && self.nodes.iter().all(is_simple)
    }

    fn sample(&mut self) -> Sample {
        let cores = (0..self.nodes.len()).map(|node| {
            self.reach(node, self.now);
            let this = &self.nodes[node];
            (this.state(self.now), this.core.clock.counts, this.core.sram.bytes().to_vec())
        });
        Sample { cores: cores.collect(), cycle: self.now, mesh: self.mesh_state() }
    }

    fn matches(&mut self, sample: &Sample) -> bool {
        let mut nodes = [self.repeat.watched].into_iter().chain(0..self.nodes.len());
        nodes.all(|node| {
            self.reach(node, self.now);
            self.nodes[node].state(self.now) == sample.cores[node].0
        }) && !self.events.has_effects()
            && self.mesh_state() == sample.mesh
            && self
                .nodes
                .iter()
                .zip(&sample.cores)
                .all(|(node, (.., sram))| node.core.sram.bytes() == sram)
    }

    fn mesh_state(&self) -> MeshState {
        let mut state = MeshState { now: self.now, ..MeshState::default() };
        state.numbers.extend(self.chaos.state());
        self.routers.iter().for_each(|router| router.describe(self.now, &mut state));
        for (wait, packet) in self.arrivals.iter().flat_map(|list| list.iter(self.now)) {
            state.add_packet(wait, *packet);
        }
        self.elink.describe(&mut state);
        self.events.describe(&mut state);
        MeshState { now: 0, ..state }
    }
}

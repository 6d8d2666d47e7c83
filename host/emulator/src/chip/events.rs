//! Things that happen after a delay of their own, outside any queue of the mesh.

use std::collections::{BTreeMap, VecDeque};

use super::packet::{Agent, OFF_CHIP, Packet};
use super::repeat::MeshState;
use super::{Chip, Part};

#[derive(Clone, Copy)]
pub(super) enum Event {
    /// A write lands, in a node or in DRAM.
    Write(Packet),
    DramRead(Packet),
    /// Every core latches these interrupts.
    Interrupt(u32),
    /// Every core halts.
    Halt,
}

/// The writes of one processor or DMA channel to one node or to DRAM. They land in order.
type Stream = (u16, u16, u8);

fn stream(packet: &Packet) -> Stream {
    let agent = match packet.agent {
        Agent::Processor => 0,
        channel => channel as u8 * 8 + packet.kind as u8,
    };
    (packet.origin, packet.destination, agent)
}

#[derive(Clone, Default)]
pub(super) struct Events {
    /// By cycle, then in the order of posting.
    pending: VecDeque<(u64, Event)>,
    /// Where writes are delayed at random, when the last of each stream with any pending will land.
    last_landing: BTreeMap<Stream, u64>,
}

impl Events {
    /// Describes those that have no effects.
    pub fn describe(&self, state: &mut MeshState) {
        for &(cycle, event) in &self.pending {
            if let Event::DramRead(request) = event {
                state.add_cycle(cycle);
                state.add_packet(0, request);
            }
        }
    }

    /// Whether any of them changes memory or a core.
    pub fn has_effects(&self) -> bool {
        self.pending.iter().any(|(_, event)| !matches!(event, Event::DramRead(_)))
    }
}

impl Chip {
    pub(super) fn post(&mut self, cycle: u64, event: Event) {
        let pending = &mut self.events.pending;
        if pending.back().is_none_or(|&(last, _)| last <= cycle) {
            pending.push_back((cycle, event));
        } else {
            pending.insert(pending.partition_point(|&(other, _)| other <= cycle), (cycle, event));
        }
        self.wake(Part::Events, cycle);
    }

    /// Lands a write after `latency` cycles and any delay of chaos, behind the rest of its stream.
    pub(super) fn land_later(&mut self, packet: Packet, latency: u64) {
        let mut cycle = self.now + latency + self.chaos.write_delay();
        match self.events.last_landing.get_mut(&stream(&packet)) {
            Some(last) => {
                cycle = cycle.max(*last + 1);
                *last = cycle;
            }
            None if cycle == self.now => return self.land(packet.destination.into(), packet),
            None if self.chaos.delays_writes() => {
                self.events.last_landing.insert(stream(&packet), cycle);
            }
            None => {}
        }
        self.post(cycle, Event::Write(packet));
    }

    pub(super) fn run_events(&mut self) {
        while let Some(&(cycle, event)) = self.events.pending.front() {
            if cycle > self.now {
                return self.wake(Part::Events, cycle);
            }
            self.events.pending.pop_front();
            match event {
                Event::Write(packet) => {
                    if self.events.last_landing.get(&stream(&packet)) == Some(&cycle) {
                        self.events.last_landing.remove(&stream(&packet));
                    }
                    match packet.destination {
                        OFF_CHIP => {
                            self.write_dram(packet, cycle);
                            self.wake(Part::Elink, cycle);
                        }
                        node => self.land(node.into(), packet),
                    }
                }
                Event::DramRead(request) => {
                    self.read_dram(request, cycle);
                    self.wake(Part::Elink, cycle);
                }
                Event::Interrupt(interrupts) => {
                    for node in 0..self.nodes.len() {
                        self.interrupt(node, interrupts, self.now);
                    }
                }
                Event::Halt => {
                    for node in 0..self.nodes.len() {
                        self.reach(node, self.now);
                        if !self.nodes[node].core.halted {
                            self.halt(node);
                        }
                    }
                }
            }
        }
    }
}

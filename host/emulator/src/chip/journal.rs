//! Gathers the events of all cores, in an order in which causes come before their effects.

use super::Chip;
use super::packet::{Agent, Kind, OFF_CHIP, Packet};
use crate::core::Wait;
use crate::mesh::OFFSET_MASK;
use crate::{Access, Event, Passed};

#[derive(Clone, Default)]
pub(crate) struct Journal {
    is_on: bool,
    pub events: Vec<Event>,
    /// Whose the latest events are.
    core: usize,
    /// Whether any core has a logged probe.
    pub logs: bool,
    pub log: Vec<Passed>,
}

impl Journal {
    pub fn new(is_on: bool) -> Self {
        Self { is_on, ..Self::default() }
    }

    /// Copies the logged probes among the events from `first` on.
    fn log_probes(&mut self, first: usize) {
        let mut values = Vec::new();
        for event in &self.events[first..] {
            match *event {
                Event::Value(value) => values.push(value),
                Event::Probe { id, is_logged: true, .. } => {
                    let values = std::mem::take(&mut values);
                    self.log.push(Passed { core: self.core, id, values });
                }
                Event::Probe { .. } => values.clear(),
                _ => {}
            }
        }
        if !self.is_on {
            self.events.clear();
        }
    }
}

/// A processor's latest remote load or TESTSET.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub access: Access,
    /// The request, or once that is served the reply.
    pub packet: Packet,
}

impl Chip {
    /// Adds what a core has done for good.
    #[inline(always)]
    pub(super) fn collect_events(&mut self, node: usize) {
        if (self.journal.is_on || self.journal.logs)
            && !self.nodes[node].core.trail.events.is_empty()
        {
            self.turn_journal_to(node);
        }
    }

    #[inline(never)]
    fn turn_journal_to(&mut self, node: usize) {
        let journal = &mut self.journal;
        if std::mem::replace(&mut journal.core, node) != node || journal.events.is_empty() {
            journal.events.push(Event::Core(node));
        }
        let core = &mut self.nodes[node].core;
        let first = journal.events.len();
        core.trail.hand_over(core.is_ahead(), &mut journal.events);
        if journal.logs {
            journal.log_probes(first);
        }
    }

    #[inline(always)]
    pub(super) fn record(&mut self, node: usize, event: Event) {
        if self.journal.is_on {
            self.turn_journal_to(node);
            self.journal.events.push(event);
        }
    }

    /// Records an access by `packet`, after those that its destination has made itself.
    #[inline(always)]
    pub(super) fn record_arrival(&mut self, packet: &Packet, event: Event) {
        if self.journal.is_on && packet.destination != OFF_CHIP {
            self.collect_events(packet.destination.into());
        }
        self.record(packet.origin.into(), event);
    }

    #[inline(always)]
    pub(super) fn note_setter(&mut self, node: usize, write: &Packet) {
        let (setters, index) =
            (&mut self.nodes[node].setters, (write.address & OFFSET_MASK) as usize / 2);
        // A lock's second byte is written by a PE that waits for it.
        if write.bytes <= 4 && write.address.is_multiple_of(2) {
            if setters.len() <= index {
                setters.resize(index + 1, 0);
            }
            setters[index] = if write.data as u16 == 0 { 0 } else { write.origin + 1 };
        }
    }

    #[inline(always)]
    pub(super) fn note_served(&mut self, request: &Packet, data: u64) {
        let origin = &mut self.nodes[usize::from(request.origin)];
        if request.agent == Agent::Processor
            && let (Wait::Load(_), Some(reading)) = (origin.core.wait, &mut origin.reading)
        {
            (reading.packet.kind, reading.packet.data) = (Kind::Reply, data);
            let event = match request.kind {
                Kind::TestSet => Event::TestSet(reading.access, data == 0),
                _ => Event::Load(reading.access),
            };
            if request.destination == OFF_CHIP {
                self.record(request.origin.into(), Event::DramRead { cycle: self.now });
            }
            self.record_arrival(request, event);
        }
    }
}

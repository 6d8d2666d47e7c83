//! The east eLink, and shared DRAM behind it.
//!
//! Packets for DRAM run east along their own row. The link serves the rows in turn.

use std::collections::VecDeque;

use super::events::Event;
use super::packet::{Agent, Kind, Network, OFF_CHIP, Packet};
use super::repeat::MeshState;
use super::router::EAST;
use super::{Chip, Part};
use crate::fault::Cause;
use crate::mesh::Mesh;
use crate::timing::{DRAM_LATENCY, ELINK_BURST, ELINK_INBOUND, ELINK_PACKET, HOP_HALF_CYCLES};

/// The chip sends doublewords for one address as a kind of burst that the FPGA takes for a rising
/// one. Adapteva's test of that passes with two in a row, and fails from this many.
const FEWEST_BAD_REPEATS: u32 = 3;

#[derive(Clone)]
pub(super) struct DramStore {
    /// Its address over 8.
    pub line: u32,
    pub pc: u32,
}

#[derive(Clone)]
pub(super) struct Elink {
    /// For each row of the xMesh, then of the rMesh, a packet that is at its edge from a cycle on.
    gates: Vec<Option<(u64, Packet)>>,
    /// A bit for each gate that holds one.
    waiting: u128,
    /// The gate served last.
    served: usize,
    outbound_free: u64,
    /// The address and origin of the latest packet, if it was a doubleword write.
    burst: Option<(u32, u16)>,
    /// How many such packets have left back to back with that address and origin.
    repeats: u32,
    /// Answers from DRAM, each with the cycle at which it reaches the chip.
    inbound: VecDeque<(u64, Packet)>,
    inbound_free: u64,
}

impl Elink {
    pub fn holds_write(&self) -> bool {
        self.gates.iter().flatten().any(|(_, packet)| packet.kind != Kind::Read)
    }

    #[inline(always)]
    fn gate(&self, network: Network, row: usize) -> usize {
        usize::from(network == Network::Read) * self.gates.len() / 2 + row
    }

    #[inline(always)]
    pub fn has_room(&self, network: Network, row: usize) -> bool {
        self.gates[self.gate(network, row)].is_none()
    }

    /// The gate to serve next, and when: the next in turn of those that are ready first.
    #[inline(always)]
    fn next_departure(&self) -> Option<(u64, usize)> {
        let later = self.waiting & (u128::MAX << 1 << self.served);
        let mut best: Option<(u64, usize)> = None;
        for mut gates in [later, self.waiting ^ later] {
            while gates != 0 {
                let gate = gates.trailing_zeros() as usize;
                gates &= gates - 1;
                let ready = self.gates[gate].map_or(0, |(ready, _)| ready);
                if ready <= self.outbound_free {
                    return Some((self.outbound_free, gate));
                } else if best.is_none_or(|(soonest, _)| ready < soonest) {
                    best = Some((ready, gate));
                }
            }
        }
        best
    }

    pub fn describe(&self, state: &mut MeshState) {
        state.add(self.served as u64);
        state.add_cycle(self.outbound_free);
        state.add_cycle(self.inbound_free);
        let gates = (0..).zip(&self.gates).filter_map(|(gate, held)| Some((gate, held.as_ref()?)));
        for (place, &(cycle, packet)) in gates.chain(self.inbound.iter().map(|it| (u64::MAX, it))) {
            state.add_cycle(cycle);
            state.add_packet(place, packet);
        }
    }

    pub fn new(mesh: Mesh) -> Self {
        Self {
            gates: vec![None; 2 * mesh.rows() as usize],
            waiting: 0,
            served: 0,
            outbound_free: 0,
            burst: None,
            repeats: 0,
            inbound: VecDeque::new(),
            inbound_free: 0,
        }
    }
}

impl Chip {
    fn east_edge(&self, row: usize) -> usize {
        (row + 1) * self.mesh.columns() as usize - 1
    }

    /// Hands a packet to the link, which has room for it, as it leaves the end of `row` in `cycle`.
    pub(super) fn leave_chip(&mut self, row: usize, packet: Packet, cycle: u64) {
        let gate = self.elink.gate(packet.network(), row);
        self.elink.gates[gate] = Some((cycle + 1, packet));
        self.elink.waiting |= 1 << gate;
        self.wake(Part::Elink, self.elink.outbound_free.max(cycle + 1));
    }

    pub(super) fn run_elink(&mut self) {
        while self.elink.waiting != 0
            && let Some((cycle, gate)) = self.elink.next_departure()
        {
            if cycle > self.now {
                self.wake(Part::Elink, cycle);
                break;
            }
            self.transmit(gate);
        }
        while let Some(&(arrival, mut packet)) = self.elink.inbound.front() {
            let cycle = arrival.max(self.elink.inbound_free);
            if cycle > self.now {
                return self.wake(Part::Elink, cycle);
            }
            let node =
                if packet.destination == OFF_CHIP { packet.origin } else { packet.destination };
            let (row, _) = self.mesh.position(node.into());
            packet.ready = 2 * self.now;
            if !self.send(self.east_edge(row as usize), EAST, packet) {
                return;
            }
            self.elink.inbound.pop_front();
            self.elink.inbound_free = self.now + ELINK_INBOUND;
        }
    }

    fn transmit(&mut self, gate: usize) {
        let link = &mut self.elink;
        let (_, packet) = link.gates[gate].take().expect("a waiting gate holds a packet");
        link.waiting &= !(1 << gate);
        link.served = gate;

        let may_burst = packet.network() == Network::OffChip && packet.bytes == 8;
        let previous = link.burst.filter(|_| may_burst && link.outbound_free == self.now);
        let bursts = previous.is_some_and(|(address, _)| address + 8 == packet.address);
        let cycles = if bursts { ELINK_BURST } else { ELINK_PACKET };
        link.burst = may_burst.then_some((packet.address, packet.origin));
        link.repeats = if may_burst && previous == link.burst { link.repeats + 1 } else { 1 };
        link.outbound_free = self.now + cycles;
        if link.repeats == FEWEST_BAD_REPEATS {
            self.refuse_burst(&packet);
        }

        let edge = self.east_edge(gate % self.mesh.rows() as usize);
        let edge = self.router_at(packet.network(), edge);
        if self.routers[edge].occupied != 0 {
            self.wake(Part::Router(edge), self.now);
        }
        let arrival = self.now + cycles + DRAM_LATENCY;
        match (packet.kind, self.chaos.delays_writes()) {
            // With no random delays DRAM serves packets in this order, so it can do so at once.
            (Kind::Read, false) => self.read_dram(packet, arrival),
            (_, false) => self.write_dram(packet, arrival),
            (Kind::Read, true) => self.post(arrival, Event::DramRead(packet)),
            (_, true) => {
                let lag = self.chaos.dram_delay();
                self.land_later(packet, cycles + DRAM_LATENCY + lag);
            }
        }
    }

    /// Takes a processor's read to DRAM and back in one go, if nothing queues anywhere. The read and
    /// its reply are then taken to find each link of their row free.
    #[inline(always)]
    pub(super) fn read_quiet_dram(&mut self, request: &Packet) -> bool {
        let node = usize::from(request.origin);
        let hops = self.routers[node].hops_to_the_edge(self.mesh);
        let due = (request.ready + hops * HOP_HALF_CYCLES) / 2 + 1;
        let departure = due.max(self.elink.outbound_free);
        if self.queued != 0
            || self.elink.waiting != 0
            || departure > due + ELINK_PACKET
            || self.has_monitors
            || self.chaos.delays_writes()
            || !self.nodes[node].dram_stores.is_empty()
        {
            return false;
        }
        (self.elink.outbound_free, self.elink.burst) = (departure + ELINK_PACKET, None);
        let data = self.dram.read(request.address, request.bytes.into());
        self.note_served(request, data);
        let arrival = departure + ELINK_PACKET + 2 * DRAM_LATENCY + hops * HOP_HALF_CYCLES / 2;
        self.complete_read(Packet { data, ..self.answer(request) }, arrival);
        true
    }

    /// Stores are posted, so the core has moved on. The fault names its latest store to that address.
    #[cold]
    fn refuse_burst(&mut self, packet: &Packet) {
        let node = usize::from(packet.origin);
        self.reach(node, self.now);
        let this = &self.nodes[node];
        let store = this.dram_stores.iter().rfind(|store| store.line == packet.address / 8);
        let pc = store.map_or(this.core.cpu.pc, |store| store.pc);
        self.fault_at(node, pc, Cause::RepeatedDramStore { address: packet.address });
    }

    /// Carries out a write that reaches DRAM in `cycle`.
    pub(super) fn write_dram(&mut self, packet: Packet, cycle: u64) {
        self.repeat.forget();
        self.dram.write(packet.address, packet.bytes.into(), packet.data);
        self.note_landed(&packet);
        if packet.agent == Agent::Processor {
            let origin = &mut self.nodes[usize::from(packet.origin)];
            origin.dram_stores.pop_front();
            if let Some(request) = origin.held_read.take() {
                self.read_dram(request, cycle);
            }
        }
    }

    /// Carries out a read that reaches DRAM in `cycle`.
    pub(super) fn read_dram(&mut self, request: Packet, cycle: u64) {
        // On a board a load nearly always follows the same core's store to its address, or the eSDK
        // could not keep a stack in DRAM.
        let origin = &mut self.nodes[usize::from(request.origin)];
        if request.agent == Agent::Processor
            && !self.chaos.has_weak_dram()
            && origin.dram_stores.iter().any(|store| store.line == request.address / 8)
        {
            origin.held_read = Some(request);
            return;
        }
        let data = self.dram.read(request.address, request.bytes.into());
        self.note_served(&request, data);
        let reply = Packet { data, ..self.answer(&request) };
        self.elink.inbound.push_back((cycle + DRAM_LATENCY, reply));
    }
}

//! The east eLink, and shared DRAM behind it.
//!
//! Packets for DRAM run east along their own row. The link serves the rows in turn.

use std::collections::VecDeque;

use super::events::Event;
use super::packet::{Agent, Kind, Network, OFF_CHIP, Packet};
use super::router::EAST;
use super::{Chip, Part};
use crate::fault::Cause;
use crate::mesh::Mesh;
use crate::timing::{DRAM_LATENCY, ELINK_BURST, ELINK_INBOUND, ELINK_PACKET};

/// The chip sends doublewords for one address as a kind of burst that the FPGA takes for a rising
/// one. Adapteva's test of that passes with two in a row, and fails from this many.
const FEWEST_BAD_REPEATS: u32 = 3;

pub(super) struct DramStore {
    /// Its address over 8.
    pub line: u32,
    pub pc: u32,
}

pub(super) struct Elink {
    /// A packet at the edge of each row of the xMesh, then of the rMesh.
    gates: Vec<Option<Packet>>,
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
        self.gates.iter().flatten().any(|packet| packet.kind != Kind::Read)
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

    /// Hands a packet from the end of `row` to the link, if there is room.
    pub(super) fn leave_chip(&mut self, row: usize, packet: Packet) -> bool {
        let is_read = packet.network() == Network::Read;
        let gate = usize::from(is_read) * self.mesh.rows() as usize + row;
        if self.elink.gates[gate].is_some() {
            return false;
        }
        self.elink.gates[gate] = Some(packet);
        self.elink.waiting |= 1 << gate;
        self.wake(Part::Elink, self.elink.outbound_free.max(self.now + 1));
        true
    }

    pub(super) fn run_elink(&mut self) {
        if self.elink.waiting != 0 && self.elink.outbound_free <= self.now {
            self.transmit();
        }
        if self.elink.waiting != 0 {
            self.wake(Part::Elink, self.elink.outbound_free);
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

    fn transmit(&mut self) {
        let link = &mut self.elink;
        let later = link.waiting & (u128::MAX << 1 << link.served);
        let gate = if later != 0 { later } else { link.waiting }.trailing_zeros() as usize;
        let packet = link.gates[gate].take().expect("a waiting gate holds a packet");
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
        self.wake(Part::Router(self.router_at(packet.network(), edge)), self.now);
        if packet.kind == Kind::Read {
            self.post(self.now + cycles + DRAM_LATENCY, Event::DramRead(packet));
        } else {
            let lag = self.chaos.dram_delay();
            self.land_later(packet, cycles + DRAM_LATENCY + lag);
        }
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

    pub(super) fn write_dram(&mut self, packet: Packet) {
        self.dram.write(packet.address, packet.bytes.into(), packet.data);
        if packet.agent == Agent::Processor {
            let origin = &mut self.nodes[usize::from(packet.origin)];
            origin.dram_stores.pop_front();
            if let Some(request) = origin.held_read.take() {
                self.read_dram(request);
            }
        }
        self.note_landed(&packet);
    }

    pub(super) fn read_dram(&mut self, request: Packet) {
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
        let arrival = self.now + DRAM_LATENCY;
        self.elink.inbound.push_back((arrival, Packet { data, ..self.answer(&request) }));
        self.wake(Part::Elink, arrival);
    }
}

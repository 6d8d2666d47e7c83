//! The east eLink, and shared DRAM behind it.
//!
//! Packets for DRAM run east along their own row. The link serves the rows in turn.

use std::collections::VecDeque;

use super::events::Event;
use super::packet::{Agent, Kind, Network, OFF_CHIP, Packet};
use super::router::EAST;
use super::{Chip, Part};
use crate::mesh::Mesh;
use crate::timing::{DRAM_LATENCY, ELINK_BURST, ELINK_INBOUND, ELINK_PACKET};

pub(super) struct Elink {
    /// A packet at the edge of each row of the xMesh, then of the rMesh.
    gates: Vec<Option<Packet>>,
    /// A bit for each gate that holds one.
    waiting: u128,
    /// The gate served last.
    served: usize,
    outbound_free: u64,
    /// The address of a doubleword write that would go on with a burst.
    burst: Option<u32>,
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
        let bursts =
            may_burst && link.burst == Some(packet.address) && link.outbound_free == self.now;
        let cycles = if bursts { ELINK_BURST } else { ELINK_PACKET };
        link.burst = may_burst.then_some(packet.address + 8);
        link.outbound_free = self.now + cycles;

        let edge = self.east_edge(gate % self.mesh.rows() as usize);
        self.wake(Part::Router(self.router_at(packet.network(), edge)), self.now);
        if packet.kind == Kind::Read {
            self.post(self.now + cycles + DRAM_LATENCY, Event::DramRead(packet));
        } else {
            self.land_later(packet, cycles + DRAM_LATENCY);
        }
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
        // Assumed of the chip, since the eSDK keeps a stack in DRAM: a load follows the same
        // core's store to its address.
        let origin = &mut self.nodes[usize::from(request.origin)];
        if request.agent == Agent::Processor && origin.dram_stores.contains(&(request.address / 8))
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

//! The three networks' routers: column-first routing, round-robin arbiters and back-pressure.
//!
//! A router acts only in cycles in which a packet may be able to move. One that is blocked sleeps
//! until the queue that blocks it gives up a packet.

use super::packet::{Kind, NETWORKS, Network, OFF_CHIP, Packet, Queue};
use super::{Chip, Part};
use crate::agenda::NEVER;
use crate::core::Wait;
use crate::mesh::Mesh;
use crate::timing::{HOP_HALF_CYCLES, LINK_PACKETS, NODE_INTERVAL, NODE_PACKETS, READ_INTERVAL};

const _: () = assert!(LINK_PACKETS <= Queue::ROOM && NODE_PACKETS <= Queue::ROOM);

pub(super) const NORTH: usize = 0;
pub(super) const EAST: usize = 1;
pub(super) const SOUTH: usize = 2;
pub(super) const WEST: usize = 3;
/// As an output, the node. As an input, its stores and its DMA.
pub(super) const NODE: usize = 4;
/// The node's input that goes before [`NODE`]: replies to reads, and the processor's own reads.
pub(super) const URGENT: usize = 5;

#[repr(C, align(64))]
pub(super) struct Router {
    network: Network,
    node: u16,
    row: u8,
    column: u8,
    /// A bit for each input that holds a packet.
    occupied: u8,
    /// For each output, the input that it served last.
    served: [u8; 5],
    /// For each output, the cycle from which it can send again.
    output_free: [u64; 5],
    /// The cycle from which the node can put in another packet.
    node_free: u64,
    inputs: [Queue; 6],
}

impl Router {
    pub fn new(mesh: Mesh, number: usize) -> Self {
        let node = number % mesh.cores();
        let (row, column) = mesh.position(node);
        let networks: [_; NETWORKS] = [Network::Write, Network::OffChip, Network::Read];
        Self {
            network: networks[number / mesh.cores()],
            node: node as u16,
            row: row as u8,
            column: column as u8,
            occupied: 0,
            served: [0; 5],
            output_free: [0; 5],
            node_free: 0,
            inputs: Default::default(),
        }
    }

    pub fn oldest_packets(&self) -> impl Iterator<Item = &Packet> {
        members(self.occupied).map(|input| self.inputs[input].front())
    }

    #[inline(always)]
    fn route(&self, packet: &Packet) -> usize {
        use std::cmp::Ordering::{Equal, Greater, Less};
        match (packet.column.cmp(&self.column), packet.row.cmp(&self.row)) {
            (Greater, _) => EAST,
            (Less, _) => WEST,
            (Equal, Greater) => SOUTH,
            (Equal, Less) => NORTH,
            (Equal, Equal) => NODE,
        }
    }

    /// The first cycle in which the oldest packet of `input` can move, and its output.
    #[inline(always)]
    fn request(&self, input: usize) -> (u64, usize) {
        let packet = self.inputs[input].front();
        let output = self.route(packet);
        let is_paced = input == NODE || input == URGENT && self.network == Network::Read;
        let paced = if is_paced { self.node_free } else { 0 };
        ((packet.ready / 2).max(self.output_free[output]).max(paced), output)
    }
}

/// The numbers of the set bits, lowest first.
#[inline(always)]
fn members(mut set: u8) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}

impl Chip {
    pub(super) fn writes_on_mesh(&self) -> impl Iterator<Item = Packet> {
        let packets = self.routers.iter().flat_map(|router| &router.inputs).flat_map(Queue::iter);
        packets.filter(|packet| !matches!(packet.kind, Kind::Read | Kind::TestSet | Kind::Reply))
    }

    #[inline(always)]
    pub(super) fn router_at(&self, network: Network, node: usize) -> usize {
        network as usize * self.nodes.len() + node
    }

    #[inline(always)]
    pub(super) fn has_room(&self, router: usize, input: usize) -> bool {
        let room = if input >= NODE { NODE_PACKETS } else { LINK_PACKETS };
        self.routers[router].inputs[input].len() < room
    }

    /// Puts a packet on its network at `node`, if there is room.
    #[inline]
    pub(super) fn send(&mut self, node: usize, input: usize, mut packet: Packet) -> bool {
        let router = self.router_at(packet.network(), node);
        if !self.has_room(router, input) {
            return false;
        }
        (packet.row, packet.column) = match packet.destination {
            OFF_CHIP => (0, u8::MAX),
            node => (self.routers[usize::from(node)].row, self.routers[usize::from(node)].column),
        };
        if input == NODE {
            // A hop ends on the other clock edge, so neighbours work half a cycle apart.
            packet.ready += u64::from(self.routers[router].row ^ self.routers[router].column) % 2;
        }
        self.enqueue(router, input, packet);
        true
    }

    #[inline(always)]
    fn enqueue(&mut self, number: usize, input: usize, packet: Packet) {
        let router = &mut self.routers[number];
        router.inputs[input].push(packet);
        if router.occupied >> input & 1 == 0 {
            router.occupied |= 1 << input;
            self.wake(Part::Router(number), packet.ready / 2);
        }
    }

    pub(super) fn run_router(&mut self, number: usize) {
        let router = &self.routers[number];
        let mut requests = [0u8; 5];
        let mut outputs = 0;
        for input in members(router.occupied) {
            let (cycle, output) = router.request(input);
            if cycle <= self.now {
                requests[output] |= 1 << input;
                outputs |= 1 << output;
            }
        }
        let mut blocked = 0;
        for output in members(outputs) {
            let mut inputs = requests[output];
            if inputs >> URGENT != 0 {
                inputs &= !(1 << NODE);
            }
            let later = inputs & (0xFE << self.routers[number].served[output]);
            let input = if later != 0 { later } else { inputs }.trailing_zeros() as usize;
            if !self.forward(number, input, output) {
                blocked |= requests[output];
            }
        }
        let router = &self.routers[number];
        let next = members(router.occupied & !blocked).map(|input| router.request(input).0).min();
        self.wake(Part::Router(number), next.unwrap_or(NEVER).max(self.now + 1));
    }

    /// The router on the `side` of this one.
    #[inline(always)]
    fn neighbour(&self, number: usize, side: usize) -> usize {
        match side {
            NORTH => number - self.mesh.columns() as usize,
            SOUTH => number + self.mesh.columns() as usize,
            EAST => number + 1,
            _ => number - 1,
        }
    }

    /// Moves a packet, unless its way is blocked.
    #[inline(always)]
    fn forward(&mut self, number: usize, input: usize, output: usize) -> bool {
        let now = self.now;
        let router = &self.routers[number];
        let (network, node, row) = (router.network, usize::from(router.node), router.row);
        let is_east_edge = u32::from(router.column) + 1 == self.mesh.columns();
        let mut packet = *router.inputs[input].front();
        let waited = now - packet.ready / 2;
        packet.ready = packet.ready.max(2 * now);
        if output == NODE {
            if !self.arrive(node, packet) {
                return false;
            }
        } else {
            packet.ready += HOP_HALF_CYCLES;
            if output == EAST && is_east_edge {
                if !self.leave_chip(row.into(), packet) {
                    return false;
                }
            } else {
                let (next, side) = (self.neighbour(number, output), output ^ 2);
                if !self.has_room(next, side) {
                    return false;
                }
                self.enqueue(next, side, packet);
            }
        }

        let was_full = !self.has_room(number, input);
        let router = &mut self.routers[number];
        router.inputs[input].pop();
        if router.inputs[input].len() == 0 {
            router.occupied &= !(1 << input);
        }
        router.served[output] = input as u8;
        router.output_free[output] = now + if network == Network::Read { READ_INTERVAL } else { 1 };
        if network == Network::Read && input >= NODE {
            router.node_free = now + READ_INTERVAL;
        } else if input == NODE {
            router.node_free = now + NODE_INTERVAL;
        }
        if self.monitors[node].is_on() {
            self.monitor(node, input, waited);
        }
        if was_full {
            match input {
                NODE => self.offer_room(node),
                URGENT => self.wake(Part::Router(self.router_at(Network::Read, node)), now + 1),
                EAST if is_east_edge => self.wake(Part::Elink, now + 1),
                side => self.wake(Part::Router(self.neighbour(number, side)), now + 1),
            }
        }
        true
    }

    fn offer_room(&mut self, node: usize) {
        if self.nodes[node].core.wait == Wait::Room {
            self.wake(Part::Core(node), self.now);
        }
        self.wake(Part::Dma(node), self.now);
    }
}

//! The three networks' routers: column-first routing, round-robin arbiters and back-pressure.
//!
//! They carry the packets that could not [book](super::booking) their way.
//! A router acts only in cycles in which a packet may be able to move. One that is blocked sleeps
//! until the queue that blocks it gives up a packet.

use super::packet::{Kind, NETWORKS, Network, OFF_CHIP, Packet, Queue};
use super::repeat::MeshState;
use super::{Chip, Part};
use crate::calendar::Calendar;
use crate::core::Wait;
use crate::mesh::Mesh;
use crate::timing::{HOP_HALF_CYCLES, LINK_PACKETS, NODE_INTERVAL, NODE_PACKETS};

const _: () = assert!(LINK_PACKETS <= Queue::ROOM && NODE_PACKETS <= Queue::ROOM);

pub(super) const NORTH: usize = 0;
pub(super) const EAST: usize = 1;
pub(super) const SOUTH: usize = 2;
pub(super) const WEST: usize = 3;
/// As an output, the node. As an input, its stores and its DMA.
pub(super) const NODE: usize = 4;
/// The node's input that goes before [`NODE`]: replies to reads, and the processor's own reads.
pub(super) const URGENT: usize = 5;

#[derive(Clone)]
#[repr(C, align(64))]
pub(super) struct Router {
    pub network: Network,
    node: u16,
    pub row: u8,
    column: u8,
    pub is_east_edge: bool,
    /// A bit for each input that holds a packet.
    pub occupied: u8,
    /// For each output, the input that it served last.
    served: [u8; 5],
    /// The cycle from which the node can put in another packet.
    node_free: u64,
    /// For each output, the cycles in which it cannot send.
    pub outputs: [Calendar; 5],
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
            is_east_edge: column + 1 == mesh.columns(),
            occupied: 0,
            served: [0; 5],
            outputs: Default::default(),
            node_free: 0,
            inputs: Default::default(),
        }
    }

    pub fn hops_to_the_edge(&self, mesh: Mesh) -> u64 {
        (mesh.columns() - 1 - u32::from(self.column)).into()
    }

    pub fn describe(&self, now: u64, state: &mut MeshState) {
        state.add_cycle(self.node_free);
        for (output, served) in self.outputs.iter().zip(self.served) {
            state.add(output.from(now));
            state.add(served.into());
        }
        for (input, queue) in (0..).zip(&self.inputs) {
            queue.iter().for_each(|packet| state.add_packet(input, packet));
        }
    }

    pub fn oldest_packets(&self) -> impl Iterator<Item = &Packet> {
        members(self.occupied).map(|input| self.inputs[input].front())
    }

    #[inline(always)]
    pub fn route(&self, packet: &Packet) -> usize {
        if packet.column != self.column {
            if packet.column > self.column { EAST } else { WEST }
        } else if packet.row != self.row {
            if packet.row > self.row { SOUTH } else { NORTH }
        } else {
            NODE
        }
    }

    /// The first cycle in which the oldest packet of `input` can move, and its output.
    #[inline(always)]
    fn request(&self, input: usize, now: u64) -> (u64, usize) {
        let packet = self.inputs[input].front();
        let output = self.route(packet);
        let ready = (packet.ready / 2).max(self.input_free(input)).max(now);
        (self.outputs[output].first_free(ready), output)
    }

    #[inline(always)]
    fn is_paced(&self, input: usize) -> bool {
        input == NODE || input == URGENT && self.network == Network::Read
    }

    /// The cycle from which `input` can give up another packet.
    #[inline(always)]
    pub fn input_free(&self, input: usize) -> u64 {
        if self.is_paced(input) { self.node_free } else { 0 }
    }

    /// Notes that `input` gives up a packet in `cycle`.
    #[inline(always)]
    pub fn pace(&mut self, input: usize, cycle: u64) {
        if self.is_paced(input) {
            self.node_free = cycle + self.network.interval().max(NODE_INTERVAL);
        }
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
        let queued = self.routers.iter().flat_map(|router| &router.inputs).flat_map(Queue::iter);
        let packets = self.arrivals[0].iter(self.now).map(|(_, packet)| *packet).chain(queued);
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
    #[inline(always)]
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
        // Each arm is compiled for its own network.
        match packet.network() {
            Network::Write => self.book(Network::Write, router, input, packet),
            other => self.book(other, router, input, packet),
        }
        true
    }

    #[inline(always)]
    pub(super) fn enqueue(&mut self, number: usize, input: usize, packet: Packet) {
        self.queued += 1;
        let router = &mut self.routers[number];
        router.inputs[input].push(packet);
        if router.occupied >> input & 1 == 0 {
            router.occupied |= 1 << input;
            if !self.is_blocked(number, self.routers[number].route(&packet)) {
                self.wake(Part::Router(number), packet.ready / 2);
            }
        }
    }

    /// Whether what lies beyond an output is full. It wakes the router when it has room again.
    #[inline(always)]
    fn is_blocked(&self, number: usize, output: usize) -> bool {
        let router = &self.routers[number];
        match output {
            NODE => false,
            EAST if router.is_east_edge => !self.elink.has_room(router.network, router.row.into()),
            _ => !self.has_room(self.neighbour(number, output), output ^ 2),
        }
    }

    pub(super) fn run_router(&mut self, number: usize) {
        let router = &self.routers[number];
        let mut requests = [0u8; 5];
        let mut outputs = 0;
        for input in members(router.occupied) {
            let (cycle, output) = router.request(input, self.now);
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
        for input in members(self.routers[number].occupied & !blocked) {
            let router = &self.routers[number];
            if !self.is_blocked(number, router.route(router.inputs[input].front())) {
                self.wake(Part::Router(number), router.request(input, self.now + 1).0);
            }
        }
    }

    /// The router on the `side` of this one.
    #[inline(always)]
    fn neighbour(&self, number: usize, side: usize) -> usize {
        let columns = self.mesh.columns() as isize;
        number.wrapping_add_signed([-columns, 1, columns, -1][side % 4])
    }

    /// Moves a packet, unless its way is blocked.
    #[inline(always)]
    fn forward(&mut self, number: usize, input: usize, output: usize) -> bool {
        let now = self.now;
        let router = &self.routers[number];
        let (network, node, row) = (router.network, usize::from(router.node), router.row);
        let is_east_edge = router.is_east_edge;
        let mut packet = *router.inputs[input].front();
        let waited = now - packet.ready / 2;
        packet.ready = packet.ready.max(2 * now);
        if output == NODE {
            if !self.arrive(node, packet) {
                return false;
            }
        } else {
            packet.ready += HOP_HALF_CYCLES;
            if self.is_blocked(number, output) {
                return false;
            } else if output == EAST && is_east_edge {
                self.leave_chip(row.into(), packet, now);
            } else {
                self.enqueue(self.neighbour(number, output), output ^ 2, packet);
            }
        }

        let was_full = !self.has_room(number, input);
        let router = &mut self.routers[number];
        router.inputs[input].pop();
        if router.inputs[input].len() == 0 {
            router.occupied &= !(1 << input);
        }
        router.served[output] = input as u8;
        router.outputs[output].add(now, network.shadow(0));
        router.pace(input, now);
        self.queued -= 1;
        if self.has_monitors {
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
        if self.nodes[node].core.may_have_dma {
            self.wake(Part::Dma(node), self.now);
        }
    }
}

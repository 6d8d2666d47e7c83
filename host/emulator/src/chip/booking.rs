//! Light traffic: a packet books every link of its way as it sets out.
//!
//! That gives the times that the routers would, for a fraction of the work, except that a link which
//! two packets want goes to the one that set out first. Where a packet would have to wait long,
//! or finds others queuing, it is left to the routers and their arbiters.

use super::packet::{Kind, Network, OFF_CHIP, Packet};
use super::router::{EAST, NODE};
use super::{Chip, Part};
use crate::calendar::Calendar;
use crate::timing::{HOP_HALF_CYCLES, READ_INTERVAL};

/// Cycles that a booked packet may wait in all, beyond what one other holds a link for. Less than it
/// takes to fill a queue, so that it would have held up nothing behind it.
const MOST_WAIT: u64 = 2;
/// A booking ends this soon, so that the calendars can hold it.
const HORIZON: u64 = Calendar::SPAN - 2 * READ_INTERVAL;

/// Booked packets, by the cycle in which they reach their nodes.
#[derive(Clone)]
pub(super) struct Arrivals {
    cycles: Calendar,
    packets: [Vec<Packet>; Calendar::SPAN as usize],
}

impl Arrivals {
    pub fn new() -> Self {
        Self { cycles: Calendar::default(), packets: [const { Vec::new() }; _] }
    }

    /// Soonest first, each with the cycles until it arrives.
    pub fn iter(&self, now: u64) -> impl Iterator<Item = (u64, &Packet)> {
        let packets = move |wait| &self.packets[((now + wait) % Calendar::SPAN) as usize];
        (0..Calendar::SPAN).flat_map(move |wait| packets(wait).iter().map(move |it| (wait, it)))
    }

    #[inline(always)]
    fn at(&mut self, now: u64, cycle: u64) -> &mut Vec<Packet> {
        self.cycles.add(now, 1 << (cycle - now));
        &mut self.packets[(cycle % Calendar::SPAN) as usize]
    }
}

impl Chip {
    /// Takes a packet from `input` of router `number` as far as it can be booked.
    #[inline(always)]
    pub(super) fn book(
        &mut self,
        network: Network,
        mut number: usize,
        mut input: usize,
        mut packet: Packet,
    ) {
        let (now, source) = (self.now, &self.routers[number]);
        let row = usize::from(source.row);
        if source.occupied != 0 || self.has_monitors {
            return self.enqueue(number, input, packet);
        }
        let mut patience = network.interval() + MOST_WAIT;
        let mut earliest = source.input_free(input);
        let columns = self.mesh.columns() as isize;
        let steps = [-columns, 1, columns, -1, 0];
        let cycle = loop {
            let router = &self.routers[number];
            let (output, due) = (router.route(&packet), packet.ready / 2);
            let cycle = router.outputs[output].first_free(due.max(earliest));
            let is_last = output == NODE || output == EAST && router.is_east_edge;
            let next = number.wrapping_add_signed(steps[output]);
            let is_clear = match output {
                NODE => true,
                _ if is_last => self.elink.has_room(network, row),
                _ => self.routers[next].occupied == 0,
            };
            if !is_clear || cycle - due > patience || cycle - now >= HORIZON {
                return self.enqueue(number, input, packet);
            }
            let router = &mut self.routers[number];
            router.outputs[output].add(now, network.shadow(cycle - now));
            if input >= NODE {
                router.pace(input, cycle);
            }
            patience -= cycle - due;
            packet.ready = packet.ready.max(2 * cycle);
            if is_last {
                break cycle;
            }
            packet.ready += HOP_HALF_CYCLES;
            (number, input, earliest) = (next, output ^ 2, 0);
        };
        if packet.destination == OFF_CHIP {
            self.leave_chip(row, packet, cycle);
        } else if packet.kind == Kind::Reply {
            // The processor waits for nothing else, so it can be told at once.
            self.deliver_reply(packet, cycle);
        } else {
            self.nodes[usize::from(packet.destination)].core.expect(packet.address, now, cycle);
            let list = usize::from(network == Network::Read);
            self.arrivals[list].at(now, cycle).push(packet);
            self.wake(Part::Arrivals(list), cycle);
        }
    }

    pub(super) fn run_arrivals(&mut self, list: usize) {
        let now = self.now;
        let mut packets = std::mem::take(self.arrivals[list].at(now, now));
        let mut refused = 0;
        for packet in &packets {
            let packet = Packet { ready: packet.ready.max(2 * now), ..*packet };
            if !self.arrive(packet.destination.into(), packet) {
                self.arrivals[list].at(now, now + 1).insert(refused, packet);
                refused += 1;
            }
        }
        packets.clear();
        *self.arrivals[list].at(now, now) = packets;
        if let Some(next) = self.arrivals[list].cycles.first_held(now + 1) {
            self.wake(Part::Arrivals(list), next);
        }
    }
}

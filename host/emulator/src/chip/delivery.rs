//! What a packet does when it reaches its node.

use eshmem_isa::Special;

use super::events::Event;
use super::packet::{Agent, Kind, Packet, destination};
use super::registers::dma_register;
use super::router::URGENT;
use super::{Chip, Part};
use crate::core::Wait;
use crate::counters::Count;
use crate::cpu::interrupt;
use crate::mesh::{OFFSET_MASK, REGISTERS};
use crate::timing::{HOP_HALF_CYCLES, READ_RETURN, READ_SERVICE, SIGNAL_BASE};

/// The bit of MEMSTATUS that a write to a protected page sets.
const PROTECTION_FAULT: u32 = 1 << 2;

impl Chip {
    /// Takes a packet off the mesh at `node`, unless the node cannot take it now.
    #[inline(always)]
    pub(super) fn arrive(&mut self, node: usize, packet: Packet) -> bool {
        match packet.kind {
            Kind::Read | Kind::TestSet => return self.serve_read(node, packet),
            Kind::Reply => self.deliver_reply(packet, self.now),
            Kind::Multicast => self.spread(node, packet),
            Kind::Write | Kind::Copy if self.chaos.is_on() => self.land_later(packet, 0),
            Kind::Write | Kind::Copy => self.land(node, packet),
        }
        true
    }

    /// The mesh takes one of a node's banks for this cycle. Gives whether that has stopped the core.
    #[inline(always)]
    fn take_bank(&mut self, node: usize, address: u32) -> bool {
        let core = &mut self.nodes[node].core;
        let stops = core.depends_on(address);
        if stops {
            core.bring_to(&mut self.code, self.now);
        }
        core.yield_bank(address, self.now);
        self.collect_events(node);
        stops && self.nodes[node].core.is_running()
    }

    pub(super) fn land(&mut self, node: usize, packet: Packet) {
        let offset = packet.address & OFFSET_MASK;
        let mut has_stopped = false;
        if offset >= REGISTERS {
            self.disturb(node, self.now);
            match Special::from_offset(offset).and_then(dma_register) {
                Some((channel, register)) if packet.bytes == 8 => {
                    self.write_dma_register(node, channel, register, packet.data);
                }
                _ => self.write_register(node, offset, packet.data as u32),
            }
        } else if self.nodes[node].core.is_protected(offset) {
            self.violate_protection(node);
        } else {
            has_stopped = self.take_bank(node, offset);
            self.nodes[node].core.sram.write(offset, packet.bytes.into(), packet.data);
            self.note_setter(node, &packet);
        }
        if packet.is_message {
            self.interrupt(node, interrupt::MESSAGE, self.now);
        }
        self.note_landed(&packet);
        if has_stopped {
            self.set_off(node);
        }
    }

    pub(super) fn violate_protection(&mut self, node: usize) {
        self.nodes[node].memory_status |= PROTECTION_FAULT;
        self.interrupt(node, interrupt::MEMORY_FAULT, self.now);
    }

    /// Keeps the books of the node that caused a write.
    #[inline(always)]
    pub(super) fn note_landed(&mut self, packet: &Packet) {
        let Packet { address, bytes, .. } = *packet;
        self.record_arrival(packet, crate::Event::Landing { address, bytes, cycle: self.time() });
        let origin = usize::from(packet.origin);
        if packet.kind == Kind::Copy {
            self.complete_dma_read(origin, packet.agent);
        } else if packet.agent == Agent::Processor {
            self.nodes[origin].stores_in_flight -= 1;
            self.report_halt(origin);
        }
    }

    /// A multicast takes the usual time for each hop, but waits for no link.
    fn spread(&mut self, sender: usize, packet: Packet) {
        let (row, column) = self.mesh.position(sender);
        for node in 0..self.nodes.len() {
            if node != sender && self.nodes[node].multicast == packet.address >> 20 {
                let (other_row, other_column) = self.mesh.position(node);
                let hops = row.abs_diff(other_row) + column.abs_diff(other_column);
                let copy = Packet { kind: Kind::Write, destination: node as u16, ..packet };
                self.nodes[sender].stores_in_flight += 1;
                self.land_later(copy, u64::from(hops) * HOP_HALF_CYCLES / 2);
            }
        }
        self.note_landed(&packet);
    }

    /// The answer to `request`, with no data yet.
    pub(super) fn answer(&self, request: &Packet) -> Packet {
        if request.agent == Agent::Processor {
            return Packet { kind: Kind::Reply, destination: request.origin, ..*request };
        }
        let address = request.data as u32;
        let target = self.mesh.target(address).expect("the channel has checked its destination");
        Packet { kind: Kind::Copy, address, destination: destination(target), ..*request }
    }

    fn serve_read(&mut self, node: usize, request: Packet) -> bool {
        let mut answer = self.answer(&request);
        if !self.has_room(self.router_at(answer.network(), node), URGENT) {
            return false;
        }
        let (offset, bytes) = (request.address & OFFSET_MASK, request.bytes.into());
        if offset >= REGISTERS {
            self.reach(node, self.now);
            answer.data = self.read_register(node, offset).unwrap_or(0).into();
        } else if self.nodes[node].core.is_bank_taken(offset, self.now) {
            self.wake(Part::Router(self.router_at(request.network(), node)), self.now + 1);
            return false;
        } else {
            if self.take_bank(node, offset) {
                self.wake(Part::Core(node), self.now);
            }
            let core = &mut self.nodes[node].core;
            answer.data = core.sram.read(offset, bytes);
            if request.kind == Kind::TestSet && answer.data == 0 {
                if core.is_protected(offset) {
                    self.violate_protection(node);
                } else {
                    core.sram.write(offset, bytes, request.data);
                    self.note_setter(node, &request);
                }
            }
        }
        self.note_served(&request, answer.data);
        answer.ready += 2 * READ_SERVICE;
        self.send(node, URGENT, answer)
    }

    pub(super) fn deliver_reply(&mut self, reply: Packet, arrival: u64) {
        self.complete_read(reply, arrival);
        // The core knows all that it needs to run ahead from now.
        self.wake(Part::Core(reply.destination.into()), self.now);
    }

    /// Gives a processor the reply that reaches its node in cycle `arrival`.
    pub(super) fn complete_read(&mut self, reply: Packet, arrival: u64) {
        let (node, cycle) = (usize::from(reply.destination), arrival + READ_RETURN);
        self.nodes[node].replied_at = arrival;
        let core = &mut self.nodes[node].core;
        match core.wait {
            Wait::Load(register) => {
                core.cpu.set_data(register, reply.bytes.into(), reply.data);
                core.resume(cycle, Count::RemoteLoad);
            }
            Wait::Fetch(address) => {
                core.cpu.remote_lines.push(address, reply.data);
                core.resume(cycle, Count::RemoteFetch);
            }
            // The core has been reset since.
            _ => {}
        }
    }

    /// Sends a chip-wide signal, which is gathered and then spread over the mesh.
    pub(super) fn signal(&mut self, event: Event) {
        let diameter = u64::from(self.mesh.rows() + self.mesh.columns() - 2);
        self.post(self.now + SIGNAL_BASE + diameter * HOP_HALF_CYCLES, event);
    }
}

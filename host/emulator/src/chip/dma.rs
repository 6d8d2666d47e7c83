//! The two DMA channels of each core.

use std::collections::VecDeque;

use super::packet::{Agent, Kind, Packet};
use super::router::NODE;
use super::{Chip, Part};
use crate::Event;
use crate::agenda::NEVER;
use crate::cpu::{config, interrupt};
use crate::fault::Cause;
use crate::memory::is_local;
use crate::mesh::Target;
use crate::timing::{
    DMA_INTERVAL, DMA_READ_INTERVAL, DMA_READS, DMA_START, MOVFS, READ_ENTRY, WRITE_ENTRY,
};

const ENABLE: u32 = 1;
const MASTER: u32 = 1 << 1;
const CHAIN: u32 = 1 << 2;
const STARTUP: u32 = 1 << 3;
const INTERRUPT_WHEN_DONE: u32 = 1 << 4;
const SIZE_SHIFT: u32 = 5;
const MESSAGE: u32 = 1 << 10;
/// The first of two bits that scale the source and destination strides by 65,536.
const INNER_SCALE_SHIFT: u32 = 12;
const OUTER_SCALE_SHIFT: u32 = 14;
const DESCRIPTOR_BYTES: u32 = 24;

#[derive(Clone, Copy, PartialEq, Eq, Default)]
enum State {
    #[default]
    Idle,
    /// Fetching the descriptor that the configuration's top half names.
    Starting,
    Moving,
    /// In message mode, waiting for its last reply.
    Draining,
    /// Busy for ever.
    Stalled,
}

#[derive(Clone, Default)]
pub(super) struct Channel {
    state: State,
    config: u32,
    stride: u32,
    count: u32,
    source: u32,
    destination: u32,
    outer_stride: u32,
    row_length: u32,
    descriptor: u32,
    /// What has been written to the slave port and not yet moved.
    slave_data: VecDeque<u64>,
    last_slave_data: u64,
    reads_in_flight: u32,
    /// It does nothing before this cycle.
    busy_until: u64,
}

impl Channel {
    pub fn is_busy(&self) -> bool {
        !matches!(self.state, State::Idle | State::Stalled) || self.reads_in_flight != 0
    }

    pub fn reset(&mut self) {
        *self = Self { reads_in_flight: self.reads_in_flight, ..Self::default() };
    }

    pub fn read(&self, register: u8) -> u32 {
        match register {
            0 => self.config,
            1 => self.stride,
            2 => self.count,
            3 => self.source,
            4 => self.destination,
            5 => self.last_slave_data as u32,
            6 => (self.last_slave_data >> 32) as u32,
            _ => {
                let state = match self.state {
                    State::Idle => 0,
                    State::Moving if self.config & MASTER == 0 => 6,
                    State::Starting | State::Moving => 5,
                    State::Draining | State::Stalled => 0xA,
                };
                self.descriptor << 16 | state
            }
        }
    }

    fn bytes(&self) -> u32 {
        1 << (self.config >> SIZE_SHIFT & 3)
    }

    fn is_on_last_element(&self) -> bool {
        self.count == 0x1_0001
    }

    /// Steps the addresses and counts past one element.
    fn advance(&mut self) {
        self.count -= 1;
        let (mut strides, mut scales) = (self.stride, self.config >> INNER_SCALE_SHIFT);
        if self.count & 0xFFFF == 0 {
            (strides, scales) = (self.outer_stride, self.config >> OUTER_SCALE_SHIFT);
            self.count -= 1 << 16;
            if self.count != 0 {
                self.count |= self.row_length;
            }
        }
        let step = |stride: u32, scale: u32| (stride as i16 as u32) << (16 * (scale & 1));
        self.source = self.source.wrapping_add(step(strides, scales));
        self.destination = self.destination.wrapping_add(step(strides >> 16, scales >> 1));
    }
}

/// What came of a channel's turn.
enum Progress {
    Moved,
    /// It lost its bank, and tries again in the next cycle.
    Retry,
    /// It is woken when there is something to do.
    Waiting,
}

impl Chip {
    pub(super) fn write_dma_register(
        &mut self,
        node: usize,
        number: usize,
        register: u8,
        data: u64,
    ) {
        let value = data as u32;
        let channel = &mut self.nodes[node].channels[number];
        match register {
            0 => {
                channel.config = value;
                channel.slave_data.clear();
                channel.busy_until = self.now + 1;
                channel.state = State::Idle;
                if value & STARTUP != 0 {
                    self.start_descriptor(node, number);
                } else if value & ENABLE != 0 {
                    channel.outer_stride = channel.stride;
                    channel.row_length = channel.count & 0xFFFF;
                    channel.state = State::Moving;
                }
            }
            1 => channel.stride = value,
            2 => channel.count = value,
            3 => channel.source = value,
            4 => channel.destination = value,
            5 | 6 => {
                channel.last_slave_data = data;
                let is_slave = channel.state == State::Moving && channel.config & MASTER == 0;
                if is_slave || channel.state == State::Starting {
                    channel.slave_data.push_back(data);
                }
            }
            _ => channel.descriptor = value >> 16,
        }
        if register == 0 && value & (STARTUP | ENABLE) != 0 {
            self.nodes[node].core.may_have_dma = true;
            // The instruction that starts it has retired, and has at least two bytes.
            let pc = self.nodes[node].core.cpu.pc.wrapping_sub(2);
            self.record(node, Event::DmaStart { channel: number as u8, pc, cycle: self.time() });
        }
        self.wake(Part::Dma(node), self.now + 1);
    }

    /// Holds both channels for the length of a MOVFS. That is measured for the processor's and the
    /// mesh's registers; nothing says so of a channel's own.
    pub(super) fn pause_dma(&mut self, node: usize) {
        let this = &mut self.nodes[node];
        this.core.may_have_dma = this.channels.iter().any(Channel::is_busy);
        for channel in this.channels.iter_mut().filter(|it| it.state == State::Moving) {
            channel.busy_until = channel.busy_until.max(self.now) + u64::from(MOVFS);
        }
    }

    fn start_descriptor(&mut self, node: usize, number: usize) {
        let channel = &mut self.nodes[node].channels[number];
        channel.state = State::Starting;
        channel.descriptor = channel.config >> 16;
        channel.busy_until = self.now + DMA_START + self.chaos.dma_delay();
    }

    pub(super) fn complete_dma_read(&mut self, node: usize, agent: Agent) {
        self.nodes[node].channels[usize::from(agent == Agent::Dma1)].reads_in_flight -= 1;
        self.wake(Part::Dma(node), self.now);
    }

    pub(super) fn run_dma(&mut self, node: usize) {
        if self.nodes[node].core.cpu.config & config::PAUSE_DMA != 0 {
            return;
        }
        let mut next = NEVER;
        let mut has_moved = false;
        for number in 0..2 {
            let channel = &self.nodes[node].channels[number];
            if matches!(channel.state, State::Idle | State::Stalled) {
                continue;
            }
            if channel.busy_until <= self.now && !has_moved {
                match self.run_channel(node, number) {
                    Ok(Progress::Moved) => has_moved = true,
                    Ok(Progress::Retry) => {}
                    Ok(Progress::Waiting) => continue,
                    Err(cause) => {
                        self.nodes[node].channels[number].state = State::Stalled;
                        self.reach(node, self.now + 1);
                        self.fault(node, cause);
                    }
                }
            }
            next = next.min(self.nodes[node].channels[number].busy_until);
        }
        self.wake(Part::Dma(node), next.max(self.now + 1));
    }

    fn run_channel(&mut self, node: usize, number: usize) -> Result<Progress, Cause> {
        let channel = &self.nodes[node].channels[number];
        match channel.state {
            State::Starting => self.load_descriptor(node, number)?,
            State::Moving => return self.move_element(node, number),
            _ if channel.reads_in_flight != 0 => return Ok(Progress::Waiting),
            _ => self.finish(node, number),
        }
        Ok(Progress::Retry)
    }

    /// Brings the core to the end of this cycle, if it could matter to the bank of `address`.
    fn look_at_bank(&mut self, node: usize, address: u32) {
        if self.nodes[node].core.depends_on(address) {
            self.reach(node, self.now + 1);
        }
    }

    fn load_descriptor(&mut self, node: usize, number: usize) -> Result<(), Cause> {
        let address = self.nodes[node].channels[number].descriptor;
        let last_line = address + DESCRIPTOR_BYTES - 8;
        if !is_local(last_line, 8) {
            return Err(Cause::DmaAddress { channel: number, address });
        }
        self.look_at_bank(node, address);
        self.look_at_bank(node, last_line);
        let this = &mut self.nodes[node];
        let word = |index: u32| this.core.sram.read(address + 4 * index, 4) as u32;
        let channel = &mut this.channels[number];
        (channel.config, channel.stride, channel.count) = (word(0), word(1), word(2));
        (channel.outer_stride, channel.source, channel.destination) = (word(3), word(4), word(5));
        channel.row_length = channel.count & 0xFFFF;
        channel.state = if channel.config & ENABLE != 0 { State::Moving } else { State::Idle };
        Ok(())
    }

    /// The global form of one of a channel's addresses, and what it names.
    fn dma_target(&self, node: usize, number: usize, address: u32) -> Result<(u32, Target), Cause> {
        let bytes = self.nodes[node].channels[number].bytes();
        let global = self.nodes[node].core.globalise(address);
        let target = self.check_access(global, bytes);
        target
            .map(|target| (global, target))
            .map_err(|_| Cause::DmaAddress { channel: number, address })
    }

    fn move_element(&mut self, node: usize, number: usize) -> Result<Progress, Cause> {
        let channel = &self.nodes[node].channels[number];
        let (bytes, source, config) = (channel.bytes(), channel.source, channel.config);
        let is_read = config & MASTER != 0 && !is_local(source, bytes);
        if channel.count & 0xFFFF == 0 || channel.count >> 16 == 0 {
            if !is_read || config & MESSAGE == 0 {
                return Err(Cause::DmaCount { channel: number });
            }
            self.nodes[node].channels[number].state = State::Stalled;
            return Ok(Progress::Waiting);
        }
        let (destination, target) = self.dma_target(node, number, channel.destination)?;
        self.check_write(node, target, destination, (bytes, 0))?;
        let stays = target == Target::Sram(node);
        let is_message = config & MESSAGE != 0 && channel.is_on_last_element() && !stays;
        let mut packet = Packet::new(Kind::Write, node, destination, target, bytes);
        packet.ready = 2 * (self.now + WRITE_ENTRY);
        if is_read {
            if channel.reads_in_flight >= DMA_READS {
                return Ok(Progress::Waiting);
            }
            let (source, target) = self.dma_target(node, number, source)?;
            packet = Packet::new(Kind::Read, node, source, target, bytes);
            packet.data = destination.into();
            packet.ready = 2 * (self.now + READ_ENTRY);
        } else if config & MASTER == 0 {
            let Some(&data) = channel.slave_data.front() else { return Ok(Progress::Waiting) };
            packet.data = data;
        } else {
            if !self.has_room(self.router_at(packet.network(), node), NODE) {
                return Ok(Progress::Waiting);
            }
            self.look_at_bank(node, source);
            let core = &self.nodes[node].core;
            if core.is_bank_taken(source, self.now) || core.uses_bank(source, self.now) {
                return Ok(Progress::Retry);
            }
            packet.data = core.sram.read(source, bytes);
        }
        packet.agent = [Agent::Dma0, Agent::Dma1][number];
        packet.is_message = is_message;
        if !self.send(node, NODE, packet) {
            return Ok(Progress::Waiting);
        }
        let (channel, bytes) = (number as u8, bytes as u8);
        self.record(node, Event::DmaMove { channel, bytes, from: source, to: destination });

        let channel = &mut self.nodes[node].channels[number];
        if config & MASTER == 0 {
            channel.slave_data.pop_front();
        }
        channel.reads_in_flight += u32::from(is_read);
        channel.busy_until = self.now + if is_read { DMA_READ_INTERVAL } else { DMA_INTERVAL };
        channel.advance();
        if channel.count == 0 && is_read && stays && config & MESSAGE != 0 {
            channel.state = State::Draining;
        } else if channel.count == 0 {
            self.finish(node, number);
        }
        Ok(Progress::Moved)
    }

    fn finish(&mut self, node: usize, number: usize) {
        self.record(node, Event::DmaEnd { channel: number as u8, cycle: self.time() });
        let channel = &mut self.nodes[node].channels[number];
        let config = channel.config;
        channel.state = State::Idle;
        if config & CHAIN != 0 {
            self.start_descriptor(node, number);
        }
        if config & INTERRUPT_WHEN_DONE != 0 {
            self.interrupt(node, interrupt::DMA0 << number, self.now + 1);
        }
    }
}

//! What travels on the mesh.

use crate::mesh::Target;
use crate::timing::READ_INTERVAL;

pub(super) const NETWORKS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Network {
    /// The cMesh: writes that stay on the chip.
    Write,
    /// The xMesh: writes that leave it.
    OffChip,
    /// The rMesh: read requests.
    Read,
}

impl Network {
    /// Cycles between two packets on one link.
    #[inline(always)]
    pub fn interval(self) -> u64 {
        if self == Self::Read { READ_INTERVAL } else { 1 }
    }

    /// A bit for each cycle from now in which a link can send nothing else, if it sends in `wait`.
    #[inline(always)]
    pub fn shadow(self, wait: u64) -> u64 {
        const READS: u64 = (1 << (2 * READ_INTERVAL - 1)) - 1;
        if self == Self::Read { READS << wait >> (READ_INTERVAL - 1) } else { 1 << wait }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(super) enum Kind {
    #[default]
    Write,
    /// A write to every core whose MULTICAST register matches the address.
    Multicast,
    /// For a DMA channel, `data` is the address that the answer goes to.
    Read,
    TestSet,
    /// The answer to a processor's read.
    Reply,
    /// The answer to a DMA channel's read: a write like any other.
    Copy,
}

/// Which part of its node a packet comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub(super) enum Agent {
    #[default]
    Processor,
    Dma0,
    Dma1,
}

/// The destination of packets for DRAM.
pub(super) const OFF_CHIP: u16 = u16::MAX;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Packet {
    pub data: u64,
    /// The half cycle at which it can leave its queue.
    pub ready: u64,
    pub address: u32,
    /// The node whose store, load or DMA caused it.
    pub origin: u16,
    /// A node, or [`OFF_CHIP`].
    pub destination: u16,
    pub kind: Kind,
    pub agent: Agent,
    pub bytes: u8,
    /// Whether it raises the message interrupt where it is written.
    pub is_message: bool,
    /// The destination's row and column, set as it enters the mesh.
    pub row: u8,
    pub column: u8,
}

impl Packet {
    pub fn new(kind: Kind, origin: usize, address: u32, target: Target, bytes: u32) -> Self {
        let (origin, bytes) = (origin as u16, bytes as u8);
        Self { kind, origin, address, destination: destination(target), bytes, ..Self::default() }
    }

    pub fn network(&self) -> Network {
        match self.kind {
            Kind::Read | Kind::TestSet => Network::Read,
            _ if self.destination == OFF_CHIP => Network::OffChip,
            _ => Network::Write,
        }
    }
}

pub(super) fn destination(target: Target) -> u16 {
    match target {
        Target::Sram(node) | Target::Register(node) => node as u16,
        Target::Dram => OFF_CHIP,
    }
}

/// A FIFO of up to four packets.
#[derive(Clone, Default)]
#[repr(C)]
pub(super) struct Queue {
    first: u8,
    length: u8,
    packets: [Packet; Self::ROOM],
}

impl Queue {
    pub const ROOM: usize = 4;

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length.into()
    }

    /// Oldest first.
    pub fn iter(&self) -> impl Iterator<Item = Packet> {
        (0..self.len()).map(|place| self.packets[(usize::from(self.first) + place) % Self::ROOM])
    }

    /// The oldest packet. There must be one.
    #[inline(always)]
    pub fn front(&self) -> &Packet {
        &self.packets[usize::from(self.first) % Self::ROOM]
    }

    #[inline(always)]
    pub fn push(&mut self, packet: Packet) {
        debug_assert!(self.len() < Self::ROOM);
        self.packets[(usize::from(self.first) + self.len()) % Self::ROOM] = packet;
        self.length += 1;
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Packet {
        let packet = *self.front();
        self.length -= 1;
        // Starting over keeps light traffic within one cache line.
        self.first = if self.length == 0 { 0 } else { self.first.wrapping_add(1) };
        packet
    }
}

//! Counts what goes between each pair of cores, and works out the links that it crosses.

use eshmem_contract::memory::{CORE_ID_SHIFT, SRAM_SIZE};
use eshmem_emulator::Event;
use eshmem_host::Mesh;

/// The sides of a router, as steps in rows and columns.
pub const SIDES: [(i32, i32); 4] = [(-1, 0), (0, 1), (1, 0), (0, -1)];
const NORTH: usize = 0;
pub const EAST: usize = 1;
const SOUTH: usize = 2;
pub const WEST: usize = 3;

/// What has gone from one end to another. An end is a core's index, or one more for DRAM.
#[derive(Clone, Copy, Default)]
struct Flow {
    packets: u64,
    bytes: u64,
}

pub struct Traffic {
    pub mesh: Mesh,
    flows: Vec<Flow>,
}

/// Packets on each link.
pub struct Links {
    /// Out of each core's router, by side. East of the last column is the way to DRAM.
    pub outward: Vec<[u64; 4]>,
    /// From DRAM into each row.
    pub inward: Vec<u64>,
}

impl Traffic {
    pub fn new(mesh: Mesh) -> Self {
        Self { mesh, flows: vec![Flow::default(); (mesh.cores() + 1).pow(2)] }
    }

    pub fn dram(&self) -> usize {
        self.mesh.cores()
    }

    pub fn follow(&mut self, core: usize, events: &[Event]) {
        for &event in events {
            let (from, to, bytes) = match event {
                Event::Load(access) | Event::TestSet(access, _) => {
                    (access.address, 0, access.bytes)
                }
                Event::Store(access, _) => (0, access.address, access.bytes),
                Event::DmaMove { from, to, bytes, .. } => (from, to, bytes),
                _ => continue,
            };
            if from.max(to) >= SRAM_SIZE {
                let [from, to] = [from, to].map(|address| match address >> CORE_ID_SHIFT {
                    0 => core,
                    id => self.mesh.index_of(id).unwrap_or(self.dram()),
                });
                // A read's request is a packet too.
                self.add(core, from, 0);
                self.add(from, to, bytes);
            }
        }
    }

    fn add(&mut self, from: usize, to: usize, bytes: u8) {
        let index = from * (self.dram() + 1) + to;
        if from != to {
            self.flows[index].packets += 1;
            self.flows[index].bytes += u64::from(bytes);
        }
    }

    fn flow(&self, from: usize, to: usize) -> Flow {
        self.flows[from * (self.dram() + 1) + to]
    }

    pub fn bytes(&self, from: usize, to: usize) -> u64 {
        self.flow(from, to).bytes
    }

    pub fn total_bytes(&self) -> u64 {
        self.flows.iter().map(|flow| flow.bytes).sum()
    }

    /// Routes are fixed: along the row to the right column, and then along that column.
    pub fn links(&self) -> Links {
        let (dram, columns) = (self.dram(), self.mesh.columns() as usize);
        let mut links = Links { outward: vec![[0; 4]; dram], inward: vec![0; dram / columns] };
        for (from, to) in (0..=dram).flat_map(|from| (0..=dram).map(move |to| (from, to))) {
            let packets = self.flow(from, to).packets;
            if packets == 0 {
                continue;
            }
            let east_edge = |core: usize| core / columns * columns + columns - 1;
            let mut at = if from == dram { east_edge(to) } else { from };
            let goal = if to == dram { east_edge(from) } else { to };
            while at != goal {
                let (side, next) = match (goal % columns).cmp(&(at % columns)) {
                    std::cmp::Ordering::Greater => (EAST, at + 1),
                    std::cmp::Ordering::Less => (WEST, at - 1),
                    _ if goal > at => (SOUTH, at + columns),
                    _ => (NORTH, at - columns),
                };
                links.outward[at][side] += packets;
                at = next;
            }
            if from == dram {
                links.inward[to / columns] += packets;
            } else if to == dram {
                links.outward[goal][EAST] += packets;
            }
        }
        links
    }
}

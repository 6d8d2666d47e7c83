//! A program's queues, and where their items go.

use eshmem_contract::queue::{self, Header};

use crate::{Error, Program, ProgramError};

/// One PE's queue, as the host knows it.
#[derive(Clone, Debug)]
pub(crate) struct Queue {
    /// The local address of its header.
    pub header: u32,
    pub direction: u16,
    pub item_size: u32,
    capacity: u32,
    pub ring: u32,
    pub host_count: u64,
    /// The PE's count when the host last read it.
    pub pe_count: u32,
    pub is_closed: bool,
}

impl Queue {
    /// The queues of one PE that runs `program`. Their rings take DRAM from `free` up.
    pub fn allocate_all(program: &Program, free: &mut u64) -> Result<Vec<Self>, Error> {
        let section =
            program.section(&[queue::SECTION]).filter(|_| program.image.runtime.is_some());
        let Some(section) = section else { return Ok(Vec::new()) };
        let refusal = |source| Error::Program { name: program.name().to_owned(), source };
        let headers = program.bytes_of(section).chunks_exact(size_of::<Header>());
        let allocate = |(bytes, header): (&[u8], u32)| {
            let [version, direction] = bytemuck::pod_read_unaligned::<[u16; 2]>(&bytes[..4]);
            let [item_size, capacity] = bytemuck::pod_read_unaligned::<[u32; 2]>(&bytes[4..12]);
            if version > queue::VERSION {
                return Err(refusal(ProgramError::TooNew));
            } else if capacity == 0 || item_size > i32::MAX as u32 {
                return Err(refusal(ProgramError::Damaged("a queue has no room".to_owned())));
            }
            let ring = *free as u32;
            *free = free.saturating_add(u64::from(queue::stride(item_size)) * u64::from(capacity));
            let (host_count, pe_count, is_closed) = (0, 0, false);
            Ok(Self {
                header,
                direction,
                item_size,
                capacity,
                ring,
                host_count,
                pe_count,
                is_closed,
            })
        };
        headers.zip((section.address..).step_by(size_of::<Header>())).map(allocate).collect()
    }

    /// The address of the item that the host sends or receives next.
    pub fn next_slot(&self) -> u32 {
        let slot = (self.host_count % u64::from(self.capacity)) as u32;
        self.ring + slot * queue::stride(self.item_size)
    }

    /// For a queue to the mesh.
    pub fn is_full(&self) -> bool {
        (self.host_count as u32).wrapping_sub(self.pe_count) >= self.capacity
    }

    /// For a queue to the host.
    pub fn is_empty(&self) -> bool {
        self.host_count as u32 == self.pe_count
    }
}

//! What a search of the run can stop at, in the order of time.

use std::ops::Range;

use eshmem_emulator::{Event, Mesh};

use crate::history::History;

/// PEs that act in one cycle are taken in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    pub cycle: u64,
    pub pe: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writer {
    Processor,
    Dma(u8),
    /// Either of those, from across the mesh. An earlier [`What::Send`] says which.
    Mesh,
    Host,
}

/// Addresses of data are global.
#[derive(Clone, Copy)]
pub enum What {
    /// An instruction issues.
    Arrival {
        pc: u32,
    },
    /// Memory changes.
    Write {
        address: u32,
        bytes: u32,
        by: Writer,
    },
    /// A write sets off across the mesh.
    Send {
        address: u32,
        by: Writer,
    },
    DmaStart {
        channel: u8,
    },
}

#[derive(Clone, Copy)]
pub struct Happening {
    pub moment: Moment,
    pub what: What,
}

/// The global address of what `pe` reaches at `address`.
pub fn global(mesh: Mesh, pe: usize, address: u32) -> u32 {
    if is_local(address) { mesh.core_id(pe) << 20 | address } else { address }
}

fn is_local(address: u32) -> bool {
    address >> 20 == 0
}

/// All that happens in a slice, apart from instructions at which `may_stop` is false.
pub fn in_slice(
    history: &mut History,
    mesh: Mesh,
    slice: Range<u64>,
    may_stop: impl Fn(u32) -> bool,
) -> Vec<Happening> {
    let by_host = history.writes_in(slice.clone()).iter().map(|write| Happening {
        moment: Moment { cycle: write.cycle, pe: 0 },
        what: What::Write {
            address: write.address,
            bytes: write.bytes.len() as u32,
            by: Writer::Host,
        },
    });
    let mut happenings: Vec<_> = by_host.collect();

    // An event with no cycle of its own counts as part of its core's latest instruction.
    let (mut pe, mut issued) = (0, vec![slice.start; mesh.cores()]);
    for event in history.events_in(slice) {
        let (cycle, what) = match event {
            Event::Core(core) => {
                pe = core;
                continue;
            }
            Event::Issue { pc, cycle } => {
                issued[pe] = cycle;
                if !may_stop(pc) {
                    continue;
                }
                (cycle, What::Arrival { pc })
            }
            Event::Store(access, _) if is_local(access.address) => {
                let (address, bytes) = (global(mesh, pe, access.address), access.bytes.into());
                (issued[pe], What::Write { address, bytes, by: Writer::Processor })
            }
            Event::Store(access, _) => {
                (issued[pe], What::Send { address: access.address, by: Writer::Processor })
            }
            Event::DmaMove { channel, to, .. } => {
                (issued[pe], What::Send { address: global(mesh, pe, to), by: Writer::Dma(channel) })
            }
            Event::DmaStart { channel, cycle, .. } => (cycle, What::DmaStart { channel }),
            Event::Landing { address, bytes, cycle } => {
                (cycle, What::Write { address, bytes: bytes.into(), by: Writer::Mesh })
            }
            _ => continue,
        };
        happenings.push(Happening { moment: Moment { cycle, pe }, what });
    }
    happenings.sort_by_key(|happening| happening.moment);
    happenings
}

//! Places the sections that have fixed addresses: the eSDK's banks, and its parts of DRAM.

use eshmem_contract::launch::PE_STATE_SIZE;
use eshmem_contract::memory::{DRAM_BASE, DRAM_SIZE, SRAM_SIZE};

use super::{layout::Placed, stack::Stack};
use crate::{
    esdk::{ZONES, Zone},
    image::{Image, Memory},
    place::Area,
};

/// The runtime's state on the eSDK's biggest chip.
const STATE_OF_64_PES: u32 = 64 * PE_STATE_SIZE;

/// What a zone takes, if it is in use.
pub struct Extent {
    zone: &'static Zone,
    start: u64,
    end: u64,
    /// Where that ends which lies below it in its memory.
    after: u64,
}

impl Placed<'_> {
    /// Comes after all else has its address. Returns where the last thing in SRAM ends.
    pub(super) fn assign_zones(&mut self, image: &Image, stack: &Stack) -> u32 {
        self.zones.clear();
        let (mut sram_end, mut dram_end) = (self.sram_end.into(), self.dram_end);
        for (number, zone) in ZONES.iter().enumerate() {
            let Some(start) = zone.start.map(u64::from) else { continue };
            let mut end = start;
            for (index, section) in image.sections.iter().enumerate() {
                if !section.is_code && [zone.data, zone.code].contains(&section.name) {
                    end = end.next_multiple_of(section.alignment.into());
                    self.sections[index] = end as u32;
                    end += u64::from(section.size);
                }
            }
            let code = self.assign_code(|area| area == Area::Zone(number), end as u32);
            end += u64::from(code - end as u32);
            if end > start {
                let below = if zone.memory == Memory::Sram { &mut sram_end } else { &mut dram_end };
                self.zones.push(Extent { zone, start, end, after: std::mem::replace(below, end) });
            }
        }
        // The tables come last in SRAM if a heap follows them, or if they fit nowhere else.
        let first = self.zones.first().filter(|first| first.zone.memory == Memory::Sram);
        let sram_end = sram_end.next_multiple_of(8) as u32;
        if first.is_some_and(|first| {
            stack.has_neighbour || first.after + u64::from(STATE_OF_64_PES) > first.start
        }) {
            self.sram_end = self.sram_end.max(sram_end);
        }
        sram_end
    }

    /// What runs into a zone or out of one.
    pub(super) fn collision(&self, stack: &Stack) -> Option<String> {
        self.zones.iter().find_map(|&Extent { zone, start, end, after }| {
            let (name, limit) = match zone.memory {
                Memory::Sram => ("the stack", u64::from(SRAM_SIZE.saturating_sub(stack.least()))),
                Memory::Dram => ("the end of DRAM", u64::from(DRAM_BASE + DRAM_SIZE)),
            };
            let reason = match (after > start, end > limit) {
                (true, _) => {
                    format!("starts at {start:#x}, and what lies below it runs to {after:#x}")
                }
                (_, true) => format!("runs to {end:#x}, past {name} at {limit:#x}"),
                _ => return None,
            };
            Some(format!("`{}` {reason}", zone.data))
        })
    }
}

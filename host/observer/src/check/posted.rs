//! Follows writes from the core that posts them to the memory that they land in.

use eshmem_emulator::Access;
use eshmem_isa::Special;

use super::clock::{Effect, Stamp};
use super::shadow::Place;
use super::{Checker, OFFSET_MASK};
use crate::role::Purpose;
use crate::sites::SiteId;

/// More writes than the mesh and the eLink hold from one core.
const MOST_POSTED: usize = 4096;
const RECENT_WRITES: usize = 251;
/// The longest that a write to DRAM lags under `--weak-dram`, in cycles.
const DRAM_LAG: u64 = 2300;

/// Some of a PE's latest writes, filed by their addresses.
#[derive(Clone)]
pub struct Recent {
    /// Each with its address, its width and its low word.
    puts: Vec<(u32, u8, u32, Stamp)>,
    /// Each with the number of its doubleword, and the cycle in which it landed.
    dram_writes: Vec<(u32, u64, Stamp)>,
    /// When the PE last polled DRAM, as it does to confirm its writes.
    confirmed: u64,
}

impl Default for Recent {
    fn default() -> Self {
        Self {
            puts: vec![Default::default(); RECENT_WRITES],
            dram_writes: vec![Default::default(); RECENT_WRITES],
            confirmed: 0,
        }
    }
}

impl Checker {
    /// Notes a put that overwrites an earlier one of this PE's, with nothing to order the two.
    pub(super) fn compare_with_recent_put(&mut self, put: Access, value: u32, stamp: Stamp) {
        let pe = usize::from(stamp.pe);
        let slot = &mut self.pes[pe].recent.puts[put.address as usize % RECENT_WRITES];
        let (address, bytes, earlier_value, earlier) =
            std::mem::replace(slot, (put.address, put.bytes, value, stamp));
        let differs = (value ^ earlier_value) << (32 - 8 * bytes.clamp(1, 4)) != 0;
        if (address, bytes) == (put.address, put.bytes)
            && differs
            && self.clocks.is_unbroken_since(earlier)
            && let Some(place) = self.place(pe, address).filter(|place| place.owner.is_some())
        {
            self.report_overwritten_put(place, earlier, stamp);
        }
    }

    pub(super) fn post(&mut self, core: usize, address: u32, bytes: u8, stamp: Stamp) {
        let posted = &mut self.pes[core].posted;
        if posted.len() == MOST_POSTED {
            posted.pop_front();
        }
        posted.push_back((address, bytes, stamp));
    }

    /// A core's read of DRAM follows its own writes to that doubleword, here if not on a board.
    pub(super) fn land_before_reading(&mut self, core: usize, read: Access, site: SiteId) {
        let line = read.address / 8;
        while let Some(write) = self.pes[core].posted.iter().find(|write| write.0 / 8 == line) {
            self.land(core, write.0);
        }
        let (pe, place) = (&mut self.pes[core], Place { owner: None, address: read.address });
        if self.sites.role(site).purpose == Purpose::Synchronising {
            pe.recent.confirmed = pe.cycle;
        }
        let (written, landed, write) = pe.recent.dram_writes[line as usize % RECENT_WRITES];
        if written == line
            && landed > pe.recent.confirmed
            && pe.cycle.saturating_sub(landed) < DRAM_LAG
            && self.is_programs_own(site)
            && self.shadow.last_write(place).epoch == write.epoch
            && self.clocks.is_unbroken_since(write)
        {
            self.report_stale_dram(place, write, self.stamp_of(core, site));
        }
    }

    /// A write that is still on its way to a block of DRAM came before the block was freed.
    pub(super) fn land_all_in(&mut self, core: usize, range: std::ops::Range<u32>) {
        while let Some(write) = self.pes[core].posted.iter().find(|it| range.contains(&it.0)) {
            self.land(core, write.0);
        }
    }

    /// The library confirms the writes that it makes to DRAM itself.
    fn is_programs_own(&self, site: SiteId) -> bool {
        let role = self.sites.role(site);
        role.purpose == Purpose::Data && !role.is_dram_call
    }

    pub(super) fn land(&mut self, core: usize, address: u32) {
        let posted = &mut self.pes[core].posted;
        let index = posted.iter().position(|write| write.0 == address);
        let Some((_, bytes, stamp)) = index.and_then(|index| posted.remove(index)) else { return };
        let Some(place) = self.place(core, address) else {
            let starts = |special: &Special| special.offset() == address & OFFSET_MASK;
            let channel = [Special::DMA0CONFIG, Special::DMA1CONFIG].iter().position(starts);
            if let Some((owner, channel)) = self.owner(address).zip(channel) {
                self.pes[owner].channels[channel].0 = stamp;
            }
            return self.note_raise(address, stamp);
        };
        if let Some(holder) = self.objects.holder(place) {
            self.clocks.note_landing(stamp, holder);
        }
        if let Some(owner) = place.owner {
            // A collective writes into a buffer only once its owner has called it too.
            if stamp.effect == Effect::Plain {
                self.compare_collectives(stamp, owner, self.pes[owner].site);
            }
        }
        if place.owner.is_none() && self.is_programs_own(stamp.site) {
            let (pe, line) = (&mut self.pes[core], address / 8);
            pe.recent.dram_writes[line as usize % RECENT_WRITES] = (line, pe.cycle, stamp);
        }
        self.check_collected(place, bytes, stamp);
        self.write(place, bytes, stamp);
    }
}

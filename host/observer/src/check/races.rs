//! Sets each access against those that the shadow memory remembers.

use super::clock::{self, Effect, Stamp};
use super::objects::Class;
use super::shadow::{Cell, Place};
use super::{Checker, findings};
use crate::role::{Purpose, Role};

impl Checker {
    /// A read that learns from the write that it sees, and races with nothing.
    pub(super) fn synchronise(&mut self, place: Place, bytes: u8, read: Stamp, role: Role) {
        let (pe, mut partners_write, mut is_freed) = (usize::from(read.pe), None, false);
        let is_flag = self.objects.holder(place) == Some(pe)
            && role.purpose != Purpose::Internal
            && self.objects.class(place) != Class::Runtime;
        // A lock also confirms writes to DRAM, with a token whose first value does not matter.
        if role.is_lock
            && !role.is_dram_call
            && !self.has_first_value(place)
            && !self.shadow.last_write(place).has_value()
        {
            self.report_unwritten(place, read);
        }
        for (place, bytes) in words(place, bytes) {
            for cell in self.shadow.cells(place, bytes) {
                let write = cell.write;
                is_freed |= write.effect == Effect::Freed;
                if role.is_guarded
                    && matches!(write.effect, Effect::Plain | Effect::Posted)
                    && write.pe != read.pe
                    && !self.clocks.knows(read, write)
                {
                    self.pes[pe].suspect = Some((place.address, write));
                }
                if is_flag {
                    let latest = &mut self.pes[pe].latest_flags[usize::from(write.pe)];
                    *latest = write.epoch.max(*latest);
                }
                if role.is_eager && write.epoch != 0 && write.pe != read.pe {
                    partners_write = Some(write);
                }
                self.clocks.acquire(read, write);
                if write.effect == Effect::Posted {
                    cell.write.effect = Effect::Plain;
                }
            }
        }
        if is_freed {
            self.touch_freed(place, (read, false));
        }
        if let Some(write) = partners_write {
            self.compare_collectives(write, read.pe.into(), read.site);
        }
    }

    #[inline(always)]
    pub(super) fn read(&mut self, place: Place, bytes: u8, read: Stamp, role: Role) {
        let is_own = place.owner == Some(read.pe.into()) && read.effect == Effect::Plain;
        let slot = place.owner.map_or(usize::from(read.pe % 2), |_| usize::from(!is_own));
        let (mut is_written, mut is_freed) = (false, false);
        for (place, bytes) in words(place, bytes) {
            let mut rival = None;
            for cell in self.shadow.cells(place, bytes) {
                cell.reads[slot] = read;
                is_written |= cell.write.has_value();
                is_freed |= cell.write.effect == Effect::Freed;
                if may_race(cell.write, read) {
                    rival = Some(cell.write);
                }
            }
            if let Some(write) = rival {
                self.compare(place, (write, true), (read, false));
            }
        }
        // A copy loop may read a little beyond its source.
        if is_freed && !role.is_bulk {
            self.touch_freed(place, (read, false));
        }
        if !is_written && role.needs_value && !self.has_first_value(place) {
            self.report_unwritten(place, read);
        }
    }

    #[inline(always)]
    pub(super) fn write(&mut self, place: Place, bytes: u8, write: Stamp) {
        let mut is_freed = false;
        for (place, bytes) in words(place, bytes) {
            let mut rivals = None;
            for cell in self.shadow.cells(place, bytes) {
                if cell.write.effect == Effect::Freed {
                    is_freed = true;
                    // The allocator keeps its lists in free blocks.
                    let role = self.sites.role(write.site);
                    if role.purpose == Purpose::Internal && role.clearing.is_none() {
                        continue;
                    }
                }
                if may_race(cell.write, write)
                    || cell.reads.iter().any(|&read| may_race(read, write))
                {
                    rivals = Some(*cell);
                }
                (cell.write, cell.reads) = (write, Default::default());
            }
            if let Some(Cell { write: earlier, reads: [own, other], .. }) = rivals {
                for rival in [(earlier, true), (own, false), (other, false)] {
                    if may_race(rival.0, write) {
                        self.compare(place, rival, (write, true));
                    }
                }
            }
        }
        if is_freed {
            self.touch_freed(place, (write, true));
        }
        if write.effect == Effect::Atomic
            && let Some((_, plain)) = self.pes[usize::from(write.pe)]
                .suspect
                .take_if(|(address, _)| *address == place.address)
        {
            self.report_race(place, (plain, true), (write, true), clock::Gap::Unsynchronised);
        }
    }

    /// Reports a PE's access to its own freed block. Another PE's is judged as it sets out.
    #[cold]
    fn touch_freed(&mut self, place: Place, party: findings::Party) {
        let (pe, site) = (usize::from(party.0.pe), party.0.site);
        if place.owner.is_none_or(|owner| owner == pe)
            && !self.sites.role(site).is_internal
            && !self.objects.images[pe].stack.may_reach(self.sites.path(pe, site), place.address)
        {
            self.report_if_freed(place, party);
        }
    }

    /// Reports two accesses to one place unless they are in order. At least one is a write.
    #[inline(never)]
    fn compare(&mut self, place: Place, mut first: findings::Party, mut second: findings::Party) {
        if first.0.pe == second.0.pe {
            // Of one PE's accesses, only its own use of a buffer can disturb a transfer.
            if second.0.epoch < first.0.epoch {
                (first, second) = (second, first);
            }
            let is_disturbed =
                first.0.effect == Effect::Deferred && second.0.effect != Effect::Deferred;
            if !is_disturbed
                || first.0.epoch == second.0.epoch
                || place.owner != Some(first.0.pe.into())
            {
                return;
            }
        }
        if let Some(gap) = self.clocks.gap(first.0, second.0, self.objects.holder(place))
            && [first, second]
                .iter()
                .any(|party| self.sites.role(party.0.site).purpose != Purpose::Internal)
        {
            self.report_race(place, first, second, gap);
        }
    }
}

#[inline(always)]
fn may_race(earlier: Stamp, later: Stamp) -> bool {
    let is_either = |effect| earlier.effect == effect || later.effect == effect;
    let are_atomic = earlier.effect == Effect::Atomic && later.effect == Effect::Atomic;
    (earlier.pe != later.pe || is_either(Effect::Deferred))
        && earlier.epoch != 0
        && earlier.effect != Effect::Freed
        && !are_atomic
}

/// Cuts a doubleword access in two.
#[inline(always)]
fn words(place: Place, bytes: u8) -> impl Iterator<Item = (Place, u8)> {
    (0..1 + u32::from(bytes == 8))
        .map(move |half| (Place { address: place.address + 4 * half, ..place }, bytes.min(4)))
}

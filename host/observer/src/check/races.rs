//! Sets each access against those that the shadow memory remembers.

use super::clock::{self, Effect, Stamp};
use super::shadow::{Cell, Place};
use super::{Checker, findings};
use crate::role::{Purpose, Role};

impl Checker {
    /// A read that learns from the write that it sees, and races with nothing.
    pub(super) fn synchronise(&mut self, place: Place, bytes: u8, read: Stamp, role: Role) {
        let mut partners_write = None;
        for (place, bytes) in words(place, bytes) {
            for cell in self.shadow.cells(place, bytes) {
                let write = cell.write;
                if role.is_guarded
                    && write.effect == Effect::Plain
                    && write.pe != read.pe
                    && !self.clocks.knows(read, write)
                {
                    self.pes[usize::from(read.pe)].suspect = Some((place.address, write));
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
        if let Some(write) = partners_write {
            self.compare_collectives(write, read.pe.into(), read.site);
        }
    }

    #[inline(always)]
    pub(super) fn read(&mut self, place: Place, bytes: u8, read: Stamp, role: Role) {
        let is_own = place.owner == Some(read.pe.into()) && read.effect == Effect::Plain;
        let slot = place.owner.map_or(usize::from(read.pe % 2), |_| usize::from(!is_own));
        let mut is_written = false;
        for (place, bytes) in words(place, bytes) {
            let mut rival = None;
            for cell in self.shadow.cells(place, bytes) {
                cell.reads[slot] = read;
                is_written |= cell.write.epoch != 0 && cell.write.effect != Effect::Blank;
                if may_race(cell.write, read) {
                    rival = Some(cell.write);
                }
            }
            if let Some(write) = rival {
                self.compare(place, (write, true), (read, false));
            }
        }
        if !is_written && role.needs_value && !self.objects.is_loaded(place) {
            self.report_unwritten(place, read);
        }
    }

    #[inline(always)]
    pub(super) fn write(&mut self, place: Place, bytes: u8, write: Stamp) {
        for (place, bytes) in words(place, bytes) {
            let mut rivals = None;
            for cell in self.shadow.cells(place, bytes) {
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
        if write.effect == Effect::Atomic
            && let Some((_, plain)) = self.pes[usize::from(write.pe)]
                .suspect
                .take_if(|(address, _)| *address == place.address)
        {
            self.report_race(place, (plain, true), (write, true), clock::Gap::Unsynchronised);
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
        if let Some(gap) = self.clocks.gap(first.0, second.0, place.owner)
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
    (earlier.pe != later.pe || is_either(Effect::Deferred)) && earlier.epoch != 0 && !are_atomic
}

/// Cuts a doubleword access in two.
#[inline(always)]
fn words(place: Place, bytes: u8) -> impl Iterator<Item = (Place, u8)> {
    (0..1 + u32::from(bytes == 8))
        .map(move |half| (Place { address: place.address + 4 * half, ..place }, bytes.min(4)))
}

//! Works out what each load, store and DMA move means, from the role of its code and its address.

use std::ops::Range;

use eshmem_contract::memory::SRAM_SIZE;
use eshmem_emulator::Access;

use super::buffers::Until;
use super::clock::{Effect, Stamp};
use super::objects::Class;
use super::shadow::Place;
use super::{Checker, findings};
use crate::role::{Clearing, Purpose, Role};
use crate::sites::SiteId;

/// The remote object that a copy is going through, and the address that it has come to.
#[derive(Clone, Default)]
pub struct Sweep(Option<(Range<u32>, Place)>);

impl Checker {
    #[inline(always)]
    pub(super) fn access(&mut self, pe: usize, access: Access, stored: Option<u32>) {
        let (site, role) = self.sites.at(pe, access.pc);
        self.pes[pe].site = site;
        if !self.pes[pe].in_use.is_empty() {
            let range = access.address..access.address.saturating_add(access.bytes.into());
            self.check_access_in_use(pe, site, range, stored.is_some());
        }
        let own = Place { owner: Some(pe), address: access.address };
        let class = self.objects.class(own);
        let is_ordinary = access.address < SRAM_SIZE
            && (role.purpose == Purpose::Data && !role.is_quiet || access.is_in_frame)
            && matches!(class, Class::Static | Class::Dynamic | Class::Code);
        if !is_ordinary {
            return self.special_access(pe, access, stored, site);
        }
        let stamp = self.clocks.stamp(pe, site, Effect::Plain);
        // Most accesses are to a whole word that only this PE has used lately.
        let is_harmless = |other: Stamp| {
            (other.epoch == 0) | (other.pe == stamp.pe) & (other.effect == Effect::Plain)
        };
        match self
            .shadow
            .whole_word(pe, access.address)
            .filter(|cell| access.bytes == 4 && is_harmless(cell.write))
        {
            Some(cell)
                if stored.is_none() && (cell.write.epoch != 0 || class != Class::Dynamic) =>
            {
                cell.reads[0] = stamp
            }
            Some(cell) if stored.is_some() && cell.reads[1].epoch == 0 => {
                (cell.write, cell.reads[0].epoch) = (stamp, 0)
            }
            _ => self.ordinary_access(own, access.bytes, stamp, stored.is_some()),
        }
    }

    #[inline(never)]
    fn ordinary_access(&mut self, place: Place, bytes: u8, stamp: Stamp, writes: bool) {
        match writes {
            true => self.write(place, bytes, stamp),
            false => self.read(place, bytes, stamp, self.sites.role(stamp.site)),
        }
    }

    #[inline(never)]
    fn special_access(&mut self, pe: usize, access: Access, stored: Option<u32>, site: SiteId) {
        let role = self.sites.role(site);
        let (place, bytes) = (self.place(pe, access.address), access.bytes);
        // PEs take turns on it, by the host's word.
        if self.objects.images[pe].panic_stack.contains(&access.address) {
            return;
        }
        let class = place.map_or(Class::Runtime, |place| self.objects.class(place));
        if role.is_quiet {
            self.quiet(pe);
        } else if class == Class::FenceMark || role.is_signal {
            self.clocks.fence(pe);
            if class == Class::FenceMark {
                self.pes[pe].in_use.iter_mut().for_each(|buffer| buffer.is_fenced = true);
            }
        }
        if let Some(value) = stored.filter(|_| access.address < SRAM_SIZE) {
            if Some(access.address) == self.objects.images[pe].layout.symmetric_heap_word {
                self.objects.heap_ends[pe] = value;
            } else if pe == 0 {
                self.objects.note_clearing(
                    role.clearing,
                    access.address..access.address + u32::from(bytes),
                );
            }
        }
        if stored.is_none() && place.is_some_and(|place| place.owner.is_none()) {
            self.land_before_reading(pe, access, site);
        }
        // One doubleword is copied inline.
        let is_copy = (role.is_bulk || bytes == 8) && self.is_quiet_visible;
        let effect = self.effect(pe, place, role, is_copy, stored.is_some());
        let stamp = self.clocks.stamp(pe, site, effect);
        let mut sweep =
            if role.is_bulk { std::mem::take(&mut self.pes[pe].sweep) } else { Sweep::default() };
        let is_allowed = place.is_none_or(|place| {
            self.is_allowed(place, bytes, (stamp, stored.is_some()), &mut sweep)
        });
        self.pes[pe].sweep = sweep;
        match (place, stored) {
            _ if !is_allowed => {}
            (_, Some(value)) if access.address >= SRAM_SIZE => {
                if effect == Effect::Posted && role.is_in_library && role.purpose == Purpose::Data {
                    self.compare_with_recent_put(access, value, stamp);
                }
                self.post(pe, access.address, bytes, stamp)
            }
            (Some(place), Some(_)) => {
                self.check_collected(place, bytes, stamp);
                self.write(place, bytes, stamp)
            }
            (Some(place), None) if effect == Effect::Atomic => {
                self.synchronise(place, bytes, stamp, role)
            }
            (Some(place), None) => self.read(place, bytes, stamp, role),
            (None, _) => {}
        }
        if stored.is_some() || effect == Effect::Deferred {
            self.clocks.tick(pe);
        }
    }

    pub(super) fn quiet(&mut self, pe: usize) {
        self.clocks.quiet(pe);
        self.pes[pe].in_use.retain(|buffer| buffer.until != Until::Quiet);
    }

    fn effect(
        &self,
        pe: usize,
        place: Option<Place>,
        role: Role,
        is_copy: bool,
        writes: bool,
    ) -> Effect {
        // A write to a register can start a transfer, which the next quiet then completes.
        let Some(place) = place else { return Effect::Posted };
        match role.purpose {
            _ if matches!(self.objects.class(place), Class::Runtime | Class::FenceMark) => {
                Effect::Atomic
            }
            Purpose::Synchronising => Effect::Atomic,
            Purpose::Internal if role.clearing == Some(Clearing::Undefined) => Effect::Blank,
            Purpose::Internal => Effect::Plain,
            Purpose::Data if self.is_of_esdk(pe, role) => Effect::Plain,
            // To C, a block of DRAM is memory like any other.
            Purpose::Data if place.owner.is_none() && !role.is_dram_call => Effect::Plain,
            // So is a shared window of MPI's.
            Purpose::Data if !role.is_in_library && self.objects.is_in_window(place) => {
                Effect::Plain
            }
            _ if writes && self.objects.holder(place) != Some(pe) => Effect::Posted,
            Purpose::NonBlocking if is_copy => Effect::Deferred,
            _ => Effect::Plain,
        }
    }

    /// Reports an access to another PE that leaves its object or is not symmetric.
    fn is_allowed(
        &mut self,
        place: Place,
        bytes: u8,
        party: findings::Party,
        sweep: &mut Sweep,
    ) -> bool {
        let (pe, role) = (usize::from(party.0.pe), self.sites.role(party.0.site));
        // Only C's allocators tell of their blocks in DRAM. The rest goes by the caller's own copy.
        let place = match self.objects.holder(place) {
            owner if place.owner.is_none() && role.is_c && role.is_in_library => {
                Place { owner, address: self.objects.shares.copy_of(place.address, pe) }
            }
            _ => place,
        };
        if place.owner.is_none_or(|owner| owner == pe)
            || role.is_internal
            || self.objects.is_in_window(place)
        {
            return true;
        }
        let end = place.address + u32::from(bytes);
        let object = match sweep.0.take() {
            Some((object, next)) if next == place => Some(object),
            _ if self.objects.class(place) == Class::Runtime => return true,
            _ => self.objects.extent(pe, place.address),
        };
        sweep.0 = object.clone().map(|object| (object, Place { address: end, ..place }));
        match object {
            Some(object) if end > object.end => {
                self.report_overrun(place, (None, object), party, None)
            }
            None if self.report_if_freed(place, party) => {}
            _ if self.is_of_esdk(pe, role) => return true,
            _ if !self.is_symmetric(pe, place.address) => self.report_not_symmetric(place, party),
            _ => return true,
        }
        false
    }

    pub(super) fn test_set(&mut self, pe: usize, access: Access, has_written: bool) {
        let Some(place) = self.place(pe, access.address) else { return };
        let (site, Role { is_lock, .. }) = self.sites.at(pe, access.pc);
        self.pes[pe].site = site;
        let stamp = self.clocks.stamp(pe, site, Effect::Atomic);
        if self.is_allowed(place, access.bytes, (stamp, true), &mut Sweep::default()) {
            self.synchronise(place, access.bytes, stamp, Role { is_lock, ..Role::default() });
            if has_written {
                let stamp = self.clocks.stamp(pe, site, Effect::Atomic);
                self.write(place, access.bytes, stamp);
                self.clocks.tick(pe);
            }
        }
    }

    /// The doubleword before the one at `address`, once it is known to lie inside a row.
    fn inner_doubleword(&mut self, core: usize, address: u32) -> Option<u32> {
        let before = self.pes[core].read_around.filter(|&(last, _)| last + 8 == address);
        self.pes[core].read_around = Some((address, before.is_none()));
        before.and_then(|(last, began_row)| (!began_row).then_some(last))
    }

    pub(super) fn dma_move(
        &mut self,
        core: usize,
        channel: usize,
        bytes: u8,
        [from, to]: [u32; 2],
    ) {
        let (start, mut sweep) = std::mem::take(&mut self.pes[core].channels[channel]);
        let (pe, role) = (usize::from(start.pe), self.sites.role(start.site));
        let from = if role.reads_around { self.inner_doubleword(core, from) } else { Some(from) };
        for (address, writes) in from.map(|from| (from, false)).into_iter().chain([(to, true)]) {
            let place = self.place(core, address);
            let stamp = Stamp { effect: self.effect(pe, place, role, true, writes), ..start };
            let place =
                place.filter(|&place| self.is_allowed(place, bytes, (stamp, writes), &mut sweep));
            match place {
                Some(_) if writes => self.post(core, address, bytes, stamp),
                Some(place) if stamp.effect != Effect::Atomic => {
                    self.read(place, bytes, stamp, Role::default())
                }
                _ => {}
            }
        }
        self.pes[core].channels[channel] = (start, sweep);
    }
}

//! Finds races and misuse in the accesses of a run.
//!
//! One rule gives all ordering between PEs: a synchronising read learns what the writer of its
//! value knew. Every word of the runtime's own counts, so barriers, locks and collectives need no
//! model here. A put is over only once a quiet or a fence says so, whatever the mesh did.
//!
//! Probes tell the arguments of C's calls too, so those are also judged as wholes.

mod blocks;
mod buffers;
mod calls;
mod clock;
mod findings;
mod mpi;
mod objects;
mod posted;
mod races;
mod shadow;
mod stack;
mod wording;

use std::collections::VecDeque;
use std::ops::Range;

use eshmem_contract::memory::{CORE_ID_SHIFT, DRAM_BASE, DRAM_SIZE, SRAM_SIZE};
use eshmem_contract::probe::Call;
use eshmem_emulator::{Access, Event};
use eshmem_host::{Mesh, Program};
use eshmem_source_map::Probe;

use crate::role::{Clearing, Purpose, Role};
use crate::sites::{SiteId, Sites};
use clock::{Clocks, Effect, Epoch, Stamp};
pub(crate) use findings::Findings;
pub use findings::{Finding, FindingKind};
use objects::{Class, Objects};
use shadow::{Place, Shadow};

const OFFSET_MASK: u32 = (1 << CORE_ID_SHIFT) - 1;

pub(crate) struct Checker {
    sites: Sites,
    mesh: Mesh,
    objects: Objects,
    clocks: Clocks,
    shadow: Shadow,
    pes: Vec<Pe>,
    mpi: mpi::Mpi,
    /// Those of the probe that comes next.
    values: Vec<u32>,
    findings: Findings,
    /// Without probes, a quiet with nothing ever to wait for cannot be seen.
    is_quiet_visible: bool,
}

#[derive(Clone, Default)]
struct Pe {
    /// That of its latest access.
    site: SiteId,
    /// Its writes and its channels' that have yet to land, with their global addresses and widths.
    posted: VecDeque<(u32, u8, Stamp)>,
    /// The transfer on each DMA channel. It acts for the PE that started it.
    channels: [(Stamp, Sweep); 2],
    sweep: Sweep,
    /// A plain write that an atomic update has read, and that it races with if it writes too.
    suspect: Option<(u32, Stamp)>,
    /// For each PE, the epoch of the latest of its puts that this one has waited on or tested.
    latest_flags: Vec<Epoch>,
    /// That of its latest landing, or read of DRAM.
    cycle: u64,
    recent: posted::Recent,
    in_use: Vec<buffers::InUse>,
    latest_call: Option<Call>,
    collecting: Option<calls::Collecting>,
}

/// The remote object that a copy is going through, and the address that it has come to.
#[derive(Clone, Default)]
struct Sweep(Option<(Range<u32>, Place)>);

impl Checker {
    /// There is none for a program that eshmem did not build.
    pub fn new(programs: &[&Program], sites: Sites, mesh: Mesh) -> Option<Self> {
        let (objects, pes) = (Objects::new(programs)?, programs.len());
        let maps: Option<Vec<_>> = programs.iter().map(|it| it.source_map()).collect();
        Some(Self {
            is_quiet_visible: maps?.iter().all(|map| !map.told.probes.is_empty()),
            mpi: mpi::Mpi::new(pes),
            values: Vec::new(),
            objects,
            sites,
            mesh,
            clocks: Clocks::new(pes),
            shadow: Shadow::new(pes),
            pes: vec![Pe { latest_flags: vec![0; pes], ..Pe::default() }; pes],
            findings: Default::default(),
        })
    }

    /// What has been established so far.
    pub fn findings(&mut self) -> &Findings {
        self.conclude_mpi();
        &self.findings
    }

    /// The loader clears all of SRAM, which gives it no value. Later writes answer a PE's request.
    pub fn note_host_write(&mut self, address: u32, length: u32, has_started: bool) {
        match self.place(0, address) {
            Some(Place { owner: None, .. }) => {
                // A host that streams writes the same few ranges again and again.
                let mut known = self.objects.loaded.iter_mut().rev();
                match known.find(|range| (range.start..=range.end).contains(&address)) {
                    Some(range) => range.end = range.end.max(address + length),
                    None => self.objects.loaded.push(address..address + length),
                }
            }
            Some(Place { owner: Some(pe), address }) if has_started => {
                let write = self.clocks.stamp(pe, self.pes[pe].site, Effect::Plain);
                for address in address..address + length {
                    self.shadow.cells(Place { owner: Some(pe), address }, 1)[0].write = write;
                }
            }
            _ => {}
        }
    }

    pub fn follow(&mut self, pe: usize, events: &[Event]) {
        for event in events {
            match *event {
                Event::Load(access) => self.access(pe, access, None),
                Event::Store(access, value) => self.access(pe, access, Some(value)),
                _ => self.follow_other(pe, event),
            }
        }
    }

    #[inline(never)]
    fn follow_other(&mut self, pe: usize, &event: &Event) {
        match event {
            Event::TestSet(access, has_written) => self.test_set(pe, access, has_written),
            Event::Call { .. } | Event::Interrupt { .. } | Event::Return => {
                self.sites.follow(pe, event);
                self.pes[pe].sweep = Sweep::default();
            }
            Event::DmaStart { channel, pc, .. } => {
                let site = self.sites.at(pe, pc).0;
                self.pes[pe].channels[usize::from(channel)] =
                    (self.clocks.stamp(pe, site, Effect::Deferred), Sweep::default());
                self.clocks.tick(pe);
            }
            Event::DmaMove { channel, bytes, from, to } => {
                self.dma_move(pe, channel.into(), bytes, [from, to])
            }
            Event::Unmapped(access) => self.explain_unmapped(pe, access),
            Event::Value(value) => self.values.push(value),
            Event::Probe { id, stack: stack_pointer, .. } => {
                let call = self.objects.images[pe].program.call_at(id, &self.values);
                self.values.clear();
                let site = self.sites.at(pe, Probe::address(id as usize)).0;
                if let Some(call) = call {
                    self.follow_call(buffers::Caller { pe, site, stack_pointer }, call);
                }
            }
            Event::DramRead { cycle } => self.pes[pe].cycle = cycle,
            Event::Landing { address, cycle, .. } => {
                self.pes[pe].cycle = cycle;
                self.land(pe, address)
            }
            _ => {}
        }
    }

    /// What an address that `pe` uses names, unless it is a register or outside the job.
    #[inline(always)]
    fn place(&self, pe: usize, address: u32) -> Option<Place> {
        if address < SRAM_SIZE {
            Some(Place { owner: Some(pe), address })
        } else if address.wrapping_sub(DRAM_BASE) < DRAM_SIZE {
            Some(Place { owner: None, address })
        } else {
            let owner = self.owner(address).filter(|_| address & OFFSET_MASK < SRAM_SIZE)?;
            Some(Place { owner: Some(owner), address: address & OFFSET_MASK })
        }
    }

    fn owner(&self, address: u32) -> Option<usize> {
        self.mesh.index_of(address >> CORE_ID_SHIFT).filter(|&owner| owner < self.pes.len())
    }

    #[inline(always)]
    fn access(&mut self, pe: usize, access: Access, stored: Option<u32>) {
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

    fn quiet(&mut self, pe: usize) {
        self.clocks.quiet(pe);
        self.pes[pe].in_use.retain(|buffer| buffer.request.is_some());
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
            // To C, a block of DRAM is memory like any other.
            Purpose::Data if place.owner.is_none() && !role.is_dram_call => Effect::Plain,
            _ if writes && place.owner != Some(pe) => Effect::Posted,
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
        if place.owner.is_none_or(|owner| owner == pe) || role.purpose == Purpose::Internal {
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
            _ if !self.is_symmetric(pe, place.address) => self.report_not_symmetric(place, party),
            _ => return true,
        }
        false
    }

    fn test_set(&mut self, pe: usize, access: Access, has_written: bool) {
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

    fn dma_move(&mut self, core: usize, channel: usize, bytes: u8, [from, to]: [u32; 2]) {
        let (start, mut sweep) = std::mem::take(&mut self.pes[core].channels[channel]);
        let (pe, role) = (usize::from(start.pe), self.sites.role(start.site));
        for (address, writes) in [(from, false), (to, true)] {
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

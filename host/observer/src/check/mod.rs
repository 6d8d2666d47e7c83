//! Finds races and misuse in the accesses of a run.
//!
//! One rule gives all ordering between PEs: a synchronising read learns what the writer of its
//! value knew. Every word of the runtime's own counts, so barriers, locks and collectives need no
//! model here. A put is over only once a quiet or a fence says so, whatever the mesh did.
//!
//! Probes tell the arguments of C's calls too, so those are also judged as wholes.

mod accesses;
mod blocks;
mod buffers;
mod calls;
mod clock;
mod findings;
mod hardware;
mod mpi;
mod objects;
mod posted;
mod races;
mod shadow;
mod shares;
mod stack;
mod wording;

use std::collections::VecDeque;

use eshmem_contract::memory::{CORE_ID_SHIFT, DRAM_BASE, DRAM_SIZE, SRAM_SIZE};
use eshmem_contract::probe::Call;
use eshmem_emulator::Event;
use eshmem_host::{Mesh, Program};
use eshmem_source_map::Probe;

use crate::sites::{SiteId, Sites};
use accesses::Sweep;
use clock::{Clocks, Effect, Epoch, Stamp};
pub(crate) use findings::Findings;
pub use findings::{Finding, FindingKind};
use objects::Objects;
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
    /// What a channel that reads around its source has last read, and whether that began a row.
    read_around: Option<(u32, bool)>,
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
    interrupts: hardware::Interrupts,
}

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

    /// Has `pe` start `program` afresh.
    pub fn set_program(&mut self, pe: usize, program: &Program) {
        self.sites.set_program(pe, program);
        self.objects.set_program(pe, program);
        self.pes[pe] = Pe { latest_flags: vec![0; self.pes.len()], ..Pe::default() };
    }

    /// The host has acted, perhaps on anything that it has seen. So nothing before races with
    /// anything after.
    pub fn note_host_step(&mut self) {
        self.clocks.order_all();
    }

    /// What has been established so far.
    pub fn findings(&mut self) -> &Findings {
        self.conclude_mpi();
        &self.findings
    }

    /// How many bugs it has found, without the cost of drawing conclusions.
    pub fn bug_count(&self) -> usize {
        self.findings.bugs.len()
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
                if let Event::Interrupt { number, .. } = event {
                    self.enter_handler(pe, number);
                }
            }
            Event::DmaStart { channel, pc, .. } => {
                let site = self.sites.at(pe, pc).0;
                self.pes[pe].channels[usize::from(channel)] =
                    (self.clocks.stamp(pe, site, Effect::Deferred), Sweep::default());
                self.pes[pe].read_around = None;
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
}

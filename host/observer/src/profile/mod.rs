//! Adds up the emulator's counts by source line, for the whole run and for each marked region.

mod place;
mod text;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use eshmem_contract::probe::Call;
use eshmem_emulator::{Count, Counters, Counts, Event};
use eshmem_host::Program;
use eshmem_source_map::Probe;

use crate::sites::{SiteId, Sites};
pub use place::Place;
pub use text::write;

/// The row of what a PE spends before its first instruction.
const START: usize = 0;

/// The counts of each row, summed over all PEs.
#[derive(Default)]
pub struct Tally(Vec<Counts>);

impl Tally {
    #[inline]
    fn add(&mut self, row: usize, count: Count, amount: u64) {
        if row >= self.0.len() {
            self.0.resize(row + 1, Counts::default());
        }
        self.0[row][count] += amount;
    }

    pub fn total(&self) -> Counters {
        sum(&self.0)
    }
}

pub fn sum<'a>(parts: impl IntoIterator<Item = &'a Counts>) -> Counters {
    let mut total = Counts::default();
    parts.into_iter().for_each(|part| total.add(part, 1));
    Counters::from(&total)
}

/// What runs between a mark and its end, calls and inner regions included.
struct Region {
    mark: Place,
    entries: u64,
    tally: Tally,
}

#[derive(Clone, Default)]
struct Pe {
    /// The row of its latest instruction.
    row: usize,
    /// The regions that its latest instruction lies in, each once.
    regions: Vec<usize>,
    /// For each mark that has yet to end, whether it added to `regions`. Recursion does not.
    open_marks: Vec<bool>,
    /// The marks since that instruction, whose stalls are still to come. An end names no region.
    new_marks: Vec<Option<usize>>,
}

pub struct Profile {
    /// Each PE's.
    programs: Vec<Program>,
    sites: Sites,
    /// Each row's place.
    places: Vec<Place>,
    rows: HashMap<Place, usize>,
    row_of_site: Vec<Option<usize>>,
    pub whole: Tally,
    /// In the order in which they were first entered.
    regions: Vec<Region>,
    region_of_probe: HashMap<(usize, u32), usize>,
    pes: Vec<Pe>,
}

impl Profile {
    pub fn new(programs: &[&Program]) -> Self {
        Self {
            programs: programs.iter().copied().cloned().collect(),
            sites: Sites::new(programs),
            places: vec![Place::outside()],
            rows: HashMap::from([(Place::outside(), START)]),
            row_of_site: Vec::new(),
            whole: Tally::default(),
            regions: Vec::new(),
            region_of_probe: HashMap::new(),
            pes: vec![Pe::default(); programs.len()],
        }
    }

    pub fn set_program(&mut self, pe: usize, program: &Program) {
        self.sites.set_program(pe, program);
        (self.programs[pe], self.pes[pe]) = (program.clone(), Pe::default());
        self.region_of_probe.retain(|&(other, _), _| other != pe);
    }

    pub fn follow(&mut self, pe: usize, events: &[Event]) {
        for &event in events {
            match event {
                Event::Issue { pc, .. } => {
                    self.pes[pe].row = self.row(pe, pc);
                    if !self.pes[pe].new_marks.is_empty() {
                        self.pes[pe].pass_marks();
                    }
                }
                Event::Counted { count, amount } => self.add(pe, count, amount),
                Event::Call { .. } | Event::Interrupt { .. } | Event::Return => {
                    self.sites.follow(pe, event)
                }
                Event::Probe { id, .. } => match self.programs[pe].call_at(id, &[]) {
                    Some(Call::BeginRegion {}) => {
                        let region = self.region(pe, id);
                        self.regions[region].entries += 1;
                        self.pes[pe].new_marks.push(Some(region));
                    }
                    Some(Call::EndRegion {}) => self.pes[pe].new_marks.push(None),
                    _ => {}
                },
                _ => {}
            }
        }
    }

    /// The places of a tally, merged where `merge` makes them equal, from the most cycles down.
    pub fn rows(&self, tally: &Tally, merge: fn(&Place) -> Place) -> Vec<(Place, Counts)> {
        let mut merged = BTreeMap::<Place, Counts>::new();
        for (place, counts) in self.places.iter().zip(&tally.0) {
            merged.entry(merge(place)).or_default().add(counts, 1);
        }
        let cycles = |counts: &Counts| Counters::from(counts).cycles;
        let mut rows: Vec<_> =
            merged.into_iter().filter(|(_, counts)| cycles(counts) > 0).collect();
        rows.sort_by_key(|(_, counts)| Reverse(cycles(counts)));
        rows
    }

    #[inline]
    fn add(&mut self, pe: usize, count: Count, amount: u64) {
        let Pe { row, regions, .. } = &self.pes[pe];
        self.whole.add(*row, count, amount);
        regions.iter().for_each(|&region| self.regions[region].tally.add(*row, count, amount));
    }

    #[inline]
    fn row(&mut self, pe: usize, pc: u32) -> usize {
        let site = self.sites.at(pe, pc).0;
        match self.row_of_site.get(site as usize) {
            Some(&Some(row)) => row,
            _ => self.learn_row(pe, site),
        }
    }

    #[cold]
    fn learn_row(&mut self, pe: usize, site: SiteId) -> usize {
        let (program, pc) = (&self.programs[pe], self.sites.pc(site));
        // The vectors have no symbol.
        let place = match program.source_map().is_some() && program.locate(pc).symbol.is_none() {
            true => Place::outside(),
            false => Place::of(&self.sites.backtrace(site), &program.backtrace([pc])),
        };
        let row = *self.rows.entry(place).or_insert_with_key(|place| {
            self.places.push(place.clone());
            self.places.len() - 1
        });
        self.row_of_site.resize(self.row_of_site.len().max(site as usize + 1), None);
        self.row_of_site[site as usize] = Some(row);
        row
    }

    /// The copies that inlining makes of a mark have one region.
    fn region(&mut self, pe: usize, probe: u32) -> usize {
        *self.region_of_probe.entry((pe, probe)).or_insert_with(|| {
            let frames = self.programs[pe].backtrace([Probe::address(probe as usize)]);
            let mark = Place { callee: None, ..Place::of(&frames, &frames) };
            self.regions.iter().position(|region| region.mark == mark).unwrap_or_else(|| {
                self.regions.push(Region { mark, entries: 0, tally: Tally::default() });
                self.regions.len() - 1
            })
        })
    }
}

impl Pe {
    fn pass_marks(&mut self) {
        for mark in self.new_marks.drain(..) {
            match mark {
                Some(region) if self.regions.contains(&region) => self.open_marks.push(false),
                Some(region) => {
                    self.open_marks.push(true);
                    self.regions.push(region);
                }
                None if self.open_marks.pop() == Some(true) => drop(self.regions.pop()),
                None => {}
            }
        }
    }
}

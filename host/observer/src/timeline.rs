//! Where each PE's cycles go: by function, and as spans in time whose number has a bound.

use std::collections::HashMap;

use eshmem_emulator::Event;
use eshmem_host::{Author, Backtrace, Frame, Outcome, PeState, Program};

use crate::role::{is_waiting, traced_call};
use crate::sites::{SiteId, Sites};

/// Past this many spans, short neighbours merge until half as many are left.
const MOST_SPANS: usize = 40_000;
/// The compiler mixes a few of the program's instructions into an inlined call.
const LONGEST_INTERLUDE: u64 = 8;
/// It also moves an instruction or two out of one, which are then no call of their own.
const LONGEST_STRAY: u64 = 2;
const LONGEST_NAME: usize = 80;
/// Stands for the code that no function of the program's has called.
pub const OUTSIDE_MAIN: &str = "start-up and exit";

/// A function of the program's, or a library call that one makes.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Label {
    pub name: String,
    /// For a library call, the file and line that make it.
    pub called_at: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Activity {
    label: usize,
    is_call: bool,
    is_waiting: bool,
}

/// Part of a library call, a DMA transfer, or several that were merged.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub start: u64,
    pub end: u64,
    /// If it is merged, that of its longest part.
    pub label: usize,
    /// How many calls begin in it. With none, it goes on with the call of the span before.
    pub calls: u64,
    /// Its cycles in the library, and how many of those were waits.
    pub busy: u64,
    pub waited: u64,
    pub is_merged: bool,
}

#[derive(Default)]
pub struct Track {
    pub calls: Vec<Span>,
    pub channels: [Vec<Span>; 2],
    /// The cycle of its first instruction.
    pub start: Option<u64>,
    /// The cycle after its last instruction.
    pub end: u64,
    /// The latest instruction, which lasts until the next.
    latest: Option<(u32, Activity)>,
    /// Whether the program has looped since its last library call, so that the next is a new one.
    has_looped: bool,
    transfers: [Option<Span>; 2],
}

pub struct Timeline {
    sites: Sites,
    activities: Vec<Option<Activity>>,
    numbers: HashMap<Label, usize>,
    pub labels: Vec<Label>,
    /// For each label, its cycles of work and of waiting on all PEs.
    pub cycles: Vec<[u64; 2]>,
    pub tracks: Vec<Track>,
    spans: usize,
    /// Spans within this many cycles have been merged.
    pub resolution: u64,
}

impl Timeline {
    pub fn new(sites: Sites, pes: usize) -> Self {
        let tracks = (0..pes).map(|_| Track::default()).collect();
        let (activities, numbers, labels, cycles) = Default::default();
        Self { sites, activities, numbers, labels, cycles, tracks, spans: 0, resolution: 0 }
    }

    pub fn set_program(&mut self, pe: usize, program: &Program) {
        self.sites.set_program(pe, program);
        self.tracks[pe].latest = None;
    }

    pub fn follow(&mut self, pe: usize, events: &[Event]) {
        for &event in events {
            match event {
                Event::Issue { pc, cycle } => {
                    self.spend(pe, cycle);
                    let activity = self.activity(pe, pc);
                    let track = &mut self.tracks[pe];
                    track.start.get_or_insert(cycle);
                    let earlier = track.latest.replace((pc, activity));
                    track.has_looped |= earlier.is_some_and(|(from, it)| !it.is_call && pc <= from);
                }
                Event::Call { .. } | Event::Interrupt { .. } | Event::Return => {
                    self.sites.follow(pe, event)
                }
                Event::DmaStart { channel, pc, cycle } => {
                    let label = self.activity(pe, pc).label;
                    let span = Span { start: cycle, label, calls: 1, ..Span::default() };
                    self.tracks[pe].transfers[usize::from(channel)] = Some(span);
                }
                Event::DmaEnd { channel, cycle } => {
                    let (track, channel) = (&mut self.tracks[pe], usize::from(channel));
                    if let Some(span) = track.transfers[channel].take() {
                        track.channels[channel].push(Span {
                            end: cycle,
                            busy: cycle - span.start,
                            ..span
                        });
                        self.spans += 1;
                    }
                }
                _ => {}
            }
        }
        if self.spans > MOST_SPANS {
            self.coarsen();
        }
    }

    /// Lets each PE that was still at work go on to the end of the run.
    pub fn finish(&mut self, outcome: &Outcome) {
        for pe in outcome.pes.iter().filter(|pe| matches!(pe.state, PeState::Unfinished(_))) {
            self.spend(pe.pe, outcome.cycles);
        }
    }

    /// Gives the cycles up to `end` to the latest instruction.
    #[inline]
    fn spend(&mut self, pe: usize, end: u64) {
        let track = &mut self.tracks[pe];
        let end = end.max(track.end);
        let start = std::mem::replace(&mut track.end, end);
        let Some((_, Activity { label, is_call, is_waiting })) = track.latest else { return };
        self.cycles[label][usize::from(is_waiting)] += end - start;
        if !is_call || start == end {
            return;
        }
        let is_new = std::mem::take(&mut track.has_looped);
        let (busy, waited) = (end - start, if is_waiting { end - start } else { 0 });
        let last = track
            .calls
            .last_mut()
            .filter(|last| !is_new && last.label == label && start - last.end <= LONGEST_INTERLUDE);
        match last {
            Some(last) if last.is_merged || (last.waited != 0) == is_waiting => {
                (last.end, last.busy, last.waited) = (end, last.busy + busy, last.waited + waited);
            }
            last => {
                let calls = last.is_none().into();
                let is_stray =
                    |last: &mut Span| calls == 1 && last.calls == 1 && last.busy <= LONGEST_STRAY;
                self.spans -= usize::from(track.calls.pop_if(is_stray).is_some());
                track.calls.push(Span { start, end, label, calls, busy, waited, is_merged: false });
                self.spans += 1;
            }
        }
    }

    #[inline]
    fn activity(&mut self, pe: usize, pc: u32) -> Activity {
        let site = self.sites.at(pe, pc).0;
        match self.activities.get(site as usize) {
            Some(&Some(activity)) => activity,
            _ => self.learn_activity(site),
        }
    }

    #[cold]
    fn learn_activity(&mut self, site: SiteId) -> Activity {
        let backtrace = self.sites.backtrace(site);
        let (call, own) = (traced_call(&backtrace), backtrace.own_frame());
        let foreign = backtrace.0.first().filter(|_| self.sites.is_foreign());
        let frame = call.or(own_function(&backtrace)).or(foreign);
        let name = frame.map_or(OUTSIDE_MAIN, Frame::short_name);
        let called_at =
            call.and(own).map(|own| shorten(own.place().rsplit('/').next().unwrap_or_default()));
        let label = *self
            .numbers
            .entry(Label { name: shorten(name), called_at })
            .or_insert_with_key(|label| {
                self.labels.push(label.clone());
                self.cycles.push([0; 2]);
                self.labels.len() - 1
            });
        let activity =
            Activity { label, is_call: call.is_some(), is_waiting: is_waiting(&backtrace) };
        self.activities.resize(self.activities.len().max(site as usize + 1), None);
        self.activities[site as usize] = Some(activity);
        activity
    }

    fn coarsen(&mut self) {
        let mut resolution = self.resolution.max(64);
        loop {
            self.spans = 0;
            for Track { calls, channels: [first, second], .. } in &mut self.tracks {
                for spans in [calls, first, second] {
                    spans.dedup_by(|next, span| span.absorb(next, resolution));
                    self.spans += spans.len();
                }
            }
            if self.spans <= MOST_SPANS / 2 {
                return self.resolution = resolution;
            }
            resolution *= 2;
        }
    }
}

impl Span {
    fn absorb(&mut self, next: &Self, resolution: u64) -> bool {
        let fits = next.end - self.start <= resolution;
        if fits {
            *self = Self {
                start: self.start,
                end: next.end,
                label: if next.busy > self.busy { next.label } else { self.label },
                calls: self.calls + next.calls,
                busy: self.busy + next.busy,
                waited: self.waited + next.waited,
                is_merged: true,
            };
        }
        fits
    }
}

/// The program's innermost function. A closure has no name of its own, so it counts towards the
/// function that it is inlined in.
pub fn own_function(backtrace: &Backtrace) -> Option<&Frame> {
    let is_named = |frame: &&Frame| {
        frame.author == Author::Program
            && !frame.file.is_empty()
            && !frame.short_name().starts_with('{')
    };
    backtrace.0.iter().find(is_named).or(backtrace.own_frame())
}

pub fn shorten(text: &str) -> String {
    text[..text.floor_char_boundary(LONGEST_NAME)].to_owned()
}

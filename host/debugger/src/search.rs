//! Finds the next stop, forwards or backwards.
//!
//! The chip's PEs always run together, but GDB often resumes one alone: to step it, or to get it
//! past a breakpoint. The others then keep their *cursors*, so what they hit meanwhile is not lost.
//! It is reported once they are resumed, at its own cycle.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use eshmem_emulator::Mesh;

use crate::happening::{self, Happening, Moment, What, Writer};
use crate::history::History;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forwards,
    Backwards,
}

/// What GDB has asked for.
#[derive(Clone, Copy)]
pub struct Resume {
    pub direction: Direction,
    /// The PE that stops at its next step.
    pub stepping: Option<usize>,
    /// The only PE that may stop.
    pub alone: Option<usize>,
}

#[derive(Clone)]
pub struct Watchpoint {
    /// As GDB has it.
    pub address: u32,
    pub global: Range<u32>,
    /// The PE in whose memory GDB compares the values. DRAM has none.
    pub owner: Option<usize>,
    /// Writes from this cycle on are ahead.
    pub cursor: u64,
}

/// Who made a write, and when they set it going.
pub struct Origin {
    pub moment: Moment,
    pub by: Writer,
}

pub enum Hit {
    Step { pc: u32 },
    Breakpoint { pc: u32, shown: u32 },
    Watchpoint { address: u32, origin: Origin },
}

pub enum Progress {
    /// The PE and the cycle are now the search's [`position`](Search::position).
    Hit(Hit),
    /// One more slice holds nothing.
    Searching,
    /// The search has come to its limit.
    Done,
}

pub struct Search {
    pub history: History,
    /// The PE that stopped last, and the cycle that GDB sees.
    pub position: Moment,
    pub watchpoints: Vec<Watchpoint>,
    /// Each one's address on the chip, by its address in the view.
    breakpoints: BTreeMap<u32, u32>,
    mesh: Mesh,
    steps: HashSet<u32>,
    /// Each PE's arrivals up to here have been looked at.
    cursors: Vec<Moment>,
    resume: Resume,
    /// The cycle up to which this resume has looked.
    reached: u64,
    /// The latest slice that was looked at.
    slice: (Range<u64>, Rc<[Happening]>),
}

impl Search {
    pub fn new(history: History, mesh: Mesh, pes: usize, steps: HashSet<u32>) -> Self {
        let position = Moment { cycle: history.start(), pe: 0 };
        Self {
            history,
            position,
            watchpoints: Vec::new(),
            breakpoints: BTreeMap::new(),
            mesh,
            steps,
            cursors: vec![position; pes],
            resume: Resume { direction: Direction::Forwards, stepping: None, alone: None },
            reached: position.cycle,
            slice: Default::default(),
        }
    }

    pub fn add_breakpoint(&mut self, shown: u32, pc: u32) {
        self.breakpoints.insert(shown, pc);
        if !self.steps.contains(&pc) {
            self.slice = Default::default();
        }
    }

    pub fn remove_breakpoint(&mut self, shown: u32) -> bool {
        self.breakpoints.remove(&shown).is_some()
    }

    pub fn resume(&mut self, resume: Resume) {
        if resume.direction != self.resume.direction {
            self.cursors.fill(self.position);
            self.watchpoints.iter_mut().for_each(|watch| watch.cursor = self.position.cycle);
        }
        self.resume = resume;
        if let Some(pe) = resume.stepping {
            self.cursors[pe] = self.position;
        }
        let of_pes = (0..self.cursors.len()).filter(|&pe| self.is_resumed(Some(pe)));
        let watches = self.watchpoints.iter().filter(|watch| self.is_resumed(watch.owner));
        let cycles = of_pes.map(|pe| self.cursors[pe].cycle).chain(watches.map(|it| it.cursor));
        let start = match resume.direction {
            Direction::Forwards => cycles.min(),
            Direction::Backwards => cycles.max().map(|cycle| self.history.end().min(cycle + 1)),
        };
        self.reached = start.expect("some PE is resumed");
    }

    pub fn resumed(&self) -> Resume {
        self.resume
    }

    /// Whether a stop of this PE can be reported. With none, whether that of any can.
    pub fn is_resumed(&self, pe: Option<usize>) -> bool {
        self.resume.alone.is_none() || self.resume.alone == pe
    }

    /// The cycle that the search has come to.
    pub fn reached(&self) -> u64 {
        self.reached
    }

    /// Looks through one more slice. Forwards, it leaves out the cycles from `limit` on.
    pub fn advance(&mut self, limit: u64) -> Progress {
        let is_forwards = self.resume.direction == Direction::Forwards;
        let cycle = match is_forwards {
            true => Some(self.reached).filter(|&cycle| cycle < limit),
            false => self.reached.checked_sub(1),
        };
        let Some(slice) = cycle.and_then(|cycle| self.history.slice_at(cycle)) else {
            return Progress::Done;
        };
        let seeks_nothing = self.resume.stepping.is_none()
            && self.breakpoints.is_empty()
            && self.watchpoints.is_empty();
        if !seeks_nothing {
            let happenings = self.happenings(slice.clone());
            let mut all = happenings.iter();
            let hit = match is_forwards {
                true => all.take_while(|it| it.moment.cycle < limit).find_map(|it| self.hit(it)),
                false => all.by_ref().rev().find_map(|happening| self.hit(happening)),
            };
            if let Some(hit) = hit {
                return Progress::Hit(hit);
            }
        }
        self.reached = if is_forwards { slice.end.min(limit) } else { slice.start };
        Progress::Searching
    }

    /// Makes `moment` the position, with nothing before it left to report of what was resumed.
    pub fn stop_at(&mut self, moment: Moment) {
        self.position = moment;
        let Resume { direction, alone, .. } = self.resume;
        for (pe, cursor) in self.cursors.iter_mut().enumerate() {
            if alone.is_none_or(|alone| alone == pe) {
                *cursor = direction.further(*cursor, moment);
            }
        }
        for watch in self.watchpoints.iter_mut().filter(|it| alone.is_none() || alone == it.owner) {
            watch.cursor = direction.further(watch.cursor, moment.cycle);
        }
    }

    fn happenings(&mut self, slice: Range<u64>) -> Rc<[Happening]> {
        if self.slice.0 != slice {
            let breakpoints: HashSet<_> = self.breakpoints.values().collect();
            let may_stop = |pc| self.steps.contains(&pc) || breakpoints.contains(&pc);
            let found = happening::in_slice(&mut self.history, self.mesh, slice.clone(), may_stop);
            self.slice = (slice, found.into());
        }
        Rc::clone(&self.slice.1)
    }

    /// Stops at `happening`, if that is a reason to.
    fn hit(&mut self, &Happening { moment, what }: &Happening) -> Option<Hit> {
        match what {
            What::Arrival { pc } => self.arrive(moment, pc),
            What::Write { address, bytes, by } => self.write(moment, address..address + bytes, by),
            _ => None,
        }
    }

    fn arrive(&mut self, moment: Moment, pc: u32) -> Option<Hit> {
        let cursor = *self.cursors.get(moment.pe)?;
        if !self.is_resumed(Some(moment.pe))
            || self.resume.direction.further(cursor, moment) == cursor
        {
            return None;
        }
        let hit = match self.breakpoints.iter().find(|&(_, &place)| place == pc) {
            Some((&shown, _)) => Hit::Breakpoint { pc, shown },
            None if self.resume.stepping == Some(moment.pe) && self.steps.contains(&pc) => {
                Hit::Step { pc }
            }
            None => return None,
        };
        self.stop_at(moment);
        Some(hit)
    }

    /// Forwards this stops once the write has landed, and backwards before it set off.
    fn write(&mut self, moment: Moment, bytes: Range<u32>, by: Writer) -> Option<Hit> {
        let is_forwards = self.resume.direction == Direction::Forwards;
        let is_hit = |watch: &&Watchpoint| {
            let overlaps = watch.global.start < bytes.end && bytes.start < watch.global.end;
            overlaps
                && self.is_resumed(watch.owner)
                && (moment.cycle >= watch.cursor) == is_forwards
        };
        let watch = self.watchpoints.iter().find(is_hit)?.clone();
        let [before, after] = [moment.cycle, moment.cycle + 1].map(|cycle| {
            let mut contents = vec![0; watch.global.len()];
            self.history.chip_at(cycle).read(watch.global.start, &mut contents).map(|()| contents)
        });
        if before == after {
            return None;
        }
        let origin = self.origin(Origin { moment, by }, bytes.start);
        let cycle = if is_forwards { moment.cycle + 1 } else { origin.moment.cycle };
        let pe = watch.owner.unwrap_or(moment.pe.min(self.cursors.len() - 1));
        self.stop_at(Moment { cycle, pe });
        Some(Hit::Watchpoint { address: watch.address, origin })
    }

    /// Follows a write back across the mesh, and through a DMA engine.
    fn origin(&mut self, mut origin: Origin, address: u32) -> Origin {
        let mut slice = self.history.slice_at(origin.moment.cycle);
        while let Some(cycles) =
            slice.filter(|_| matches!(origin.by, Writer::Mesh | Writer::Dma(_)))
        {
            let (pe, latest) = (origin.moment.pe, origin.moment);
            let happenings = self.happenings(cycles.clone());
            let earlier = happenings.iter().filter(|it| it.moment.pe == pe && it.moment <= latest);
            let sent = |it: &Happening| match it.what {
                What::Send { address: to, by } if to == address => Some((it.moment, by)),
                _ => None,
            };
            if origin.by == Writer::Mesh
                && let Some((moment, by)) = earlier.clone().rev().find_map(sent)
            {
                origin =
                    Origin { moment: if by == Writer::Processor { moment } else { latest }, by };
            }
            let is_start = |it: &&Happening| matches!(it.what, What::DmaStart { channel } if origin.by == Writer::Dma(channel));
            if let Some(start) = earlier.rev().find(is_start) {
                return Origin { moment: start.moment, ..origin };
            }
            slice = cycles.start.checked_sub(1).and_then(|cycle| self.history.slice_at(cycle));
        }
        origin
    }
}

impl Direction {
    fn further<T: Ord>(self, a: T, b: T) -> T {
        if self == Self::Forwards { a.max(b) } else { a.min(b) }
    }
}

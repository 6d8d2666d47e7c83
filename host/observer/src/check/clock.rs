//! What each PE knows of the others: vector clocks, with the fences and quiets among their epochs.

use std::collections::VecDeque;
use std::rc::Rc;

use crate::sites::SiteId;

/// A PE's own time. It rises after each write that another PE could learn from, and stops at the
/// top, where everything counts as ordered.
pub type Epoch = u32;

/// Clock entries of history that each PE keeps. Forgetting can hide a race, but never invents one.
const HISTORY_ENTRIES: usize = 1 << 12;
const MOST_MARKS: usize = 256;

/// When an access takes effect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effect {
    /// At once.
    #[default]
    Plain,
    /// At once, and it does not race with its like.
    Atomic,
    /// By the next quiet, or before anything that follows a fence to the same PE.
    Posted,
    /// By the next fence or quiet, even as its own PE sees it.
    Deferred,
    /// At once, but it leaves the memory undefined.
    Blank,
    /// It is no access, but the mark of a block that has been freed.
    Freed,
}

/// One access. The default stands for none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stamp {
    pub epoch: Epoch,
    pub site: SiteId,
    pub pe: u16,
    pub effect: Effect,
}

impl Stamp {
    /// Whether this write has left a value.
    #[inline(always)]
    pub fn has_value(self) -> bool {
        self.epoch != 0 && self.effect != Effect::Blank
    }
}

/// Why one access may not be over before another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gap {
    /// The second's PE has heard nothing from the first's since.
    Unsynchronised,
    /// It has, but the put was not known to have arrived.
    Undelivered,
    /// A non-blocking transfer was not known to be complete.
    Incomplete,
}

/// The epochs at which a PE has done something, oldest first.
#[derive(Default)]
struct Marks(VecDeque<Epoch>);

impl Marks {
    fn push(&mut self, epoch: Epoch) {
        if self.0.len() == MOST_MARKS {
            self.0.pop_front();
        }
        self.0.push_back(epoch);
    }

    fn has_between(&self, after: Epoch, until: Epoch) -> bool {
        match self.0.partition_point(|&mark| mark <= after) {
            0 if self.0.len() == MOST_MARKS => true,
            next => self.0.get(next).is_some_and(|&mark| mark <= until),
        }
    }
}

struct Clock {
    epoch: Epoch,
    /// From each epoch on, the latest epoch that it knows of each PE.
    history: VecDeque<(Epoch, Rc<[Epoch]>)>,
    /// A quiet is a fence too.
    fences: Marks,
    quiets: Marks,
    /// Whether it has started a transfer since its last fence, and since its last quiet.
    is_unfenced: bool,
    is_unquiet: bool,
    /// The epoch of its latest write to have reached each PE.
    landed: Vec<Epoch>,
}

pub struct Clocks(Vec<Clock>);

impl Clocks {
    pub fn new(pes: usize) -> Self {
        let nothing: Rc<[Epoch]> = vec![0; pes].into();
        let clock = |_| Clock {
            epoch: 1,
            history: [(0, Rc::clone(&nothing))].into(),
            fences: Marks::default(),
            quiets: Marks::default(),
            is_unfenced: false,
            is_unquiet: false,
            landed: vec![0; pes],
        };
        Self((0..pes).map(clock).collect())
    }

    #[inline(always)]
    pub fn stamp(&mut self, pe: usize, site: SiteId, effect: Effect) -> Stamp {
        let clock = &mut self.0[pe];
        if matches!(effect, Effect::Posted | Effect::Deferred) {
            (clock.is_unfenced, clock.is_unquiet) = (true, true);
        }
        Stamp { epoch: clock.epoch, site, pe: pe as u16, effect }
    }

    #[inline(always)]
    pub fn tick(&mut self, pe: usize) -> Epoch {
        self.0[pe].epoch = self.0[pe].epoch.saturating_add(1);
        self.0[pe].epoch
    }

    pub fn fence(&mut self, pe: usize) {
        if std::mem::take(&mut self.0[pe].is_unfenced) {
            let epoch = self.tick(pe);
            self.0[pe].fences.push(epoch);
        }
    }

    pub fn quiet(&mut self, pe: usize) {
        self.fence(pe);
        if std::mem::take(&mut self.0[pe].is_unquiet) {
            let epoch = self.tick(pe);
            self.0[pe].quiets.push(epoch);
        }
    }

    /// Whether its PE has had no fence since, and heard from no other.
    pub fn is_unbroken_since(&self, stamp: Stamp) -> bool {
        let clock = &self.0[usize::from(stamp.pe)];
        let breaks = [clock.fences.0.back(), clock.history.back().map(|(from, _)| from)];
        breaks.into_iter().flatten().all(|&epoch| epoch <= stamp.epoch)
    }

    pub fn note_landing(&mut self, write: Stamp, target: usize) {
        let landed = &mut self.0[usize::from(write.pe)].landed[target];
        *landed = write.epoch.max(*landed);
    }

    fn known_at(&self, stamp: Stamp) -> &Rc<[Epoch]> {
        let history = &self.0[usize::from(stamp.pe)].history;
        &history.iter().rfind(|(from, _)| *from <= stamp.epoch).unwrap_or(&history[0]).1
    }

    /// Whether the PE of `later` had heard of `earlier` by then.
    pub fn knows(&self, later: Stamp, earlier: Stamp) -> bool {
        self.known_at(later)[usize::from(earlier.pe)] >= earlier.epoch
    }

    /// The PE of `read` learns all that the PE of `write` knew then.
    pub fn acquire(&mut self, read: Stamp, write: Stamp) {
        let (pe, now) = (usize::from(read.pe), Stamp { epoch: Epoch::MAX, ..read });
        if write.pe == read.pe || self.knows(now, write) {
            return;
        }
        let both = self.known_at(now).iter().zip(self.known_at(write).iter());
        let mut known: Rc<[Epoch]> = both.map(|(own, other)| *own.max(other)).collect();
        Rc::make_mut(&mut known)[usize::from(write.pe)] = write.epoch;
        self.learn(pe, known);
    }

    fn learn(&mut self, pe: usize, known: Rc<[Epoch]>) {
        let (epoch, most) = (self.tick(pe), (HISTORY_ENTRIES / self.0.len()).max(16));
        let history = &mut self.0[pe].history;
        if history.len() >= most {
            history.pop_front();
        }
        history.push_back((epoch, known));
    }

    /// Puts all that has happened before all that is to come.
    pub fn order_all(&mut self) {
        (0..self.0.len()).for_each(|pe| self.quiet(pe));
        let known: Rc<[Epoch]> = self.0.iter().map(|clock| clock.epoch).collect();
        (0..self.0.len()).for_each(|pe| self.learn(pe, Rc::clone(&known)));
    }

    /// What is missing for `first` to be over before `second`, in the SRAM of `owner` or in DRAM.
    pub fn gap(&self, first: Stamp, second: Stamp, owner: Option<usize>) -> Option<Gap> {
        let clock = &self.0[usize::from(first.pe)];
        let known = match first.pe == second.pe {
            true => second.epoch,
            false => self.known_at(second)[usize::from(first.pe)],
        };
        let is_fenced = |until: Epoch| clock.fences.has_between(first.epoch, until.min(known));
        let is_delivered = || {
            clock.quiets.has_between(first.epoch, known)
                || owner.is_some_and(|owner| is_fenced(clock.landed[owner]))
        };
        match first.effect {
            _ if known == Epoch::MAX => None,
            _ if known < first.epoch => Some(Gap::Unsynchronised),
            Effect::Posted if !is_delivered() => Some(Gap::Undelivered),
            Effect::Deferred if !is_fenced(known) => Some(Gap::Incomplete),
            _ => None,
        }
    }
}

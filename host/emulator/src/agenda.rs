//! Which part of the chip acts next.
//!
//! Each part has a number and at most one due cycle. Within a cycle parts act in the order of
//! their numbers, so the outcome does not depend on the order in which they were scheduled.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

/// Cycles ahead that have a bit set of their own. Later ones wait in a heap.
const NEAR: u64 = 64;
pub(crate) const NEVER: u64 = u64::MAX;

/// Parts that are due later, each after its cycle.
#[derive(Clone, Default)]
struct Far {
    /// Those that came in order, as cores that wait for DRAM do. That is cheaper than the heap.
    queue: VecDeque<(u64, usize)>,
    heap: BinaryHeap<Reverse<(u64, usize)>>,
}

impl Far {
    /// One that is due later than this would keep many others out of the queue.
    const LONGEST_QUEUED: u64 = 1024;

    fn len(&self) -> usize {
        self.queue.len() + self.heap.len()
    }

    #[inline(always)]
    fn is_next_queued(&self) -> bool {
        self.queue.front().is_some_and(|first| self.heap.peek().is_none_or(|it| first.0 <= it.0.0))
    }

    #[inline(always)]
    fn first(&self) -> Option<(u64, usize)> {
        if self.is_next_queued() { self.queue.front().copied() } else { Some(self.heap.peek()?.0) }
    }

    #[inline(always)]
    fn pop(&mut self) {
        if self.is_next_queued() {
            self.queue.pop_front();
        } else {
            self.heap.pop();
        }
    }

    fn push(&mut self, now: u64, entry: (u64, usize)) {
        let is_in_order = self.queue.back().is_none_or(|last| last.0 <= entry.0);
        if is_in_order && entry.0 - now <= Self::LONGEST_QUEUED {
            self.queue.push_back(entry);
        } else {
            self.heap.push(Reverse(entry));
        }
    }
}

#[derive(Clone)]
pub(crate) struct Agenda {
    now: u64,
    due: Vec<u64>,
    scheduled: usize,
    /// For each near cycle, `words` words with a bit for each part. One is stale unless it matches `due`.
    parts: Vec<u64>,
    words: usize,
    /// For each near cycle, which of its words are not zero.
    used_words: [[u64; 2]; NEAR as usize],
    /// Which near cycles have a part.
    used_cycles: u64,
    /// An entry is stale unless it matches `due`.
    far: Far,
}

impl Agenda {
    pub fn new(parts: usize) -> Self {
        let words = parts.div_ceil(64);
        assert!(words <= 128, "a mesh has too few cores for this many parts");
        Self {
            now: 0,
            due: vec![NEVER; parts],
            scheduled: 0,
            parts: vec![0; words * NEAR as usize],
            words,
            used_words: [[0; 2]; NEAR as usize],
            used_cycles: 0,
            far: Far::default(),
        }
    }

    /// How many parts are due at some time.
    pub fn scheduled(&self) -> usize {
        self.scheduled
    }

    /// When `part` acts next, or [`NEVER`].
    pub fn due(&self, part: usize) -> u64 {
        self.due[part]
    }

    pub fn is_scheduled(&self, part: usize) -> bool {
        self.due[part] != NEVER
    }

    /// Makes `part` act no later than `cycle`.
    #[inline(always)]
    pub fn wake(&mut self, part: usize, cycle: u64) {
        if cycle < self.due[part] {
            self.set(part, cycle);
        }
    }

    /// Makes `part` act at `cycle` and no sooner.
    #[inline(always)]
    pub fn set(&mut self, part: usize, cycle: u64) {
        debug_assert!(cycle >= self.now);
        let old = std::mem::replace(&mut self.due[part], cycle);
        self.scheduled = self.scheduled + usize::from(old == NEVER) - usize::from(cycle == NEVER);
        if cycle - self.now < NEAR {
            self.insert_near(part, cycle);
        } else if cycle != NEVER && cycle != old {
            self.insert_far(part, cycle);
        }
    }

    /// The first cycle at which a part may be due, or [`NEVER`].
    #[inline]
    pub fn next_cycle(&mut self) -> u64 {
        if self.used_cycles != 0 {
            let ahead = self.used_cycles.rotate_right((self.now % NEAR) as u32).trailing_zeros();
            return self.now + u64::from(ahead);
        }
        while let Some((cycle, part)) = self.far.first() {
            if self.due[part] == cycle {
                return cycle;
            }
            self.far.pop();
        }
        NEVER
    }

    /// Moves on to `cycle`, which is no later than [`next_cycle`](Self::next_cycle).
    #[inline]
    pub fn advance(&mut self, cycle: u64) {
        self.now = cycle;
        while let Some((due, part)) = self.far.first()
            && due < cycle + NEAR
        {
            self.far.pop();
            if self.due[part] == due {
                self.insert_near(part, due);
            }
        }
    }

    /// Takes the first part that is due in the current cycle.
    #[inline]
    pub fn pop(&mut self) -> Option<usize> {
        let slot = (self.now % NEAR) as usize;
        loop {
            let (used, first) = match &mut self.used_words[slot] {
                [0, 0] => {
                    self.used_cycles &= !(1 << slot);
                    return None;
                }
                [0, used] => (used, 64),
                [used, _] => (used, 0),
            };
            let index = first + used.trailing_zeros() as usize;
            let word = &mut self.parts[slot * self.words + index];
            let part = 64 * index + word.trailing_zeros() as usize;
            *word &= *word - 1;
            *used &= *used - u64::from(*word == 0);
            if self.due[part] == self.now {
                self.due[part] = NEVER;
                self.scheduled -= 1;
                return Some(part);
            }
        }
    }

    /// The parts due in the current cycle whose numbers are near `part`, and where "near" ends.
    pub fn due_beside(&self, part: usize) -> (impl Iterator<Item = usize>, usize) {
        let first = part / 64 * 64;
        let mut word = self.parts[(self.now % NEAR) as usize * self.words + part / 64];
        let due = std::iter::from_fn(move || {
            let lowest = (word != 0).then(|| first + word.trailing_zeros() as usize);
            word &= word.wrapping_sub(1);
            lowest
        });
        (due, first + 64)
    }

    #[inline(always)]
    fn insert_near(&mut self, part: usize, cycle: u64) {
        let slot = (cycle % NEAR) as usize;
        self.parts[slot * self.words + part / 64] |= 1 << (part % 64);
        self.used_words[slot][part / 4096 % 2] |= 1 << (part / 64 % 64);
        self.used_cycles |= 1 << slot;
    }

    #[inline(never)]
    fn insert_far(&mut self, part: usize, cycle: u64) {
        self.far.push(self.now, (cycle, part));
        // A timer that is set again and again would otherwise fill the heap with stale entries.
        if self.far.len() > 4 * self.due.len() {
            let far = self.due.iter().zip(0..).filter(|&(&due, _)| due != NEVER);
            let far = far.filter(|&(&due, _)| due - self.now >= NEAR);
            let heap = far.map(|(&due, part)| Reverse((due, part))).collect();
            self.far = Far { heap, queue: VecDeque::new() };
        }
    }
}

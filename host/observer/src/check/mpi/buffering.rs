//! Replays the ranks' waits as if no send were buffered, to see whether they would deadlock.
//!
//! A rank's *position* is the count of waits that it has passed. Each wait needs some ranks to have
//! reached the positions at which they began its other ends.

use std::collections::{HashMap, VecDeque};

use eshmem_contract::probe::Transfer;
use eshmem_contract::probe::mpi::ANY;
use eshmem_host::mpi::{Change, Context, End};

use crate::sites::SiteId;

const WAITS_BETWEEN_LOOKS: usize = 256;
/// With more than this left unresolved, the replay gives up.
const MOST_OPEN: usize = 1 << 16;

/// A PE, and a position of its.
pub type Position = (usize, u64);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    End(u64),
    /// A collective by its number, on one PE.
    Collective(Context, u64, usize),
}

#[derive(Clone, Default)]
struct Rank {
    passed: u64,
    /// Each with its send, if it waits only because that is not buffered.
    waits: VecDeque<(Key, Option<End<SiteId>>)>,
}

pub struct Unbuffered {
    ranks: Vec<Rank>,
    /// Where each end began that has yet to meet its other end.
    starts: HashMap<u64, Position>,
    needs: HashMap<Key, Vec<Position>>,
    new_waits: usize,
    has_given_up: bool,
}

impl Unbuffered {
    pub fn new(pes: usize) -> Self {
        let (starts, needs) = Default::default();
        Self { ranks: vec![Rank::default(); pes], starts, needs, new_waits: 0, has_given_up: false }
    }

    pub fn position(&self, pe: usize) -> Position {
        (pe, self.ranks[pe].passed + self.ranks[pe].waits.len() as u64)
    }

    pub fn follow(&mut self, change: Change<SiteId>) {
        let may_wait =
            |end: &End<_>| !matches!(end.transfer, Transfer::BufferedSend | Transfer::Exchange);
        match change {
            _ if self.has_given_up => {}
            Change::Began(end) => {
                self.starts.insert(end.id, self.position(end.pe));
                if end.request.is_none() && end.transfer != Transfer::Receive && may_wait(end) {
                    self.wait_for(end);
                }
            }
            Change::Matched(send, receive) => {
                // A receive from any source could take another message in the replay.
                let [sent, posted] = [send, receive]
                    .map(|end| self.starts.remove(&end.id).filter(|_| receive.peer != ANY));
                self.resolve(Key::End(receive.id), Vec::from_iter(sent));
                if may_wait(send) {
                    self.resolve(Key::End(send.id), Vec::from_iter(posted));
                }
            }
            Change::Completed(end) if may_wait(end) => self.wait_for(end),
            Change::Completed(_) => {}
        }
    }

    fn wait_for(&mut self, end: &End<SiteId>) {
        let send = (end.transfer == Transfer::Send).then_some(*end);
        self.ranks[end.pe].waits.push_back((Key::End(end.id), send));
        self.new_waits += 1;
    }

    /// `pe` has been through a collective that it could not leave until all had begun it.
    pub fn wait_for_all(&mut self, pe: usize, key: Key) {
        if !self.has_given_up {
            self.ranks[pe].waits.push_back((key, None));
            self.new_waits += 1;
        }
    }

    pub fn resolve(&mut self, key: Key, needs: Vec<Position>) {
        if !self.has_given_up {
            self.needs.insert(key, needs);
        }
    }

    pub fn is_due(&self) -> bool {
        self.new_waits >= WAITS_BETWEEN_LOOKS
    }

    /// The sends in the next circle of ranks that wait for one another. The replay then goes on.
    pub fn next_deadlock(&mut self) -> Option<Vec<End<SiteId>>> {
        self.new_waits = 0;
        while (0..self.ranks.len()).filter(|&pe| self.advance(pe)).count() > 0 {}
        let open = self.ranks.iter().map(|rank| rank.waits.len()).sum::<usize>();
        if open.max(self.needs.len()).max(self.starts.len()) > MOST_OPEN {
            *self = Self { has_given_up: true, ..Self::new(self.ranks.len()) };
        }
        let chain = |first| std::iter::successors(Some(first), |&pe| self.awaited_by(pe)?);
        // After a step for each rank, a chain that goes on is in a circle.
        let first = (0..self.ranks.len()).find_map(|pe| chain(pe).nth(self.ranks.len()))?;
        let circle = [first].into_iter().chain(chain(first).skip(1).take_while(|&pe| pe != first));
        let mut sends: Vec<_> = circle.filter_map(|pe| self.ranks[pe].waits[0].1).collect();
        sends.sort_by_key(|send| send.pe);
        self.pass(sends.first()?.pe);
        Some(sends)
    }

    /// A rank that holds up `pe`'s next wait, if any; or nothing, while that is not known.
    fn awaited_by(&self, pe: usize) -> Option<Option<usize>> {
        let mut needs = self.needs.get(&self.ranks[pe].waits.front()?.0)?.iter();
        Some(needs.find(|&&(other, position)| self.ranks[other].passed < position).map(|it| it.0))
    }

    fn advance(&mut self, pe: usize) -> bool {
        let before = self.ranks[pe].passed;
        while self.awaited_by(pe) == Some(None) {
            self.pass(pe);
        }
        self.ranks[pe].passed != before
    }

    fn pass(&mut self, pe: usize) {
        if let Some((key, _)) = self.ranks[pe].waits.pop_front() {
            self.needs.remove(&key);
            self.ranks[pe].passed += 1;
        }
    }
}

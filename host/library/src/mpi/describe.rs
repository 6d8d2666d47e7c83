//! Says what a rank waits for, and what it holds.

use eshmem_contract::probe::Transfer;
use eshmem_contract::probe::mpi::ANY;

use super::{Context, End, Messages};

/// The most messages of each sort that are listed for one rank.
const MOST_LISTED: usize = 4;

impl<S: Copy> Messages<S> {
    /// A line for each of `pe`'s messages that has no other end, after [`settle`](Self::settle).
    pub(crate) fn describe(&self, pe: usize) -> Vec<String> {
        let this = &self.pes[pe];
        let probe = this.blocked_in.iter().filter(|end| end.transfer == Transfer::Probe);
        let awaited = this.receives.iter().chain(probe);
        let is_untaken = |end: &End<S>| {
            self.sends.get(&end.queue()).is_some_and(|it| it.iter().any(|send| send.id == end.id))
        };
        let sent = self.active_requests(pe).into_iter().chain(this.blocked_in).filter(is_untaken);
        let held = self.held_by(pe).into_iter();
        [
            listed(awaited.map(|end| format!("waits for {}", end.envelope("from", end.peer)))),
            listed(sent.map(|end| format!("has no receive for {}", end.envelope("to", end.peer)))),
            listed(held.map(|end| format!("holds {}", end.envelope("from", end.comm.rank)))),
        ]
        .concat()
    }
}

impl<S> End<S> {
    /// Such as `tag 3 from rank 0`.
    pub fn envelope(&self, preposition: &str, rank: u32) -> String {
        let name = |noun, number| match number {
            ANY => format!("any {noun}"),
            _ => format!("{noun} {number}"),
        };
        let comm = match self.comm.context {
            Context::WORLD => String::new(),
            context => format!(" in {context}"),
        };
        format!("{} {preposition} {}{comm}", name("tag", self.tag), name("rank", rank))
    }
}

fn listed(mut lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut first: Vec<_> = lines.by_ref().take(MOST_LISTED).collect();
    match lines.count() {
        0 => {}
        more => first.push(format!("... and {more} more")),
    }
    first
}

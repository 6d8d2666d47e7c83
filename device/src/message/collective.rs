//! Barrier, broadcast and reduce over messages, a round at a time, so that they need not block.
//!
//! Unlike a team's collectives, these keep other messages moving while they wait.

use core::cell::Cell;
use core::ptr::null;

use super::communicator::Communicator;
use super::engine;
use super::memory::Buffer;
use super::request::{Mode, Request};
use crate::per_core::PerCore;

/// The collectives that have been started and are not complete.
static ACTIVE: PerCore<*const Collective> = PerCore::new(null());

/// The buffers and the operator of a reduction. All have the length and shape of the result.
#[derive(Clone, Copy)]
pub struct Reduction {
    /// Where this member's contribution is.
    pub own: usize,
    /// Two places that may be overwritten. Only members for which
    /// [`combines`](Collective::combines) holds need them, and either may be `own` or the result.
    pub spare: [usize; 2],
    /// Given `operator`, makes the buffer the combination of the data at the address and itself.
    pub combine: unsafe fn(operator: usize, usize, &Buffer),
    /// What `combine` is given.
    pub operator: usize,
}

/// A collective under way. It must not move from its start until it is complete.
pub struct Collective {
    send: Request,
    receive: Request,
    /// Starts the next round, once the last is complete. There is none when all are.
    round: Cell<Option<unsafe fn(&Self)>>,
    /// How far apart the ranks that meet in the next round are.
    distance: Cell<usize>,
    /// Where the combination so far is.
    partial: Cell<usize>,
    was_truncated: Cell<bool>,
    next: Cell<*const Self>,
    members: Communicator,
    tag: u32,
    result: Buffer,
    /// The rank that has or gets the result. In a reduction, `None` is all of them.
    root: Option<usize>,
    reduction: Option<Reduction>,
}

impl Collective {
    #[inline(always)]
    fn new(members: &Communicator, round: unsafe fn(&Self), result: Buffer) -> Self {
        Self {
            send: Request::new(),
            receive: Request::new(),
            round: Cell::new(Some(round)),
            distance: Cell::new(1),
            partial: Cell::new(0),
            was_truncated: Cell::new(false),
            next: Cell::new(null()),
            tag: members.next_collective(),
            members: members.for_collectives(),
            result,
            root: None,
            reduction: None,
        }
    }

    /// It is complete once every member has started it.
    #[inline]
    pub fn barrier(members: &Communicator) -> Self {
        Self::new(members, Self::disseminate, Buffer::EMPTY)
    }

    /// Copies the `data` of `root`, which is a member's rank, to the others.
    #[inline]
    pub fn broadcast(members: &Communicator, data: Buffer, root: usize) -> Self {
        Self { root: Some(root), ..Self::new(members, Self::hear_parent, data) }
    }

    /// Combines the members' data in rank order, into the `result` of `root` or else of all.
    #[inline]
    pub fn reduce(
        members: &Communicator,
        result: Buffer,
        root: Option<usize>,
        how: Reduction,
    ) -> Self {
        let partial = Cell::new(how.own);
        Self { root, partial, reduction: Some(how), ..Self::new(members, Self::gather, result) }
    }

    /// Whether this member combines data in a reduction.
    #[inline]
    pub fn combines(members: &Communicator) -> bool {
        members.rank().is_multiple_of(2) && members.rank() + 1 < members.size()
    }

    /// Whether its buffers are the program's again.
    #[inline]
    pub fn is_complete(&self) -> bool {
        self.round.get().is_none()
    }

    /// Whether some member sent more than this one's buffer holds.
    #[inline]
    pub fn was_truncated(&self) -> bool {
        self.was_truncated.get()
    }

    /// Carries out all of it.
    ///
    /// # Safety
    /// Its buffers may be used.
    #[inline(never)]
    pub unsafe fn run(&self) {
        // SAFETY: the caller's promise, and this waits for every round.
        while unsafe { self.advance() } {
            engine::wait(&self.send);
            engine::wait(&self.receive);
        }
    }

    /// Has it advance whenever this PE tests or waits for anything.
    ///
    /// # Safety
    /// It and its buffers stay until it is complete.
    pub unsafe fn start(&self) {
        // SAFETY: the caller's promise.
        if unsafe { self.advance() } {
            self.next.set(ACTIVE.replace(self));
        }
    }

    /// Starts every round that can be, and tells whether any is under way.
    #[inline(never)]
    unsafe fn advance(&self) -> bool {
        while let Some(round) = self.round.get() {
            if !(self.send.is_complete() && self.receive.is_complete()) {
                return true;
            }
            if self.receive.length.get() > self.result.bytes {
                self.was_truncated.set(true);
            }
            // SAFETY: both requests are free, and the caller vouches for the buffers.
            unsafe { round(self) };
        }
        false
    }

    #[inline(never)]
    unsafe fn send_to(&self, rank: usize, address: usize) {
        // SAFETY: every round names members only, and its buffers outlast it.
        unsafe {
            self.members.prepare_send(
                &self.send,
                Buffer { address, ..self.result },
                rank,
                self.tag,
            );
            self.send.start_send(Mode::Standard);
        }
    }

    #[inline(never)]
    unsafe fn receive_from(&self, rank: usize, address: usize) {
        // SAFETY: as in `send_to`.
        unsafe {
            let buffer = Buffer { address, ..self.result };
            self.members.prepare_receive(&self.receive, buffer, rank, self.tag);
            self.receive.start_receive();
        }
    }

    /// The rank `distance` after `rank`, round the ring.
    #[inline(always)]
    fn after(&self, rank: usize, distance: usize) -> usize {
        let size = self.members.size();
        if rank + distance >= size { rank + distance - size } else { rank + distance }
    }

    /// A round of the barrier: each member signals one twice as far off as before.
    unsafe fn disseminate(&self) {
        let (rank, size, distance) =
            (self.members.rank(), self.members.size(), self.distance.get());
        if distance >= size {
            return self.round.set(None);
        }
        self.distance.set(distance * 2);
        // SAFETY: the requests are free.
        unsafe {
            self.send_to(self.after(rank, distance), 0);
            self.receive_from(self.after(rank, size - distance), 0);
        }
    }

    /// This member's place in the binomial tree of a broadcast.
    #[inline(always)]
    fn place(&self) -> usize {
        self.after(self.members.rank(), self.members.size() - self.root.unwrap_or(0))
    }

    /// The first round of a broadcast.
    unsafe fn hear_parent(&self) {
        let (place, size, mut distance) = (self.place(), self.members.size(), 1);
        while place & distance == 0 && distance < size {
            distance *= 2;
        }
        self.distance.set(distance);
        self.round.set(Some(Self::tell_child));
        if place != 0 {
            let parent = self.after(self.members.rank(), size - distance);
            // SAFETY: the request is free.
            unsafe { self.receive_from(parent, self.result.address) };
        }
    }

    /// A later round of a broadcast.
    unsafe fn tell_child(&self) {
        let distance = self.distance.get() / 2;
        self.distance.set(distance);
        if distance == 0 {
            self.round.set(None);
        } else if self.place() + distance < self.members.size() {
            // SAFETY: the request is free.
            unsafe { self.send_to(self.after(self.members.rank(), distance), self.result.address) };
        }
    }

    /// A round of a reduction, up a binomial tree to rank 0. Each member gathers the ranks just
    /// after its own, so the operator need not commute and the root does not change the result.
    unsafe fn gather(&self) {
        let Some(how) = &self.reduction else { return self.round.set(None) };
        let (rank, size, distance) =
            (self.members.rank(), self.members.size(), self.distance.get());
        let spare = |partial| how.spare[usize::from(partial == how.spare[0])];
        // SAFETY: the requests are free, and the buffers are the reduction's.
        unsafe {
            if distance > 1 && rank + distance / 2 < size {
                let before = self.partial.replace(spare(self.partial.get()));
                (how.combine)(
                    how.operator,
                    before,
                    &Buffer { address: spare(before), ..self.result },
                );
            }
            self.distance.set(distance * 2);
            if rank & distance != 0 {
                self.send_to(rank - distance, self.partial.get());
            } else if distance < size {
                if rank + distance < size {
                    self.receive_from(rank + distance, spare(self.partial.get()));
                }
                return;
            }
        }
        self.round.set(Some(Self::hand_over));
    }

    /// Takes a reduction's result from rank 0 to where it is wanted.
    unsafe fn hand_over(&self) {
        let (rank, partial) = (self.members.rank(), self.partial.get());
        self.round.set(Some(if self.root.is_none() { Self::hear_parent } else { Self::end }));
        // SAFETY: the requests are free, and the buffers are the reduction's.
        unsafe {
            match (rank, self.root.unwrap_or(0)) {
                (0, 0) if partial == self.result.address => {}
                (0, 0) => self.result.fill_from(Buffer { address: partial, ..self.result }),
                (0, root) => self.send_to(root, partial),
                (_, root) if root == rank => self.receive_from(0, self.result.address),
                _ => {}
            }
        }
    }

    unsafe fn end(&self) {
        self.round.set(None);
    }
}

/// Advances every collective that has been started.
#[inline(always)]
pub(super) fn advance_all() {
    #[inline(never)]
    fn advance_listed() {
        // An operator is the program's code, which could test or wait. It finds the list empty.
        let mut next = ACTIVE.replace(null());
        // SAFETY: a listed collective and its buffers stay until it is complete.
        unsafe {
            while let Some(collective) = next.as_ref() {
                next = collective.next.get();
                collective.start();
            }
        }
    }

    if !ACTIVE.get().is_null() {
        advance_listed();
    }
}

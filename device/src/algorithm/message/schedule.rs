//! Barrier, broadcast and reduce as rounds of messages. The caller moves each round's messages,
//! so the blocking and the non-blocking calls share these algorithms.

use core::cell::Cell;

use super::allocator::settle;
use super::buffer::Buffer;
use super::communicator::RawCommunicator;
use crate::chip::address::{Address, LocalAddress};

/// The buffers and the operator of a reduction. All have the length and shape of the result.
#[derive(Clone, Copy)]
pub struct Reduction {
    /// Where this member's contribution is.
    pub own: LocalAddress,
    /// Two places that may be overwritten. Only members for which
    /// [`combines`](Schedule::combines) holds need them, and either may be `own` or the result.
    pub spare: [LocalAddress; 2],
    /// Given `operator`, makes the buffer the combination of the data at the address and itself.
    pub combine: unsafe fn(operator: usize, LocalAddress, &Buffer),
    /// What `combine` is given.
    pub operator: usize,
}

impl Reduction {
    /// Makes `right` the combination of the data at `left` and itself.
    ///
    /// # Safety
    /// Both have the length and the shape of the result, and `right` may be written.
    #[inline(always)]
    pub unsafe fn apply(&self, left: LocalAddress, right: &Buffer) {
        // SAFETY: these are the conditions of `combine`.
        unsafe { (self.combine)(self.operator, left, right) };
        settle(right.address);
    }
}

/// The messages of one member in one round.
pub struct Round {
    /// The rank that it sends to.
    pub to: Option<usize>,
    /// The rank that it receives from.
    pub from: Option<usize>,
    /// Where the data is. It is empty in a round that has both.
    pub buffer: Buffer,
}

type Step = unsafe fn(&Schedule) -> Round;

/// One member's way through a collective.
pub struct Schedule {
    /// Gives the next round. There is none after the last. The schedule may lie in DRAM, so a step
    /// never reads what it has written.
    step: Cell<Option<Step>>,
    /// How far apart the ranks that meet in the next round are.
    distance: Cell<usize>,
    /// Where the combination so far is.
    partial: Cell<LocalAddress>,
    /// The members, in their context for collectives.
    pub members: RawCommunicator,
    /// The tag of its messages.
    pub tag: u32,
    result: Buffer,
    /// The rank that has or gets the result. In a reduction, `None` is all of them.
    root: Option<usize>,
    reduction: Option<Reduction>,
}

impl Schedule {
    #[inline(always)]
    fn new(members: &RawCommunicator, first: Step, result: Buffer) -> Self {
        Self {
            step: Cell::new(Some(first)),
            distance: Cell::new(1),
            partial: Cell::new(Address::NULL),
            tag: members.next_collective(),
            members: members.for_collectives(),
            result,
            root: None,
            reduction: None,
        }
    }

    /// It is complete once every member has started it.
    #[inline]
    pub fn barrier(members: &RawCommunicator) -> Self {
        Self::new(members, Self::disseminate, Buffer::EMPTY)
    }

    /// Copies the `data` of `root`, which is a member's rank, to the others.
    #[inline]
    pub fn broadcast(members: &RawCommunicator, data: Buffer, root: usize) -> Self {
        Self { root: Some(root), ..Self::new(members, Self::hear_parent, data) }
    }

    /// Combines the members' data in rank order, into the `result` of `root` or else of all.
    #[inline]
    pub fn reduce(
        members: &RawCommunicator,
        result: Buffer,
        root: Option<usize>,
        how: Reduction,
    ) -> Self {
        let partial = Cell::new(how.own);
        Self { root, partial, reduction: Some(how), ..Self::new(members, Self::gather, result) }
    }

    /// A collective of the caller's own. `step` gives each round, finds its place by
    /// [`state`](Self::state), and calls [`finish`](Self::finish) in the last.
    #[inline]
    pub fn custom(members: &RawCommunicator, step: Step, state: LocalAddress) -> Self {
        Self { partial: Cell::new(state), ..Self::new(members, step, Buffer::EMPTY) }
    }

    /// What [`custom`](Self::custom) was given.
    #[inline]
    pub fn state(&self) -> LocalAddress {
        self.partial.get()
    }

    /// Makes this round the last.
    #[inline]
    pub fn finish(&self) {
        self.step.set(None);
    }

    /// Whether this member combines data in a reduction.
    #[inline]
    pub fn combines(members: &RawCommunicator) -> bool {
        members.rank().is_multiple_of(2) && members.rank() + 1 < members.size()
    }

    /// The next round, which names members only.
    ///
    /// # Safety
    /// The last round is complete, and the buffers may be used.
    #[inline(always)]
    pub unsafe fn next_round(&self) -> Option<Round> {
        // SAFETY: a step needs only that the last round is complete and the buffers may be used.
        self.step.get().map(|step| unsafe { step(self) })
    }

    #[inline(always)]
    fn round(&self, to: Option<usize>, from: Option<usize>, address: LocalAddress) -> Round {
        Round { to, from, buffer: Buffer { address, ..self.result } }
    }

    /// The rank `distance` after `rank`, round the ring.
    #[inline(always)]
    fn after(&self, rank: usize, distance: usize) -> usize {
        let size = self.members.size();
        if rank + distance >= size { rank + distance - size } else { rank + distance }
    }

    /// A round of the barrier: each member signals one twice as far off as before.
    fn disseminate(&self) -> Round {
        let (rank, size, distance) =
            (self.members.rank(), self.members.size(), self.distance.get());
        self.distance.set(distance * 2);
        if distance * 2 >= size {
            self.step.set(None);
        }
        let peer = |distance| (size > 1).then(|| self.after(rank, distance));
        self.round(peer(distance), peer(size - distance), Address::NULL)
    }

    /// This member's place in the binomial tree of a broadcast.
    #[inline(always)]
    fn place(&self) -> usize {
        self.after(self.members.rank(), self.members.size() - self.root.unwrap_or(0))
    }

    /// The first round of a broadcast.
    fn hear_parent(&self) -> Round {
        let (place, size, mut distance) = (self.place(), self.members.size(), 1);
        while place & distance == 0 && distance < size {
            distance *= 2;
        }
        self.distance.set(distance);
        self.step.set((distance > 1).then_some(Self::tell_child));
        let parent = (place != 0).then(|| self.after(self.members.rank(), size - distance));
        self.round(None, parent, self.result.address)
    }

    /// A later round of a broadcast.
    fn tell_child(&self) -> Round {
        let distance = self.distance.get() / 2;
        self.distance.set(distance);
        if distance == 1 {
            self.step.set(None);
        }
        let has_child = self.place() + distance < self.members.size();
        let child = has_child.then(|| self.after(self.members.rank(), distance));
        self.round(child, None, self.result.address)
    }

    /// A round of a reduction, up a binomial tree to rank 0. Each member gathers the ranks just
    /// after its own, so the operator need not commute and the root does not change the result.
    unsafe fn gather(&self) -> Round {
        // SAFETY: only a reduction has this step.
        let how = unsafe { self.reduction.as_ref().unwrap_unchecked() };
        let (rank, size, distance) =
            (self.members.rank(), self.members.size(), self.distance.get());
        let spare = |partial| if partial == how.spare[0] { how.spare[1] } else { how.spare[0] };
        let mut partial = self.partial.get();
        if distance > 1 && rank + distance / 2 < size {
            let before = partial;
            partial = spare(before);
            self.partial.set(partial);
            let heard = Buffer { address: partial, ..self.result };
            // SAFETY: the buffers are the reduction's, and the last round has filled the second.
            unsafe { how.apply(before, &heard) };
        }
        self.distance.set(distance * 2);
        if rank & distance == 0 && distance < size {
            let child = Some(rank + distance).filter(|&child| child < size);
            return self.round(None, child, spare(partial));
        }
        self.step.set(Some(Self::hand_over));
        self.round(rank.checked_sub(distance), None, partial)
    }

    /// Takes a reduction's result from rank 0 to where it is wanted.
    unsafe fn hand_over(&self) -> Round {
        let (rank, root) = (self.members.rank(), self.root.unwrap_or(0));
        let partial = Buffer { address: self.partial.get(), ..self.result };
        self.step.set(self.root.is_none().then_some(Self::hear_parent));
        if root != 0 && rank == 0 {
            return self.round(Some(root), None, partial.address);
        }
        if rank == 0 && partial.address != self.result.address {
            // SAFETY: the result and the partial one are equally long, and both may be used.
            unsafe { self.result.fill_from(&partial) };
        }
        self.round(None, (root != 0 && rank == root).then_some(0), self.result.address)
    }
}

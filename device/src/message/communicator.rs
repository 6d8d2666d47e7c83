//! Who a message is between, and the calls that wait for one.

use core::cell::Cell;
use core::fmt;
use core::ptr::with_exposed_provenance;

use bytemuck::Pod;

use super::data::{Incoming, Outgoing};
use super::memory::Buffer;
use super::request::{Envelope, Mode, Request};
use super::{blocking, engine};
use crate::access::address_of;
use crate::panic::fail;
use crate::{Pe, Shmem, Team};

/// A team's members as the ends of messages. It comes from [`Shmem::communicator`] or
/// [`Team::communicator`].
///
/// A receive takes the oldest message that has its source and tag, either of which may be `None`
/// for any. Two messages from one member never overtake each other. Tags are 0 to [`i32::MAX`].
///
/// # Panics
/// Every method does if it is given a rank or a tag that does not exist.
#[derive(Clone, Debug)]
pub struct Communicator {
    rank: usize,
    size: usize,
    /// Even. The next one is for its collectives.
    context: u32,
    /// The PE number of rank 0, or the address of a table of each member's.
    first: usize,
    /// From one member's number to the next one's; or [`TABLE`]; or 0 if ranks are PE numbers.
    stride: usize,
    /// How many collectives have been started, which gives each its tag.
    collectives: Cell<u32>,
}

/// No team has this stride.
const TABLE: usize = 1 << 15;

/// # Safety
/// `first` and `stride` are those of a communicator that has this rank.
#[inline(never)]
unsafe fn look_up(first: usize, stride: usize, rank: usize) -> usize {
    if stride == TABLE {
        // SAFETY: the table has an entry for each rank.
        unsafe { with_exposed_provenance::<u16>(first).add(rank).read().into() }
    } else {
        first.wrapping_add(rank.wrapping_mul(stride))
    }
}

/// What came, or what a probe found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Status {
    /// The sender's rank.
    pub source: usize,
    /// The message's tag.
    pub tag: u32,
    /// The message's length in bytes.
    pub bytes: usize,
}

impl Status {
    pub(super) const NONE: Self = Self { source: 0, tag: 0, bytes: 0 };

    /// The message's length in whole elements of `T`.
    #[inline(always)]
    pub fn count<T>(self) -> usize {
        self.bytes.checked_div(size_of::<T>()).unwrap_or(0)
    }

    #[inline(always)]
    fn new((envelope, bytes): (Envelope, usize)) -> Self {
        Self { source: envelope.rank(), tag: envelope.tag, bytes }
    }

    #[inline(always)]
    fn within(self, capacity: usize) -> Result<Self, Truncated> {
        if self.bytes <= capacity { Ok(self) } else { Err(Truncated { status: self, capacity }) }
    }

    #[inline(always)]
    pub(super) fn of(request: &Request) -> Result<Self, Truncated> {
        Self::new((request.envelope.get(), request.length.get())).within(request.capacity())
    }
}

/// The error of a receive whose message did not fit. The buffer holds its start; the rest is lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Truncated {
    /// The whole message.
    pub status: Status,
    /// The bytes that the buffer holds.
    pub capacity: usize,
}

impl fmt::Display for Truncated {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { status: Status { bytes, .. }, capacity } = self;
        write!(formatter, "a message of {bytes} bytes does not fit a buffer of {capacity}")
    }
}

impl core::error::Error for Truncated {}

impl Shmem {
    /// The communicator of all PEs with the id 0, in which a PE's rank is its number.
    #[inline(always)]
    pub fn communicator(self) -> Communicator {
        // SAFETY: they are this PE's number and the count.
        unsafe { Communicator::leading(0, self.my_pe().number(), self.n_pes()) }
    }
}

impl Team {
    /// This team's members, as the ends of messages. Making one needs no communication.
    ///
    /// A message reaches only a communicator with the sender's `id`. So all members give the same
    /// one, and two teams that share a PE give different ones.
    #[inline(always)]
    pub fn communicator(self, id: u16) -> Communicator {
        // SAFETY: a team has a member of rank 0. That of rank 1 gives the stride, and is not used.
        let (first, second) = unsafe { (self.member(0).number(), self.member(1).number()) };
        let stride = if (first, second) == (0, 1) { 0 } else { second.wrapping_sub(first) };
        // SAFETY: they are the team's rank and size.
        Communicator {
            first,
            stride,
            ..unsafe { Communicator::leading(id.into(), self.rank(), self.size()) }
        }
    }
}

impl Communicator {
    /// This PE's rank.
    #[inline(always)]
    #[role(Accessor)]
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// How many members there are.
    #[inline(always)]
    #[role(Accessor)]
    pub fn size(&self) -> usize {
        // SAFETY: this PE is a member. Saying so spares `% size` its panic.
        unsafe { core::hint::assert_unchecked(self.size != 0) };
        self.size
    }

    /// Sends `data` to the member `to`, and returns once `data` may be reused.
    ///
    /// That may be before the receive starts, or not until then: see `docs/messages.md`.
    #[inline]
    #[track_caller]
    pub fn send<T: Pod>(&self, data: impl Outgoing<T>, to: usize, tag: u32) {
        self.send_as(Mode::Blocking, data.buffer(), to, tag);
    }

    /// Sends, and returns only once a receive has matched the message.
    #[inline]
    #[track_caller]
    pub fn send_synchronous<T: Pod>(&self, data: impl Outgoing<T>, to: usize, tag: u32) {
        self.send_as(Mode::Synchronous, data.buffer(), to, tag);
    }

    #[inline(always)]
    #[track_caller]
    fn send_as(&self, mode: Mode, data: Buffer, to: usize, tag: u32) {
        self.check(Some(to), Some(tag));
        // SAFETY: the rank is checked, and the caller has borrowed the data.
        unsafe { blocking::send(self.envelope(self.rank, tag), data, self.member(to), mode) }
    }

    /// Waits for a message from the member `from` with `tag`. It may be shorter than `buffer`.
    #[inline]
    #[track_caller]
    pub fn receive<T: Pod>(
        &self,
        mut buffer: impl Incoming<T>,
        from: impl Into<Option<usize>>,
        tag: impl Into<Option<u32>>,
    ) -> Result<Status, Truncated> {
        let (buffer, (from, tag)) = (buffer.buffer(), self.check(from.into(), tag.into()));
        // SAFETY: the rank is checked, and the buffer is borrowed.
        let came =
            unsafe { blocking::receive(self.envelope(from, tag), buffer, self.likely(from)) };
        Status::new(came).within(buffer.bytes)
    }

    /// Sends and receives at once, so that a ring of members that all do so cannot deadlock.
    #[inline]
    #[track_caller]
    pub fn send_receive<T: Pod, U: Pod>(
        &self,
        (data, to, send_tag): (impl Outgoing<T>, usize, u32),
        (mut buffer, from, tag): (
            impl Incoming<U>,
            impl Into<Option<usize>>,
            impl Into<Option<u32>>,
        ),
    ) -> Result<Status, Truncated> {
        let (from, tag) = self.check(from.into(), tag.into());
        let request = Request::new();
        // SAFETY: the rank is checked, and the request is awaited while the buffer is borrowed.
        unsafe {
            self.prepare_receive(&request, buffer.buffer(), from, tag);
            request.start_receive();
        }
        self.send_as(Mode::Standard, data.buffer(), to, send_tag);
        engine::wait(&request);
        Status::of(&request)
    }

    /// Waits for a message that [`receive`](Self::receive) would take, and leaves it there.
    #[inline]
    #[track_caller]
    pub fn probe(&self, from: impl Into<Option<usize>>, tag: impl Into<Option<u32>>) -> Status {
        let (from, tag) = self.check(from.into(), tag.into());
        loop {
            if let Some(found) = engine::probe(self.envelope(from, tag), true) {
                return Status::new(found);
            }
        }
    }

    /// A [`probe`](Self::probe) that does not wait.
    #[inline]
    #[track_caller]
    pub fn try_probe(
        &self,
        from: impl Into<Option<usize>>,
        tag: impl Into<Option<u32>>,
    ) -> Option<Status> {
        let (from, tag) = self.check(from.into(), tag.into());
        engine::probe(self.envelope(from, tag), false).map(Status::new)
    }

    /// Stops the PE unless the rank and the tag exist, and gives them as an envelope holds them.
    #[inline(always)]
    #[track_caller]
    pub(super) fn check(&self, rank: Option<usize>, tag: Option<u32>) -> (usize, u32) {
        #[cold]
        #[inline(never)]
        #[track_caller]
        fn no_such_rank(rank: usize, size: usize) -> ! {
            fail!("there is no rank {}: the ranks are 0 to {}", rank as isize, size - 1)
        }

        #[cold]
        #[inline(never)]
        #[track_caller]
        fn no_such_tag(tag: u32) -> ! {
            fail!("there is no tag {tag}: the tags are 0 to 2147483647")
        }

        match (rank, tag) {
            (Some(rank), _) if rank >= self.size => no_such_rank(rank, self.size),
            (_, Some(tag)) if tag > i32::MAX as u32 => no_such_tag(tag),
            _ => (rank.unwrap_or(Envelope::ANY_RANK), tag.unwrap_or(Envelope::ANY_TAG)),
        }
    }
}

/// What eshmem's own MPI layer uses. It may change in any release.
#[doc(hidden)]
impl Communicator {
    /// The first `size` PEs.
    ///
    /// # Safety
    /// There are that many, and `rank` is below it.
    #[inline(always)]
    pub const unsafe fn leading(id: u32, rank: usize, size: usize) -> Self {
        Self { rank, size, context: id * 2, first: 0, stride: 0, collectives: Cell::new(0) }
    }

    /// This PE alone.
    #[inline(always)]
    pub fn alone(id: u32) -> Self {
        // SAFETY: rank 0 is this PE.
        Self { first: Pe::me().number(), stride: 1, ..unsafe { Self::leading(id, 0, 1) } }
    }

    /// The PEs with these numbers.
    ///
    /// # Safety
    /// They exist, `rank` is among their indices, and they outlive the result and its collectives.
    #[inline(always)]
    pub unsafe fn listed(id: u32, rank: usize, pes: &[u16]) -> Self {
        // SAFETY: the caller's promise.
        Self {
            first: address_of(pes),
            stride: TABLE,
            ..unsafe { Self::leading(id, rank, pes.len()) }
        }
    }

    /// # Safety
    /// `rank` is below the size.
    #[inline(always)]
    pub unsafe fn member(&self, rank: usize) -> Pe {
        // SAFETY: the members are PEs that exist.
        unsafe {
            Pe::new_unchecked(if self.stride == 0 {
                rank
            } else {
                look_up(self.first, self.stride, rank)
            })
        }
    }

    /// The member `rank`, or some PE if there is none.
    #[inline(always)]
    pub fn likely(&self, rank: usize) -> Pe {
        // SAFETY: just checked.
        if rank < self.size { unsafe { self.member(rank) } } else { Pe::FIRST }
    }

    #[inline(always)]
    pub fn envelope(&self, rank: usize, tag: u32) -> Envelope {
        Envelope::new(self.context, rank, tag)
    }

    /// # Safety
    /// `to` is below the size.
    #[inline(always)]
    pub unsafe fn prepare_send(&self, request: &Request, data: Buffer, to: usize, tag: u32) {
        // SAFETY: the caller's promise.
        request.prepare(self.envelope(self.rank, tag), data, unsafe { self.member(to) });
    }

    /// # Safety
    /// `from` is below the size, or is the wildcard.
    #[inline(always)]
    pub unsafe fn prepare_receive(&self, request: &Request, buffer: Buffer, from: usize, tag: u32) {
        request.prepare(self.envelope(from, tag), buffer, self.likely(from));
    }

    /// The same members, in a context that the program's messages cannot reach.
    #[inline(always)]
    pub fn for_collectives(&self) -> Self {
        Self { context: self.context | 1, ..self.clone() }
    }

    /// The tag of the next collective.
    #[inline(always)]
    pub fn next_collective(&self) -> u32 {
        self.collectives.replace(self.collectives.get().wrapping_add(1)) & i32::MAX as u32
    }
}

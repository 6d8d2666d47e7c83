//! Who a message is between, and the calls that wait for one.

use core::fmt;

use bytemuck::Pod;

use super::data::{Incoming, Outgoing};
use crate::algorithm::message as raw;
use crate::algorithm::message::{Buffer, Envelope, Mode, RawCommunicator, Receipt, Request};
use crate::api::shmem::Shmem;
use crate::api::team::Team;
use crate::chip::panic::fail;

/// A team's members as the ends of messages. It comes from [`Shmem::communicator`] or
/// [`Team::communicator`].
///
/// A receive takes the oldest message that has its source and tag, either of which may be `None`
/// for any. Two messages from one member never overtake each other. Tags are 0 to [`i32::MAX`].
///
/// # Panics
/// Every method does if it is given a rank or a tag that does not exist.
#[derive(Clone, Debug)]
pub struct Communicator(pub(super) RawCommunicator);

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
    pub(super) fn of(Receipt { envelope, length, capacity }: Receipt) -> Result<Self, Truncated> {
        Self::new((envelope, length)).within(capacity)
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
        Communicator(RawCommunicator::of_all(0))
    }
}

impl Team {
    /// This team's members, as the ends of messages. Making one needs no communication.
    ///
    /// A message reaches only a communicator with the sender's `id`. So all members give the same
    /// one, and two teams that share a PE give different ones.
    #[inline(always)]
    pub fn communicator(self, id: u16) -> Communicator {
        let (members, ring) = self.parts();
        Communicator(RawCommunicator::of_team(id.into(), members, ring))
    }
}

impl Communicator {
    /// This PE's rank.
    #[inline(always)]
    #[role(Accessor)]
    pub fn rank(&self) -> usize {
        self.0.rank()
    }

    /// How many members there are.
    #[inline(always)]
    #[role(Accessor)]
    pub fn size(&self) -> usize {
        self.0.size()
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
        // SAFETY: the rank is checked, and `Outgoing` promises that the data may be read.
        unsafe { raw::send(self.0.envelope(self.rank(), tag), data, self.0.member(to), mode) }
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
        // SAFETY: the rank is checked, and `Incoming` promises that the buffer may be written.
        let came = unsafe { raw::receive(self.0.envelope(from, tag), buffer, self.0.likely(from)) };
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
            self.0.prepare_receive(&request, buffer.buffer(), from, tag);
            request.start_receive();
        }
        self.send_as(Mode::Standard, data.buffer(), to, send_tag);
        raw::wait(&request);
        Status::of(request.receipt())
    }

    /// Waits for a message that [`receive`](Self::receive) would take, and leaves it there.
    #[inline]
    #[track_caller]
    pub fn probe(&self, from: impl Into<Option<usize>>, tag: impl Into<Option<u32>>) -> Status {
        let (from, tag) = self.check(from.into(), tag.into());
        loop {
            if let Some(found) = raw::probe(self.0.envelope(from, tag), true) {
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
        raw::probe(self.0.envelope(from, tag), false).map(Status::new)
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
            (Some(rank), _) if rank >= self.size() => no_such_rank(rank, self.size()),
            (_, Some(tag)) if tag > i32::MAX as u32 => no_such_tag(tag),
            _ => (rank.unwrap_or(Envelope::ANY_RANK), tag.unwrap_or(Envelope::ANY_TAG)),
        }
    }
}

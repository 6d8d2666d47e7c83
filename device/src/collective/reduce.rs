//! Reductions, by a butterfly.
//!
//! In each round a member swaps with the one whose place differs in one bit, and both combine what
//! they have. Where the size is no power of two, the first ranks pair up beforehand. Lower ranks
//! are always the left operand, so every member gets the very same bits.

use core::mem::MaybeUninit;

use bytemuck::Pod;

use super::rendezvous::{Bytes, Peer, shift};
use crate::access;
use crate::{Destination, Number, Team, op};

/// The bytes of stack into which a slice's incoming elements go, a chunk at a time.
const SCRATCH_SIZE: usize = 256;
/// From this size in bytes on, partners each combine half of a slice and swap the results later.
const LEAST_SPLIT: usize = 64;

#[repr(C, align(16))]
pub(super) struct Scratch(MaybeUninit<[u8; SCRATCH_SIZE]>);

impl Scratch {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self(MaybeUninit::uninit())
    }
}

/// An operator on whole runs of elements, which keeps the algorithms free of their type.
#[derive(Clone, Copy)]
pub(super) struct Combiner<'a> {
    element: usize,
    /// A whole number of elements that fits [`Scratch`].
    pub(super) chunk: usize,
    /// Takes the result's bytes, and the addresses of the left and right operands.
    pub(super) combine: &'a dyn Fn(Bytes, usize, usize),
}

impl<'a> Combiner<'a> {
    /// `combine` comes from [`on_runs`] for the same `T`.
    #[inline(always)]
    pub(super) fn new<T>(combine: &'a dyn Fn(Bytes, usize, usize)) -> Self {
        const {
            let fits = size_of::<T>() <= SCRATCH_SIZE && align_of::<T>() <= align_of::<Scratch>();
            assert!(fits && size_of::<T>() > 0, "elements must have 1 to 256 bytes");
        }
        let element = size_of::<T>();
        Self { element, chunk: SCRATCH_SIZE / element * element, combine }
    }
}

/// Applies `operator` to runs of elements.
///
/// # Safety
/// The result is only given runs of `T` that may be read, and a result that may be written.
#[inline(always)]
pub(super) unsafe fn on_runs<T: Pod>(operator: impl Fn(T, T) -> T) -> impl Fn(Bytes, usize, usize) {
    move |result, mut left, mut right| {
        let mut to = result.address;
        while to != result.address + result.length {
            // SAFETY: the caller's promise.
            unsafe { access::store(to, operator(access::load(left), access::load(right))) };
            [to, left, right] = [to, left, right].map(|address| address + size_of::<T>());
        }
    }
}

/// A member's part in the butterfly.
#[derive(Clone, Copy)]
struct Butterfly {
    team: Team,
    /// The power of two of members that take part.
    width: usize,
    /// How many pairs of ranks count as one.
    pairs: usize,
    place: usize,
}

impl Butterfly {
    #[inline(always)]
    fn new(team: Team) -> Self {
        let mut width = 1;
        while width * 2 <= team.size() {
            width *= 2;
        }
        let pairs = team.size() - width;
        Self { team, width, pairs, place: team.rank() - pairs.min(team.rank().div_ceil(2)) }
    }

    /// The other member of this one's pair, and whether this one sits the butterfly out.
    #[inline(always)]
    fn twin(self) -> Option<(Peer, bool)> {
        let rank = self.team.rank();
        // SAFETY: both ranks of a pair are members'.
        (rank < 2 * self.pairs).then(|| (unsafe { self.team.peer(rank ^ 1) }, rank & 1 == 1))
    }

    /// The partner in the round for `bit`, which is below the width.
    #[inline(always)]
    fn partner(self, bit: usize) -> Peer {
        let place = self.place ^ bit;
        // SAFETY: a place below the width gives a rank below the size.
        unsafe { self.team.peer(place + self.pairs.min(place)) }
    }

    /// What this member keeps of `data` in the round for `bit`, and what it gives its partner.
    #[inline]
    fn halves(self, data: Bytes, bit: usize, element: usize) -> (Bytes, Bytes) {
        // Doubling finds a whole number of elements near the middle without dividing.
        let mut middle = element;
        while middle * 3 <= data.length {
            middle *= 2;
        }
        if data.length < LEAST_SPLIT || middle >= data.length {
            return (data, data);
        }
        let (lower, upper) = (data.part(0, middle), data.part(middle, data.length));
        if self.place & bit == 0 { (lower, upper) } else { (upper, lower) }
    }
}

impl Team {
    /// The sum of all members' values, on every member. Integers wrap.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn sum<T: Number>(self, value: T) -> T {
        self.reduce(value, op::sum)
    }

    /// Combines all members' values in rank order, and returns the result on every member.
    ///
    /// `operator` is one from [`op`] or your own. It must be associative, and need not commute.
    #[track_caller]
    #[must_use]
    pub fn reduce<T: Pod>(self, mut value: T, operator: impl Fn(T, T) -> T) -> T {
        let butterfly = Butterfly::new(self);
        let twin = butterfly.twin();
        let mut other = T::zeroed();
        // SAFETY: both values are on the stack, and any bytes are a `Pod`.
        unsafe {
            if let Some((twin, sits_out)) = twin {
                if sits_out {
                    twin.send(Bytes::of(&value));
                }
                twin.receive(Bytes::of_mut(&mut other));
                if sits_out {
                    return other;
                }
                value = operator(value, other);
            }
            let mut bit = 1;
            while bit < butterfly.width {
                let partner = butterfly.partner(bit);
                let incoming = Bytes::of_mut(&mut other);
                shift(Some((partner, Bytes::of(&value))), Some((partner, incoming)));
                let is_left = butterfly.place & bit == 0;
                let (left, right) = if is_left { (value, other) } else { (other, value) };
                value = operator(left, right);
                bit *= 2;
            }
            if let Some((twin, _)) = twin {
                twin.send(Bytes::of(&value));
            }
        }
        value
    }

    /// [`reduce`](Self::reduce)s each element of `data` in place. An element has 256 bytes at most.
    #[inline]
    #[track_caller]
    pub fn reduce_slice<T: Pod>(self, data: impl Destination<T>, operator: impl Fn(T, T) -> T) {
        let data = Bytes::of_range::<T>(data.range());
        // SAFETY: a `Destination` may be read and written, and holds the combiner's elements.
        unsafe { self.reduce_bytes(data, Combiner::new::<T>(&on_runs(operator))) }
    }

    /// # Safety
    /// `data` is a run of the combiner's elements in SRAM that may be read and written.
    #[track_caller]
    unsafe fn reduce_bytes(self, data: Bytes, combiner: Combiner) {
        let butterfly = Butterfly::new(self);
        let twin = butterfly.twin();
        // SAFETY: every buffer is a run of whole elements within `data`.
        unsafe {
            match twin {
                Some((twin, true)) => {
                    trade(twin, data, Bytes::NONE, true, combiner);
                    return twin.receive(data);
                }
                Some((twin, false)) => trade(twin, Bytes::NONE, data, true, combiner),
                None => {}
            }
            let (mut bit, mut own) = (1, data);
            while bit < butterfly.width {
                let (kept, given) = butterfly.halves(own, bit, combiner.element);
                trade(butterfly.partner(bit), given, kept, butterfly.place & bit == 0, combiner);
                (bit, own) = (bit * 2, kept);
            }
            while bit > 1 && own.length < data.length {
                bit /= 2;
                let (mut earlier, mut halves) = (1, (data, data));
                while earlier <= bit {
                    halves = butterfly.halves(halves.0, earlier, combiner.element);
                    earlier *= 2;
                }
                let ((kept, given), partner) = (halves, butterfly.partner(bit));
                if kept.address != given.address {
                    shift(Some((partner, kept)), Some((partner, given)));
                }
            }
            if let Some((twin, _)) = twin {
                twin.send(data);
            }
        }
    }
}

/// Sends `given` to `partner`, and combines what it sends into `kept`, chunk by chunk.
///
/// # Safety
/// Both are runs of the combiner's elements, and `kept` may be written.
#[inline(never)]
#[track_caller]
unsafe fn trade(partner: Peer, mut given: Bytes, mut kept: Bytes, is_left: bool, with: Combiner) {
    let mut scratch = Scratch::new();
    let scratch = Bytes::of_mut(&mut scratch);
    while given.length > 0 || kept.length > 0 {
        let (outgoing, result) = (given.part(0, with.chunk), kept.part(0, with.chunk));
        // SAFETY: a chunk fits the scratch, and the caller vouches for the rest.
        unsafe {
            shift(Some((partner, outgoing)), Some((partner, scratch.part(0, result.length))))
        };
        let (own, other) = (result.address, scratch.address);
        let (left, right) = if is_left { (own, other) } else { (other, own) };
        (with.combine)(result, left, right);
        given = given.part(outgoing.length, usize::MAX);
        kept = kept.part(result.length, usize::MAX);
    }
}

//! Reductions, by a butterfly.
//!
//! In each round a member swaps with the one whose place differs in one bit, and both combine what
//! they have. Where the size is no power of two, the first ranks pair up beforehand. Lower ranks
//! are always the left operand, so every member gets the very same bits.

use core::mem::MaybeUninit;

use bytemuck::{Pod, cast};

use super::rendezvous::{Bytes, Peer, exchange};
use crate::access::{self, address_of};
use crate::buffer::check_lengths;
use crate::chip::copy::copy;
use crate::team::{Members, Ring};
use crate::{Destination, Element, Number, Pe, Team, op};

/// The bytes of stack into which a slice's incoming elements go, a chunk at a time.
const SCRATCH_SIZE: usize = 256;
/// From this size in bytes on, partners each combine half of a slice and swap the results later.
const LEAST_SPLIT: usize = 192;
/// Up to this size in bytes, the rounds' own bookkeeping would cost more than the data.
const SHORT: usize = 32;
/// Halving a whole SRAM this often leaves less than [`LEAST_SPLIT`].
const MOST_SPLITS: usize = 9;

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
    /// Rounds a length down to whole elements and doublewords. It is 0 where no mask does.
    mask: usize,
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
        let mask = if element.is_power_of_two() { !(element.max(16) - 1) } else { 0 };
        Self { mask, chunk: SCRATCH_SIZE / element * element, combine }
    }
}

/// Applies `operator` to runs of elements.
///
/// # Safety
/// The result is only given runs of `T` that may be read, and a result that may be written.
#[inline(always)]
pub(super) unsafe fn on_runs<T: Pod>(operator: impl Fn(T, T) -> T) -> impl Fn(Bytes, usize, usize) {
    move |result, mut left, mut right| {
        let (mut to, end) = (result.address, result.address + result.length);
        // Words go four at a time, in doublewords.
        if size_of::<T>() == 4 && (to | left | right) & 7 == 0 {
            let pair = |left: u64, right: u64| -> u64 {
                let [[a, b], [c, d]]: [[T; 2]; 2] = [cast(left), cast(right)];
                cast([operator(a, c), operator(b, d)])
            };
            let last = to + (result.length & !15);
            while to != last {
                // SAFETY: the caller's promise, and 16 aligned bytes are left.
                unsafe {
                    let (a, b) = (access::load(left), access::load(right));
                    let (c, d) = (access::load(left + 8), access::load(right + 8));
                    let (first, second) = (pair(a, b), pair(c, d));
                    access::store(to, first);
                    access::store(to + 8, second);
                }
                (to, left, right) = (to + 16, left + 16, right + 16);
            }
        }
        while to != end {
            // SAFETY: the caller's promise.
            unsafe { access::store(to, operator(access::load(left), access::load(right))) };
            [to, left, right] = [to, left, right].map(|address| address + size_of::<T>());
        }
    }
}

/// A member's part in the butterfly.
#[derive(Clone, Copy)]
struct Butterfly {
    members: Members,
    rank: usize,
    /// The power of two of members that take part.
    width: usize,
    /// How many pairs of ranks count as one.
    pairs: usize,
    place: usize,
}

impl Butterfly {
    #[inline(always)]
    fn new(members: Members, Ring { size, rank }: Ring) -> Self {
        let mut width = size;
        while width & (width - 1) != 0 {
            core::hint::cold_path();
            width &= width - 1;
        }
        let pairs = size - width;
        Self { members, rank, width, pairs, place: rank - pairs.min((rank + 1) >> 1) }
    }

    /// The other member of this one's pair, and whether this one sits the butterfly out.
    #[inline(always)]
    fn twin(self) -> Option<(Pe, bool)> {
        let rank = self.rank;
        // SAFETY: both ranks of a pair are members'.
        (rank < 2 * self.pairs).then(|| (unsafe { self.members.member(rank ^ 1) }, rank & 1 == 1))
    }

    /// The partner in the round for `bit`, which is below the width.
    #[inline(always)]
    fn partner(self, bit: usize) -> Pe {
        let place = self.place ^ bit;
        // SAFETY: a place below the width gives a rank below the size.
        unsafe { self.members.member(place + self.pairs.min(place)) }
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
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn reduce<T: Pod>(self, value: T, operator: impl Fn(T, T) -> T) -> T {
        let (members, ring) = self.parts();
        reduce_value(members, ring, value, operator)
    }

    /// [`reduce`](Self::reduce)s each element of `data` in place. An element has 256 bytes at most.
    #[inline]
    #[track_caller]
    pub fn reduce_slice<T: Pod>(self, data: impl Destination<T>, operator: impl Fn(T, T) -> T) {
        let data = Bytes::of_range::<T>(data.range());
        // SAFETY: a `Destination` may be read and written.
        unsafe { self.reduce_run(data, data.address, operator) }
    }

    /// [`reduce_slice`](Self::reduce_slice), but it leaves `source` alone and fills `destination`.
    /// The two must not overlap, unless they are the same on every member.
    ///
    /// # Panics
    /// If the lengths differ.
    #[inline]
    #[track_caller]
    pub fn reduce_into<T: Pod>(
        self,
        destination: impl Destination<T>,
        source: &[impl Element<T>],
        operator: impl Fn(T, T) -> T,
    ) {
        let range = destination.range();
        check_lengths(range.1, source.len());
        // SAFETY: a `Destination` may be read and written, and `source` is as long.
        unsafe { self.reduce_run(Bytes::of_range::<T>(range), address_of(source), operator) }
    }

    /// # Safety
    /// `data` is a run of `T` in SRAM that may be read and written, and as many lie at `source`.
    #[inline(always)]
    #[track_caller]
    unsafe fn reduce_run<T: Pod>(self, data: Bytes, source: usize, operator: impl Fn(T, T) -> T) {
        let (members, ring) = self.parts();
        // SAFETY: the caller's promise.
        unsafe {
            if (1..=SHORT).contains(&data.length) && ring.is_hypercube() {
                return reduce_short(members, ring, data, source, operator);
            }
            let combine = on_runs(operator);
            let Combiner { mask, chunk, combine } = Combiner::new::<T>(&combine);
            reduce_bytes(members, ring, data, source, (mask, chunk), combine);
        }
    }
}

#[inline(never)]
#[track_caller]
fn reduce_value<T: Pod>(
    members: Members,
    ring: Ring,
    mut value: T,
    operator: impl Fn(T, T) -> T,
) -> T {
    let butterfly = Butterfly::new(members, ring);
    let twin = butterfly.twin();
    // Twins swap before the first round, as `bit` 0, and again after the last.
    let mut bit = usize::from(twin.is_none());
    while bit < butterfly.width {
        let (partner, is_left) = match twin {
            Some((twin, _)) if bit == 0 => (twin, true),
            _ => (butterfly.partner(bit), butterfly.place & bit == 0),
        };
        let other = swap(partner, value);
        if let Some((_, true)) = twin {
            break;
        }
        let (left, right) = if is_left { (value, other) } else { (other, value) };
        value = operator(left, right);
        bit = (bit * 2).max(1);
    }
    if let Some((twin, sits_out)) = twin {
        let other = swap(twin, value);
        return if sits_out { other } else { value };
    }
    value
}

/// Gives `partner` a value, and returns the one that it gives.
#[inline]
#[track_caller]
fn swap<T: Pod>(partner: Pe, value: T) -> T {
    let (partner, mut other) = (Peer::new(partner), T::zeroed());
    let buffer = Bytes::of_mut(&mut other);
    // SAFETY: `other` is on the stack, any bytes are a `Pod`, and the partner offers a `T`'s size.
    unsafe {
        partner.offer(buffer);
        access::store(partner.accept(size_of::<T>()), value);
        partner.deliver();
        partner.await_delivery();
        access::load(buffer.address)
    }
}

/// The butterfly alone, for a team whose size is a power of two from 2 up.
///
/// # Safety
/// `data` is a run of `T` in SRAM, of 1 to [`SHORT`] bytes, that may be read and written, and as
/// many lie at `source`.
#[inline(never)]
#[track_caller]
unsafe fn reduce_short<T: Pod>(
    members: Members,
    ring: Ring,
    data: Bytes,
    mut source: usize,
    operator: impl Fn(T, T) -> T,
) {
    let mut scratch = Scratch::new();
    let incoming = Bytes { address: Bytes::of_mut(&mut scratch).address, ..data };
    let (peers, mut bit) = (members.peers(), 1);
    // SAFETY: the caller's promise, and flipping a bit below the size gives a member's rank.
    unsafe {
        loop {
            let partner = peers.at(ring.rank ^ bit);
            partner.offer(incoming);
            let is_left = ring.rank & bit == 0;
            let (left, right) =
                if is_left { (source, incoming.address) } else { (incoming.address, source) };
            partner.send(Bytes { address: source, ..data });
            (bit, source) = (bit * 2, data.address);
            partner.await_delivery();
            let mut offset = 0;
            loop {
                let result = operator(access::load(left + offset), access::load(right + offset));
                access::store(data.address + offset, result);
                offset += size_of::<T>();
                if offset == data.length {
                    break;
                }
            }
            if bit == ring.size {
                return;
            }
        }
    }
}

/// # Safety
/// `data` is a run of the combiner's elements in SRAM that may be read and written, and as many
/// lie at `source`.
#[inline(never)]
#[track_caller]
unsafe fn reduce_bytes(
    members: Members,
    ring: Ring,
    data: Bytes,
    source: usize,
    (mask, chunk): (usize, usize),
    combine: &dyn Fn(Bytes, usize, usize),
) {
    if ring.size == 1 {
        // SAFETY: the caller's promise.
        return unsafe { copy(data.address, source, data.length) };
    }
    let butterfly = Butterfly::new(members, ring);
    let twin = butterfly.twin();
    let mut scratch = Scratch::new();
    // What is given away is free until the results come back, so it can take the scratch's place.
    let mut spare = Bytes { length: chunk, ..Bytes::of_mut(&mut scratch) };
    let mut splits = [const { MaybeUninit::<(Pe, Bytes, Bytes)>::uninit() }; MOST_SPLITS];
    let (mut own, mut split_count) = (data, 0);
    // From the result to this member's operand, which is the source in the first round.
    let mut to_operand = source.wrapping_sub(data.address);
    // Twins meet before the first round, as `bit` 0.
    let mut bit = usize::from(twin.is_none());
    // SAFETY: every buffer is a run of whole elements within `data`, the source or the scratch,
    // and only splits that were written are read.
    unsafe {
        while bit < butterfly.width {
            let (mut partner, is_left) = (butterfly.partner(bit), butterfly.place & bit == 0);
            let (mut kept, mut given) = (own, own);
            let middle = (own.length / 2) & mask;
            if let (0, Some((twin, sits_out))) = (bit, twin) {
                core::hint::cold_path();
                partner = twin;
                if sits_out {
                    (kept.length, bit) = (0, butterfly.width);
                } else {
                    given.length = 0;
                }
            } else if middle >= LEAST_SPLIT / 2
                && let Some(split) = splits.get_mut(split_count)
            {
                let (lower, upper) = (own.part(0, middle), own.part(middle, usize::MAX));
                (kept, given) = if is_left { (lower, upper) } else { (upper, lower) };
                split.write((partner, kept, given));
                (own, split_count) = (kept, split_count + 1);
            }
            let mut scratch = spare;
            if to_operand != 0 && butterfly.pairs == 0 {
                // Nothing is in the destination yet.
                scratch = Bytes { length: data.length, ..kept };
            }
            if given.address != kept.address && given.length > spare.length {
                spare = given;
            }
            let Bytes { address: scratch, length: chunk } = scratch;
            loop {
                let (outgoing, result) = (given.part(0, chunk), kept.part(0, chunk));
                let operand = |bytes: Bytes| bytes.address.wrapping_add(to_operand);
                let sent = Bytes { address: operand(outgoing), ..outgoing };
                exchange(partner, sent, Bytes { address: scratch, ..result });
                let (left, right) =
                    if is_left { (operand(result), scratch) } else { (scratch, operand(result)) };
                combine(result, left, right);
                given = given.part(outgoing.length, usize::MAX);
                kept = kept.part(result.length, usize::MAX);
                if given.length | kept.length == 0 {
                    break;
                }
            }
            (bit, to_operand) = ((bit * 2).max(1), 0);
        }
        while split_count > 0 {
            split_count -= 1;
            let (partner, kept, given) = splits.get_unchecked(split_count).assume_init();
            exchange(partner, kept, given);
        }
        if let Some((twin, sits_out)) = twin {
            let (sent, filled) = if sits_out { (Bytes::NONE, data) } else { (data, Bytes::NONE) };
            exchange(twin, sent, filled);
        }
    }
}

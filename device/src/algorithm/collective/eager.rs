//! Reductions of up to a doubleword over all PEs, where their count is a power of two.
//!
//! They need no offers, which halves their time: each round of the butterfly has a slot of the
//! runtime's that the partner may always write. Successive reductions take turns with two slots,
//! since a partner can be one reduction ahead.

use core::sync::atomic::AtomicU32;

use bytemuck::{Pod, cast};

use super::bytes::Bytes;
use super::rendezvous::mismatch;
use crate::algorithm::ranks::Ring;
use crate::chip::access::{self, poll, store_last};
use crate::chip::address::{Base, LocalAddress, RemoteAddress, address_of};
use crate::chip::copy::copy_bytes;
use crate::chip::per_core::PerCore;
use crate::transport::mesh::identity::{my_pe, pe_count};
use crate::transport::mesh::route::Route;

module_role!(Eager);

/// Enough for 1,024 PEs.
const MOST_ROUNDS: usize = 10;
const MOST_BYTES: usize = 8;
/// Counting in offsets into the table of PEs spares each round a shift.
const WORD: usize = size_of::<usize>();

/// The data, and then its length, which is 0 until it has arrived.
#[repr(C, align(8))]
struct Slot([AtomicU32; 3]);

// SAFETY: zeros are valid atomics.
static SLOTS: [[Slot; 2]; MOST_ROUNDS] = unsafe { core::mem::zeroed() };
/// The offset of the slots that the next reduction uses.
static TURN: PerCore<usize> = PerCore::new(0);

/// Whether a reduction of `bytes` of `T` over this team can be eager.
#[inline(always)]
pub fn suits<T>(ring: Ring, bytes: usize) -> bool {
    let is_small = bytes <= MOST_BYTES && align_of::<T>() <= align_of::<Slot>();
    is_small && ring.size == pe_count() && ring.is_hypercube()
}

/// # Safety
/// The team [`suits`] a `T`, which is not empty.
#[inline(always)]
#[track_caller]
pub unsafe fn reduce_value<T: Pod>(ring: Ring, value: T, operator: impl Fn(T, T) -> T) -> T {
    // SAFETY: the team suits a `T`, which is not empty.
    unsafe {
        in_rounds(ring, value, move |own, other, is_left| in_order(own, other, is_left, &operator))
    }
}

/// For an operator that commutes, the compiler drops the choice.
#[inline(always)]
fn in_order<T>(own: T, other: T, is_left: bool, operator: &impl Fn(T, T) -> T) -> T {
    let (left, right) = if is_left { (own, other) } else { (other, own) };
    operator(left, right)
}

/// `combine` takes this member's value, the partner's, and whether the first is the left operand.
///
/// # Safety
/// As for [`reduce_value`].
#[inline(never)]
#[track_caller]
unsafe fn in_rounds<T: Pod>(ring: Ring, mut value: T, combine: impl Fn(T, T, bool) -> T) -> T {
    let mut round = Round::first(ring);
    loop {
        // SAFETY: a `T` that suits fits a slot, here and in the partner.
        let other = unsafe {
            access::store(round.there(), value);
            access::load(round.swap(size_of::<T>()))
        };
        value = combine(value, other, round.is_left());
        if !round.advance() {
            return value;
        }
    }
}

/// # Safety
/// The team [`suits`] `data`, which is a run of one or more `T` that may be read and written. As
/// many lie at `source`.
#[inline(always)]
#[track_caller]
pub unsafe fn reduce_run<T: Pod>(
    ring: Ring,
    Bytes { address, length }: Bytes,
    source: LocalAddress,
    operator: impl Fn(T, T) -> T,
) {
    // SAFETY: each access lies within the run at `address` or at `source`. Elements of a word or
    // more come alone or as a pair of words.
    unsafe {
        if size_of::<T>() < 4 {
            reduce_narrow(ring, Bytes { address, length }, source, operator);
        } else if size_of::<T>() > 4 || length == 4 {
            access::store(address, reduce_value(ring, access::load(source), operator));
        } else {
            let pair: [T; 2] = [access::load(source), access::load(source + 4)];
            let pair = in_rounds(ring, cast(pair), move |own: u64, other: u64, is_left| {
                let [[a, b], [c, d]]: [[T; 2]; 2] = [cast(own), cast(other)];
                cast([in_order(a, c, is_left, &operator), in_order(b, d, is_left, &operator)])
            });
            let [first, second]: [T; 2] = cast(pair);
            access::store(address, first);
            access::store(address + 4, second);
        }
    }
}

/// # Safety
/// As for [`reduce_run`].
#[inline(never)]
#[track_caller]
unsafe fn reduce_narrow<T: Pod>(
    ring: Ring,
    data: Bytes,
    mut source: LocalAddress,
    operator: impl Fn(T, T) -> T,
) {
    let mut round = Round::first(ring);
    // SAFETY: each access lies within `data`, the run at `source`, or a slot, which holds as much.
    unsafe {
        loop {
            copy_bytes(round.there(), source, data.length);
            let other = round.swap(data.length);
            let (left, right) = if round.is_left() { (source, other) } else { (other, source) };
            let mut offset = 0;
            // The run is not empty and fits a slot. Saying so lets the compiler unroll the loop.
            while offset < MOST_BYTES && (offset == 0 || offset != data.length) {
                let result = operator(access::load(left + offset), access::load(right + offset));
                access::store(data.address + offset, result);
                offset += size_of::<T>();
            }
            source = data.address;
            if !round.advance() {
                return;
            }
        }
    }
}

struct Round {
    ring: Ring,
    /// The bit of the rank in which the partner differs, times [`WORD`].
    bit: usize,
    slot: LocalAddress,
    base: Base,
}

impl Round {
    #[inline(always)]
    fn first(ring: Ring) -> Self {
        let slot = address_of(&SLOTS) + TURN.replace(TURN.get() ^ size_of::<Slot>());
        Self { ring, bit: WORD, slot, base: Self::base_of_partner(WORD) }
    }

    /// The team of all PEs runs up or down, and either way partners differ in the same bit.
    #[inline(always)]
    fn base_of_partner(bit: usize) -> Base {
        // SAFETY: the count is a power of two above the rank's bit.
        unsafe { Route::at_offset((my_pe().number() * WORD) ^ bit) }.base()
    }

    /// The partner's slot.
    #[inline(always)]
    fn there(&self) -> RemoteAddress {
        self.base + self.slot
    }

    /// Tells the partner that its slot is full, and returns this PE's once that is. Meanwhile it
    /// looks up the next partner.
    #[inline(always)]
    #[track_caller]
    fn swap(&mut self, length: usize) -> LocalAddress {
        // SAFETY: every PE has the slot at this address, and its length is an atomic after the
        // data.
        unsafe {
            store_last(self.there() + MOST_BYTES, length);
            self.base = Self::base_of_partner((self.bit * 2) & (self.ring.size * WORD - 1));
            let theirs = poll(self.slot + MOST_BYTES, |length: usize| length != 0);
            access::store(self.slot + MOST_BYTES, 0usize);
            if theirs != length {
                mismatch(length, theirs)
            }
        }
        self.slot
    }

    #[inline(always)]
    fn is_left(&self) -> bool {
        (self.ring.rank * WORD) & self.bit == 0
    }

    /// Moves on to the next round, if there is one.
    #[inline(always)]
    fn advance(&mut self) -> bool {
        self.bit *= 2;
        if self.bit == self.ring.size * WORD {
            return false;
        }
        self.slot += size_of::<[Slot; 2]>();
        true
    }
}

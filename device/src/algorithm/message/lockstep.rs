//! Small reductions and gathers among all PEs, with no messages.
//!
//! Like SHMEM's small reductions they are a butterfly, in which a partner writes straight into
//! statics at the same address. Unlike those, a PE that has to wait keeps messages moving.
//!
//! In each round, the two halves of a block of ranks swap what they have. The last block may be
//! short, and then each rank of its upper half serves several of the lower. So every rank hears
//! from at most one other in a round, and data is combined as in the tree of a `Schedule`.
//!
//! No PE can finish before all have started. So another is at most one collective ahead, and
//! successive ones take turns with two sets of statics.

use core::sync::atomic::AtomicU32;

use super::buffer::Buffer;
use super::progress::await_word;
use crate::chip::access::{self, store_last};
use crate::chip::address::{Base, LocalAddress, address_of};
use crate::chip::copy::copy;
use crate::chip::per_core::PerCore;
use crate::transport::mesh::identity::{my_pe, pe_count};
use crate::transport::mesh::route::Route;
use crate::transport::pe::Pe;

/// Enough for 1,024 PEs.
const MOST_ROUNDS: usize = 10;
/// The most that a reduction may have.
pub const MOST_REDUCED: usize = 8;
/// The most that a gather may have, from all PEs together.
pub const MOST_GATHERED: usize = 128;

/// Some other PE has called a different collective, or has passed a different length.
pub struct Mismatch;

#[repr(C, align(8))]
struct Words<const COUNT: usize>([AtomicU32; COUNT]);

impl<const COUNT: usize> Words<COUNT> {
    const fn new() -> Self {
        Self([const { AtomicU32::new(0) }; _])
    }
}

/// For each round and turn: 0, or what the partner says that it is doing.
static SIGNALS: Words<{ MOST_ROUNDS * 2 }> = Words::new();
/// For each signal, the partner's part of a reduction.
static OPERANDS: Words<{ MOST_ROUNDS * 2 * MOST_REDUCED / 4 }> = Words::new();
/// For each turn, the blocks of all PEs.
static GATHERED: Words<{ 2 * MOST_GATHERED / 4 }> = Words::new();
/// The offset of the next collective's first signal: 0 or 4.
static TURN: PerCore<usize> = PerCore::new(0);

/// Runs the butterfly on `state`. In each round, `give` may write to a partner's base before its
/// signal, and `take` follows this PE's own. Both get that signal's offset, which is 8 more in each
/// round, and `take` the round's bit.
#[inline(always)]
fn butterfly<State: Copy>(
    call: usize,
    mut state: State,
    give: impl Fn(State, Base, usize),
    take: impl Fn(State, usize, usize) -> State,
) -> Result<State, Mismatch> {
    let (me, count) = (my_pe().number(), pe_count());
    let (mut bit, mut offset, mut differences) = (1, TURN.replace(TURN.get() ^ 4), 0);
    // The last rank of this PE's block, if that is whole.
    let mut last = me;
    while bit < count {
        let (signal, mut partner) = (address_of(&SIGNALS) + offset, me ^ bit);
        last |= bit;
        let tell = |partner| {
            // SAFETY: each partner below is under the count, and every PE has the signal there.
            unsafe {
                let base = Route::to(Pe::new_unchecked(partner)).fixed_base();
                give(state, base, offset);
                store_last(base + signal, call);
            }
        };
        let upper_half = last + 1 - bit;
        if last < count {
            tell(partner);
        } else {
            core::hint::cold_path();
            while partner < if me < upper_half { count } else { upper_half } {
                tell(partner);
                partner += count - upper_half;
            }
        }
        if last < count || upper_half < count {
            // SAFETY: the signal is an atomic, which nobody writes again until this PE has started
            // another collective.
            unsafe {
                differences |= call ^ await_word(signal, 1);
                access::store(signal, 0usize);
            }
            state = take(state, bit, offset);
        }
        (bit, offset) = (bit * 2, offset + 8);
    }
    if differences == 0 { Ok(state) } else { Err(Mismatch) }
}

/// The combination of every PE's `value`, in their order. Only its first `bytes` count.
#[inline(always)]
pub fn reduce(
    value: u64,
    bytes: usize,
    combine: impl Fn(u64, u64) -> u64,
) -> Result<u64, Mismatch> {
    let operand = |offset| address_of(&OPERANDS) + offset * (MOST_REDUCED / 4);
    butterfly(
        1 + 2 * bytes,
        value,
        // SAFETY: every PE has an aligned operand for each signal.
        |value, base, offset| unsafe { access::store(base + operand(offset), value) },
        |value, bit, offset| {
            // SAFETY: there is an aligned operand for each signal.
            let other = unsafe { access::load(operand(offset)) };
            let is_left = my_pe().number() & bit == 0;
            let (left, right) = if is_left { (value, other) } else { (other, value) };
            combine(left, right)
        },
    )
}

/// Gathers each PE's `own` block, and returns where all of them lie until the next collective.
///
/// # Safety
/// `own` may be read, and the blocks of all PEs are at most [`MOST_GATHERED`] bytes.
#[inline(never)]
pub unsafe fn gather(own: &Buffer) -> Result<LocalAddress, Mismatch> {
    let all = address_of(&GATHERED) + TURN.get() * (MOST_GATHERED / 4);
    let (me, end_of_all) = (my_pe().number(), all.get() + own.bytes * pe_count());
    let start = all + me * own.bytes;
    // SAFETY: `own` may be read, and its place lies among the blocks.
    unsafe { Buffer::dense(start, own.bytes).fill_from(own) };
    butterfly(
        2 + 2 * own.bytes,
        // The blocks that this PE has so far.
        (start, own.bytes),
        // SAFETY: every PE has room for the blocks at the same address.
        |(start, bytes), base, _| unsafe { copy(base + start, start, bytes) },
        |(start, bytes), bit, offset| {
            let half = own.bytes << (offset / 8);
            let start = if me & bit == 0 { start } else { start.wrapping_sub(half) };
            (start, (bytes + half).min(end_of_all - start.get()))
        },
    )?;
    Ok(all)
}

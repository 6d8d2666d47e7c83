//! Barriers, small reductions and small gathers among all PEs, with no messages.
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
/// signal, and `take` follows this PE's own. Both get the round's bit and its signal's offset.
#[inline(always)]
fn butterfly<State>(
    call: usize,
    state: &mut State,
    give: impl Fn(&State, Base, usize, usize),
    take: impl Fn(&mut State, usize, usize),
) -> Result<(), Mismatch> {
    let (me, count) = (my_pe().number(), pe_count());
    let (mut bit, mut offset, mut differences) = (1, TURN.replace(TURN.get() ^ 4), 0);
    while bit < count {
        let signal = address_of(&SIGNALS) + offset;
        let tell = |partner| {
            // SAFETY: each partner below is under the count, and every PE has the signal there.
            unsafe {
                let base = Route::to(Pe::new_unchecked(partner)).base();
                give(state, base, bit, offset);
                store_last(base + signal, call);
            }
        };
        let last = me | bit | (bit - 1);
        let has_partner = if last < count {
            tell(me ^ bit);
            true
        } else {
            core::hint::cold_path();
            let upper_half = last + 1 - bit;
            let mut partner = me ^ bit;
            while partner < if me < upper_half { count } else { upper_half } {
                tell(partner);
                partner += count - upper_half;
            }
            upper_half < count
        };
        if has_partner {
            // SAFETY: the signal is an atomic.
            differences |= call ^ unsafe { await_word(signal) };
            // SAFETY: nobody writes it again until this PE has started another collective.
            unsafe { access::store(signal, 0usize) };
            take(state, bit, offset);
        }
        (bit, offset) = (bit * 2, offset + 8);
    }
    if differences == 0 { Ok(()) } else { Err(Mismatch) }
}

/// Waits until every PE has called it.
#[inline(never)]
pub fn barrier() -> Result<(), Mismatch> {
    butterfly(1, &mut (), |_, _, _, _| {}, |_, _, _| {})
}

/// Makes `value` the combination of that of all PEs, in their order. `combine` makes its second
/// argument the combination of both, of which only the first `bytes` count.
#[inline(always)]
pub fn reduce(
    value: &mut u64,
    bytes: usize,
    combine: impl Fn(&u64, &mut u64),
) -> Result<(), Mismatch> {
    let operand = |offset| address_of(&OPERANDS) + offset * (MOST_REDUCED / 4);
    butterfly(
        2 + 4 * bytes,
        value,
        // SAFETY: every PE has an aligned operand for each signal.
        |&value, base, _, offset| unsafe { access::store(base + operand(offset), value) },
        |value, bit, offset| {
            // SAFETY: there is an aligned operand for each signal.
            let mut other = unsafe { access::load(operand(offset)) };
            if my_pe().number() & bit == 0 {
                core::mem::swap(value, &mut other);
            }
            combine(&other, value);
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
    let (me, total) = (my_pe().number(), own.bytes * pe_count());
    let start = me * own.bytes;
    // SAFETY: `own` may be read, and its place lies within the total.
    unsafe { Buffer::dense(all + start, own.bytes).fill_from(*own) };
    butterfly(
        3 + 4 * own.bytes,
        &mut (),
        |_, base, bit, _| {
            let start = (me & !(bit - 1)) * own.bytes;
            let (half, bytes) = (all + start, (bit * own.bytes).min(total - start));
            // SAFETY: every PE has the blocks there, and the length is cut to their end.
            unsafe { copy(base + half, half, bytes) }
        },
        |_, _, _| {},
    )?;
    Ok(all)
}

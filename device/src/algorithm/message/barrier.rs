//! The barrier of all PEs, with no messages. As in SHMEM's, a PE signals three others in each
//! round, further off than before. Unlike there, one that has to wait keeps messages moving.

use core::sync::atomic::AtomicU32;

use super::progress::{await_late_word, await_word};
use crate::chip::access::{self, store_last};
use crate::chip::address::{Address, RemoteAddress, address_of};
use crate::chip::per_core::PerCore;
use crate::transport::mesh::identity::{my_pe, pe_count};
use crate::transport::mesh::route::Route;
use crate::transport::pe::Pe;

/// Enough for 1,024 PEs.
const MOST_ROUNDS: usize = 5;
const ALL_SIGNALS: usize = 0x01_0101;

#[repr(C, align(8))]
struct Round {
    /// The three bytes to set. Where there are too few PEs, some are this PE's.
    targets: [PerCore<RemoteAddress>; 3],
    is_last: PerCore<u32>,
    /// A byte for each signal. Successive barriers take turns with the two words, since another
    /// PE can be one barrier ahead.
    arrived: [AtomicU32; 2],
}

static ROUNDS: [Round; MOST_ROUNDS] = [const {
    Round {
        targets: [const { PerCore::new(Address::NULL) }; _],
        is_last: PerCore::new(0),
        arrived: [const { AtomicU32::new(0) }; _],
    }
}; _];
/// The offset of the word that the next barrier uses: 0 or 4.
static TURN: PerCore<usize> = PerCore::new(0);

#[cold]
#[inline(never)]
fn plan() {
    let (me, count, mut distance) = (my_pe().number(), pe_count(), 1);
    for round in &ROUNDS {
        let step = distance;
        for (signal, target) in round.targets.iter().enumerate() {
            let ahead = if distance < count { me + distance } else { me };
            // SAFETY: `ahead` is below twice the count.
            let pe = unsafe { Pe::new_unchecked(ahead.checked_sub(count).unwrap_or(ahead)) };
            target.set(Route::to(pe).base() + (address_of(&round.arrived) + signal));
            distance += step;
        }
        round.is_last.set((distance >= count).into());
    }
}

/// Waits until every PE has called it.
#[inline(never)]
pub fn barrier() {
    if ROUNDS[0].targets[0].get() == Address::NULL {
        plan();
    }
    let (turn, mut next) = (TURN.replace(TURN.get() ^ 4), ROUNDS.as_ptr());
    loop {
        // SAFETY: one of the rounds is the last. Each target is a byte of some PE's atomics, and
        // nobody writes this PE's word again until it has started another barrier.
        unsafe {
            let round = &*next;
            let target = |signal: usize| round.targets[signal].get() + turn;
            let (first, second, third) = (target(0), target(1), target(2));
            store_last(first, 1u8);
            access::store(second, 1u8);
            access::store(third, 1u8);
            let arrived = address_of(&round.arrived) + turn;
            await_word(arrived, ALL_SIGNALS);
            access::store(arrived, 0u32);
            if round.is_last.get() != 0 {
                return;
            }
            next = next.add(1);
        }
    }
}

/// A barrier for one use, in as little code as may be, since every MPI program ends with it. A
/// token goes twice round the ring, from PE 0.
#[inline(never)]
pub fn last_barrier() {
    /// How often the token has come here.
    static LAPS: AtomicU32 = AtomicU32::new(0);

    let (laps, next) = (address_of(&LAPS), Route::to(my_pe().next()).base());
    for lap in 1..3 {
        // SAFETY: every PE has the atomic at this address.
        unsafe {
            await_late_word(laps, lap - usize::from(my_pe() == Pe::FIRST));
            store_last(next + laps, lap);
        }
    }
}

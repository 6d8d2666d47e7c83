//! Barriers. Both kinds disseminate: in each round a PE signals one twice as far off as before.

use core::sync::atomic::AtomicI32;

use super::rendezvous::Bytes;
use crate::access::{self, address_of};
use crate::delivery::{self, Route};
use crate::per_core::PerCore;
use crate::{Pe, Team, pe};

/// Enough for 1,024 PEs.
const MOST_ROUNDS: usize = 10;

/// How many barriers of all PEs this one has entered.
static EPOCH: PerCore<i32> = PerCore::new(0);
/// The epoch of the PE that signals this one in each round, which can be one barrier ahead.
static ARRIVED: [AtomicI32; MOST_ROUNDS] = [const { AtomicI32::new(0) }; MOST_ROUNDS];

#[inline(never)]
pub fn barrier_all() {
    delivery::quiet();
    sync_all();
}

#[inline]
pub fn sync_all() {
    let epoch = EPOCH.get().wrapping_add(1);
    EPOCH.set(epoch);
    let world = Team::world();
    let (mut distance, mut slot) = (1, address_of(&ARRIVED));
    while distance < pe::count() {
        // SAFETY: the rank is a PE's number, and `ARRIVED` has a slot for every round.
        unsafe {
            let partner = Pe::new_unchecked(world.rank_after(distance));
            access::store_last(Route::to(partner).base() + slot, epoch);
            access::poll(slot, |arrived: i32| arrived.wrapping_sub(epoch) >= 0);
        }
        distance *= 2;
        slot += size_of::<AtomicI32>();
    }
}

impl Team {
    /// Waits until every member has called it and everything that they sent before has arrived.
    #[inline]
    #[track_caller]
    pub fn barrier(self) {
        delivery::quiet();
        self.sync();
    }

    /// Waits until every member has called it. Their puts may still be on the way.
    #[track_caller]
    pub fn sync(self) {
        if self.size() == pe::count() {
            return sync_all();
        }
        let mut distance = 1;
        while distance < self.size() {
            // SAFETY: both ranks are members', and an empty buffer is never written.
            unsafe {
                let after = self.peer(self.rank_after(distance));
                let before = self.peer(self.rank_before(distance));
                after.offer(Bytes::NONE);
                before.accept(0);
                before.deliver();
                after.await_delivery();
            }
            distance *= 2;
        }
    }
}

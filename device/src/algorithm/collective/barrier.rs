//! Barriers. Both kinds disseminate: in each round a PE signals PEs further off than before.
//!
//! The barrier of all PEs signals three at a time, so 16 PEs take two rounds. The host plans
//! which.

use core::mem::offset_of;
use core::sync::atomic::{AtomicU32, Ordering};

use eshmem_contract::launch::{BarrierPlan, BarrierRound};

use super::bytes::Bytes;
use super::rendezvous::Peers;
use crate::algorithm::ranks::{Members, Ring};
use crate::chip::address::{LocalAddress, address_of};
use crate::chip::instruction::routine;
use crate::transport::mesh::confirm::{
    confirm_from, confirming_routine, first_link_for_third_parties,
};
use crate::transport::mesh::fixed::FIXED;
use crate::transport::mesh::identity::pe_count;
use crate::transport::mesh::quiet::quiet_all_but_listed;
use crate::transport::mesh::route::{END_OF_LIST, empty_list};
use crate::transport::mesh::table::__eshmem_pe_table;
use crate::transport::{Backend, Transport};

/// The words of a [`BarrierPlan`].
#[repr(C, align(8))]
struct Plan([AtomicU32; size_of::<BarrierPlan>() / 4]);

#[unsafe(export_name = "__eshmem_barrier_plan")]
static PLAN: Plan = Plan([const { AtomicU32::new(0) }; _]);

// The routine has these offsets.
const _: () = assert!(offset_of!(BarrierPlan, all_signals) == 6 * 8);
const _: () =
    assert!(size_of::<BarrierRound>() == 3 * 8 && offset_of!(BarrierRound, arrived) == 16);

/// A number below 32 that tells the next barrier of all PEs from the one after it. It is the same
/// on PEs that have passed equally many.
#[inline(always)]
pub fn barrier_turn() -> usize {
    PLAN.0[offset_of!(BarrierPlan, turn) / 4].load(Ordering::Relaxed) as usize
}

/// Where the [`BarrierPlan`] lies. The barrier that keeps messages moving follows it too.
#[inline(always)]
pub fn barrier_plan() -> LocalAddress {
    address_of(&PLAN)
}

#[inline]
#[role(Quiet)]
pub fn barrier_all() {
    quiet_all_but_listed();
    // SAFETY: it is the link to the list's first word, or its end.
    unsafe { confirm_and_meet(first_link_for_third_parties()) }
}

/// `barrier_all` as one call, for where its size matters more than its speed.
#[inline(never)]
pub fn small_barrier_all() {
    barrier_all();
}

#[inline(always)]
pub fn sync_all() {
    // SAFETY: it is the list's end.
    unsafe { confirm_and_meet(END_OF_LIST) }
}

/// Ends a routine with the barrier's rounds. Each wait is followed at once by the next signals or
/// by the return, and all else is done while signals are on their way.
macro_rules! with_rounds {
    (
        $routine:ident! { $($head:tt)* }
        symbols [$($symbol:ident),*]
        $(before $before:tt)?
        exit $exit:literal
    ) => {
        $routine! {
            $($head)*
            symbols [PLAN $(, $symbol)*]
            registers [
                round = r0, all_signals = r6, turn = r7, next_turn = r1, arrived = r1,
                target_1 = r2, target_2 = r3, target_3 = r4, next_round = r5, waited_for = r12,
            ]
            $(before $before)?
            "first_signals:"
            "    mov round, %low(PLAN)"
            "    ldrd all_signals, [round, #6]"
            "    ldrd target_1, [round, #0]"
            "    ldrd target_3, [round, #1]"
            "    strb all_signals, [target_1, turn]"
            "    strb all_signals, [target_2, turn]"
            "    strb all_signals, [target_3, turn]"
            // The lowest byte of this difference is the offset of the other word.
            "    sub next_turn, all_signals, turn"
            "    strb next_turn, [round, #52]"
            "look_ahead:"
            "    add waited_for, round, turn"
            "    add round, next_round, #0"
            "    bne next_signals"
            "last_wait:"
            "    ldr arrived, [waited_for]"
            "    sub arrived, arrived, all_signals"
            "    bne last_wait"
            "    str arrived, [waited_for]"
            $exit
            "next_signals:"
            "    ldrd target_1, [round, #0]"
            "    ldrd target_3, [round, #1]"
            "wait:"
            "    ldr arrived, [waited_for]"
            "    sub arrived, arrived, all_signals"
            "    bne wait"
            "    strb all_signals, [target_1, turn]"
            "    strb all_signals, [target_2, turn]"
            "    strb all_signals, [target_3, turn]"
            "    str arrived, [waited_for]"
            "    b look_ahead"
        }
    };
}

with_rounds! {
    routine! {
        /// All that a program needs if it never puts.
        #[role(Wait)]
        fn meet();
    }
    symbols []
    exit "    rts"
}

with_rounds! {
    confirming_routine! {
        /// Beyond what a quiet writes, it writes only the atomics of `PLAN`, which every PE has at
        /// the same address.
        ///
        /// # Safety
        /// `first` is the link to the list's first word, or its end.
        #[role(Wait, Internal)]
        fn confirm_and_meet(first: usize);
    }
    symbols [meet, confirm_then_meet]
    before [
        ".when_zero meet"
        ".when_small confirm_then_meet"
        "    sub test, link, #0"
        "    beq first_signals"
    ]
    exit "    jr onward"
}

/// [`confirm_and_meet`], with no second copy of a quiet's loop.
///
/// # Safety
/// As for that.
#[optimize(size)]
unsafe extern "C" fn confirm_then_meet(first: usize) {
    // SAFETY: `first` is the list's first link. The rounds write only the atomics of `PLAN`.
    unsafe {
        confirm_from(first);
        meet();
    }
}

#[inline(always)]
#[track_caller]
pub fn barrier(members: Members, ring: Ring) {
    if ring.size == pe_count() {
        return barrier_all();
    }
    Backend::quiet();
    sync_members(members, ring);
}

#[inline(always)]
#[track_caller]
pub fn sync(members: Members, ring: Ring) {
    if ring.size == pe_count() { sync_all() } else { sync_members(members, ring) }
}

#[inline(never)]
#[track_caller]
fn sync_members(members: Members, ring: Ring) {
    let (peers, mut distance) = (Peers::of(members), 1);
    while distance < ring.size {
        // SAFETY: both ranks are members', and an empty buffer is never written.
        unsafe {
            let after = peers.at(ring.after(distance));
            after.offer(Bytes::NONE);
            let before = peers.at(ring.before(distance));
            before.accept(0);
            before.deliver();
            after.await_delivery();
        }
        distance *= 2;
    }
}

//! Barriers. Both kinds disseminate: in each round a PE signals PEs further off than before.
//!
//! The barrier of all PEs signals three at a time, so 16 PEs take two rounds.

use core::mem::offset_of;
use core::sync::atomic::{AtomicU32, Ordering};

use eshmem_contract::launch;

use super::bytes::Bytes;
use super::rendezvous::Peers;
use crate::algorithm::ranks::{Members, Ring};
use crate::chip::instruction::routine;
use crate::transport::mesh::identity::pe_count;
use crate::transport::mesh::table::__eshmem_pe_table;
use crate::transport::{Backend, Transport};

/// Enough for 1,024 PEs.
const MOST_ROUNDS: usize = 5;

#[repr(C, align(8))]
struct Round {
    /// The addresses of the three bytes to set. Where there are too few PEs, some are this PE's.
    targets: [AtomicU32; 3],
    /// The address of the next round, or 0.
    next: AtomicU32,
    /// A byte for each signal. Successive barriers take turns with the two words, since another
    /// PE can be one barrier ahead.
    arrived: [AtomicU32; 2],
}

#[repr(C)]
struct Plan {
    rounds: [Round; MOST_ROUNDS],
    /// The sum of the offsets of a round's two words, which is also the value of a signal. It is 0
    /// before the first barrier, and so is `turn`.
    both_turns: AtomicU32,
    /// The offset in a round of the word that the next barrier uses.
    turn: AtomicU32,
}

const _: () = assert!(offset_of!(Plan, both_turns) == 120 && launch::ADDRESS == 5 * 8);

// SAFETY: zeros are valid atomics.
static PLAN: Plan = unsafe { core::mem::zeroed() };

/// A number below 32 that tells the next barrier of all PEs from the one after it. It is the same
/// on PEs that have passed equally many.
#[inline(always)]
pub fn barrier_turn() -> usize {
    PLAN.turn.load(Ordering::Relaxed) as usize
}

#[inline]
#[role(Quiet)]
pub fn barrier_all() {
    Backend::quiet();
    sync_all();
}

/// `barrier_all` as one call, for where its size matters more than its speed.
#[inline(never)]
pub fn small_barrier_all() {
    barrier_all();
}

#[inline(always)]
pub fn sync_all() {
    // SAFETY: it writes only the atomics of `PLAN`, which every PE has at the same address.
    unsafe { meet_all() }
}

routine! {
    /// What can wait is done while the signals are on their way.
    #[role(Wait)]
    fn meet_all();
    symbols [PLAN, __eshmem_pe_table]
    registers [
        round = r0, both_turns = r6, turn = r7, next_turn = r1,
        target_1 = r2, target_2 = r3, target_3 = r4, next_round = r5,
        plan = r2, all_signals = r3, arrived = r2,
        // While it plans.
        pe = r2, pe_count = r3, step = r4, distance = r5, signal = r1, target = r6,
        spare = r7, following = r1, link = r6, test = r4,
    ]
    "again:"
    "    mov round, %low(PLAN)"
    "    ldrd both_turns, [round, #15]"
    "run_round:"
    "    ldrd target_1, [round, #0]"
    "    sub next_turn, both_turns, turn"
    "    beq make_plan"
    "    strb both_turns, [target_1, turn]"
    "    ldrd target_3, [round, #1]"
    "    strb both_turns, [target_2, turn]"
    "    strb both_turns, [target_3, turn]"
    "    mov plan, %low(PLAN)"
    "    str next_turn, [plan, #31]"
    "    mov all_signals, #0x2424"
    "    movt all_signals, #0x24"
    "wait:"
    "    ldr arrived, [round, turn]"
    "    sub arrived, arrived, all_signals"
    "    bne wait"
    "    str arrived, [round, turn]"
    "    add round, next_round, #0"
    "    bne run_round"
    "    rts"
    // The first barrier fills in the rounds. `arrived` is at offsets 16 and 20, which add up to
    // 0x24.
    "make_plan:"
    "    mov both_turns, #0x24"
    "    mov turn, #16"
    "    strd both_turns, [round, #15]"
    "    mov distance, #1"
    "plan_round:"
    "    mov step, distance"
    "    mov signal, #0"
    // The launch block is the sixth doubleword of SRAM.
    "    ldrd pe, [signal, #5]"
    "plan_signal:"
    // The PE that far round the ring; or this one, if that is a whole lap or more.
    "    add target, pe, distance"
    "    sub spare, target, pe_count"
    "    movgteu target, spare"
    "    sub spare, distance, pe_count"
    "    movgteu target, pe"
    // Its base, plus this round's address and the signal's byte.
    "    lsl target, target, #2"
    "    mov spare, %low(__eshmem_pe_table)"
    "    ldr target, [target, spare]"
    "    lsr target, target, #20"
    "    lsl target, target, #20"
    "    add target, target, round"
    "    add target, target, signal"
    "    lsl spare, signal, #2"
    "    str target, [round, spare]"
    "    add distance, distance, step"
    "    add signal, signal, #1"
    "    sub link, signal, #3"
    "    bne plan_signal"
    // The link is now 0, and stays so in the last round.
    "    add following, round, #24"
    "    sub test, distance, pe_count"
    "    movltu link, following"
    "    str link, [round, #3]"
    "    mov round, following"
    "    bltu plan_round"
    "    b again"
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

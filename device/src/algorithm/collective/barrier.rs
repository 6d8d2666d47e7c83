//! Barriers. Both kinds disseminate: in each round a PE signals PEs further off than before.
//!
//! The barrier of all PEs signals three at a time, so 16 PEs take two rounds.

use core::mem::offset_of;
use core::sync::atomic::{AtomicU32, Ordering};

use super::bytes::Bytes;
use super::rendezvous::Peers;
use crate::algorithm::ranks::{Members, Ring};
use crate::chip::instruction::routine;
use crate::chip::mailbox::LAUNCH;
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

const _: () = assert!(offset_of!(Plan, both_turns) == 120);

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
    symbols [PLAN, LAUNCH, __eshmem_pe_table]
    "again:"
    "    mov r0, %low(symbol0)"
    "    ldrd r6, [r0, #15]"
    "round:"
    "    ldrd r2, [r0, #0]"
    "    sub r1, r6, r7"
    "    beq plan"
    "    strb r6, [r2, r7]"
    "    ldrd r4, [r0, #1]"
    "    strb r6, [r3, r7]"
    "    strb r6, [r4, r7]"
    "    mov r2, %low(symbol0)"
    "    str r1, [r2, #31]"
    "    mov r3, #0x2424"
    "    movt r3, #0x24"
    "wait:"
    "    ldr r2, [r0, r7]"
    "    sub r2, r2, r3"
    "    bne wait"
    "    str r2, [r0, r7]"
    "    add r0, r5, #0"
    "    bne round"
    "    rts"
    // r2 is this PE, r3 the count, r4 the round's step, r5 the distance, r1 the signal.
    "plan:"
    "    mov r6, #0x24"
    "    mov r7, #16"
    "    strd r6, [r0, #15]"
    "    mov r2, %low(symbol1)"
    "    ldrd r2, [r2]"
    "    mov r5, #1"
    "plan_round:"
    "    mov r4, r5"
    "    mov r1, #0"
    "plan_signal:"
    "    add r6, r2, r5"
    "    sub r7, r6, r3"
    "    movgteu r6, r7"
    "    sub r7, r5, r3"
    "    movgteu r6, r2"
    "    lsl r6, r6, #2"
    "    mov r7, %low(symbol2)"
    "    ldr r6, [r6, r7]"
    "    lsr r6, r6, #20"
    "    lsl r6, r6, #20"
    "    add r6, r6, r0"
    "    add r6, r6, r1"
    "    lsl r7, r1, #2"
    "    str r6, [r0, r7]"
    "    add r5, r5, r4"
    "    add r1, r1, #1"
    "    sub r6, r1, #3"
    "    bne plan_signal"
    "    add r1, r0, #24"
    "    sub r4, r5, r3"
    "    movltu r6, r1"
    "    str r6, [r0, #3]"
    "    mov r0, r1"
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

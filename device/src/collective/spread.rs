//! Each member writes a block straight into every destination.
//!
//! It is the [rendezvous](super::rendezvous) with all members at once. For small blocks the loops'
//! own instructions are the whole cost, so those for the team of all PEs are in assembly.

use core::mem::offset_of;

use super::rendezvous::{Bytes, mismatch};
use crate::access::copy_bytes;
use crate::chip::copy::copy;
use crate::chip::routine;
use crate::delivery::{__eshmem_pe_table, Inbox};
use crate::start::LAUNCH;
use crate::team::{Members, Ring};

/// Copies `source`, moved on by `step` bytes for each rank, to `start` in every destination.
///
/// # Safety
/// As for [`write_to_all`], and the copies stay inside both buffers. Unless `step` is 0, it is a
/// member's share of `all`, and `start` is that of this member's.
#[inline(always)]
#[track_caller]
pub unsafe fn spread(
    members: Members,
    ring: Ring,
    all: Bytes,
    start: usize,
    source: Bytes,
    step: usize,
) {
    if !members.are_all_pes(ring) {
        // SAFETY: the caller's promise.
        return unsafe { spread_in_team(members, ring, all, start, source, step) };
    }
    let (from, span) =
        if step == 0 { (source.address, 0) } else { (source.address + start, all.length) };
    let expected = Bytes { address: 0, ..all }.as_offer();
    let is_short = source.length == 8 && (from | start) & 7 == 0;
    let short = if is_short { expected } else { 1 };
    // SAFETY: the caller's promise.
    let odd = unsafe {
        spread_in_world(all.as_offer(), from, source.length, step, start, span, short, expected)
    };
    if odd != 0 {
        mismatch(all.length, odd >> 16)
    }
}

const _: () = assert!(size_of::<Inbox>() == 8 && offset_of!(Inbox, delivered) == 4);

routine! {
    /// `from` is the block for this PE, and `span` what a lap of the ring adds to it. `expected` is
    /// the offer without its address. So is `short`, if blocks are single aligned doublewords, and
    /// otherwise it is 1. It returns 0, or an offer that is not as expected.
    fn spread_in_world(
        offer: usize, from: usize, length: usize, step: usize, start: usize, span: usize,
        short: usize, expected: usize
    ) -> usize;
    symbols [__eshmem_pe_table, LAUNCH, copy]
    "    mov r23, r1"
    "    mov r24, r6"
    "    mov r26, r7"
    "    mov r6, %low(symbol1)"
    "    ldrd r6, [r6]"
    "    mov r1, %low(symbol0)"
    // r20 and r21 are the next PE's word and inbox, r17 is the first inbox, and r22 where to stop.
    "    lsl r7, r7, #2"
    "    lsl r6, r6, #2"
    "    add r17, r1, r7"
    "    add r20, r1, r6"
    "    lsl r6, r6, #1"
    "    add r21, r17, r6"
    "    lsl r7, r7, #1"
    "    add r22, r17, r7"
    "    mov r19, #0"
    "    movt r19, #0xfff0"
    "offer:"
    "    ldr r6, [r1], #1"
    "    mov r27, lr"
    "    and r6, r6, r19"
    "    str r0, [r6, r21]"
    "    sub r6, r1, r17"
    "    bne offer"
    "    add r18, r21, #4"
    "    mov r25, #0x8007"
    "    movt r25, #0xffff"
    "    mov r12, #0xff"
    "send:"
    "    ldr r1, [r20], #1"
    "accept:"
    "    ldr r6, [r21]"
    "    and r1, r1, r19"
    "    eor r0, r6, r24"
    "    and r7, r0, r25"
    "    bne general"
    "    str r7, [r21], #2"
    "    ldrd r6, [r23], r3"
    "    add r0, r0, r1"
    "    strd r6, [r0, r4]"
    "sent:"
    "    strb r12, [r1, r18]"
    "    sub r7, r21, r22"
    "    bne send"
    // The ring goes on from PE 0 up to this one.
    "    sub r22, r18, #4"
    "    sub r7, r21, r22"
    "    mov r20, %low(symbol0)"
    "    mov r21, r17"
    "    beq wait"
    "    sub r23, r23, r5"
    "    sub r7, r21, r22"
    "    bne send"
    "wait:"
    "    mov r2, %low(symbol1)"
    "    ldr r2, [r2, #1]"
    "    add r1, r17, #4"
    "await:"
    "    ldr r0, [r1]"
    "    lsl r0, r0, #24"
    "    bgte await"
    "    strb r7, [r1], #8"
    "    sub r2, r2, #1"
    "    bne await"
    "    mov r0, #0"
    "    jr r27"
    "general:"
    "    sub r0, r6, #0"
    "    beq accept"
    "    eor r6, r6, r26"
    "    lsr r7, r6, #15"
    "    bne odd"
    "    str r7, [r21], #2"
    "    add r0, r6, r1"
    "    add r0, r0, r4"
    "    mov r16, r1"
    "    mov r1, r23"
    "    add r23, r23, r3"
    "    sub sp, sp, #16"
    "    strd r2, [sp]"
    "    strd r4, [sp, #1]"
    "    bl symbol2"
    "    ldrd r4, [sp, #1]"
    "    ldrd r2, [sp], #2"
    "    mov r1, r16"
    "    b sent"
    "odd:"
    "    jr r27"
}

/// # Safety
/// As for [`spread`].
#[inline(never)]
#[track_caller]
unsafe fn spread_in_team(
    members: Members,
    ring: Ring,
    all: Bytes,
    start: usize,
    source: Bytes,
    step: usize,
) {
    let mut offset = if step == 0 { 0 } else { start };
    // SAFETY: the caller's promise, and the ranks come round the ring from this member's own.
    unsafe {
        write_to_all(members, ring, all, |_, to| {
            copy_bytes(to + start, source.address + offset, source.length);
            offset = if offset + step == all.length { 0 } else { offset + step };
        });
    }
}

/// Calls `write` with each member's rank and the address of its destination, round the ring from
/// this one.
///
/// # Safety
/// `destination` is in SRAM and may be written. `write` stays within its length.
#[inline(always)]
#[track_caller]
pub unsafe fn write_to_all(
    members: Members,
    ring: Ring,
    destination: Bytes,
    mut write: impl FnMut(usize, usize),
) {
    let peers = members.peers();
    // SAFETY: every rank is a member's.
    let peer = |rank| unsafe { peers.at(rank) };
    if ring.size > 1 {
        // SAFETY: the caller's promise; every offer is awaited below.
        ring.for_others(|rank| unsafe { peer(rank).offer(destination) });
    }
    write(ring.rank, destination.address);
    if ring.size > 1 {
        ring.for_others(|rank| {
            let receiver = peer(rank);
            write(rank, receiver.accept(destination.length));
            receiver.deliver();
        });
        ring.for_others(|rank| peer(rank).await_delivery());
    }
}

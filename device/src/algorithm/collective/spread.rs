//! Each member writes a block straight into every destination.
//!
//! It is the [rendezvous](super::rendezvous) with all members at once. For small blocks the loops'
//! own instructions are the whole cost, so those for the team of all PEs are in assembly.

use core::mem::offset_of;

use super::bytes::Bytes;
use super::rendezvous::{LENGTH_SHIFT, Peers, mismatch, offer_of};
use crate::algorithm::ranks::{Members, Ring};
use crate::chip::address::{Address, Base, LocalAddress, RemoteAddress};
use crate::chip::copy::{copy_bytes, copy_routine};
use crate::chip::instruction::routine;
use crate::transport::mesh::fixed::{FIXED, Fixed};
use crate::transport::mesh::table::{__eshmem_pe_table, Inbox, inbox};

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
        // SAFETY: `spread_in_team` has this function's conditions, and gets the same arguments.
        return unsafe { spread_in_team(members, ring, all, start, source, step) };
    }
    let Bytes { address: from, length } = source;
    let method = match length {
        _ if !(from.get() | start).is_multiple_of(8) => ANY_BLOCKS,
        8 => DOUBLEWORDS,
        _ if length.is_multiple_of(PASS_BYTES) => length | ANY_BLOCKS,
        _ => ANY_BLOCKS,
    };
    let (offer, expected) = (offer_of(all), offer_of(Bytes { address: Address::NULL, ..all }));
    let end = inbox(ring.size);
    // SAFETY: the team is all PEs, whose inboxes end at `end`. `all` is in SRAM and may be written,
    // the copies stay inside both buffers, and `method` is what their alignments allow.
    let unexpected =
        unsafe { spread_in_world(offer, from, length, step, start, end, method, expected) };
    if unexpected != 0 {
        mismatch(all.length, unexpected >> LENGTH_SHIFT)
    }
}

/// What one pass of the copy loop moves.
const PASS_BYTES: usize = 32;
/// The method for blocks that are one aligned doubleword.
const DOUBLEWORDS: usize = 0;
/// The method for all others. Aligned ones that fill whole passes of the copy loop add their
/// length.
const ANY_BLOCKS: usize = 1;

const _: () = assert!(size_of::<Inbox>() == 8 && offset_of!(Inbox, delivered) == 4);
const _: () = assert!(offset_of!(Fixed, first_inbox) == 16);

routine! {
    /// `end` is that of the inboxes, and `expected` is the offer without its address. It returns 0,
    /// or an offer that is not as expected.
    fn spread_in_world(
        offer: usize, from: LocalAddress, length: usize, step: usize, start: usize,
        end: LocalAddress, method: usize, expected: usize
    ) -> usize;
    symbols [__eshmem_pe_table, FIXED, copy_routine]
    // r16 and r17 are the first inbox and this PE's. r20 and r21 are the next PE's word and inbox,
    // and r18 is its base.
    "    mov r16, %low(symbol1)"
    "    ldrd r16, [r16, #2]"
    "    mov r20, %low(symbol0)"
    "    mov r19, #0"
    "    movt r19, #0xfff0"
    "offer:"
    "    ldr r18, [r20], #1"
    "    mov r21, r16"
    "    and r18, r18, r19"
    "    str r0, [r18, r17]"
    "    sub r18, r20, r16"
    "    bne offer"
    "    mov r20, %low(symbol0)"
    "    add r22, r17, #4"
    "    mov r25, #0xff"
    "    sub r6, r6, #0"
    "    bne ring"
    // Doublewords are too few to crowd a PE, so they go in plain order.
    "    mov r26, #0x8007"
    "    movt r26, #0xffff"
    "doubleword:"
    "    ldr r18, [r20], #1"
    "accept:"
    "    ldr r0, [r21]"
    "    and r18, r18, r19"
    "    eor r0, r0, r7"
    "    and r6, r0, r26"
    "    bne unusual"
    "    str r6, [r21], #2"
    "    ldrd r62, [r1], r3"
    "    add r0, r0, r18"
    "    strd r62, [r0, r4]"
    "    strb r25, [r18, r22]"
    "    sub r6, r5, r21"
    "    bne doubleword"
    "wait:"
    "    add r1, r16, #4"
    "await:"
    "    ldr r0, [r1]"
    "    sub r2, r5, #4"
    "    lsl r0, r0, #24"
    "    bgte await"
    "    sub r0, r1, r2"
    "    strb r6, [r1], #8"
    "    bne await"
    "    rts"
    "unusual:"
    "    sub r6, r0, r7"
    "    beq accept"
    "    mov r23, r16"
    "    mov r27, #0"
    "    b check"
    // Blocks go round the ring from this PE. r23 is where to stop, r27 the passes of the copy
    // loop, and r24 and r26 are r1 and r20 for PE 0.
    "ring:"
    "    lsr r27, r6, #5"
    "    mov r24, r1"
    "    mov r26, r20"
    "    sub r6, r3, #0"
    "    movne r6, r4"
    "    add r1, r1, r6"
    "    sub r6, r17, r16"
    "    lsr r6, r6, #1"
    "    add r20, r20, r6"
    "    mov r21, r17"
    "    mov r23, r17"
    "block:"
    "    ldr r18, [r20], #1"
    "poll:"
    "    ldr r0, [r21]"
    "    and r18, r18, r19"
    "    sub r6, r0, #0"
    "    beq poll"
    "    eor r0, r0, r7"
    "check:"
    "    lsr r6, r0, #15"
    "    bne odd"
    "    str r6, [r21], #2"
    "    add r0, r0, r18"
    "    add r0, r0, r4"
    "    lsl r6, r0, #29"
    "    bne any"
    "    sub r6, r27, #0"
    "    beq any"
    "    gid"
    "    movts lc, r6"
    "    mov r6, %low(first)"
    "    movts ls, r6"
    "    add r6, r6, #28"
    "    movts le, r6"
    "    mov r6, r1"
    "    .balignw 8, 0x01a2"
    "first:"
    "    ldrd r60, [r6], #1"
    "    ldrd r62, [r6], #1"
    "    strd r60, [r0], #1"
    "    ldrd r60, [r6], #1"
    "    strd r62, [r0], #1"
    "    ldrd r62, [r6], #1"
    "    strd r60, [r0], #1"
    "    strd r62, [r0], #1"
    "    gie"
    "sent:"
    "    strb r25, [r18, r22]"
    "    add r1, r1, r3"
    "    sub r6, r5, r21"
    "    moveq r1, r24"
    "    moveq r20, r26"
    "    moveq r21, r16"
    "    sub r6, r21, r23"
    "    bne block"
    "    b wait"
    "any:"
    "    sub sp, sp, #32"
    "    strd r0, [sp]"
    "    strd r2, [sp, #1]"
    "    strd r4, [sp, #2]"
    "    strd r6, [sp, #3]"
    "    mov r60, lr"
    "    bl symbol2"
    "    mov lr, r60"
    "    ldrd r6, [sp, #3]"
    "    ldrd r4, [sp, #2]"
    "    ldrd r2, [sp, #1]"
    "    ldrd r0, [sp], #4"
    "    b sent"
    "odd:"
    "    eor r0, r0, r7"
    "    rts"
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
    // SAFETY: `all` is in SRAM and may be written. The ranks come round the ring from this member's
    // own, so `offset` is that of each one's block.
    unsafe {
        write_to_all::<u8>(members, ring, all, |_, to| {
            copy_bytes(to + start, source.address + offset, source.length);
            offset = if offset + step == all.length { 0 } else { offset + step };
        });
    }
}

/// Calls `write` with each member's rank and the address of its destination, round the ring from
/// this one. Each is aligned for a `T`.
///
/// # Safety
/// `destination` is in SRAM and may be written. `write` stays within its length.
#[inline(always)]
#[track_caller]
pub unsafe fn write_to_all<T>(
    members: Members,
    ring: Ring,
    destination: Bytes,
    mut write: impl FnMut(usize, RemoteAddress),
) {
    let peers = Peers::of(members);
    // SAFETY: every rank is a member's.
    let peer = |rank| unsafe { peers.at(rank) };
    if ring.size > 1 {
        // SAFETY: `destination` is in SRAM and may be written, and every delivery is awaited below.
        ring.for_others(|rank| unsafe { peer(rank).offer(destination) });
    }
    write(ring.rank, Base::LOCAL + destination.address);
    if ring.size > 1 {
        ring.for_others(|rank| {
            let receiver = peer(rank);
            write(rank, receiver.accept_for::<T>(destination.length));
            receiver.deliver();
        });
        ring.for_others(|rank| peer(rank).await_delivery());
    }
}

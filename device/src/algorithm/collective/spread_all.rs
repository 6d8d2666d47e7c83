//! [`spread`](super::spread::spread) for the team of all PEs. For small blocks the loops' own
//! instructions are the whole cost, so they are in assembly.

use core::mem::offset_of;

use super::bytes::Bytes;
use super::rendezvous::{LENGTH_SHIFT, mismatch, offer_of};
use crate::algorithm::ranks::Ring;
use crate::chip::address::{Address, LocalAddress};
use crate::chip::copy::copy_routine;
use crate::chip::instruction::routine;
use crate::transport::mesh::fixed::{FIXED, Fixed};
use crate::transport::mesh::table::{__eshmem_pe_table, Inbox, inbox};

/// # Safety
/// As for [`spread`](super::spread::spread), and `ring` is that of all PEs by their numbers.
#[inline(always)]
#[track_caller]
pub unsafe fn spread_to_all(ring: Ring, all: Bytes, start: usize, source: Bytes, step: usize) {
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

const _: () = assert!(size_of::<Inbox>() == 8 && offset_of!(Inbox, delivered) == 5);
const _: () = assert!(offset_of!(Fixed, first_inbox) == 8);

routine! {
    /// `end` is that of the inboxes, and `expected` is the offer without its address. It returns 0,
    /// or an offer that is not as expected.
    fn spread_in_world(
        offer: usize, from: LocalAddress, length: usize, step: usize, start: usize,
        end: LocalAddress, method: usize, expected: usize
    ) -> usize;
    symbols [__eshmem_pe_table, FIXED, copy_routine]
    registers [
        offer = r0, from = r1, length = r2, step = r3, start = r4, end = r5, method = r6, expected = r7,
        first_inbox = r16, own_inbox = r17, own_mark = r22, base_mask = r19, all = r25,
        // The next PE's word in the table, its base, its inbox here, and where its buffer is.
        word = r20, base = r18, inbox = r21, to = r0,
        // The bits that an aligned offer of the expected length has clear, once that is taken off.
        bad_bits = r26,
        // Round the ring: where to stop, and what `from` and `word` are for PE 0.
        last_inbox = r23, first_from = r24, first_word = r26,
        // The copy loop.
        passes = r27, source = r6, data = r60, ahead = r62,
        // What a call of the general copy would change.
        kept_from = r56, kept_length = r57, kept_step = r58, return_address = r59,
        // The wait for the others. `mark` is at the word whose second byte is one.
        mark = r1, last_mark = r2, seen = r0,
        // It is 0 wherever a slot is cleared with it.
        spare = r6,
    ]
    // Offer the destination to every PE. The table of words ends where the inboxes start.
    "    mov first_inbox, %low(FIXED)"
    "    ldrd first_inbox, [first_inbox, #1]"
    "    mov word, %low(__eshmem_pe_table)"
    "    mov base_mask, #0"
    "    movt base_mask, #0xfff0"
    "make_offer:"
    "    ldr base, [word], #1"
    "    mov inbox, first_inbox"
    "    and base, base, base_mask"
    "    str offer, [base, own_inbox]"
    "    sub base, word, first_inbox"
    "    bne make_offer"
    "    mov word, %low(__eshmem_pe_table)"
    "    add own_mark, own_inbox, #5"
    "    mov all, #0xff"
    "    sub method, method, #0"
    "    bne ring"
    // Doublewords are too few to crowd a PE, so they go in plain order.
    "    mov bad_bits, #0x8007"
    "    movt bad_bits, #0xffff"
    "doubleword:"
    "    ldr base, [word], #1"
    "accept:"
    "    ldr offer, [inbox]"
    "    and base, base, base_mask"
    "    eor to, offer, expected"
    "    and spare, to, bad_bits"
    "    bne unusual"
    "    str spare, [inbox], #2"
    "    ldrd ahead, [from], step"
    "    add to, to, base"
    "    strd ahead, [to, start]"
    "    strb all, [base, own_mark]"
    "    sub spare, end, inbox"
    "    bne doubleword"
    // Wait for every PE's delivery mark, and clear it.
    "wait:"
    "    add mark, first_inbox, #4"
    "await:"
    "    ldr seen, [mark], #2"
    "    add last_mark, end, #4"
    "    lsl seen, seen, #16"
    "    bgte not_yet"
    "    sub r0, mark, last_mark"
    "    strb spare, [mark, #-7]"
    "    bne await"
    "    rts"
    "not_yet:"
    "    sub mark, mark, #8"
    "    b await"
    // The offer has not come yet, or is unaligned or of another length.
    "unusual:"
    "    sub spare, to, expected"
    "    beq accept"
    "    mov last_inbox, first_inbox"
    "    mov passes, #0"
    "    b check"
    // Other blocks go round the ring from this PE.
    "ring:"
    "    lsr passes, method, #5"
    "    mov first_from, from"
    "    mov first_word, word"
    "    sub spare, step, #0"
    "    movne spare, start"
    "    add from, from, spare"
    "    sub spare, own_inbox, first_inbox"
    "    lsr spare, spare, #1"
    "    add word, word, spare"
    "    mov inbox, own_inbox"
    "    mov last_inbox, own_inbox"
    "block:"
    "    ldr base, [word], #1"
    "poll:"
    "    ldr offer, [inbox]"
    "    and base, base, base_mask"
    "    sub spare, offer, #0"
    "    beq poll"
    "    eor to, offer, expected"
    "check:"
    "    lsr spare, to, #15"
    "    bne mismatch"
    "    str spare, [inbox], #2"
    "    add to, to, base"
    "    add to, to, start"
    "    lsl spare, to, #29"
    "    bne call_copy"
    "    sub spare, passes, #0"
    "    beq call_copy"
    "    gid"
    "    movts lc, spare"
    "    mov spare, %low(first)"
    "    movts ls, spare"
    "    add spare, spare, #28"
    "    movts le, spare"
    "    mov source, from"
    "    .balignw 8, 0x01a2"
    "first:"
    "    ldrd data, [source], #1"
    "    ldrd ahead, [source], #1"
    "    strd data, [to], #1"
    "    ldrd data, [source], #1"
    "    strd ahead, [to], #1"
    "    ldrd ahead, [source], #1"
    "    strd data, [to], #1"
    "    strd ahead, [to], #1"
    "    gie"
    "sent:"
    "    strb all, [base, own_mark]"
    "    add from, from, step"
    "    sub spare, end, inbox"
    "    moveq from, first_from"
    "    moveq word, first_word"
    "    moveq inbox, first_inbox"
    "    sub spare, inbox, last_inbox"
    "    bne block"
    "    b wait"
    // `to`, `from` and the length are already its arguments.
    "call_copy:"
    "    mov kept_from, from"
    "    mov kept_length, length"
    "    mov kept_step, step"
    "    mov return_address, lr"
    "    bl copy_routine"
    "    mov lr, return_address"
    "    mov from, kept_from"
    "    mov length, kept_length"
    "    mov step, kept_step"
    "    b sent"
    "mismatch:"
    "    eor offer, to, expected"
    "    rts"
}

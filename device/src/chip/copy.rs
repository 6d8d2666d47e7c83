//! The bulk copy behind put, get and the collectives.
//!
//! Here and above, a copy's ends are *valid* if all its bytes may be read at the source and written
//! at the destination, with no Rust reference in the way.

use super::address::Address;
use super::instruction::{load_double, routine, store_double};

/// Copies `length` bytes in rising order, in the widest units that the alignments allow.
///
/// The compiler cannot see into it, so racing with it gives wrong bytes and nothing worse.
/// It is a lone doubleword store, which DRAM must not get over and over at one address, only
/// for 8 bytes that are aligned at both ends.
///
/// # Safety
/// Both ends are valid.
#[inline(always)]
pub unsafe fn copy<To, From>(to: Address<To>, from: Address<From>, length: usize) {
    // SAFETY: both ends are valid, and the routine touches nothing else.
    unsafe { copy_routine(to.get(), from.get(), length) }
}

/// [`copy`], but one aligned doubleword moves inline: a call would take twice as long.
///
/// # Safety
/// Both ends are valid.
#[inline(always)]
pub unsafe fn copy_bytes(to: Address<impl Copy>, from: Address<impl Copy>, length: usize) {
    // SAFETY: both ends are valid, and the closure runs only for 8 aligned bytes.
    unsafe { copy_bytes_with(to, from, length, |double| store_double(to, double)) }
}

/// [`copy_bytes`], with `store` to write the one doubleword.
///
/// # Safety
/// Both ends are valid.
#[inline(always)]
pub unsafe fn copy_bytes_with(
    to: Address<impl Copy>,
    from: Address<impl Copy>,
    length: usize,
    store: impl FnOnce(u64),
) {
    // Each of these is 0 for one aligned doubleword, so that one branch tests both.
    let misalignment = (to.get() | from.get()) % 8;
    let other_length = length ^ 8;
    if (misalignment | other_length) == 0 {
        // SAFETY: the source is valid, and is 8 aligned bytes.
        store(unsafe { load_double(from) });
    } else {
        // The shortest copy is the one that a taken branch would slow the most.
        core::hint::cold_path();
        // SAFETY: both ends are valid.
        unsafe { copy(to, from, length) };
    }
}

routine! {
    /// [`copy`], for calls from assembly.
    ///
    /// Other routines rely on its changing no register above r7 but r12.
    ///
    /// # Safety
    /// Both ends are valid.
    pub fn copy_routine(to: usize, from: usize, length: usize);
    symbols []
    "again:"
    "    orr r3, r0, r1"
    // The long forms that r12 needs align the loop, which would otherwise take three NOPs.
    "    lsl r12, r3, #29"
    "    bne narrow"
    "    lsr r12, r2, #5"
    "    beq doubles"
    // A hardware loop moves a doubleword every two cycles. Each load runs ahead of its store, so
    // that no store waits for one.
    "    gid"
    "    movts lc, r12"
    "    mov r3, %low(first)"
    "    movts ls, r3"
    "    add r3, r3, #28"
    "    movts le, r3"
    "    .balignw 8, 0x01a2"
    "first:"
    "    ldrd r4, [r1], #1"
    "    ldrd r6, [r1], #1"
    "    strd r4, [r0], #1"
    "    ldrd r4, [r1], #1"
    "    strd r6, [r0], #1"
    "    ldrd r6, [r1], #1"
    "    strd r4, [r0], #1"
    "    strd r6, [r0], #1"
    "    gie"
    "    lsl r2, r2, #27"
    "    bne rest"
    "    rts"
    "rest:"
    "    lsr r2, r2, #27"
    "doubles:"
    "    sub r2, r2, #8"
    "    bltu tail"
    "double:"
    "    ldrd r4, [r1], #1"
    "    sub r2, r2, #8"
    "    strd r4, [r0], #1"
    "    bgteu double"
    "tail:"
    "    add r2, r2, #8"
    "    bne one_word"
    "    rts"
    "narrow:"
    "    lsl r4, r3, #30"
    "    bne one_byte"
    "    lsl r4, r0, #29"
    "    bne one_word"
    // Only the source is off by a word: two loads still make one doubleword store.
    "    sub r2, r2, #8"
    "    blteu tail"
    "pair:"
    "    ldr r4, [r1], #1"
    "    ldr r5, [r1], #1"
    "    sub r2, r2, #8"
    "    strd r4, [r0], #1"
    "    bgteu pair"
    "    b tail"
    "one_word:"
    "    lsr r4, r2, #2"
    "    beq bytes"
    "    ldr r4, [r1], #1"
    "    sub r2, r2, #4"
    "    str r4, [r0], #1"
    "    bne again"
    "    rts"
    "one_byte:"
    "    lsl r3, r1, #30"
    "    beq quartered"
    "    sub r2, r2, #1"
    "    bltu done"
    "    ldrb r4, [r1], #1"
    "    strb r4, [r0], #1"
    "    b again"
    // Only the source is on a word boundary: one load makes four byte stores.
    "quarters:"
    "    ldr r4, [r1], #1"
    "    strb r4, [r0, #0]"
    "    lsr r4, r4, #8"
    "    strb r4, [r0, #1]"
    "    lsr r4, r4, #8"
    "    strb r4, [r0, #2]"
    "    lsr r4, r4, #8"
    "    strb r4, [r0, #3]"
    "    add r0, r0, #4"
    "quartered:"
    "    sub r2, r2, #4"
    "    bgteu quarters"
    "    add r2, r2, #4"
    "    b bytes"
    "byte:"
    "    ldrb r4, [r1], #1"
    "    strb r4, [r0], #1"
    "bytes:"
    "    sub r2, r2, #1"
    "    bgteu byte"
    "done:"
    "    rts"
}

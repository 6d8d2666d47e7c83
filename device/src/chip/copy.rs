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
    if is_doubleword(to, from, length) {
        // SAFETY: both ends are valid, and are 8 aligned bytes.
        unsafe { store_double(to, load_double(from)) };
    } else {
        // The shortest copy is the one that a taken branch would slow the most.
        core::hint::cold_path();
        // SAFETY: both ends are valid.
        unsafe { copy(to, from, length) };
    }
}

/// Whether a copy is of one doubleword that is aligned at both ends.
#[inline(always)]
pub fn is_doubleword(to: Address<impl Copy>, from: Address<impl Copy>, length: usize) -> bool {
    // Each of these is then 0, so that one branch tests both.
    let misalignment = (to.get() | from.get()) % 8;
    let other_length = length ^ 8;
    (misalignment | other_length) == 0
}

routine! {
    /// [`copy`], for calls from assembly.
    ///
    /// Other routines rely on its changing only r0 to r3, r12 and r60 to r63.
    ///
    /// # Safety
    /// Both ends are valid.
    pub fn copy_routine(to: usize, from: usize, length: usize);
    symbols []
    registers [
        to = r0, from = r1, length = r2, data = r60, data_high = r61, ahead = r62, passes = r12,
        // The low bits of both addresses, and then an address in the loop or a narrow unit.
        low_bits = r3, address = r3, unit = r3,
        // Results of which only the flags are used.
        long_test = r12, test = r3,
    ]
    "again:"
    "    orr low_bits, to, from"
    // The long forms that r12 needs align the loop, which would otherwise take three NOPs.
    "    lsl long_test, low_bits, #29"
    "    bne narrow"
    "    lsr passes, length, #5"
    "    beq doubles"
    // A hardware loop moves a doubleword every two cycles. Each load runs ahead of its store, so
    // that no store waits for one.
    "    gid"
    "    movts lc, passes"
    "    mov address, %low(first)"
    "    movts ls, address"
    "    add address, address, #28"
    "    movts le, address"
    "    .balignw 8, 0x01a2"
    "first:"
    "    ldrd data, [from], #1"
    "    ldrd ahead, [from], #1"
    "    strd data, [to], #1"
    "    ldrd data, [from], #1"
    "    strd ahead, [to], #1"
    "    ldrd ahead, [from], #1"
    "    strd data, [to], #1"
    "    strd ahead, [to], #1"
    "    gie"
    "    lsl length, length, #27"
    "    bne rest"
    "    rts"
    "rest:"
    "    lsr length, length, #27"
    "doubles:"
    "    sub length, length, #8"
    "    bltu tail"
    "double:"
    "    ldrd data, [from], #1"
    "    sub length, length, #8"
    "    strd data, [to], #1"
    "    bgteu double"
    "tail:"
    "    add length, length, #8"
    "    bne one_word"
    "    rts"
    "narrow:"
    "    lsl test, low_bits, #30"
    "    bne one_byte"
    "    lsl test, to, #29"
    "    bne one_word"
    // Only the source is off by a word: two loads still make one doubleword store.
    "    sub length, length, #8"
    "    blteu tail"
    "pair:"
    "    ldr data, [from], #1"
    "    ldr data_high, [from], #1"
    "    sub length, length, #8"
    "    strd data, [to], #1"
    "    bgteu pair"
    "    b tail"
    "one_word:"
    "    lsr test, length, #2"
    "    beq bytes"
    "    ldr unit, [from], #1"
    "    sub length, length, #4"
    "    str unit, [to], #1"
    "    bne again"
    "    rts"
    "one_byte:"
    "    lsl low_bits, from, #30"
    "    beq quartered"
    "    sub length, length, #1"
    "    bltu done"
    "    ldrb unit, [from], #1"
    "    strb unit, [to], #1"
    "    b again"
    // Only the source is on a word boundary: one load makes four byte stores.
    "quarters:"
    "    ldr unit, [from], #1"
    "    strb unit, [to, #0]"
    "    lsr unit, unit, #8"
    "    strb unit, [to, #1]"
    "    lsr unit, unit, #8"
    "    strb unit, [to, #2]"
    "    lsr unit, unit, #8"
    "    strb unit, [to, #3]"
    "    add to, to, #4"
    "quartered:"
    "    sub length, length, #4"
    "    bgteu quarters"
    "    add length, length, #4"
    "    b bytes"
    "byte:"
    "    ldrb unit, [from], #1"
    "    strb unit, [to], #1"
    "bytes:"
    "    sub length, length, #1"
    "    bgteu byte"
    "done:"
    "    rts"
}

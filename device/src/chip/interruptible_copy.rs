//! A copy that leaves interrupts as they are, on or off. The runtime's usual one is a hardware
//! loop, which turns them off and then on.

use super::instruction::routine;

routine! {
    /// Copies `length` bytes in rising order, in the widest units that both ends allow.
    ///
    /// An aligned word always moves whole. Fewer than 16 bytes never go to DRAM as a doubleword,
    /// which it must not get over and over at one address.
    ///
    /// # Safety
    /// Both ends are valid.
    pub fn interruptible_copy(to: usize, from: usize, length: usize);
    symbols []
    registers [
        to = r0, from = r1, length = r2, skew = r3, test = r4,
        first = r4, second = r5, third = r6, fourth = r7,
    ]
    "    eor skew, to, from"
    "    lsl test, skew, #30"
    "    bne bytes"
    "    lsl test, to, #30"
    "    bne head"
    "on_a_word:"
    "    lsr test, length, #3"
    "    beq words"
    // The top bit of each address in DRAM is set.
    "    lsr test, to, #31"
    "    beq wide"
    "    lsr test, length, #4"
    "    beq words"
    "wide:"
    "    lsl test, skew, #29"
    "    bne quads"
    "    lsl test, to, #29"
    "    beq blocks"
    "    ldr first, [from], #1"
    "    sub length, length, #4"
    "    str first, [to], #1"
    "    b blocks"
    "head:"
    "    sub length, length, #1"
    "    bltu done"
    "    ldrb first, [from], #1"
    "    strb first, [to], #1"
    "    lsl test, to, #30"
    "    bne head"
    "    b on_a_word"
    // Each load runs ahead of its store, so that no store waits for one.
    "block:"
    "    .rept 8"
    "    ldrd first, [from], #1"
    "    ldrd third, [from], #1"
    "    strd first, [to], #1"
    "    strd third, [to], #1"
    "    .endr"
    "blocks:"
    "    sub length, length, #128"
    "    bgteu block"
    "    add length, length, #112"
    "    bltu after_pairs"
    "pair:"
    "    ldrd first, [from], #1"
    "    ldrd third, [from], #1"
    "    sub length, length, #16"
    "    strd first, [to], #1"
    "    strd third, [to], #1"
    "    bgteu pair"
    "after_pairs:"
    "    add length, length, #8"
    "    bltu after_double"
    "double:"
    "    ldrd first, [from], #1"
    "    sub length, length, #8"
    "    strd first, [to], #1"
    "after_double:"
    "    add length, length, #8"
    "    bne words"
    "    rts"
    "quad:"
    "    ldr first, [from], #1"
    "    ldr second, [from], #1"
    "    ldr third, [from], #1"
    "    ldr fourth, [from], #1"
    "    str first, [to], #1"
    "    str second, [to], #1"
    "    str third, [to], #1"
    "    str fourth, [to], #1"
    "quads:"
    "    sub length, length, #16"
    "    bgteu quad"
    "    add length, length, #16"
    "    b words"
    "word:"
    "    ldr first, [from], #1"
    "    str first, [to], #1"
    "words:"
    "    sub length, length, #4"
    "    bgteu word"
    "    add length, length, #4"
    "    bne bytes"
    "    rts"
    "byte:"
    "    ldrb first, [from], #1"
    "    strb first, [to], #1"
    "bytes:"
    "    sub length, length, #1"
    "    bgteu byte"
    "done:"
    "    rts"
}

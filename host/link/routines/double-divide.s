; After double-operands.s: the quotient, 11 bits at a time, on three 18-bit limbs. Each digit comes
; from a reciprocal that is a little too small, so the remainder stays below twice the divisor.
        sub r6, r6, r4
        add r6, r6, #1022
        mov r62, #0xffff
        movt r62, #3
        and r59, r2, r62        ; the divisor in r61:r60:r59
        lsr r2, r2, #18
        lsl r4, r3, #14
        orr r2, r2, r4
        and r60, r2, r62
        lsr r61, r3, #4
        and r2, r0, r62         ; the remainder in r4:r3:r2
        lsr r0, r0, #18
        lsl r3, r1, #14
        orr r3, r3, r0
        and r3, r3, r62
        lsr r4, r1, #4

        add r1, r61, #1         ; r58 = 2^30 / (r61 + 1)
        lsl r1, r1, #14
        sub r1, r1, #1
        mov r0, #1
        lsl r0, r0, #30
        .rept 14
        lsl r0, r0, #1
        sub r5, r0, r1
        movgteu r0, r5
        .endr
        lsl r0, r0, #18
        lsr r58, r0, #18

        mov r0, #0
        mov r1, #0
        mov r57, #5
1:      imul r5, r4, r58
        lsl r2, r2, #11
        lsl r3, r3, #11
        lsl r4, r4, #11
        lsl r1, r1, #11
        lsr r56, r0, #21
        lsr r5, r5, #19
        orr r1, r1, r56
        imsub r2, r5, r59
        lsl r0, r0, #11
        imsub r3, r5, r60
        add r56, r1, #1
        imsub r4, r5, r61
        add r0, r0, r5
        movgteu r1, r56
        asr r5, r2, #18
        and r2, r2, r62
        add r3, r3, r5
        asr r5, r3, #18
        and r3, r3, r62
        add r4, r4, r5
        sub r57, r57, #1
        bne 1b
        movts config, r63

        orr r57, r2, r3         ; does the divisor go once more, and is anything left either way?
        orr r57, r57, r4
        sub r2, r2, r59
        sub r3, r3, r60
        sub r4, r4, r61
        orr r56, r2, r3
        orr r56, r56, r4
        moveq r57, r56
        asr r2, r2, #18
        add r3, r3, r2
        asr r3, r3, #18
        add r4, r4, r3
        asr r4, r4, #31
        add r4, r4, #1
        add r5, r1, #1
        add r0, r0, r4
        movgteu r1, r5

        lsr r3, r1, #23         ; the quotient has 55 or 56 bits
        add r6, r6, r3
        sub r6, r6, #1
        mov r4, #8
        sub r4, r4, r3
        add r3, r3, #24
        lsr r2, r0, r3
        lsl r1, r1, r4
        orr r1, r1, r2
        lsl r0, r0, r4
        add r2, r0, #1
        sub r3, r57, #0
        movne r0, r2
        b builtin

; r0 / r1: the quotient in r0 and the remainder in r1.
        lsr r2, r0, #1
        sub r3, r2, r1
        bgteu 1f
        sub r1, r0, r1          ; the quotient is 0 or 1
        movltu r1, r0
        mov r0, #0
        mov r2, #1
        movgteu r0, r2
        rts

1:      mov r3, #0              ; find the greatest r3 with r1 << r3 <= r0 / 2
        .set step, 16
        .rept 5
        add r5, r3, #step
        lsr r4, r2, #step
        sub r6, r4, r1
        movgteu r2, r4
        movgteu r3, r5
        .set step, step / 2
        .endr
        lsl r1, r1, r3
        sub r0, r0, r1          ; the top two bits of the quotient go to r2
        sub r0, r0, r1
        mov r2, #2
        mov r5, #3
        sub r4, r0, r1
        movgteu r0, r4
        movgteu r2, r5
        lsl r2, r2, r3
        sub r1, r1, #1          ; so that subtracting also sets a bit of the quotient
        .rept 1 - is_fast
        sub r5, r3, #0
        beq 3f
2:      lsl r0, r0, #1
        sub r4, r0, r1
        movgteu r0, r4
        sub r5, r5, #1
        bne 2b
        .endr
        .rept is_fast
        lsl r4, r3, #1          ; enter r3 steps of 6 bytes before the end
        add r4, r4, r3
        lsl r4, r4, #1
        mov r5, #%low(3f)
        sub r5, r5, r4
        jr r5
        .endr
        .rept 30 * is_fast
        lsl r0, r0, #1
        sub r4, r0, r1
        movgteu r0, r4
        .endr
3:      lsr r1, r0, r3
        lsl r4, r1, r3
        eor r0, r0, r4
        orr r0, r0, r2
        rts

; The unsigned r0 as the double r1:r0, which is always exact.
        mov r1, #1053           ; the biased exponent of bit 31, less one for the leading bit
        .set step, 16
        .rept 5
        lsl r2, r0, #step
        sub r3, r1, #step
        lsr r4, r0, #32 - step
        moveq r0, r2
        moveq r1, r3
        .set step, step / 2
        .endr
        lsl r1, r1, #20
        lsr r2, r0, #11
        moveq r1, r2
        add r1, r1, r2
        lsl r0, r0, #21
        rts

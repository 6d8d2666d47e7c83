; The high word of unsigned r0 * r1, from four products of halves. The FPU is in integer mode.
        mov r5, #0xffff
        and r2, r0, r5
        and r3, r1, r5
        lsr r0, r0, #16
        lsr r1, r1, #16
        imul r4, r2, r3
        imul r3, r0, r3
        imul r2, r2, r1
        imul r0, r0, r1
        lsr r4, r4, #16
        add r3, r3, r4
        and r1, r3, r5
        add r2, r2, r1
        lsr r3, r3, #16
        lsr r2, r2, #16
        add r0, r0, r3
        add r0, r0, r2
        rts

; Rounds a double and packs it into r1:r0. r7 has its sign, r6 its biased exponent less one, and
; r1:r0 its significand, led by bit 62, with bit 0 set if anything beyond was lost.
; An exponent far too big gives infinity, or NaN if r7 has the quiet bit too.
        mov r2, #2045
        sub r2, r6, r2
        bgtu 2f
1:      lsl r2, r0, #21         ; to nearest, ties to even
        lsr r2, r2, #31
        add r2, r2, #511
        add r3, r1, #1
        add r0, r0, r2
        movgteu r1, r3
        lsr r0, r0, #10
        lsl r2, r1, #22
        orr r0, r0, r2
        lsr r1, r1, #10
        lsl r6, r6, #20
        add r1, r1, r6
        orr r1, r1, r7
        rts
2:      bgt 4f
        mov r3, #0
        add r2, r6, #64
        blt 5f
3:      lsl r2, r0, #31         ; denormal
        lsr r2, r2, #31
        lsr r0, r0, #1
        orr r0, r0, r2
        lsl r2, r1, #31
        orr r0, r0, r2
        lsr r1, r1, #1
        add r6, r6, #1
        bne 3b
        b 1b
4:      mov r3, #0x7ff
        lsl r3, r3, #20
5:      orr r1, r3, r7
        mov r0, #0
        rts

; The float in r0, clamped to an integer and rounded as r1 says: 0 to the nearest even one,
; 2 down, 3 up, 4 to the nearest with ties away from zero.
        asr r7, r0, #31
        mov r6, #1
        lsl r6, r6, #31
        lsl r2, r0, #1
        beq 4f
        lsr r2, r2, #24
        mov r3, #158
        sub r2, r3, r2          ; how far to shift
        blte 5f
        lsl r3, r0, #8
        orr r3, r3, r6          ; r0 gets the whole part, and r3 the fraction
        mov r0, #0
        mov r4, #32
        sub r4, r4, r2
        beq 1f
        mov r5, r3
        mov r3, #1
        blt 1f
        lsr r0, r5, r2
        lsl r3, r5, r4
1:      mov r4, #1              ; r4 gets the greatest fraction that is dropped
        and r5, r0, r4
        sub r2, r1, #4
        moveq r5, r4
        sub r4, r6, r5
        lsl r2, r1, #30
        beq 2f
        lsl r4, r1, #31
        asr r4, r4, #31
        eor r4, r4, r7
        mov r5, #0
        sub r5, r5, #1
        eor r4, r4, r5
2:      add r5, r0, #1
        sub r3, r3, r4
        movgtu r0, r5
        eor r0, r0, r7
        sub r0, r0, r7
        rts
4:      mov r0, #0
        rts
5:      sub r0, r6, #1
        eor r0, r0, r7
        rts

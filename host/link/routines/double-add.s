; The double r1:r0 plus r3:r2. `builtin` rounds and packs.
        eor r63, r1, r3
        lsl r4, r1, #1
        lsl r5, r3, #1
        mov r6, r4              ; put the greater magnitude first
        mov r7, r5
        sub r62, r4, r5
        moveq r6, r0
        moveq r7, r2
        sub r6, r6, r7
        movltu r1, r3
        mov r6, r4
        movltu r4, r5
        movltu r5, r6
        mov r6, r0
        movltu r0, r2
        movltu r2, r6
        lsr r7, r1, #31
        lsl r7, r7, #31
        asr r1, r4, #21
        add r1, r1, #1
        beq not_finite

        lsr r6, r4, #21         ; exponents less one to r6 and r4, significands led by bit 61
        sub r1, r6, #1
        movgte r6, r1
        lsl r1, r6, #21
        sub r4, r4, r1
        lsl r4, r4, #8
        lsr r1, r0, #23
        orr r1, r1, r4
        lsl r0, r0, #9
        lsr r4, r5, #21
        sub r3, r4, #1
        movgte r4, r3
        lsl r3, r4, #21
        sub r5, r5, r3
        lsl r5, r5, #8
        lsr r3, r2, #23
        orr r3, r3, r5
        lsl r2, r2, #9

        sub r4, r6, r4          ; align the smaller one, and note any bits lost
        add r6, r6, #1
        mov r5, #31
        sub r5, r5, r4
        blt far_apart
1:      lsl r62, r2, r5
        lsr r2, r2, r4
        lsl r5, r3, r5
        lsl r5, r5, #1
        orr r2, r2, r5
        lsr r3, r3, r4
        mov r5, #1
        orr r5, r2, r5
        lsl r62, r62, #1
        movne r2, r5

        asr r4, r63, #31        ; add it, or its negative
        eor r2, r2, r4
        eor r3, r3, r4
        sub r0, r0, r4          ; bit 0 is clear, so this cannot carry
        add r1, r1, r3
        add r3, r1, #1
        add r0, r0, r2
        movgteu r1, r3
2:      lsr r2, r1, #23
        beq cancelled
        lsl r2, r1, #1
        blt builtin
3:      lsr r2, r0, #31
        lsl r0, r0, #1
        lsl r1, r1, #1
        orr r1, r1, r2
        sub r6, r6, #1
        lsl r2, r1, #1
        bgte 3b
        b builtin

far_apart:
        mov r4, #1
        orr r4, r3, r4
        sub r2, r2, #0
        mov r2, r3
        movne r2, r4
        mov r3, #0
        add r5, r5, #32
        movlt r5, r3
        mov r4, #31
        sub r4, r4, r5
        b 1b
cancelled:
        lsr r2, r0, #24
        lsl r0, r0, #8
        lsl r1, r1, #8
        orr r1, r1, r2
        sub r6, r6, #8
        orr r2, r0, r1
        bne 2b
        and r4, r4, r7          ; opposite signs give +0
        eor r1, r7, r4
        rts
not_finite:
        mov r6, #0xfff
        lsl r1, r4, #11
        orr r1, r1, r0
        bne 4f
        sub r1, r4, r5
        bne builtin
        lsr r1, r63, #31
        beq builtin
4:      lsl r7, r6, #19
        b builtin

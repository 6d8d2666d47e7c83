; The difference of the first bytes that differ among the r2 at r0 and at r1, or 0.
        mov r3, r0
        sub r0, r2, #0
        beq 2f
1:      ldrb r0, [r3], #1
        ldrb r4, [r1], #1
        sub r0, r0, r4
        bne 2f
        sub r2, r2, #1
        bne 1b
2:      rts

; The square root of r0 as IEEE 754 has it, denormals included, a bit at a time.
        lsl r1, r0, #1
        beq 4f
        mov r1, #0xff
        lsl r1, r1, #23
        sub r2, r0, r1
        beq 4f
        bgtu 5f
        lsr r2, r0, #23         ; the exponent
        lsl r0, r0, #8
        sub r3, r2, #0
        bne 2f
        mov r2, #1
1:      sub r2, r2, #1
        lsl r0, r0, #1
        bgte 1b
2:      lsl r1, r1, #8
        orr r0, r0, r1
        lsr r1, r1, #7          ; the bit being tried
        add r2, r2, #125
        lsr r3, r0, #6          ; an odd power of two moves into the significand
        lsr r0, r0, #7
        lsl r4, r2, #31
        movne r0, r3
        mov r3, #0              ; twice the root so far
3:      add r4, r3, r1
        add r5, r4, r1
        sub r4, r0, r4
        movgteu r0, r4
        movgteu r3, r5
        lsl r0, r0, #1
        lsr r1, r1, #1
        bne 3b
        add r3, r3, #2          ; a root is never exactly halfway
        lsr r3, r3, #2
        lsr r2, r2, #1
        lsl r2, r2, #23
        add r0, r2, r3
4:      rts
5:      lsr r0, r1, #1
        orr r0, r0, r1
        rts

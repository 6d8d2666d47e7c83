; The start of a product (`multiplies` is 1) or a quotient (0) of the doubles r1:r0 and r3:r2.
; Leaves the sign in r7, the exponents in r6 and r4, and the significands led by bit 52. It puts the
; FPU in integer mode, and the old CONFIG in r63. Zero and infinity become 1 with a huge exponent.
        eor r7, r1, r3
        lsr r7, r7, #31
        lsl r7, r7, #31
        lsl r6, r1, #1
        lsr r6, r6, #21
        lsl r4, r3, #1
        lsr r4, r4, #21
        lsl r1, r1, #12
        lsr r1, r1, #12
        lsl r3, r3, #12
        lsr r3, r3, #12
        mov r63, #2046
        sub r5, r6, #1
        sub r5, r5, r63
        bgteu 1f
        sub r5, r4, #1
        sub r5, r5, r63
        bltu normal

1:      mov r62, #2             ; each operand in turn
2:      sub r5, r6, r63
        bgt 4f
        sub r5, r6, #0
        bne 6f
        orr r5, r0, r1
        beq 5f
        mov r6, #1
3:      lsr r5, r0, #31
        lsl r0, r0, #1
        lsl r1, r1, #1
        orr r1, r1, r5
        sub r6, r6, #1
        lsr r5, r1, #20
        beq 3b
        b 6f
4:      mov r6, #0x2000
        orr r5, r0, r1
        beq 6f
not_a_number:
        mov r6, #0xfff
        lsl r7, r6, #19
        b builtin
5:      sub r6, r6, #1
        lsl r6, r6, #13
6:      mov r5, r0 ` mov r0, r2 ` mov r2, r5
        mov r5, r1 ` mov r1, r3 ` mov r3, r5
        mov r5, r6 ` mov r6, r4 ` mov r4, r5
        sub r62, r62, #1
        bne 2b
        .rept multiplies        ; two huge exponents that cancel mean NaN
        add r5, r6, r4
        .endr
        .rept 1 - multiplies
        sub r5, r6, r4
        .endr
        bne normal
        lsl r5, r6, #19
        bne normal
        sub r5, r6, #0
        bne not_a_number

normal: movfs r63, config
        mov r5, #1
        lsl r5, r5, #19
        orr r62, r63, r5
        movts config, r62
        lsl r5, r5, #1
        orr r1, r1, r5
        orr r3, r3, r5
